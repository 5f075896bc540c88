//! What is remembered of the events that have left the ring: when each kind was last seen, and
//! when it was last an exit that no site took. Such an exit may still be on its way out, behind a
//! destructor that outlasts the ring.

use super::THREAD_START;
use super::callee::{Callee, Fit, Seen, function_name};
use super::memo::Memo;
use crate::code::fnv1a;
use crate::memory::{List, list};
use crate::site::{Describe, Origin, Site};
use std::cell::OnceCell;
use std::ptr;

/// How many segments are read after a journal's start, and after each look-up. Reading one costs
/// more than recording it, so a thread that only backtracks must not do it for ever.
const ALLOWANCE: u8 = 64;
/// How many open exits a site looks through. One that it misses only causes a doubt.
const SEARCH_LEN: usize = 4;
const VACANT: u32 = u32::MAX;
const NO_INDEX: usize = usize::MAX;

pub(crate) type Kind = (&'static Site, Describe);

#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub(super) kind: Kind,
    /// Times count events from 1.
    pub(super) last: u64,
    /// 0 if it was never left open.
    pub(super) last_open: u64,
    /// The index of the kind that it took last, which it will most likely take again.
    took: usize,
    /// The index of the kind that came after it last, which will most likely do so again.
    next: usize,
}

/// The events of a journal's present thread that came before the linked ones.
#[derive(Clone)]
pub(crate) struct Past {
    sightings: List<Sighting>,
    /// A hash table of their indexes, with open addressing. At least half of it is [`VACANT`].
    indexes: List<u32>,
    now: u64,
}

/// Keeps a journal's [`Past`] up to date.
pub(crate) struct Evicted {
    past: Past,
    /// Whether one kind of event takes another.
    takes: OnceCell<Memo<4, bool>>,
    allowance: u8,
}

fn key((site, types): Kind) -> [usize; 2] {
    [ptr::from_ref(site).addr(), types as usize]
}

impl Sighting {
    pub(super) fn seen(&self) -> Seen {
        Seen::new(self.kind.0, self.kind.1())
    }
}

impl Past {
    /// The sightings in the function of `site`.
    pub(super) fn near(&self, site: &'static Site) -> impl Iterator<Item = &Sighting> {
        let is_near = move |sighting: &&Sighting| sighting.kind.0.shares_function(site);
        self.sightings.iter().filter(is_near)
    }

    /// The index of the kind's sighting, or else its vacant place in the table.
    #[inline(always)]
    fn find(&self, kind: Kind) -> Result<usize, usize> {
        let [site, types] = key(kind);
        let mut at = ((site ^ types << 7) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) as usize
            >> (usize::BITS / 2);
        loop {
            at &= self.indexes.len().wrapping_sub(1);
            let index = self.indexes.get(at).map_or(VACANT, |&index| index) as usize;
            match self.sightings.get(index) {
                Some(sighting) if key(sighting.kind) == [site, types] => return Ok(index),
                Some(_) => at += 1,
                None => return Err(at),
            }
        }
    }

    #[cold]
    fn insert(&mut self, kind: Kind) -> usize {
        let index = self.sightings.len();
        let mut unlisted = index..=index;
        if 2 * index >= self.indexes.len() {
            let len = (2 * self.indexes.len()).max(256);
            self.indexes.clear();
            self.indexes.resize(len, VACANT);
            unlisted = 0..=index;
        }
        self.sightings.push(Sighting {
            kind,
            last: 0,
            last_open: 0,
            took: NO_INDEX,
            next: NO_INDEX,
        });
        for index in unlisted {
            if let Err(at) = self.find(self.sightings[index].kind) {
                self.indexes[at] = index as u32;
            }
        }
        index
    }

    /// Adds all of `events` but the last, which only shows whether it takes an exit.
    fn add(&mut self, events: impl Iterator<Item = Kind>, takes: &OnceCell<Memo<4, bool>>) {
        let mut open: List<(usize, u64)> = list();
        events.fold(NO_INDEX, |previous, kind| {
            let mut expected = NO_INDEX;
            if let Some(sighting) = self.sightings.get_mut(previous) {
                self.now += 1;
                sighting.last = self.now;
                expected = sighting.next;
            }
            match self.sightings.get(expected) {
                Some(next) if next.took == previous && key(next.kind) == key(kind) => expected,
                _ => self.add_after(previous, kind, &mut open, takes),
            }
        });
        for (index, time) in open {
            self.sightings[index].last_open = time;
        }
    }

    /// Adds an event that may do other than take the one before it. Returns the index of its kind.
    #[inline(never)]
    fn add_after(
        &mut self,
        previous: usize,
        kind @ (site, _): Kind,
        open: &mut List<(usize, u64)>,
        takes: &OnceCell<Memo<4, bool>>,
    ) -> usize {
        let index = self.find(kind).unwrap_or_else(|_| self.insert(kind));
        if let Some(sighting) = self.sightings.get_mut(previous) {
            sighting.next = index;
            if self.sightings[index].took == previous {
                return index;
            }
            self.leave_open(previous, open);
        }
        if site.from_body != 0 || matches!(site.origin(), Origin::Call | Origin::Method) {
            self.take(index, open, takes);
        }
        index
    }

    /// The latest event, of the kind at `index`, was not taken at once.
    fn leave_open(&mut self, index: usize, open: &mut List<(usize, u64)>) {
        let site = self.sightings[index].kind.0;
        if site.passes_on() {
            open.push((index, self.now));
        } else if ptr::eq(site, &THREAD_START) {
            open.clear();
            for sighting in &mut self.sightings {
                (sighting.last, sighting.last_open) = (0, 0);
            }
        }
    }

    fn take(
        &mut self,
        index: usize,
        open: &mut List<(usize, u64)>,
        takes: &OnceCell<Memo<4, bool>>,
    ) {
        let Sighting { kind, took, .. } = self.sightings[index];
        let is_taken = |at: &usize| {
            let exit = self.sightings[open[*at].0].kind;
            let ([a, b], [c, d]) = (key(kind), key(exit));
            let memo = takes.get_or_init(|| Memo::new(512));
            took == open[*at].0 || memo.get_or([a, b, c, d], || can_take(kind, exit))
        };
        if let Some(at) = (0..open.len()).rev().take(SEARCH_LEN).find(is_taken) {
            self.sightings[index].took = open.remove(at).0;
        }
    }
}

fn can_take(call: Kind, exit: Kind) -> bool {
    if call.0.from_body != 0 && call.0.from_body == exit.0.body && call.0.shares_function(exit.0) {
        return true;
    }
    // Taking type names apart is slow, and most pairs differ in the function's name.
    let name = function_name(exit.0);
    let has_name = match call.0.origin() {
        Origin::Method => fnv1a(name.bytes()) as u32 == call.0.method,
        _ => call.1().callee.contains(name),
    };
    if !has_name {
        return false;
    }
    let (call, exit) = (Seen::new(call.0, call.1()), Seen::new(exit.0, exit.1()));
    Callee::of(&call).fit(&call, &exit) != Fit::No
}

impl Evicted {
    pub(crate) const fn new() -> Self {
        Self {
            past: Past {
                sightings: list(),
                indexes: list(),
                now: 0,
            },
            takes: OnceCell::new(),
            allowance: ALLOWANCE,
        }
    }

    pub(crate) fn is_reading(&self) -> bool {
        self.allowance > 0
    }

    /// Takes the events of a segment that is about to be overwritten, and the one after them.
    pub(crate) fn add(&mut self, events: impl Iterator<Item = Kind>) {
        self.allowance = self.allowance.saturating_sub(1);
        self.past.add(events, &self.takes);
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
