//! Counting errors for `cargo smartcatch profile`: what one event means for the count of its error.

use crate::counts::layout::{FILTERED, Fate, LOST};
use crate::counts::paths::{Arrival, Counted, Followed, Path, Start};
use crate::counts::store::Store;
use crate::event::{Event, Position};
use crate::journal::Window;
use crate::link::{Events, Link, link};
use crate::site::{Action, Flags, Origin, Site};
use crate::types;
use smartcatch_protocol::name_hash;
use std::any::type_name;

/// Moves the error of the event at `position` along its path.
pub(crate) fn count(store: &Store, window: &mut Window, position: Position) {
    let is_error = |event: &Event| event.incoming() != Some(type_name::<types::None>());
    let Some(event) = window.get(position).filter(is_error) else {
        return;
    };
    let link = link(window, &event);
    if link == Link::Received && is_search_result(&event)
        || link == Link::Nothing && event.incoming().is_some()
    {
        window.notes_mut(position).followed = Followed::Hidden(true);
    } else if link != Link::Nothing {
        let before = link
            .previous()
            .map_or(Followed::Nothing, |previous| followed(window, previous));
        window.notes_mut(position).followed =
            before.linked(&event, link).through(store, &event, link);
    }
}

/// The `Err` of a binary search is an index, and no failure. An `Err(_)` does not show that by its type.
fn is_search_result(event: &Event) -> bool {
    let searches = ["binary_search", "binary_search_by", "binary_search_by_key"];
    searches
        .map(name_hash)
        .contains(&event.site.source().callee_name())
}

/// The error of the event at `position` has ended the program or a test.
pub(crate) fn count_uncaught(store: &Store, window: &Window, event: &Event) {
    let at = Arrival {
        site: event.site,
        fate: Fate::Uncaught,
        left_as: None,
    };
    followed(window, event.position)
        .then(store, at)
        .counted(store);
}

fn followed(window: &Window, position: Position) -> Followed {
    let saved = || window.saved(position).map(|history| history.followed);
    window
        .notes(position)
        .map(|notes| notes.followed)
        .or_else(saved)
        .unwrap_or_default()
}

impl Followed {
    /// What the link is worth. A guess must not take an error that is known to be elsewhere.
    fn linked(self, event: &Event, link: Link) -> Self {
        let fetched = || Self::Fetched(event.incoming().unwrap_or_default());
        let origin = event.site.source().origin();
        match (self, link) {
            (Self::At(error), _)
                if link.is_guess() && origin == Origin::Stored && error.is_outdated() =>
            {
                fetched()
            }
            (Self::At(mut error), _) if link.is_guess() => {
                error.inferred = true;
                Self::At(error)
            }
            (_, Link::Stored | Link::Evicted) => fetched(),
            // A closure that left no exit here may have run on another thread.
            (_, Link::Received)
                if event.calls_carrier()
                    || event.site.source().has(Flags::CALLBACK)
                        && event.site.source().from_body() != 0 =>
            {
                fetched()
            }
            _ => self,
        }
    }

    /// Takes the error through the site of `event`.
    fn through(mut self, store: &Store, event: &Event, link: Link) -> Self {
        // All arms of a `match` count at the call that it matches.
        let (site, matched) = (event.site, event.site.scrutinee());
        if site.has(Flags::REPLACED) && !link.bypasses_handler(event) {
            self.end_in_handler(store);
            self = Self::Nothing;
        }
        let at = self.arrival(
            event,
            site,
            matched
                .filter(|call| !call.has(Flags::UNLISTED))
                .unwrap_or(site),
        );
        let types = (event.types)();
        let is_unconfirmed = !site.is_confirmed() && types.seen().is_none();
        let begin = |fetched_as| {
            let error_type = types.seen().or(types.declared()).unwrap_or_default();
            let start = Start {
                error_type,
                fetched_as,
                is_unconfirmed,
            };
            or_lost(store, Path::origin(store, at, start).map(Counted::new)).counted(store)
        };
        let error = match self {
            _ if at.site.has(Flags::UNLISTED) => return self,
            Self::Nothing | Self::Fetched(_) if event.is_filtered || site.has(Flags::SKIPPED) => {
                Self::Hidden(false)
            }
            Self::Nothing => return begin(None),
            Self::Fetched(error_type) => return begin(Some(error_type)),
            _ => self.then(store, at),
        };
        if is_unconfirmed {
            error
        } else {
            error.counted(store)
        }
    }

    fn arrival(self, event: &Event, site: &'static Site, shown: &'static Site) -> Arrival {
        // A variable that is stored in the end may be looked at first.
        let stored_as = match self {
            Self::At(before) if site.source().origin() == Origin::Variable && !site.passes_on() => {
                let kept = before.path.end();
                kept.left_as.filter(|_| kept.fate == Fate::Caught)
            }
            _ => None,
        };
        let may_leave = site.passes_on() || site.has(Flags::ESCAPES);
        let left_as = may_leave
            .then(|| event.outgoing().unwrap_or_default())
            .or(stored_as);
        let fate = match site.action() {
            Action::Exit | Action::Relay => Fate::Untraced,
            Action::Unwrap => Fate::Uncaught,
            _ if left_as.is_some() => Fate::Caught,
            Action::Catch if !site.has(Flags::IGNORED) => Fate::Caught,
            Action::Keep | Action::Catch | Action::Discard | Action::Wait => Fate::Discarded,
        };
        Arrival {
            site: shown,
            fate,
            left_as,
        }
    }

    /// The handler that has the error raises another in its place, so it did not discard it.
    fn end_in_handler(self, store: &Store) {
        if let Self::At(error) = self {
            let at = Arrival {
                fate: Fate::Caught,
                left_as: None,
                ..error.path.end()
            };
            self.then(store, at).counted(store);
        }
    }

    fn then(self, store: &Store, at: Arrival) -> Self {
        match self {
            Self::At(error) => or_lost(store, error.then(store, at)),
            other => other,
        }
    }

    fn counted(self, store: &Store) -> Self {
        match self {
            Self::At(error) => Self::At(error.counted(store)),
            Self::Hidden(false) => {
                store.count(FILTERED);
                Self::Hidden(true)
            }
            other => other,
        }
    }
}

fn or_lost(store: &Store, error: Option<Counted>) -> Followed {
    if error.is_none() {
        store.count(LOST);
    }
    error.map_or(Followed::Hidden(true), Followed::At)
}
