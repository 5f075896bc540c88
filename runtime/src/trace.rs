//! What is known about one error, as plain owned data.

use crate::site::Site;
use crate::stack::NativeStack;
use smartcatch_protocol::SiteCode;
use std::fmt;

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
    /// The crate of an untraced function that the error came back through.
    pub(crate) untraced_crate: Option<&'static str>,
    pub(crate) stack: Stack,
    pub(crate) before: Option<Box<Before>>,
}

/// What happened before the error, in the calls that it left.
#[derive(Clone, Debug, Default)]
pub(crate) struct Before {
    /// Oldest first.
    pub(crate) errors: Vec<EarlierError>,
    /// The errors on further paths.
    pub(crate) more_errors: u32,
    /// There may be more than were counted.
    pub(crate) is_partial: bool,
    /// Innermost first.
    pub(crate) awaits: Vec<Await>,
}

/// The errors that took one path.
#[derive(Clone, Debug)]
pub(crate) struct EarlierError {
    pub(crate) error_type: Option<String>,
    pub(crate) origin: Hop,
    pub(crate) count: u32,
}

/// An `.await` at which work was waiting when it was cancelled.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Await {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) function: String,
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
    pub(crate) place: Place,
    pub(crate) kind: HopKind,
    /// The link from the hop before this one rests on a guess, or for the first hop its kind does.
    pub(crate) inferred: bool,
    /// Hops just before this one that were evicted.
    pub(crate) gap: Gap,
    pub(crate) details: Option<Box<Details>>,
}

#[derive(Clone)]
pub(crate) enum Place {
    /// A site of this program, which spares a look-up all copying.
    Site(&'static Site),
    /// One that calls the macro in which the hop before is.
    Use(&'static Site),
    /// One that was read from JSON.
    #[cfg_attr(not(any(test, feature = "serde")), expect(dead_code))]
    Read(Box<Spelled>),
}

/// A place, spelled out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Spelled {
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) function: String,
    pub(crate) code: SiteCode,
    /// The hash of the source line when it was compiled; 0 if unknown.
    pub(crate) line_hash: u32,
    /// How many lines above the call starts.
    pub(crate) call_distance: i32,
}

/// What a build with values adds to a hop.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Details {
    /// The source text and the value of each argument.
    pub(crate) values: Vec<(String, String)>,
    /// The type and text of an error that was dropped here. The text is empty if it is not known.
    pub(crate) dropped: Option<(String, String)>,
    /// What passed here was a `None`, which a later hop has unwrapped or made into the error.
    pub(crate) is_none: bool,
}

impl Place {
    pub(crate) fn spelled(&self) -> Spelled {
        match self {
            Self::Read(spelled) => (**spelled).clone(),
            Self::Site(site) | Self::Use(site) => Spelled {
                file: site.file_name().to_owned(),
                line: site.line(),
                column: site.column(),
                function: site.function_path().to_owned(),
                code: site.code(),
                line_hash: site.line_hash(),
                call_distance: (site.call_distance() as i8).into(),
            },
        }
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Site(own), Self::Site(other)) => own == other,
            _ => self.spelled() == other.spelled(),
        }
    }
}

impl Eq for Place {}

impl fmt::Debug for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spelled().fmt(out)
    }
}

/// History that was dropped to bound memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Gap {
    #[default]
    None,
    Hops(u32),
    Unknown,
}

impl Gap {
    /// `None` if the number is not known.
    pub(crate) fn count(self) -> Option<u32> {
        match self {
            Self::None => Some(0),
            Self::Hops(count) => Some(count),
            Self::Unknown => None,
        }
    }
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
        match &self.place {
            Place::Site(site) | Place::Use(site) => site.file_name(),
            Place::Read(place) => &place.file,
        }
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        match &self.place {
            Place::Site(site) | Place::Use(site) => site.line(),
            Place::Read(place) => place.line,
        }
    }

    /// The column, counted in characters from 1.
    pub fn column(&self) -> u32 {
        match &self.place {
            Place::Site(site) | Place::Use(site) => site.column(),
            Place::Read(place) => place.column,
        }
    }

    /// The path of the enclosing function.
    pub fn function(&self) -> &str {
        match &self.place {
            Place::Site(site) | Place::Use(site) => site.function_path(),
            Place::Read(place) => &place.function,
        }
    }

    /// What happened here.
    pub fn kind(&self) -> HopKind {
        self.kind
    }

    /// The site's short code, such as `SC-7K2M9Q`, which `cargo smartcatch explain` looks up.
    pub fn code(&self) -> String {
        self.place.spelled().code.to_string()
    }

    /// Whether the link from the hop before this one rests on a guess. For the first hop, whether its kind does.
    pub fn is_inferred(&self) -> bool {
        self.inferred
    }

    /// The receiver and arguments of the call that failed here, each as its source text and its
    /// value. There are none unless the code was built with values.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        let values = self.details.iter().flat_map(|details| &details.values);
        values.map(|(source, value)| (source.as_str(), value.as_str()))
    }
}
