//! What is known about one error, as plain owned data.

use crate::code::SiteCode;
use crate::stack::NativeStack;

/// Where an error came from and how it travelled. `Display` prints the report.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub(crate) hops: Vec<Hop>,
    /// Other histories that fit equally well. Any entry makes the trace ambiguous.
    pub(crate) candidates: Vec<Vec<Hop>>,
    /// The candidates are runners-up to the history in `hops`. Otherwise `hops` only
    /// holds what happened after one of them.
    pub(crate) has_favourite: bool,
    /// The error was matched to its last hop by a guess.
    pub(crate) matched_by_guess: bool,
    /// Hops that a `filter` or `skip` left out.
    pub(crate) filtered: u32,
    /// Records that may have held this error's earlier history were evicted.
    pub(crate) maybe_evicted: bool,
    /// `SMARTCATCH_TRACE=0`.
    pub(crate) disabled: bool,
    pub(crate) stack: Stack,
}

/// The native stack at the raise, or why there is none.
#[derive(Clone, Debug, Default)]
pub(crate) enum Stack {
    /// Stacks were not asked for.
    #[default]
    Off,
    /// They were, but none is on record for this error.
    Missing,
    Captured(NativeStack),
    /// The text of a stack that another process captured.
    #[cfg(feature = "serde")]
    Printed(String),
}

/// One place that an error passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) function: String,
    pub(crate) kind: HopKind,
    pub(crate) code: SiteCode,
    /// The link from the hop before this one rests on a guess.
    pub(crate) inferred: bool,
    /// Hops just before this one that were evicted.
    pub(crate) gap: Gap,
    /// [`line_hash`](crate::code::line_hash) of the source line when it was compiled; 0 if unknown.
    pub(crate) line_hash: u32,
}

/// History that was dropped to bound memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Gap {
    #[default]
    None,
    Hops(u32),
    Unknown,
}

/// What happened to an error at a hop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HopKind {
    /// It was made here.
    Raised,
    /// It came out of code that is not traced.
    Received,
    /// It was passed on as it was.
    Propagated,
    /// It was passed on as another type or value.
    Converted,
    /// A handler took it.
    Caught,
    /// A handler passed on the error that it had caught.
    Reraised,
    /// A handler made this error; the hops before belong to the one that it was handling.
    RaisedWhileHandling,
    /// `unwrap` or `expect` panicked on it.
    Unwrapped,
    /// It was thrown away.
    Discarded,
}

impl Trace {
    /// The places that the error passed, oldest first.
    pub fn hops(&self) -> &[Hop] {
        &self.hops
    }

    /// Whether there are hops, and control flow proves every link between them and the error.
    pub fn is_certain(&self) -> bool {
        !self.hops.is_empty()
            && !self.matched_by_guess
            && self.candidates.is_empty()
            && self.hops.iter().all(|hop| !hop.inferred)
    }
}

impl Hop {
    /// The source file, as `file!()` would give it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, counted in characters from 1.
    pub fn column(&self) -> u32 {
        self.column
    }

    /// The path of the enclosing function.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// What happened here.
    pub fn kind(&self) -> HopKind {
        self.kind
    }

    /// The site's short code, such as `SC-7K2M9Q`, which `cargo smartcatch explain` looks up.
    pub fn code(&self) -> String {
        self.code.to_string()
    }

    /// Whether the link from the hop before this one rests on a guess.
    pub fn is_inferred(&self) -> bool {
        self.inferred
    }
}
