//! What one event means for the count of its error.

use std::any::type_name;

use super::layout::{FILTERED, Fate, LOST};
use super::paths::{Arrival, Path, Position, Start};
use super::store::Store;
use crate::code::fnv1a;
use crate::link::{Event, Link, names};
use crate::site::{
    ASYNC, Action, CONVERTED, ESCAPES, IGNORED, NESTED, Origin, REPLACED, SKIPPED, Unnamed,
};

/// The starts of the names of untraced functions that return the errors of other threads.
const THREAD_POOLS: [&str; 3] = ["rayon", "crossbeam", "std::thread::"];

/// The error that an event saw.
#[derive(Clone, Copy)]
pub(super) enum Followed {
    Nothing,
    /// It has been at no listed site since it was fetched, as this type, from where it was stored.
    Fetched(&'static str),
    /// A `filter` or `skip` hid its origin; `true` once it is counted.
    Hidden(bool),
    At(Position),
}

impl Followed {
    /// Applies an event to the error that `link` gave it. `outgoing` is the error's type afterwards.
    pub(super) fn advance(
        self,
        store: &Store,
        event: &Event<'_>,
        link: Link,
        outgoing: Option<&'static str>,
    ) -> Self {
        let site = event.site;
        let mut error = self.linked(event, link);
        let at = error.arrival(event, outgoing);
        if site.has(REPLACED) {
            error.replaced(store, at);
            error = Self::Nothing;
        }
        let is_unconfirmed = is_unconfirmed(event);
        let begin = |fetched_as| {
            let start = Start {
                error_type: error_type(event),
                fetched_as,
                is_unconfirmed,
            };
            or_lost(store, Path::origin(store, at, start).map(Position::new)).counted(store)
        };
        let error = match error {
            _ if !site.is_listed() => return error,
            Self::Nothing | Self::Fetched(_) if event.filtered || site.has(SKIPPED) => {
                Self::Hidden(false)
            }
            Self::Nothing => return begin(None),
            Self::Fetched(error_type) => return begin(Some(error_type)),
            _ => error.then(store, at),
        };
        if is_unconfirmed {
            error
        } else {
            error.counted(store)
        }
    }

    /// What the link is worth. A guess must not take an error that is known to be elsewhere.
    fn linked(self, event: &Event<'_>, link: Link) -> Self {
        let fetched = || Self::Fetched(incoming(event).unwrap_or_default());
        let is_stored = matches!(event.site.origin(), Origin::Stored | Origin::Argument);
        match (self, link) {
            (Self::At(position), Link::Guessed(_)) if is_stored && position.is_outdated() => {
                fetched()
            }
            (Self::At(mut position), Link::Guessed(_)) => {
                position.inferred = true;
                Self::At(position)
            }
            (_, Link::Stored | Link::Evicted) => fetched(),
            (_, Link::Received) if is_carrier(event) => fetched(),
            _ => self,
        }
    }

    fn arrival(self, event: &Event<'_>, outgoing: Option<&'static str>) -> Arrival {
        let site = event.site;
        // A variable that is stored in the end may be looked at first.
        let stored_as = match self {
            Self::At(before) if site.origin() == Origin::Held && site.action() == Action::Catch => {
                before.path.end().left_as
            }
            _ => None,
        };
        let may_leave = site.passes_on() || site.has(ESCAPES);
        let left_as = may_leave.then(|| outgoing.unwrap_or_default());
        let left_as = left_as.or(stored_as);
        let fate = match site.action() {
            Action::Exit | Action::Relay => Fate::Untraced,
            Action::Keep | Action::Catch if !site.has(IGNORED) || left_as.is_some() => Fate::Caught,
            Action::Keep | Action::Catch | Action::Discard => Fate::Discarded,
            Action::Unwrap => Fate::Uncaught,
        };
        Arrival {
            site,
            fate,
            left_as,
        }
    }

    /// The error ends in its handler, or else at `at`, which is then the handler.
    fn replaced(self, store: &Store, at: Arrival) {
        if matches!(self, Self::At(old) if old.path.end().fate != Fate::Untraced) {
            self.caught_in_place(store);
        } else {
            let at = Arrival {
                fate: Fate::Caught,
                left_as: None,
                ..at
            };
            self.then(store, at).counted(store);
        }
    }

    /// The site that has the error did not discard it after all.
    pub(super) fn caught_in_place(self, store: &Store) -> Self {
        let Self::At(position) = self else {
            return self;
        };
        let at = Arrival {
            fate: Fate::Caught,
            ..position.path.end()
        };
        self.then(store, at).counted(store)
    }

    pub(super) fn then(self, store: &Store, at: Arrival) -> Self {
        match self {
            Self::At(position) => or_lost(store, position.then(store, at)),
            other => other,
        }
    }

    pub(super) fn counted(self, store: &Store) -> Self {
        match self {
            Self::At(position) => Self::At(position.counted(store)),
            Self::Hidden(false) => {
                store.count(FILTERED);
                Self::Hidden(true)
            }
            other => other,
        }
    }
}

fn or_lost(store: &Store, position: Option<Position>) -> Followed {
    if position.is_none() {
        store.count(LOST);
    }
    position.map_or(Followed::Hidden(true), Followed::At)
}

/// A macro's guard also fires on `return Ok`, on a panic, and when a future is cancelled. `bail!`
/// and `ensure!` return only errors, but the guard of an `ensure!` that held stays armed.
fn is_unconfirmed(event: &Event<'_>) -> bool {
    let site = event.site;
    let is_named = |name: &str| site.method == fnv1a(name.bytes()) as u32;
    let has_raised = || is_named("bail") || is_named("ensure") && !site.has(ASYNC);
    site.origin() == Origin::Macro
        && event.types.error == type_name::<Unnamed>()
        && (std::thread::panicking() || !has_raised())
}

/// Whether the untraced callee hands out errors that it was given, as a `Receiver<Result<..>>` does.
fn is_carrier(event: &Event<'_>) -> bool {
    let Some(callee) = named(event.types.callee).map(names::peel_references) else {
        return event.site.has(NESTED);
    };
    let holds_results = callee.contains("core::result::Result<")
        && incoming(event).is_none_or(|error| callee.contains(error));
    holds_results || THREAD_POOLS.iter().any(|pool| callee.starts_with(pool))
}

fn named(name: &'static str) -> Option<&'static str> {
    Some(name).filter(|&name| name != type_name::<Unnamed>())
}

/// The error's type at the site.
fn witnessed(event: &Event<'_>) -> Option<&'static str> {
    let error = event.types.error;
    named(names::error_of_whole(error).unwrap_or(error)).map(names::peel_references)
}

/// The error's type before any `map_err` on its way to the site.
fn incoming(event: &Event<'_>) -> Option<&'static str> {
    witnessed(event).filter(|_| !event.site.has(CONVERTED))
}

/// The type that a filter for this site has to name; empty if it is not known.
fn error_type(event: &Event<'_>) -> &'static str {
    let declared = || named(event.types.declared).map(names::peel_references);
    witnessed(event).or_else(declared).unwrap_or_default()
}
