//! What is remembered of the events that have left the ring: when each kind was last seen, and
//! when it was last an exit that no site took. Such an exit may still be on its way out, behind a
//! destructor that outlasts the ring.

use super::THREAD_START;
use super::callee::{Callee, Fit, Seen};
use super::memo::Memo;
use crate::memory::{List, list};
use crate::site::{Describe, Origin, Site};
use std::cell::OnceCell;
use std::ptr;

/// How many segments are read after a journal's start, and after each look-up. Reading one costs
/// more than recording it, so a thread that only backtracks must not do it for ever.
const ALLOWANCE: u8 = 64;
/// How many open exits a site looks through. One that it misses only causes a doubt.
const SEARCH_LEN: usize = 4;

pub(crate) type Kind = (&'static Site, Describe);

#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub(super) kind: Kind,
    /// Times count events from 1.
    pub(super) last: u64,
    /// 0 if it was never left open.
    pub(super) last_open: u64,
}

/// The events of a journal's present thread that came before the linked ones.
#[derive(Clone)]
pub(crate) struct Past {
    /// Sorted by [`key`].
    sightings: List<Sighting>,
    now: u64,
}

/// Keeps a journal's [`Past`] up to date.
pub(crate) struct Evicted {
    past: Past,
    /// Whether one kind of event takes another.
    takes: OnceCell<Memo<4, bool>>,
    allowance: u8,
}

fn key((site, types): Kind) -> [usize; 3] {
    let function = ptr::from_ref(site.function).addr();
    [function, ptr::from_ref(site).addr(), types as usize]
}

impl Sighting {
    pub(super) fn seen(&self) -> Seen {
        Seen::new(self.kind.0, self.kind.1())
    }
}

impl Past {
    /// The sightings in the function of `site`.
    pub(super) fn near(&self, site: &'static Site) -> impl Iterator<Item = &Sighting> {
        let function = ptr::from_ref(site.function).addr();
        let is_before = |sighting: &Sighting| key(sighting.kind)[0] < function;
        self.sightings[self.sightings.partition_point(is_before)..]
            .iter()
            .take_while(|sighting| sighting.kind.0.shares_function(site))
    }

    /// `hints` has where some sites were found before, which spares most searches.
    fn sighting(&mut self, kind: Kind, hints: &mut [usize]) -> &mut Sighting {
        let wanted = key(kind);
        let at = &mut hints[wanted[1] / size_of::<Site>() % hints.len()];
        let own_key = |sighting: &Sighting| key(sighting.kind);
        if self.sightings.get(*at).map(own_key) != Some(wanted) {
            let found = self.sightings.binary_search_by_key(&wanted, own_key);
            *at = found.unwrap_or_else(|at| {
                let (last, last_open) = (0, 0);
                self.sightings.insert(
                    at,
                    Sighting {
                        kind,
                        last,
                        last_open,
                    },
                );
                at
            });
        }
        &mut self.sightings[*at]
    }

    /// Adds all of `events` but the last, which only shows whether it takes an exit.
    fn add(&mut self, events: impl Iterator<Item = Kind>, takes: &OnceCell<Memo<4, bool>>) {
        let (mut events, mut hints) = (events.peekable(), [0; 64]);
        let mut open: List<(Kind, u64)> = list();
        while let Some(kind @ (site, _)) = events.next() {
            if site.from_body != 0 || matches!(site.origin(), Origin::Call | Origin::Method) {
                let is_taken = |at: &usize| {
                    let exit = open[*at].0;
                    let ([_, a, b], [_, c, d]) = (key(kind), key(exit));
                    let memo = takes.get_or_init(|| Memo::new(512));
                    memo.get_or([a, b, c, d], || can_take(kind, exit))
                };
                if let Some(at) = (0..open.len()).rev().take(SEARCH_LEN).find(is_taken) {
                    open.remove(at);
                }
            }
            if events.peek().is_none() {
                break;
            }
            if ptr::eq(site, &THREAD_START) {
                self.sightings.clear();
                open.clear();
            }
            self.now += 1;
            self.sighting(kind, &mut hints).last = self.now;
            if site.passes_on() {
                open.push((kind, self.now));
            }
        }
        for (kind, time) in open {
            self.sighting(kind, &mut hints).last_open = time;
        }
    }
}

fn can_take(call: Kind, exit: Kind) -> bool {
    if call.0.from_body != 0 && call.0.from_body == exit.0.body && call.0.shares_function(exit.0) {
        return true;
    }
    let (call, exit) = (Seen::new(call.0, call.1()), Seen::new(exit.0, exit.1()));
    Callee::of(&call).fit(&call, &exit) != Fit::No
}

impl Evicted {
    pub(crate) const fn new() -> Self {
        Self {
            past: Past {
                sightings: list(),
                now: 0,
            },
            takes: OnceCell::new(),
            allowance: ALLOWANCE,
        }
    }

    /// Takes the events of a segment that is about to be overwritten, and the one after them.
    pub(crate) fn add(&mut self, events: impl Iterator<Item = Kind>) {
        if let Some(allowance) = self.allowance.checked_sub(1) {
            self.allowance = allowance;
            self.past.add(events, &self.takes);
        }
    }

    /// Notes a look-up.
    pub(crate) fn renew(&mut self) {
        self.allowance = ALLOWANCE;
    }

    /// The past of the last of `events`, which start with the ring's oldest.
    pub(crate) fn before(&self, events: impl Iterator<Item = Kind>) -> Past {
        let mut past = self.past.clone();
        past.add(events, &self.takes);
        past
    }
}
