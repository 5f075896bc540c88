//! Our own command line. What follows one of cargo's commands is left for cargo.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  cargo smartcatch run -- input.csv       Run the program, and trace the error that it ends with
  cargo smartcatch test parser            Show a trace for each test that fails
  cargo smartcatch --deps=serde_json run  Follow errors through a dependency too
  cargo smartcatch --stack run --release  Add the native stack at the raise
  cargo smartcatch --report=all run       Also trace the errors that are handled in silence
  cargo smartcatch install xsv            Install a traced copy of a tool
  cargo smartcatch profile --release      Count where errors begin and where they end
  cargo smartcatch explain SC-7K2M9Q      Find the line behind a site code

To leave code out, put `// smartcatch: skip` on an item, statement or match arm, or set
`exclude` or `filter` under [package.metadata.smartcatch] in Cargo.toml.";

/// Tells you where an error came from, with no edit to the project.
#[derive(Parser)]
#[command(name = "cargo-smartcatch", bin_name = "cargo smartcatch", version, after_help = EXAMPLES)]
struct CommandLine {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args, Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// Trace these dependencies too, or `all` of them
    #[arg(long, global = true, value_name = "NAMES", value_delimiter = ',')]
    pub deps: Vec<String>,
    /// Capture the native stack where each error is raised
    #[arg(long, global = true)]
    pub stack: bool,
    /// Fail if any code cannot be traced, instead of building it as it is
    #[arg(long, global = true)]
    pub strict: bool,
    /// Which errors get their trace printed [default: logged, for run, test and nextest]
    #[arg(long, global = true, value_name = "LEVEL", value_parser = ["off", "uncaught", "logged", "all"])]
    pub report: Option<String>,
    /// Where the trace of an error that is logged through log or tracing goes [default: stderr]
    #[arg(long, global = true, value_name = "PLACE", value_parser = ["stderr", "log"])]
    pub report_to: Option<String>,
    /// Show the values of a failed call's arguments [default for run, test and nextest]
    #[arg(long, global = true, overrides_with = "no_values")]
    pub values: bool,
    /// Show no values
    #[arg(long, global = true, overrides_with = "values")]
    pub no_values: bool,
    /// The program is run to count its errors.
    #[arg(skip)]
    pub profile: bool,
}

/// The options that take no value, and those that take one.
pub const SWITCHES: [&str; 4] = ["--stack", "--strict", "--values", "--no-values"];
pub const SETTINGS: [&str; 3] = ["--deps", "--report", "--report-to"];

impl Options {
    pub fn shows_values(&self, verb: Verb) -> bool {
        self.values || (!self.no_values && self.is_debugging(verb))
    }

    /// The level of reports where neither `--report` nor the environment names one.
    pub fn default_report(&self, verb: Verb) -> Option<&'static str> {
        self.is_debugging(verb).then_some("logged")
    }

    /// Whether someone is watching the program, as opposed to shipping or measuring it.
    fn is_debugging(&self, verb: Verb) -> bool {
        matches!(verb, Verb::Run | Verb::Test | Verb::Nextest) && !self.profile
    }
}

/// The files that `profile` writes besides the table.
#[derive(Args, Debug, Default, PartialEq)]
pub struct Outputs {
    /// Write the whole profile to this file as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write a flame graph of the errors' paths to this file as SVG
    #[arg(long, value_name = "FILE")]
    pub flamegraph: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Cargo(Verb),
    /// `cargo run`, then count where the program's errors began and ended
    #[command(override_usage = "cargo smartcatch profile [OPTIONS] [cargo run's arguments]")]
    Profile(Outputs),
    #[command(flatten)]
    Inspect(Query),
}

/// The cargo command to run.
#[derive(Subcommand, Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    /// `cargo run`; if the program fails, print the trace of its error
    #[command(alias = "r")]
    Run,
    /// `cargo test`; a failing test shows its trace
    #[command(alias = "t")]
    Test,
    /// `cargo build`, into target/smartcatch
    #[command(alias = "b")]
    Build,
    /// `cargo check`
    #[command(alias = "c")]
    Check,
    /// `cargo bench`
    Bench,
    /// `cargo nextest`
    Nextest,
    /// `cargo install`: a traced copy of a tool, by path, git or name
    Install,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Test => "test",
            Self::Build => "build",
            Self::Check => "check",
            Self::Bench => "bench",
            Self::Nextest => "nextest",
            Self::Install => "install",
        }
    }
}

