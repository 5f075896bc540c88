//! From an error, or from its last event, to its [`Trace`]. Recording must be paused throughout.

mod describe;
pub(crate) mod hint;
mod items;
mod resolve;
mod search;
mod wanted;

pub(crate) use items::items;
pub(crate) use search::refresh;

use crate::event::{Moment, Position};
use crate::fingerprint::{Erased, Likeness};
use crate::journal::{self, Journal, Pause};
use crate::link::{Events, History, Sighting, last_error_before};
use crate::names;
use crate::site::Flags;
use crate::trace::Trace;
use crate::types::Traits;
use describe::describe;
use std::any::TypeId;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use wanted::Wanted;

/// An error's history, and how sure that is.
#[derive(Clone, Default)]
pub(crate) struct Found {
    pub(crate) history: History,

    /// Other histories that fit.
    pub(crate) candidates: Vec<History>,
    /// The candidates are runners-up to `history`, and not what may have come before it.
    has_favourite: bool,
    is_guessed: bool,
    /// Where the errors began that took the same path and cannot be told from this one.
    twins: Vec<Moment>,
    maybe_evicted: bool,
}

/// The [`Found::identity`] of the error that the program looked up last.
static LAST_LOOKED_UP: AtomicU64 = AtomicU64::new(0);

/// Where `error` came from and how it travelled.
///
/// It takes any type. The trace is certain when `error` is the variable of a handler in annotated
/// code; anywhere else the error is recognised by its address, type and value, and the trace says
/// how sure that is.
///
/// ```
/// #[smartcatch::smartcatch]
/// fn main() {
///     fn port(text: &str) -> Result<u16, std::num::ParseIntError> {
///         Ok(text.parse()?)
///     }
///     if let Err(error) = port("eighty") {
///         let trace = smartcatch::trace_of(&error);
///         assert!(trace.hops()[0].function().ends_with("port"));
///         eprintln!("{error}\n{trace}");
///     }
/// }
/// ```
pub fn trace_of<T: ?Sized>(error: &T) -> Trace {
    look_up(Erased::new(error))
}

fn look_up(error: Erased<'_>) -> Trace {
    let pause = Pause::new();
    if pause.is_nested() {
        return Found::default().trace();
    }
    let hinted = hint::event_of(error).zip(journal::own());
    let held = hinted
        .map(|((position, is_guessed), journal)| Held {
            journal,
            position,
            is_guessed,
        })
        .or_else(|| {
            let mut journals = journal::own().into_iter().chain(journal::all());
            journals.find_map(|journal| in_handler(journal, error, usize::MAX))
        });
    if let Some(trace) = held.and_then(Held::known_trace) {
        return trace;
    }
    let mut found = held.map_or_else(|| by_value(error, Likeness::ANY_TYPE), Held::found);
    found.resolve(Some(error));
    LAST_LOOKED_UP.store(found.identity(), Relaxed);
    found.trace()
}

/// The history of a value that the program prints, if it is an error that traced code has seen.
pub(crate) fn printed(value: Erased<'_>) -> Option<Found> {
    let name = names::peel_references(value.name);
    // Text and numbers are printed all the time, and an equal one is seldom the error.
    let is_common = !name.contains("::") || name == std::any::type_name::<String>();
    let least = if is_common || name.starts_with("dyn ") {
        Likeness::SameAllocation
    } else {
        Likeness::Possible(std::cmp::Reverse(16))
    };
    let mut found =
        match journal::own().and_then(|journal| in_handler(journal, value, search::NEAR)) {
            Some(held) => held.found(),
            None if name.contains("::") => by_value(value, least),
            None => return None,
        };
    found.resolve(Some(value));
    (!found.history.steps.is_empty() || !found.candidates.is_empty()).then_some(found)
}

/// The running handler whose variable `error` is, or whose box holds it.
fn in_handler(journal: &'static Journal, error: Erased<'_>, reach: usize) -> Option<Held> {
    let window = journal.read()?;
    let (wanted, address) = (names::peel_references(error.name), error.target());
    let is_object = wanted.starts_with("dyn ");
    let handler = window.held(reach).find(|event| {
        window
            .fingerprint_of_held(event.position)
            .is_some_and(|held| {
                let is_there =
                    held.lies_at(address) && (is_object || event.outgoing() == Some(wanted));
                is_there || is_object && error.size > 0 && held.points_to(address)
            })
    })?;
    Some(Held {
        journal,
        position: handler.position,
        is_guessed: handler.site.has(Flags::ESCAPES),
    })
}

/// The event of an error that a handler or a variable has.
#[derive(Clone, Copy)]
struct Held {
    journal: &'static Journal,
    position: Position,
    is_guessed: bool,
}

impl Held {
    fn found(self) -> Found {
        Found::unresolved(self.journal, self.position).doubted(self.is_guessed)
    }

