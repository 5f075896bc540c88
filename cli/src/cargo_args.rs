//! Reads the few of cargo's arguments that concern us. Cargo checks them all.

use std::ffi::OsString;
use std::ops::Range;

use crate::args::Verb;

/// The options that take the next word as their value.
const WITH_VALUE: &[&str] = &[
    "--bench",
    "--bin",
    "--cargo-profile",
    "--color",
    "--config",
    "--example",
    "--exclude",
    "--features",
    "--jobs",
    "--manifest-path",
    "--message-format",
    "--package",
    "--profile",
    "--target",
    "--target-dir",
    "--test",
    "-F",
    "-Z",
    "-j",
    "-p",
];

#[derive(Clone, Debug)]
struct Flag {
    name: String,
    value: Option<OsString>,
    words: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct CargoArgs {
    words: Vec<OsString>,
    flags: Vec<Flag>,
    /// The words from here on belong to the program.
    end: usize,
}

impl CargoArgs {
    pub fn new(verb: Verb, words: Vec<OsString>) -> Self {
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
                if value.is_none() && WITH_VALUE.contains(&name.as_str()) {
                    value = words.get(next).filter(is_value).cloned();
                    next += usize::from(value.is_some());
                }
                flags.push(Flag {
                    name,
                    value,
                    words: start..next,
                });
            }
        }
        Self {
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

    /// What `--config` sets `build.<key>` to, as a list of strings.
    pub fn build_setting(&self, key: &str) -> Option<Vec<String>> {
        self.values("--config").iter().rev().find_map(|setting| {
            let text = std::fs::read_to_string(setting).unwrap_or_else(|_| setting.clone());
            let table: toml::Table = text.parse().ok()?;
            match table.get("build")?.get(key)? {
                toml::Value::String(one) => Some(vec![one.clone()]),
                many => many.clone().try_into().ok(),
            }
        })
    }

    fn named<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = &'a Flag> {
        self.flags
            .iter()
            .filter(|flag| names.contains(&flag.name.as_str()))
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
        // `-E` is nextest's.
        if (WITH_VALUE.contains(&name.as_str()) || letter == 'E') && !rest.is_empty() {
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
    fn build_settings_are_read() {
        let args = read(
            Verb::Build,
            "--config build.target='a' --config=build.target=['b','c']",
        );
        assert_eq!(args.build_setting("target").unwrap(), ["b", "c"]);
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
