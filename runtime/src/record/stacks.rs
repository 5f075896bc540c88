//! The native stacks of a journal, and the choice of which events get one.

use super::entry::{FILTERED, HAS_STACK, Tagged};
use super::journal::{Record, SEGMENTS, Vacancy};
use crate::link;
use crate::memory;
use crate::site::{Action, Describe, Origin, SKIPPED};
use crate::stack::{RawStack, Unwinder};
use std::cell::{Cell, UnsafeCell};

/// A segment ends early when it has this many stacks.
const PER_SEGMENT: usize = 128;
const CACHE_LEN: usize = 256;

pub(crate) struct Stacks {
    /// A segment's nth stack belongs to its nth entry tagged [`HAS_STACK`].
    stacks: &'static [UnsafeCell<RawStack>; PER_SEGMENT * SEGMENTS],
    next: Cell<usize>,
    end: Cell<usize>,
    unwinder: Cell<Unwinder>,
    /// Pairs of a site and the site before it, where the second is known to continue the first.
    continuations: [Cell<(usize, usize)>; CACHE_LEN],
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
            continuations: [const { Cell::new((0, 0)) }; CACHE_LEN],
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

    /// Whether the event is known to need no stack. Most are settled here, without a call.
    #[inline(always)]
    pub(super) fn known_to_continue(&self, vacancy: &Vacancy<'_>, site: Tagged) -> bool {
        let previous = vacancy.previous().and_then(|entry| entry.site());
        previous
            .is_some_and(|previous| self.cached(site).get() == (site.address(), previous.address()))
    }

    #[inline(always)]
    fn cached(&self, site: Tagged) -> &Cell<(usize, usize)> {
        &self.continuations[site.address() / size_of::<crate::site::Site>() % CACHE_LEN]
    }

    /// Appends the event, with a stack if it is an error's first. `None` if there is no room for one.
    #[inline(always)]
    pub(super) fn append(&self, vacancy: Vacancy<'_>, mut record: Record) -> Option<usize> {
        let site = record.site.site();
        let wanted = !record.site.has(FILTERED)
            && !site.has(SKIPPED)
            && (site.origin() == Origin::Fresh
                || !self.continues(&vacancy, record.site, record.types));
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
        let site = tagged.site();
        let settled = site.origin() == Origin::Held || site.action() == Action::Discard;
        let previous = vacancy
            .previous()
            .and_then(|entry| entry.site().zip(entry.types()));
        let Some((previous, previous_types)) = previous else {
            return settled;
        };
        let has_stack = !previous.has(FILTERED) && !previous.site().has(SKIPPED);
        let continues = settled
            || has_stack && link::may_follow((previous.site(), previous_types), (site, types));
        if continues {
            self.cached(tagged)
                .set((tagged.address(), previous.address()));
        }
        continues
    }
}
