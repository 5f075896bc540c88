use std::error::Error;
use std::sync::Arc;
use std::{fmt, io, panic};

use insta::assert_snapshot;

use super::every_detail;
use crate::report::Full;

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
    let sources = (&ROUND as &dyn Error).full().sources;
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

#[test]
fn values_are_in_the_trace_and_never_in_the_message() {
    let mut report = "cannot start".full();
    report.trace = every_detail();
    assert_eq!(
        report.to_string(),
        format!("cannot start\n{}", every_detail().to_string())
    );
    assert_eq!(
        format!("{report:#}"),
        format!("cannot start | {:#}", every_detail())
    );
}

#[cfg(feature = "tracing")]
#[test]
fn an_emitted_event_has_the_values_in_its_stack_trace() {
    use std::sync::mpsc::{Sender, channel};
    use tracing::span::{Attributes, Id, Record};
    use tracing::{Event, Metadata, field::Field};

    struct Fields(Sender<String>);
    impl tracing::Subscriber for Fields {
        fn event(&self, event: &Event<'_>) {
            event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
                self.0.send(format!("{field}={value:?}")).unwrap();
            });
        }
        fn enabled(&self, _: &Metadata<'_>) -> bool {
            true
        }
        fn new_span(&self, _: &Attributes<'_>) -> Id {
            Id::from_u64(1)
        }
        fn record(&self, _: &Id, _: &Record<'_>) {}
        fn record_follows_from(&self, _: &Id, _: &Id) {}
        fn enter(&self, _: &Id) {}
        fn exit(&self, _: &Id) {}
    }

    let mut report = "cannot start".full();
    report.trace = every_detail();
    let (send, fields) = channel();
    let dispatch = tracing::Dispatch::new(Fields(send));
    tracing::dispatcher::with_default(&dispatch, || report.emit());
    let with_values = fields
        .try_iter()
        .filter(|field| field.contains("absent/out.csv") || field.contains("No such file"));
    assert_eq!(
        Vec::from_iter(with_values),
        [format!("exception.stacktrace={:?}", report.to_string())]
    );
}
