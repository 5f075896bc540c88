//! Links one thread's events as they happen, and moves each error along its path.

use std::any::type_name;
use std::sync::Mutex;

use super::layout::{FILTERED, Fate, LOST};
use super::paths::{Arrival, Path, Position};
use super::store::Store;
use crate::link::{Earlier, Event, Link, Links, names};
use crate::memory::{List, list, lock};
use crate::record::{Pause, RING_LEN};
use crate::site::{Action, Origin, REPLACED, SKIPPED, Site, Types, Unnamed};

/// The linker starts afresh when it has this many events, from as many as a journal holds.
const WINDOW_LEN: usize = 3 * RING_LEN;

/// Maps the file before the program can clear its environment or run out of descriptors.
pub(crate) fn start() {
    let _pause = Pause::new();
    Store::get();
}

/// The error that an event saw.
#[derive(Clone, Copy)]
enum Followed {
    Nothing,
    /// A `filter` or `skip` hid its origin; `true` once it is counted.
    Hidden(bool),
    At(Position),
}

/// A journal's companion.
pub(crate) struct Follower(Mutex<Option<Window>>);

/// A slot's companion, which takes a held error to another thread or past the journal's end.
pub(crate) struct Bookmark(Mutex<Followed>);

struct Window {
    links: Links<'static>,
    events: List<Past>,
    /// How many events came before those in `events`.
    dropped: usize,
    /// The number of the event in each entry of the journal.
    numbers: List<usize>,
}

#[derive(Clone, Copy)]
struct Past {
    /// Its `earlier` is the number of an event.
    event: Event<'static>,
    error: Followed,
}

impl Bookmark {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Followed::Nothing))
    }
}

impl Follower {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(None))
    }

    fn with(&self, act: impl FnOnce(&mut Window, &Store)) {
        let _pause = Pause::new();
        if let Some(store) = Store::get() {
            act(lock(&self.0).get_or_insert_with(Window::new), store);
        }
    }

    /// Takes the journal's newest event. `entry` and the event's `earlier` are indexes into the ring.
    pub(crate) fn see(&self, event: Event<'static>, entry: usize) {
        self.with(|window, store| window.see(store, event, entry));
    }

    /// The newest event is being held.
    pub(crate) fn save(&self, bookmark: &Bookmark) {
        self.with(|window, _| {
            *lock(&bookmark.0) = window
                .events
                .last()
                .map_or(Followed::Nothing, |past| past.error)
        });
    }

    /// The newest event stands for a held one that the journal does not have.
    pub(crate) fn resume(&self, bookmark: &Bookmark) {
        self.with(|window, _| {
            if let Some(past) = window.events.last_mut() {
                past.error = *lock(&bookmark.0);
            }
        });
    }

    /// The error of the latest site that `is_exit` has ended the program or a test.
    pub(crate) fn uncaught(&self, is_exit: impl Fn(&Site) -> bool) {
        self.with(|window, store| {
            if let Some(past) = window.events.iter().rfind(|past| is_exit(past.event.site)) {
                let at = Arrival {
                    site: past.event.site,
                    fate: Fate::Uncaught,
                };
                past.error.then(store, at).counted(store);
            }
        });
    }
}

impl Window {
    fn new() -> Self {
        let mut numbers = list();
        numbers.resize(RING_LEN, 0);
        Self {
            links: Links::new(false),
            events: list(),
            dropped: 0,
            numbers,
        }
    }

    fn see(&mut self, store: &Store, mut event: Event<'static>, entry: usize) {
        if self.events.len() == WINDOW_LEN {
            self.slide();
        }
        let number = self.dropped.wrapping_add(self.events.len());
        self.numbers[entry] = number;
        if let Earlier::At(earlier) = &mut event.earlier {
            *earlier = self.numbers[*earlier];
        }
        // A clock points at the entry after the latest, which a change of segment may leave unused.
        self.numbers[(entry + 1) % RING_LEN] = number.wrapping_add(1);

        let link = self.link(event);
        let mut error = link
            .previous()
            .map_or(Followed::Nothing, |index| self.events[index].error);
        if !event.site.is_marker() {
            error = advance(store, error, &event, matches!(link, Link::Guessed(_)));
        }
        self.events.push(Past { event, error });
    }

    fn slide(&mut self) {
        self.dropped = self
            .dropped
            .wrapping_add(self.events.drain(..WINDOW_LEN - RING_LEN).len());
        self.links = Links::new(true);
        for index in 0..self.events.len() {
            self.link(self.events[index].event);
        }
    }

    fn link(&mut self, mut event: Event<'static>) -> Link {
        if let Earlier::At(number) = event.earlier {
            event.earlier = match number.wrapping_sub(self.dropped) {
                index if index <= self.links.nodes.len() => Earlier::At(index),
                _ => Earlier::Evicted,
            };
        }
        self.links.push(event);
        self.links
            .nodes
            .last()
            .map_or(Link::Evicted, |node| node.link)
    }
}

/// Applies an event to the error that it got.
fn advance(store: &Store, mut error: Followed, event: &Event<'_>, inferred: bool) -> Followed {
    let Event { site, types, .. } = *event;
    let fate = match site.action() {
        Action::Exit | Action::Relay => Fate::Untraced,
        Action::Keep | Action::Catch => Fate::Caught,
        Action::Discard => Fate::Discarded,
        Action::Unwrap => Fate::Uncaught,
    };
    let at = Arrival { site, fate };
    if let Followed::At(position) = &mut error {
        position.inferred |= inferred;
    }
    if site.has(REPLACED) {
        // The old error ends in its handler, or here if this site is the handler.
        if !matches!(error, Followed::At(old) if old.path.fate() == Fate::Caught) {
            error
                .then(
                    store,
                    Arrival {
                        fate: Fate::Caught,
                        ..at
                    },
                )
                .counted(store);
        }
        error = Followed::Nothing;
    }
    let error = match error {
        _ if !site.is_listed() => return error,
        Followed::Nothing if event.filtered || site.has(SKIPPED) => Followed::Hidden(false),
        Followed::Nothing => or_lost(
            store,
            Path::origin(store, at, error_type(types)).map(Position::new),
        ),
        _ => error.then(store, at),
    };
    // A macro's guard also fires on a panic and on `return Ok`. It counts once a caller takes its error.
    let is_unconfirmed = site.origin() == Origin::Macro && types.error == type_name::<Unnamed>();
    if is_unconfirmed {
        error
    } else {
        error.counted(store)
    }
}

impl Followed {
    fn then(self, store: &Store, at: Arrival) -> Self {
        match self {
            Self::At(position) => or_lost(store, position.then(store, at)),
            other => other,
        }
    }

    fn counted(self, store: &Store) -> Self {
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

/// The type that a filter for this site has to name; empty if it is not known.
fn error_type(types: Types) -> &'static str {
    let seen = names::error_of_whole(types.error).unwrap_or(types.error);
    let known = [seen, types.declared]
        .into_iter()
        .find(|&name| name != type_name::<Unnamed>());
    known.map_or("", names::peel_references)
}
