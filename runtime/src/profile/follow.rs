//! Links one thread's events as they happen, and moves each error along its path.

use std::sync::Mutex;

use super::advance::Followed;
use super::layout::Fate;
use super::paths::Arrival;
use super::store::Store;
use crate::link::{Earlier, Event, Link, Links};
use crate::memory::{List, list, lock};
use crate::record::{Pause, RING_LEN};
use crate::site::{IGNORED, Site};

/// The linker starts afresh when it has this many events, from as many as a journal holds.
const WINDOW_LEN: usize = 3 * RING_LEN;

/// Maps the file before the program can clear its environment or run out of descriptors.
pub(crate) fn start() {
    let _pause = Pause::new();
    Store::get();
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

    /// `arm` has examined the error of the value that its function matched last.
    pub(crate) fn examine(&self, arm: &Site) {
        self.with(|window, store| {
            let is_subject = |site: &Site| site.has(IGNORED) && site.shares_function(arm);
            let mut events = window.events.iter_mut();
            if let Some(past) = events.rfind(|past| is_subject(past.event.site)) {
                past.error = past.error.caught_in_place(store);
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
                    left_as: None,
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
        if let Some(node) = self.links.nodes.last()
            && !event.site.is_marker()
        {
            error = error.advance(store, &event, link, node.outgoing().error_type);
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
