//! The native stacks of a journal, and the choice of which events get one.

use super::entry::{Entry, FILTERED, HAS_STACK, Tagged};
use super::journal::{Record, SEGMENTS, Vacancy};
use crate::link;
use crate::memory;
use crate::site::{Action, Describe, Origin, SKIPPED, Site};
use crate::stack::{RawStack, Unwinder};
use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A segment ends early when it has this many stacks.
const PER_SEGMENT: usize = 128;
const CACHE_LEN: usize = 128;

/// Which sites are known to continue the error of which, and so need no stack. A wrong answer
/// costs a stack, or the time for a needless one. Only the journal's thread uses it.
pub(super) struct Continuations {
    /// The site of the latest event.
    last: AtomicUsize,
    /// By site, the site before it and its own address, mixed.
    pairs: [AtomicUsize; CACHE_LEN],
}

impl Continuations {
    pub(super) const fn new() -> Self {
        Self {
            last: AtomicUsize::new(0),
            pairs: [const { AtomicUsize::new(0) }; CACHE_LEN],
        }
    }

    #[inline(always)]
    fn pair(&self, site: Tagged) -> (&AtomicUsize, usize) {
        let place = &self.pairs[site.address() / size_of::<Site>() % CACHE_LEN];
        (
            place,
            self.last
                .load(Relaxed)
                .wrapping_mul(2)
                .wrapping_add(site.address()),
        )
    }

    /// Whether `site` continues the latest event. If so, it is the latest from now on.
    #[inline(always)]
    pub(super) fn admit(&self, site: Tagged) -> bool {
        let (place, pair) = self.pair(site);
        let is_known = place.load(Relaxed) == pair;
        if is_known {
            self.last.store(site.address(), Relaxed);
        }
        is_known
    }

    fn learn(&self, site: Tagged) {
        let (place, pair) = self.pair(site);
        place.store(pair, Relaxed);
    }
}

pub(crate) struct Stacks {
    /// A segment's nth stack belongs to its nth entry tagged [`HAS_STACK`].
    stacks: &'static [UnsafeCell<RawStack>; PER_SEGMENT * SEGMENTS],
    next: Cell<usize>,
    end: Cell<usize>,
    unwinder: Cell<Unwinder>,
}

// SAFETY: only the journal's thread touches the cells. Other threads read a stack only after its
// entry is published, under the lock that keeps its segment from being reused.
unsafe impl Sync for Stacks {}

impl Stacks {
    pub(super) fn allocate() -> Option<&'static Self> {
        memory::leak(Self {
            // SAFETY: a `RawStack` of zero bytes is an empty one.
            stacks: unsafe { memory::leak_zeroed() }?,
            next: Cell::new(0),
            end: Cell::new(0),
            unwinder: Cell::default(),
        })
    }

    /// Makes these the stacks of the calling thread.
    pub(super) fn adopt(&self) {
        self.unwinder.set(Unwinder::for_this_thread());
    }

    pub(super) fn start_segment(&self, segment: usize) {
        self.next.set(segment * PER_SEGMENT);
        self.end.set((segment + 1) * PER_SEGMENT);
    }

    /// The caller holds the journal's lock, and has seen `index` earlier stacks in the segment.
    pub(super) fn get(&self, segment: usize, index: usize) -> Option<&RawStack> {
        let stack = self.stacks.get(segment * PER_SEGMENT + index)?;
        // SAFETY: see `impl Sync`; a published stack is not written again until its segment is reused.
        Some(unsafe { &*stack.get() })
    }

    /// Appends the event, with a stack if it is an error's first. `None` if there is no room for one.
    #[inline(always)]
    pub(super) fn append(&self, vacancy: Vacancy<'_>, mut record: Record) -> Option<usize> {
        let site = record.site.site();
        let wanted = !record.site.has(FILTERED)
            && !site.has(SKIPPED)
            && (site.origin() == Origin::Fresh
                || !self.continues(&vacancy, record.site, record.types));
        vacancy
            .journal
            .continuations
            .last
            .store(record.site.address(), Relaxed);
        if wanted {
            let next = self.next.get();
            let stack = self.stacks.get(next).filter(|_| next < self.end.get())?;
            self.next.set(next + 1);
            // SAFETY: no reader looks at this stack before its entry is published below.
            self.unwinder.get().capture(unsafe { &mut *stack.get() });
            record.site = record.site.with(HAS_STACK);
        }
        Some(vacancy.fill_all(record))
    }

    /// Whether the error most likely has a stack from an earlier site, or is not worth one.
    #[inline(never)]
    fn continues(&self, vacancy: &Vacancy<'_>, tagged: Tagged, types: Describe) -> bool {
        if vacancy.journal.continuations.admit(tagged) {
            return true;
        }
        let site = tagged.site();
        let settled = site.origin() == Origin::Held || site.action() == Action::Discard;
        let previous = vacancy.previous().and_then(Entry::read);
        let Some((previous, previous_types)) = previous else {
            return settled;
        };
        let has_stack = !previous.has(FILTERED) && !previous.site().has(SKIPPED);
        let continues = settled
            || has_stack && link::may_follow((previous.site(), previous_types), (site, types));
        if continues {
            vacancy.journal.continuations.learn(tagged);
        }
        continues
    }
}
