//! Cases that share one build, in which a careless link would show a false hop as fact.
//!
//! Lines are marked `//~ name`. A check lists the marked lines that the error really passed, and
//! has the name of a level in `programs/README.md`.
// The cases are about these very forms.
#![allow(
    clippy::question_mark,
    clippy::needless_question_mark,
    clippy::needless_match,
    clippy::manual_map,
    clippy::redundant_closure
)]

mod before;
mod callees;
mod departures;
mod destructors;
mod filters;
mod given_errors;
mod macros;
mod namesakes;
mod noise;
mod second_errors;
mod variables;

use smartcatch::{Trace, smartcatch};
use smartcatch_tests::{Judge, files_in};
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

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

fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    loop {
        if let Poll::Ready(output) = future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
        {
            return output;
        }
    }
}

/// Is pending once.
fn pause() -> impl Future<Output = ()> {
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    std::future::poll_fn(move |_| polls.next().unwrap())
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

#[track_caller]
fn assert_report(heading: &str, trace: &Trace) {
    static JUDGE: LazyLock<Judge> = LazyLock::new(|| Judge::new(&files_in("traces/functions")));
    assert!(
        JUDGE.holds(heading, &trace.to_string()),
        "{heading}\n{trace}"
    );
}

#[track_caller]
fn assert_meets(level: &str, trace: &Trace, path: &[&str]) {
    assert_report(&format!("{level}: {}", path.join(" ")), trace);
}

#[track_caller]
fn assert_proven(trace: Trace, path: &[&str]) {
    assert_meets("proven", &trace, path);
    assert!(trace.is_certain(), "{trace}");
}

#[track_caller]
fn assert_inferred(trace: Trace, path: &[&str]) {
    assert_meets("inferred", &trace, path);
    assert!(!trace.is_certain(), "{trace}");
}

#[track_caller]
fn assert_found(trace: &Trace, path: &[&str]) {
    assert_meets("found", trace, path);
}

#[track_caller]
fn assert_honest(trace: Trace, path: &[&str]) {
    assert_meets("honest", &trace, path);
}
