//! A thread's ring of events.
//!
//! Only the owning thread appends, and it publishes each entry by moving `cursor`. It takes the
//! lock only to move on to the next segment, so a reader that holds the lock sees no entry change.

use super::entry::{Entry, HAS_VALUE, Stamped, Tagged};
use super::reuse::Reuse;
use super::slot::{self, Slot, SlotPool};
use super::stacks::{Continuations, Stacks};
use super::sync::{AtomicPtr, AtomicUsize, IS_MODEL, Mutex};
use super::unwinding::Unwinding;
use crate::link::{Evicted, History};
use crate::memory::{self, List, list};
use crate::site::{Describe, Types};
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release};

pub(crate) const SEGMENTS: usize = 4;
pub(crate) const SEGMENT_LEN: usize = if IS_MODEL { 2 } else { 1024 };
const SEGMENT_BYTES: usize = SEGMENT_LEN * size_of::<Entry>();

pub(crate) type Ring = [[Entry; SEGMENT_LEN]; SEGMENTS];

/// Journals are reused but never freed. The alignment keeps two threads off one cache line.
#[repr(C, align(128))]
pub(crate) struct Journal {
    /// The next entry to write.
    pub(super) cursor: AtomicPtr<Entry>,
    /// Appends from here on need a closer look: the segment's end, or null if stacks are on.
    pub(super) limit: AtomicPtr<Entry>,
    /// The slot to try first for the next hold.
    pub(super) slot: AtomicPtr<Slot>,
    pub(super) segment_end: AtomicPtr<Entry>,
    /// The ring's size in bytes, times the number of its laps.
    pub(super) lapped: AtomicUsize,
    /// `None` in the stand-ins of threads that have no journal.
    pub(super) ring: Option<&'static Ring>,
    pub(super) stacks: Option<&'static Stacks>,
    pub(super) continuations: Continuations,
    pub(super) slots: SlotPool,
    pub(super) ledger: Mutex<Ledger>,
    #[cfg(feature = "__profile")]
    pub(crate) follower: crate::profile::Follower,
}

/// What changes only from one segment to the next.
pub(crate) struct Ledger {
    /// How many segments were filled before the current one.
    pub(super) filled: usize,
    /// How many entries each filled segment holds.
    pub(super) lengths: [usize; SEGMENTS],
    /// The whole history up to an entry, by its address, where the ring alone would not give it.
    pub(super) summaries: List<(usize, History)>,
    pub(super) unwinding: Unwinding,
    pub(super) reuse: Reuse,
    pub(super) evicted: Evicted,
}

/// Why an event cannot simply be written.
pub(super) enum Miss {
    Silent,
    /// It needs a journal, a new segment or perhaps a stack.
    NeedsMore,
}

/// An event on its way into a journal.
#[derive(Clone, Copy)]
pub(crate) struct Record {
    pub(crate) site: Tagged,
    pub(crate) types: Describe,
    pub(crate) value: usize,
    pub(crate) earlier: usize,
}

impl Journal {
    /// A journal with no room, which sends every append to the slow path.
    pub(super) const fn stand_in() -> Self {
        Self {
            cursor: AtomicPtr::new(ptr::null_mut()),
            limit: AtomicPtr::new(ptr::null_mut()),
            slot: AtomicPtr::new(slot::NEVER_FREE),
            segment_end: AtomicPtr::new(ptr::null_mut()),
            lapped: AtomicUsize::new(0),
            ring: None,
            stacks: None,
            continuations: Continuations::new(),
            slots: SlotPool::new(),
            #[cfg(feature = "__profile")]
            follower: crate::profile::Follower::new(),
            ledger: Mutex::new(Ledger {
                filled: 0,
                lengths: [0; SEGMENTS],
                summaries: list(),
                unwinding: Unwinding::new(),
                reuse: Reuse::new(),
                evicted: Evicted::new(),
            }),
        }
    }

