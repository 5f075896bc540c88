//! Small programs in which a careless link would show a false hop as fact.
//!
//! Lines are marked `//~ name`. A check lists the marked lines that the error really passed.
// The cases are about these very forms.
#![allow(
    clippy::question_mark,
    clippy::needless_question_mark,
    clippy::needless_match,
    clippy::manual_map,
    clippy::redundant_closure
)]

mod callees;
mod departures;
mod destructors;
mod filters;
mod macros;
mod namesakes;
mod noise;
mod second_errors;
mod variables;

use smartcatch::{Trace, smartcatch};
use std::path::Path;

#[derive(Clone, Copy, Debug)]
struct Missing;

type Outcome = Result<u32, Missing>;

/// Runs unannotated code when dropped.
struct Defer(fn());

impl Drop for Defer {
    fn drop(&mut self) {
        self.0();
    }
}

#[smartcatch]
fn left() -> Outcome {
    Err(Missing) //~ left
}

#[smartcatch]
fn right() -> Outcome {
    Err(Missing) //~ right
}

fn foreign() -> Outcome {
    Err(Missing)
}

/// The trace that a handler of the call sees.
macro_rules! caught {
    ($function:ident($($argument:expr),*)) => {{
        #[smartcatch::smartcatch]
        fn catch() -> smartcatch::Trace {
            match $function($($argument),*) {
                Ok(_) => panic!("the call succeeded"),
                Err(error) => smartcatch::trace_of(&error),
            }
        }
        catch()
    }};
}
use caught;

fn marks(trace: &Trace) -> Vec<String> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let marks = trace.hops().iter().filter_map(|hop| {
        let source = std::fs::read_to_string(workspace.join(hop.file())).unwrap();
        let line = source.lines().nth(hop.line() as usize - 1).unwrap();
        Some(line.split_once("//~ ")?.1.to_owned())
    });
    let mut marks: Vec<String> = marks.collect();
    marks.dedup();
    marks
}

/// The trace shows exactly this path, as fact.
#[track_caller]
fn assert_proven(trace: Trace, path: &[&str]) {
    assert!(
        marks(&trace) == path && trace.is_certain(),
        "{:?}\n{trace}",
        marks(&trace)
    );
}

/// The trace shows exactly this path, and says that it is a guess.
#[track_caller]
fn assert_inferred(trace: Trace, path: &[&str]) {
    assert!(marks(&trace) == path && !trace.is_certain(), "{trace}");
}

/// The trace shows nothing off this path, or else states its doubt. It is empty only if the path is.
#[track_caller]
fn assert_honest(trace: Trace, path: &[&str]) {
    let is_empty = trace.hops().is_empty() && !trace.to_string().contains("ambiguous");
    assert!(path.is_empty() || !is_empty, "hops are due\n{trace}");
    let mut path = path.iter();
    let is_true = marks(&trace)
        .iter()
        .all(|mark| path.any(|step| step == mark));
    assert!(
        is_true || !trace.is_certain(),
        "{:?}\n{trace}",
        marks(&trace)
    );
}

#[test]
#[should_panic = "hops are due"]
fn an_empty_trace_is_not_honest_where_hops_are_due() {
    assert_honest(Trace::default(), &["left"]);
}
