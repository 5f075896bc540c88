//! Reads the few of cargo's arguments that concern us. Cargo checks them all.

use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

use crate::args::Verb;
use crate::paths;

/// The long options that take the next word as their value.
const WITH_VALUE: &[&str] = &[
    "--archive-file",
    "--bench",
    "--bin",
    "--binaries-metadata",
    "--cargo-message-format",
    "--cargo-profile",
    "--color",
    "--config",
    "--config-file",
    "--example",
    "--exclude",
    "--features",
    "--jobs",
    "--manifest-path",
    "--message-format",
    "--package",
    "--path",
    "--profile",
    "--target",
    "--target-dir",
    "--test",
    "--tool-config-file",
    "--user-config-file",
];
/// The short options that take no value. Any other takes the rest of its word, or the next.
const SHORT_SWITCHES: &str = "Vfhnqrv";
/// Nextest's commands that may build. Without one, we add `run`.
const NEXTEST_BUILDS: &[&str] = &["run", "r", "list", "archive", "bench"];

#[derive(Clone, Debug)]
struct Flag {
    name: String,
    value: Option<OsString>,
    words: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct CargoArgs {
    pub verb: Verb,
    /// The words that name cargo's command, such as `nextest list`.
    pub command: Vec<OsString>,
    words: Vec<OsString>,
    flags: Vec<Flag>,
    /// The words from here on belong to the program.
    end: usize,
}

impl CargoArgs {
    /// `words` are those after the verb.
    pub fn new(verb: Verb, words: Vec<OsString>) -> Self {
        let args = Self::read(verb, words);
        if verb != Verb::Nextest {
            return args;
        }
        // Nextest's options may come before its command.
        let is_plain = |index: &usize| !args.flags.iter().any(|flag| flag.words.contains(index));
        let named = (0..args.end)
            .find(is_plain)
            .filter(|&index| NEXTEST_BUILDS.iter().any(|name| args.words[index] == *name));
        let mut words = args.words;
        let command = named.map_or("run".into(), |index| words.remove(index));
        let mut args = Self::read(verb, words);
        args.command.push(command);
        args
    }

    fn read(verb: Verb, words: Vec<OsString>) -> Self {
        let mut flags = Vec::new();
        let mut next = 0;
        while let Some(word) = words.get(next) {
            let text = word.to_string_lossy();
            // `cargo run` gives the program everything from the first plain word on.
            if text == "--" || (verb == Verb::Run && !text.starts_with('-')) {
                break;
            }
            let start = next;
            next += 1;
            for (name, mut value) in split(&text) {
                let is_value = |word: &&OsString| !word.as_encoded_bytes().starts_with(b"-");
                if value.is_none() && takes_value(&name) {
                    value = words.get(next).filter(is_value).cloned();
                    next += usize::from(value.is_some());
                }
                flags.push(Flag {
                    name: if name == "-m" {
                        "--manifest-path".to_owned()
                    } else {
                        name
                    },
                    value,
                    words: start..next,
                });
            }
        }
        Self {
            verb,
            command: vec![verb.name().into()],
            words,
            flags,
            end: next,
        }
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.named(names).next().is_some()
    }

    pub fn values(&self, name: &str) -> Vec<String> {
        let names = [name];
        let values = self.named(&names).filter_map(|flag| flag.value.as_ref());
        values
            .map(|value| value.to_string_lossy().into_owned())
            .collect()
    }

    /// Every option with its value, but no name of a test.
    pub fn options(&self) -> Vec<(&String, &Option<OsString>)> {
        let flags = self.flags.iter();
        flags.map(|flag| (&flag.name, &flag.value)).collect()
    }

    /// The named options alone, for another cargo command.
    pub fn only(&self, names: &[&str]) -> Vec<OsString> {
        let words = |flag: &Flag| {
            [OsString::from(&flag.name)]
                .into_iter()
                .chain(flag.value.clone())
        };
        self.named(names).flat_map(words).collect()
    }

    /// Cargo's words, without the named long options.
    pub fn without(&self, names: &[&str]) -> Vec<OsString> {
        let is_kept = |index: &usize| {
            !self
                .named(names)
                .any(|flag| flag.value.is_some() && flag.words.contains(index))
        };
        (0..self.end)
            .filter(is_kept)
            .map(|index| self.words[index].clone())
            .collect()
    }

    /// The words for the program or the test harness, with their `--`.
    pub fn trailing(&self) -> &[OsString] {
        &self.words[self.end..]
    }