    pub(super) fn allocate(with_stacks: bool) -> Option<&'static Self> {
        // SAFETY: entries are made of atomic integers and pointers, for which zero is valid.
        let ring = Some(unsafe { memory::leak_zeroed::<Ring>() }?);
        let stacks = if with_stacks {
            Stacks::allocate()
        } else {
            None
        };
        let journal = memory::leak(Self {
            ring,
            stacks,
            ..Self::stand_in()
        })?;
        journal.start_segment(0);
        Some(journal)
    }

    /// The types of the events in the ring, in no order of time.
    pub(crate) fn types(&self) -> impl Iterator<Item = Types> + use<> {
        let entries = self.ring.into_iter().flatten().flatten();
        entries.filter_map(|entry| Some(entry.read()?.1()))
    }

    /// The address of the next entry.
    #[inline(always)]
    pub(crate) fn clock(&self) -> usize {
        self.cursor.load(Relaxed).addr()
    }

    /// The clock, as if the ring were unrolled. Only the journal's thread may ask.
    #[inline(always)]
    pub(super) fn time(&self) -> usize {
        // SAFETY: only this thread writes the fields. Plain reads let the optimizer merge two calls.
        let (cursor, lapped) = unsafe { (*self.cursor.as_ptr(), *self.lapped.as_ptr()) };
        cursor.addr().wrapping_add(lapped)
    }

    /// The address of the entry just before `time`, or one outside the ring if it may be gone.
    pub(super) fn entry_before(&self, time: usize) -> usize {
        let is_recent = self.time().wrapping_sub(time) < size_of::<Ring>() - SEGMENT_BYTES;
        let Some(ring) = self.ring.filter(|_| is_recent) else {
            return usize::MAX;
        };
        let start = ring.as_ptr().addr();
        start + time.wrapping_sub(start + size_of::<Entry>()) % size_of::<Ring>()
    }

    pub(super) fn start_segment(&self, segment: usize) {
        let Some(ring) = self.ring else { return };
        // Taken from the whole ring, so that a cursor may run from one segment into the next.
        let start = ring
            .as_flattened()
            .as_ptr()
            .wrapping_add(segment * SEGMENT_LEN)
            .cast_mut();
        let end = start.wrapping_add(SEGMENT_LEN);
        self.cursor.store(start, Release);
        self.segment_end.store(end, Relaxed);
        match self.stacks {
            Some(stacks) => stacks.start_segment(segment),
            None => self.limit.store(end, Relaxed),
        }
    }

    /// The place for an event that needs nothing but writing.
    #[inline(always)]
    pub(super) fn quick_vacancy(&self, site: Tagged) -> Result<Vacancy<'_>, Miss> {
        if let Some(vacancy) = self.vacancy_before_limit() {
            return Ok(vacancy);
        }
        if super::threads::is_silent(self) {
            return Err(Miss::Silent);
        }
        self.vacancy()
            .filter(|_| self.continuations.admit(site))
            .ok_or(Miss::NeedsMore)
    }

    /// The entry at the cursor, unless the segment is full or stacks are on.
    #[inline(always)]
    pub(super) fn vacancy_before_limit(&self) -> Option<Vacancy<'_>> {
        // SAFETY: only this thread writes the field. A plain read folds into the comparison.
        self.vacancy_before(unsafe { *self.limit.as_ptr() })
    }

    /// The entry at the cursor, unless the segment is full.
    #[inline(always)]
    pub(super) fn vacancy(&self) -> Option<Vacancy<'_>> {
        self.vacancy_before(self.segment_end.load(Relaxed))
    }

    /// `limit` must be one of this journal's two.
    #[inline(always)]
    fn vacancy_before(&self, limit: *mut Entry) -> Option<Vacancy<'_>> {
        let entry = self.cursor.load(Relaxed);
        (entry < limit).then_some(Vacancy {
            journal: self,
            entry,
        })
    }
}

/// The place for a journal's next event.
pub(super) struct Vacancy<'a> {
    pub(super) journal: &'a Journal,
    entry: *mut Entry,
}

impl Vacancy<'_> {
    #[inline(always)]
    pub(super) fn entry(&self) -> &'static Entry {
        // SAFETY: the cursor starts at a segment of a ring that is never freed, and it was below
        // a limit, which is at most that ring's end.
        unsafe { &*self.entry }
    }

    /// The entry before this one, unless this is the first of its segment.
    #[inline(always)]
    pub(super) fn previous(&self) -> Option<&'static Entry> {
        let start = self
            .journal
            .segment_end
            .load(Relaxed)
            .wrapping_sub(SEGMENT_LEN);
        // SAFETY: it lies between the start of a segment and this entry, so inside the ring.
        (self.entry > start).then(|| unsafe { &*self.entry.sub(1) })
    }

    /// Writes the site and types, and publishes the entry. Returns its address.
    #[inline(always)]
    pub(super) fn fill(self, site: Tagged, types: Describe) -> usize {
        self.entry().write(site, types);
        self.publish()
    }

    #[inline(always)]
    pub(super) fn fill_stamp(self, stamp: Stamped) {
        self.entry().write_stamp(stamp);
        self.publish();
    }

    #[inline(always)]
    fn publish(self) -> usize {
        self.journal
            .cursor
            .store(self.entry.wrapping_add(1), Release);
        #[cfg(feature = "__profile")]
        self.journal.count(self.entry());
        self.entry.addr()
    }

    #[inline(always)]
    pub(super) fn fill_all(self, record: Record) -> usize {
        self.entry().value.store(record.value, Relaxed);
        self.entry().earlier.store(record.earlier, Relaxed);
        self.fill(record.site, record.types)
    }
}

impl Record {
    #[inline(always)]
    pub(crate) fn new(site: Tagged, types: Describe, value: Option<usize>, earlier: usize) -> Self {
        let site = if value.is_some() {
            site.with(HAS_VALUE)
        } else {
            site
        };
        Self {
            site,
            types,
            value: value.unwrap_or(0),
            earlier,
        }
    }
}
