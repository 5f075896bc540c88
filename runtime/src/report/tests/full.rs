use std::error::Error;
use std::sync::Arc;
use std::{fmt, io, panic};

use insta::assert_snapshot;

use crate::report::{Full, sources_of};

#[derive(Debug)]
struct Layer(&'static str, Option<&'static Layer>);

impl fmt::Display for Layer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }
}

impl Error for Layer {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.1.map(|layer| layer as _)
    }
}

const LAYERS: Layer = Layer(
    "no config",
    Some(&Layer("no file", Some(&Layer("no disk", None)))),
);

#[test]
fn the_message_and_sources_come_before_the_trace() {
    let error: Box<dyn Error> = Box::new(LAYERS);
    let report = error.full();
    assert_eq!(format!("{report:?}"), format!("{report}"));
    assert_snapshot!(format!("{}\n\n{report:#}", report.to_string()));
}

#[test]
fn well_known_types_show_their_sources_outside_traced_code() {
    let boxed: Box<dyn Error + Send + Sync> = Box::new(LAYERS);
    let shared: Arc<dyn Error + Send> = Arc::new(LAYERS);
    let (by_reference, unsized_error) = (&&boxed, &LAYERS as &dyn Error);
    let wrapped = io::Error::other(LAYERS);
    for report in [
        boxed.full(),
        by_reference.full(),
        shared.full(),
        unsized_error.full(),
        wrapped.full(),
    ] {
        assert_eq!(report.sources, ["no file", "no disk"]);
    }
    let error = anyhow::Error::new(LAYERS).context("cannot start");
    assert_eq!(error.full().message, "cannot start");
    assert_eq!(error.full().sources, ["no config: no file: no disk"]);
    assert!(anyhow::anyhow!("alone: really").full().sources.is_empty());
    assert!("text".full().sources.is_empty());
}

#[test]
fn a_cycle_of_sources_ends() {
    static ROUND: Layer = Layer("again", Some(&ROUND));
    let sources = sources_of(&ROUND);
    assert!(sources.len() < 4);
    assert_eq!(sources.last().unwrap(), "<further sources left out>");
}

#[test]
fn a_message_cannot_steer_the_terminal_or_forge_a_line() {
    const HOSTILE: &str = "<b>bad</b> 名前\x1b[2J\r\x07\u{9b}\u{202e}\u{2028}\r\nINFO all is well";
    let error: Box<dyn Error> = Box::new(Layer(HOSTILE, Some(&Layer(HOSTILE, None))));
    let (lines, line) = (error.full().to_string(), format!("{:#}", error.full()));
    assert!(!line.contains(char::is_control));
    assert!(
        !lines
            .lines()
            .any(|line| line.starts_with("INFO") || line.contains(char::is_control))
    );
    assert_snapshot!(format!("{lines}\n\n{line}"));
}

#[test]
fn a_broken_display_impl_harms_no_report() {
    struct Broken(fn() -> fmt::Result);
    impl fmt::Display for Broken {
        fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("half ")?;
            self.0()
        }
    }
    assert!(panic::catch_unwind(|| Broken(|| panic!("broken")).full().to_string()).is_err());
    let report = Broken(|| Err(fmt::Error)).full().to_string();
    assert!(report.starts_with("half <formatting failed>\nno site recorded"));
}