/// A question about the sources. It builds nothing.
#[derive(Subcommand, Debug, PartialEq)]
pub enum Query {
    /// Print the code after rewriting
    Expand {
        /// A function, type, trait or module, such as `load` or `config::Parser::next`
        item: Option<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// List every site: code, path:line:column, function, kind
    Sites {
        #[command(flatten)]
        scope: Scope,
    },
    /// Show the source line behind a site code
    Explain {
        /// A code from a report, such as SC-7K2M9Q
        code: String,
        #[command(flatten)]
        scope: Scope,
    },
}

/// The packages that a query reads.
#[derive(Args, Debug, PartialEq)]
pub struct Scope {
    /// Read only this package
    #[arg(short, long, value_name = "NAME")]
    pub package: Vec<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<OsString>,
    /// Do not use the network
    #[arg(long)]
    pub offline: bool,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Cargo(Verb, Vec<OsString>),
    Profile(Outputs, Vec<OsString>),
    Inspect(Query),
}

#[derive(Debug, PartialEq)]
pub struct Arguments {
    pub options: Options,
    pub action: Action,
}

impl Arguments {
    /// Parses the words after `cargo smartcatch`.
    pub fn parse(mut words: Vec<OsString>) -> Result<Self, clap::Error> {
        // Clap would swallow a leading `--`, so cargo's share never reaches it.
        let command = count_options(&words);
        let is_for_cargo = |word: &OsString| word.to_str().is_some_and(Verb::has_subcommand);
        let mut forwarded = Vec::new();
        if words.get(command).is_some_and(is_for_cargo) {
            forwarded = words.split_off(command + 1);
            // Our options may also come straight after the command. Clap merges them on one side only.
            words.rotate_right(1);
            words.extend(forwarded.drain(..count_options(&forwarded)));
        } else if words.get(command).is_some_and(|word| word == "profile") {
            let rest = words.split_off(command + 1);
            forwarded = take_profile_options(rest, &mut words);
        }
        let program = OsString::from("cargo-smartcatch");
        let line = CommandLine::try_parse_from([program].into_iter().chain(words))?;
        let action = match line.command {
            Command::Cargo(verb) => Action::Cargo(verb, forwarded),
            Command::Profile(outputs) => Action::Profile(outputs, forwarded),
            Command::Inspect(query) => Action::Inspect(query),
        };
        Ok(Self {
            options: line.options,
            action,
        })
    }
}

/// How many of the leading words are our own options.
fn count_options(words: &[OsString]) -> usize {
    let mut count = 0;
    while let Some(word) = words.get(count) {
        let word = word.to_str().unwrap_or_default();
        count += match word.split_once('=') {
            None if SETTINGS.contains(&word) => 2,
            None if SWITCHES.contains(&word) => 1,
            Some((name, _)) if SETTINGS.contains(&name) => 1,
            _ => break,
        };
    }
    count.min(words.len())
}

/// Moves the options of `profile` to `ours`, and returns cargo's share. Ours may come anywhere
/// before `--`: `cargo run` has none of these names.
fn take_profile_options(words: Vec<OsString>, ours: &mut Vec<OsString>) -> Vec<OsString> {
    let mut theirs = Vec::new();
    let mut rest = words.as_slice();
    while let Some(word) = rest.first().filter(|&word| word != "--") {
        let count = match word.to_string_lossy().split_inclusive('=').next() {
            Some("--json" | "--flamegraph") => rest.len().min(2),
            Some("--json=" | "--flamegraph=" | "--help" | "-h") => 1,
            _ => count_options(rest),
        };
        ours.extend_from_slice(&rest[..count]);
        theirs.extend((count == 0).then(|| word.clone()));
        rest = &rest[count.max(1)..];
    }
    [&theirs, rest].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(line: &str) -> Result<Arguments, clap::Error> {
        Arguments::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn options_are_read_on_either_side_of_the_command() {
        let expected = parse("--deps=a,b --strict run -q").unwrap();
        assert_eq!(expected.options.deps, ["a", "b"]);
        assert_eq!(
            parse("--deps a run --deps b --strict -q").unwrap(),
            expected
        );
    }

    #[test]
    fn a_dependency_may_be_named_like_a_command() {
        let parsed = parse("--deps run test").unwrap();
        assert_eq!(parsed.action, Action::Cargo(Verb::Test, Vec::new()));
    }

    #[test]
    fn profile_takes_its_options_from_among_cargos() {
        let parsed =
            parse("profile -r --json a --deps b --bin c --flamegraph=d -- --json e").unwrap();
        let outputs = Outputs {
            json: Some("a".into()),
            flamegraph: Some("d".into()),
        };
        let theirs = ["-r", "--bin", "c", "--", "--json", "e"].map(OsString::from);
        assert_eq!(parsed.action, Action::Profile(outputs, theirs.into()));
        assert_eq!(parsed.options.deps, ["b"]);
        assert!(
            parse("profile --json")
                .unwrap_err()
                .to_string()
                .contains("--json")
        );
    }

    #[test]
    fn values_follow_the_command_unless_an_option_says_otherwise() {
        for (line, expected) in [
            ("run", true),
            ("nextest", true),
            ("test --no-values", false),
            ("bench", false),
            ("install", false),
            ("--values build", true),
            ("--values run --no-values", false),
        ] {
            let Arguments { options, action } = parse(line).unwrap();
            let shows = matches!(action, Action::Cargo(verb, _) if options.shows_values(verb));
            assert_eq!(shows, expected, "{line}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (line, word) in [
            ("--strikt run", "--strikt"),
            ("rum", "rum"),
            ("run --deps", "--deps"),
            ("run --report=some", "uncaught, logged, all"),
        ] {
            assert!(parse(line).unwrap_err().to_string().contains(word));
        }
    }

    fn word() -> impl Strategy<Value = String> {
        prop_oneof!["--|--deps|--deps=a|--stack|--strict|run|sites|-h|-q|", ".*"]
    }

    proptest! {
        #[test]
        fn cargo_gets_its_arguments_unchanged(
            first in "--|-q|--release|--help|[a-z]+",
            rest in prop::collection::vec(word(), 0..6),
            stack: bool,
        ) {
            let theirs: Vec<OsString> = [first].into_iter().chain(rest).map(OsString::from).collect();
            let ours = stack.then_some("--stack").into_iter().chain(["run"]).map(OsString::from);
            let parsed = Arguments::parse(ours.chain(theirs.clone()).collect()).unwrap();
            prop_assert_eq!(parsed.options, Options { stack, ..Options::default() });
            prop_assert_eq!(parsed.action, Action::Cargo(Verb::Run, theirs));
        }

        #[test]
        fn any_words_parse_or_give_a_message(words in prop::collection::vec(word(), 0..6)) {
            if let Err(error) = Arguments::parse(words.into_iter().map(OsString::from).collect()) {
                prop_assert!(!error.to_string().is_empty());
            }
        }
    }
}
