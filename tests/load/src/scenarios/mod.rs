//! The loads. Each panics if a trace is not what it should be.

mod depth;
mod errors;
mod race;
mod server;
mod tasks;
mod threads;

use clap::ValueEnum;
use smartcatch::Trace;
use std::fmt;

/// A kind of load.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Scenario {
    /// Errors raised and handled inside one long-lived handler.
    Errors,
    /// Short-lived threads that each end with an error.
    Threads,
    /// Concurrent tokio tasks that wait inside handlers, where a third are cancelled.
    Tasks,
    /// Failing requests on tokio, each of which prints its trace.
    Server,
    /// Look-ups of errors whose threads go on recording.
    Race,
    /// One error propagated through this many frames.
    Depth,
}

impl Scenario {
    /// Runs one round of `size` errors, threads, tasks, requests, look-ups or frames.
    pub fn run(self, size: u32) {
        match self {
            Self::Errors => errors::run(size),
            Self::Threads => threads::run(size),
            Self::Tasks => tasks::run(size),
            Self::Server => server::run(size),
            Self::Race => race::run(size),
            Self::Depth => depth::run(size),
        }
    }

    /// The size of one round in the published figures.
    pub fn full_size(self) -> u32 {
        match self {
            Self::Errors => 100_000_000,
            Self::Threads | Self::Race => 10_000,
            Self::Tasks | Self::Server | Self::Depth => 100_000,
        }
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// The functions that a trace passes through, without their modules.
fn functions(trace: &Trace) -> Vec<&str> {
    let paths = trace.hops().iter().map(|hop| hop.function());
    let mut names: Vec<&str> = paths.filter_map(|path| path.rsplit("::").next()).collect();
    names.dedup();
    names
}

/// Away from its handler, as in a logging function, an error is found by its address.
fn by_address<E>(error: &E) -> Trace {
    smartcatch::trace_of(error)
}

#[track_caller]
fn assert_proven(trace: &Trace, expected: &[&str]) {
    assert_eq!(functions(trace), expected, "{trace}");
    assert!(trace.is_certain(), "{trace}");
}