    /// The trace, if this thread has linked the same path before.
    #[inline]
    fn known_trace(self) -> Option<Trace> {
        let window = journal::own()
            .filter(|own| own.is(self.journal) && !self.is_guessed)?
            .read()?;
        let (history, start) = window.known_path(self.position)?;
        LAST_LOOKED_UP.store(identity(window.moment(start)), Relaxed);
        Some(describe(history))
    }
}

fn identity(start: Moment) -> u64 {
    (start.thread as u64).rotate_left(32) ^ start.position
}

fn by_value(error: Erased<'_>, least: Likeness) -> Found {
    let name = names::peel_references(error.name);
    let mut at_hand = None;
    if let Some(mut window) = journal::own().and_then(Journal::read) {
        let last = last_error_before(&window, window.end()).and_then(|last| window.get(last));
        at_hand = last.map(|last| window.moment(last.position));
        // The `From` impl that a `?` calls has the error as the `?` saw it.
        if let Some(last) = last.filter(|last| {
            last.site.has(Flags::QUESTION)
                && (last.types)().seen() == Some(name)
                && last.outgoing() != Some(name)
        }) {
            let seen = Sighting {
                error_type: Some(name),
                fingerprint: window.fingerprint(last.position).copied(),
                is_converted: false,
            };
            if Sighting::default()
                .with_value(Some(error), &seen)
                .likeness(&seen)
                >= least
            {
                return Found::from_copy(window.path_to(last.position)).doubted(true);
            }
        }
    }
    let matches = search::search(&Wanted {
        error: Sighting {
            error_type: Some(name),
            ..Sighting::default()
        },
        value: Some(error),
        junction: None,
        at_hand,
        giver: None,
        start: None,
        least,
    });
    Found {
        has_favourite: matches.favourite.is_some(),
        is_guessed: !matches.is_proven,
        twins: matches.twins,
        maybe_evicted: matches.maybe_evicted,
        history: matches.favourite.unwrap_or_default(),
        candidates: matches.others,
    }
}

impl Found {
    /// The whole history of the error at an event.
    pub(crate) fn at(journal: &'static Journal, position: Position) -> Self {
        Self::unresolved(journal, position).resolved()
    }

    /// A history that was copied earlier, with its questions still open.
    pub(crate) fn from_copy(history: History) -> Self {
        Self {
            history,
            ..Self::default()
        }
    }

    pub(crate) fn doubted(self, is_doubtful: bool) -> Self {
        Self {
            is_guessed: self.is_guessed || is_doubtful,
            ..self
        }
    }

    #[inline]
    fn unresolved(journal: &'static Journal, position: Position) -> Self {
        let read = |mut window: journal::Window| {
            (window.path_to(position), window.get(position).is_none())
        };
        let (history, is_overwritten) = journal.read().map_or((History::default(), true), read);
        Self {
            maybe_evicted: is_overwritten && history.steps.is_empty(),
            ..Self::from_copy(history)
        }
    }

    pub(crate) fn resolved(mut self) -> Self {
        self.resolve(None);
        self
    }

    /// A number that is the same for all traces of one error.
    pub(crate) fn identity(&self) -> u64 {
        identity(self.history.start)
    }

    /// Whether [`Self::identity`] may be that of another error.
    pub(crate) fn has_twins(&self) -> bool {
        !self.twins.is_empty()
    }

    /// Each identity that the error may have.
    pub(crate) fn identities(&self) -> impl Iterator<Item = u64> {
        [self.history.start]
            .into_iter()
            .chain(self.twins.iter().copied())
            .map(identity)
    }

    /// Whether there is an error, but its history is not known.
    pub(crate) fn is_lost(&self) -> bool {
        self.history.steps.is_empty() && (self.maybe_evicted || !self.candidates.is_empty())
    }

    /// Where each of the other histories that fit begins.
    pub(crate) fn candidate_origins(&self) -> impl Iterator<Item = &'static crate::site::Site> {
        (self.candidates.iter()).filter_map(|history| history.sites().next())
    }

    /// Whether the program has asked for this error's trace itself.
    pub(crate) fn was_looked_up(&self) -> bool {
        LAST_LOOKED_UP.load(Relaxed) == self.identity()
    }

    pub(crate) fn trace(&self) -> Trace {
        let mut trace = describe(&self.history);
        trace
            .candidates
            .extend(self.candidates.iter().map(|history| describe(history).hops));
        trace.has_favourite = self.has_favourite;
        trace.matched_by_guess |= self.is_guessed && !trace.hops.is_empty();
        trace.maybe_evicted = self.maybe_evicted;
        trace
    }
}

/// What some traced function that failed recently knows about `T`, its declared error type.
pub(crate) fn declared_traits(id: TypeId) -> Option<Traits> {
    journal::own()
        .into_iter()
        .chain(journal::all())
        .find_map(|journal| {
            let window = journal.read()?;
            let mut declared = window
                .events()
                .filter_map(|event| Some((event.types)().function.traits?()));
            declared.find(|traits| traits.id == id)
        })
}
