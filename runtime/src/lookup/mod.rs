//! From an error, or from its last event, to its [`Trace`]. Recording must be paused throughout.

pub(crate) mod hint;
mod items;
mod search;

pub(crate) use items::items;
pub(crate) use search::refresh;

use crate::config::{self, Mode};
use crate::event::Position;
use crate::fingerprint::{Erased, Likeness};
use crate::journal::{self, Journal, Pause};
use crate::link::{History, Sighting, Whence};
use crate::names;
use crate::notes::Values;
use crate::site::Flags;
use crate::stack::NativeStack;
use crate::trace::{Details, Gap, Hop, Place, Stack, Trace};
use crate::types::Traits;
use crate::value::Screen;
use search::Search;
use std::any::TypeId;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How often an error can have been stored or sent and still be followed back.
const MOST_TRANSFERS: usize = 16;

/// An error's history, and how sure that is.
#[derive(Clone, Default)]
pub(crate) struct Found {
    pub(crate) history: History,
    /// Where the history's first event is.
    journal: Option<&'static Journal>,
    /// Other histories that fit.
    candidates: Vec<History>,
    /// The candidates are runners-up to `history`, and not what may have come before it.
    has_favourite: bool,
    is_guessed: bool,
    /// Other errors that fit as well took the same path, so [`Self::identity`] may be theirs.
    pub(crate) has_twins: bool,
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
    let mut found = held.map_or_else(|| by_value(error, Likeness::None), Held::found);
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
        Likeness::Partial(std::cmp::Reverse(16))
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
        is_guessed: handler.site.has(Flags::ESCAPES | Flags::MUTABLE),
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
        LAST_LOOKED_UP.store(identity(Some(self.journal), start), Relaxed);
        Some(describe(history))
    }
}

fn identity(journal: Option<&Journal>, start: Position) -> u64 {
    let address = journal.map_or(0, |journal| std::ptr::from_ref(journal).addr());
    (address as u64).rotate_left(32) ^ start
}

fn by_value(error: Erased<'_>, least: Likeness) -> Found {
    let wanted = Sighting {
        error_type: Some(names::peel_references(error.name)),
        fingerprint: None,
    };
    let matches = Search {
        error: wanted,
        value: Some(error),
        arrival: None,
        whence: Whence::Anywhere,
    }
    .run();
    let mut candidates = matches
        .candidates
        .into_iter()
        .filter(|candidate| candidate.likeness() >= least);
    let favourite = matches.has_favourite.then(|| candidates.next()).flatten();
    let mut found = Found {
        has_favourite: matches.has_favourite,
        maybe_evicted: matches.maybe_evicted,
        candidates: candidates
            .map(|candidate| candidate.error.history)
            .collect(),
        ..Found::default()
    };
    if let Some(favourite) = favourite {
        favourite.claim();
        found.has_twins = favourite.has_twins;
        (found.history, found.journal, found.is_guessed) =
            (favourite.error.history, Some(favourite.error.journal), true);
    }
    found
}

impl Found {
    /// The whole history of the error at an event.
    pub(crate) fn at(journal: &'static Journal, position: Position) -> Self {
        Self::unresolved(journal, position).resolved()
    }

    /// The same for a history that was copied from `journal` earlier.
    pub(crate) fn from_copy(journal: &'static Journal, history: History) -> Self {
        Self {
            history,
            journal: Some(journal),
            ..Self::default()
        }
        .resolved()
    }

    pub(crate) fn doubted(self, is_doubtful: bool) -> Self {
        Self {
            is_guessed: self.is_guessed || is_doubtful,
            ..self
        }
    }

    #[inline]
    fn unresolved(journal: &'static Journal, position: Position) -> Self {
        let history = journal
            .read()
            .map(|mut window| window.path_to(position))
            .unwrap_or_default();
        Self {
            maybe_evicted: history.steps.is_empty(),
            history,
            journal: Some(journal),
            ..Self::default()
        }
    }

    fn resolved(mut self) -> Self {
        self.resolve(None);
        self
    }

    /// Follows the history back through any storing or sending.
    #[inline]
    fn resolve(&mut self, mut value: Option<Erased<'_>>) {
        for _ in 0..MOST_TRANSFERS {
            let (Some(arrival), Some(journal), Some(first)) = (
                self.history.arrival.take(),
                self.journal,
                self.history.steps.first(),
            ) else {
                return;
            };
            let search = Search {
                error: arrival.error,
                value: value
                    .take()
                    .filter(|_| arrival.is_unchanged && arrival.error.fingerprint.is_none()),
                arrival: Some((first.site, journal, self.history.start)),
                whence: arrival.whence,
            };
            let mut matches = search.run();
            self.maybe_evicted |= matches.maybe_evicted && arrival.whence != Whence::OtherThread;
            if matches.candidates.is_empty() && arrival.may_wrap_caught {
                matches = search.among_own_handlers().run();
                self.maybe_evicted |= matches.maybe_evicted;
            }
            let mut candidates = matches.candidates.into_iter();
            if matches.has_favourite
                && let Some(earlier) = candidates.next()
            {
                earlier.claim();
                self.has_twins |= earlier.has_twins;
                self.journal = Some(earlier.error.journal);
                self.history.prepend(earlier.error.history);
            } else if self.candidates.is_empty() {
                self.has_favourite = false;
                self.candidates
                    .extend(candidates.map(|candidate| candidate.error.history));
            }
        }
    }

    /// A number that is the same for all traces of one error.
    pub(crate) fn identity(&self) -> u64 {
        identity(self.journal, self.history.start)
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
        // Two candidates may be one error, seen before and after it was stored again.
        let is_earlier_part = |part: &History| {
            let start = part.steps.first().map(|step| step.site);
            self.has_favourite
                && part.start == self.history.start
                && start == self.history.sites().next()
        };
        let others = self
            .candidates
            .iter()
            .filter(|other| !is_earlier_part(other));
        trace
            .candidates
            .extend(others.map(|history| describe(history).hops));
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
                .filter_map(|event| Some((event.types)().traits?()));
            declared.find(|traits| traits.id == id)
        })
}

#[inline]
fn describe(history: &History) -> Trace {
    let mode = config::mode();
    let mut trace = Trace {
        disabled: mode == Mode::Off,
        untraced_crate: history.untraced_crate,
        stack: match &history.stack {
            Some(stack) => Stack::Captured(NativeStack::new(stack)),
            None if mode == Mode::Stacks => Stack::Missing,
            None => Stack::Off,
        },
        ..Trace::default()
    };
    // A step that is left out passes its doubt on to the next.
    let (mut inferred, mut gap, mut hops) =
        (false, Gap::None, Vec::with_capacity(history.steps.len()));
    for step in &history.steps {
        inferred |= step.is_inferred && !hops.is_empty();
        if !matches!(step.gap, Gap::None) {
            gap = step.gap;
        }
        if step.is_hidden {
            trace.filtered += 1;
        } else if !step.site.has(Flags::UNLISTED) {
            let details = step
                .values
                .as_deref()
                .map(|values| details(values, history));
            hops.push(Hop {
                place: Place::Site(step.site),
                kind: step.kind,
                inferred,
                gap,
                details,
            });
            (inferred, gap) = (false, Gap::None);
        }
    }
    trace.hops = hops;
    trace.matched_by_guess = inferred;
    trace
}

#[cold]
fn details(values: &Values, history: &History) -> Box<Details> {
    let all = history
        .steps
        .iter()
        .filter_map(|step| step.values.as_deref());
    Box::new(values.details(&Screen::new(all.flat_map(|values| &values.arguments))))
}