    /// The folder from which cargo looks for configuration files, besides its own.
    pub fn config_start(&self) -> io::Result<Option<PathBuf>> {
        if self.verb != Verb::Install {
            return std::env::current_dir().map(Some);
        }
        let path = self.values("--path").pop().map(std::path::absolute);
        Ok(path.transpose()?.map(|path| paths::normalize(&path)))
    }

    /// Whether cargo compiles anything.
    pub fn builds(&self) -> bool {
        match self.verb {
            Verb::Install => !self.has(&["--list"]),
            Verb::Nextest if self.command[1] != "archive" => {
                !self.has(&["--archive-file", "--binaries-metadata"])
            }
            _ => true,
        }
    }

    fn named<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a Flag> {
        self.flags
            .iter()
            .filter(|flag| names.contains(&flag.name.as_str()))
    }
}

fn takes_value(name: &str) -> bool {
    match name.starts_with("--") {
        true => WITH_VALUE.contains(&name),
        false => !SHORT_SWITCHES.contains(&name[1..]),
    }
}

/// The options in one word: `--name=value`, or a cluster such as `-qpfoo`.
fn split(word: &str) -> Vec<(String, Option<OsString>)> {
    if word.starts_with("--") {
        return vec![match word.split_once('=') {
            Some((name, value)) => (name.to_owned(), Some(value.into())),
            None => (word.to_owned(), None),
        }];
    }
    let mut options = Vec::new();
    let mut letters = word.strip_prefix('-').unwrap_or_default().chars();
    while let Some(letter) = letters.next() {
        let name = format!("-{letter}");
        let rest = letters.as_str();
        if takes_value(&name) && !rest.is_empty() {
            options.push((name, Some(rest.strip_prefix('=').unwrap_or(rest).into())));
            break;
        }
        options.push((name, None));
    }
    options
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(verb: Verb, line: &str) -> CargoArgs {
        CargoArgs::new(verb, line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn the_programs_arguments_are_not_cargos() {
        assert!(!read(Verb::Run, "--bin app input --offline").has(&["--offline"]));
        assert!(read(Verb::Run, "--bin app --offline input").has(&["--offline"]));
        assert!(read(Verb::Test, "name --offline").has(&["--offline"]));
        assert!(!read(Verb::Test, "-- --offline").has(&["--offline"]));
    }

    #[test]
    fn short_options_cluster() {
        let args = read(Verb::Build, "-qFa,b -rp hq");
        assert!(args.has(&["-q"]) && !args.has(&["-h"]));
        assert_eq!(args.only(&["-F", "-p"]), ["-F", "a,b", "-p", "hq"]);
    }

    #[test]
    fn a_joined_value_holds_no_options() {
        let args = read(
            Verb::Nextest,
            "run -Pthorough -Rqp -vEtest(h) -m../Cargo.toml",
        );
        assert!(!args.has(&["-h", "-q", "-r", "-p"]));
        assert_eq!(args.values("--manifest-path"), ["../Cargo.toml"]);
    }

    #[test]
    fn nextests_command_is_found_among_its_options() {
        let args = read(Verb::Nextest, "-P run --color never list name");
        assert_eq!(args.command, ["nextest", "list"]);
        assert_eq!(args.without(&[]), ["-P", "run", "--color", "never", "name"]);
        assert_eq!(read(Verb::Nextest, "name list").command, ["nextest", "run"]);
        assert!(!read(Verb::Nextest, "run --archive-file a").builds());
        assert!(read(Verb::Nextest, "archive --archive-file a").builds());
    }

    proptest! {
        #[test]
        fn no_word_is_lost(words in prop::collection::vec("--|--target|--bin|-p|-qF|-.*|.*", 0..8)) {
            let words: Vec<OsString> = words.into_iter().map(OsString::from).collect();
            for verb in [Verb::Run, Verb::Test] {
                let args = CargoArgs::new(verb, words.clone());
                prop_assert_eq!(&[&args.without(&[]), args.trailing()].concat(), &words);
            }
        }

        #[test]
        fn a_value_is_found_and_removed_in_both_spellings(value in "[^-].*", joined: bool) {
            let option = match joined {
                true => vec![format!("--target-dir={value}")],
                false => vec!["--target-dir".to_owned(), value.clone()],
            };
            let words = ["-q".to_owned()].into_iter().chain(option).chain(["--locked".to_owned()]);
            let args = CargoArgs::new(Verb::Run, words.map(OsString::from).collect());
            prop_assert_eq!(args.values("--target-dir"), [value]);
            prop_assert_eq!(args.without(&["--target-dir"]), ["-q", "--locked"]);
        }
    }
}
