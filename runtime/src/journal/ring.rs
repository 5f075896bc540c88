//! The ring of events. Only its thread writes to it, with no lock.
//!
//! An entry is written before the position moves past it, and is overwritten only after a sweep,
//! which takes the journal's lock. So a reader with that lock may read the entries from half a ring
//! before the last sweep up to the position.

use super::Noisy;
use super::arguments::{Lists, OwnList};
use super::nones::LastNone;
use super::sync::{self, AtomicU64};
use crate::event::{Event, Position, STEP, Since};
use crate::fingerprint::Fingerprint;
use crate::lock::{Lock, Once};
use crate::memory;
use crate::site::{Action, Flags, Origin, Site};
use crate::stack::{RawStack, Unwinder};
use crate::types::Describe;
use crate::value::Argument;
use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(super) const LEN: usize = if cfg!(all(test, loom)) { 4 } else { 2048 };
/// The distance between sweeps.
pub(crate) const HALF: Position = LEN as Position / 2 * STEP;

/// A filter matched the error.
pub(crate) const FILTERED: usize = 1;
/// A variable or a running handler has the error.
pub(crate) const HELD: usize = 2;
const HAS_FINGERPRINT: usize = 4;
const HAS_STACK: usize = 8;
/// The filtered error may go on as another, whose history needs this event and no barrier.
pub(crate) const FOLLOWED: usize = 16;
const TAGS: usize = align_of::<Site>() - 1;

/// A site's address, with facts about the event in its low bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Tagged(*mut Site);

impl Tagged {
    #[inline(always)]
    pub(crate) fn new(site: &'static Site) -> Self {
        Self(ptr::from_ref(site).cast_mut())
    }

    /// `tag` must not be set yet: adding folds into the address at compile time, where `|` would not.
    #[inline(always)]
    pub(crate) fn with(self, tag: usize) -> Self {
        Self(self.0.wrapping_byte_add(tag))
    }

    #[inline(always)]
    pub(crate) fn has(self, tag: usize) -> bool {
        self.0.addr() & tag != 0
    }

    #[inline(always)]
    pub(crate) fn site(self) -> &'static Site {
        // SAFETY: made from a `&'static Site`, whose alignment leaves the tag bits free.
        unsafe { &*self.0.map_addr(|address| address & !TAGS) }
    }
}

/// What every event has.
#[derive(Clone, Copy)]
pub(crate) struct Record {
    pub(crate) site: Tagged,
    pub(crate) types: Describe,
    pub(crate) since: Since,
}

type Slot<T> = UnsafeCell<MaybeUninit<T>>;

#[repr(C, align(32))]
struct Entry {
    /// Atomic, because the end of a hold changes it later.
    site: AtomicPtr<Site>,
    types: Slot<Describe>,
    since: Slot<Since>,
    /// Written only for a macro, which has both a mark and a hold.
    held: Slot<Since>,
}

/// Its size is a multiple of an entry's.
#[repr(align(32))]
struct Padded(Slot<Fingerprint>);

struct Stacks {
    stacks: [Slot<RawStack>; LEN],
    unwinder: Cell<MaybeUninit<Unwinder>>,
}

#[repr(C)]
pub(crate) struct Ring {
    position: AtomicU64,
    /// Below this, an event needs nothing but writing.
    limit: Cell<Position>,
    /// The same for one that continues the event before it.
    limit_if_continued: Cell<Position>,
    /// Below this, no sweep is due. It is 0 for the stand-in, and while a filter runs.
    limit_if_slow: Cell<Position>,
    /// The newest event is a barrier. `limit` is then 0, so that the next event comes by `forget_barrier`.
    ends_with_barrier: Cell<bool>,
    /// It stands in for the ring of a thread that will never record.
    is_off: bool,
    /// Where the last sweep was.
    swept: AtomicU64,
    stacks: Option<&'static Stacks>,
    entries: [Entry; LEN],
    fingerprints: [Padded; LEN],
    arguments: Lists,
    /// Never waited for, since a signal handler may have interrupted the holder.
    pub(crate) last_none: Lock<LastNone>,
}

// SAFETY: see the module's comment. Only the ring's thread touches the cells, and nothing writes to a stand-in.
unsafe impl Sync for Ring {}

/// Stands in for the ring of a thread that is not recording.
// SAFETY: all zero bytes are a valid ring.
pub(super) static FULL: Ring = unsafe { std::mem::zeroed() };

/// Room for one event in the calling thread's ring.
pub(crate) struct Vacancy {
    pub(crate) ring: &'static Ring,
    position: Position,
}

pub(crate) enum NoRoom {
    /// The event must take the slow way.
    Here,
    /// Recording is off.
    Ever,
}

/// Makes the optimizer lay the code out for the other branch. It works only in the very function that branches.
#[cold]
#[inline]
pub(crate) fn rarely() {}

#[inline(always)]
pub(super) fn index(position: Position) -> usize {
    (position / STEP) as usize % LEN
}

/// The same in bytes, for a multiple of `STEP`. Scaling the position, and not an index, spares a shift.
#[inline(always)]
fn offset(position: Position) -> usize {
    position as usize % (LEN * STEP as usize)
}

impl Ring {
    pub(super) fn allocate(has_stacks: bool) -> Option<&'static Self> {
        // SAFETY: all zero bytes are a valid ring, and valid stacks.
        let (ring, stacks) = unsafe {
            let stacks = has_stacks
                .then(|| memory::leak_zeroed::<Stacks>())
                .flatten();
            (memory::leak_zeroed::<Self>()?, stacks)
        };
        ring.stacks = stacks.map(|stacks| &*stacks);
        Some(ring)
    }

    /// A stand-in like [`FULL`], at which sites see at once that there is nothing to do.
    pub(super) fn off() -> &'static Self {
        static OFF: Once<&Ring> = Once::new();
        OFF.get_or_init(|| {
            // SAFETY: all zero bytes are a valid ring.
            unsafe { memory::leak_zeroed::<Self>() }.map_or(&FULL, |ring| {
                ring.is_off = true;
                ring
            })
        })
    }

    #[inline(always)]
    fn entry(&self, position: Position) -> &Entry {
        // SAFETY: positions are multiples of `STEP`, which is the size of an entry.
        unsafe { &*self.entries.as_ptr().byte_add(offset(position)) }
    }

    /// The position, for the ring's own thread.
    #[inline(always)]
    pub(crate) fn mark(&self) -> Position {
        // SAFETY: only this thread writes it. A plain read can be merged with others, or left out.
        unsafe { *self.position.as_ptr() }
    }

    /// The position, for any thread.
    #[inline]
    pub(crate) fn end(&self) -> Position {
        self.position.load(Acquire)
    }

    #[inline]
    pub(crate) fn swept(&self) -> Position {
        self.swept.load(Relaxed)
    }

    /// Room for an event that needs nothing but writing. With native stacks on, that is one in whose
    /// call an exit has just happened.
    #[inline(always)]
    pub(crate) fn vacancy(&'static self, since: Since) -> Result<Vacancy, NoRoom> {
        let position = self.mark();
        if position >= self.limit.get() {
            rarely();
            if since.0 >= position
                || position >= self.limit_if_continued.get()
                || !self.newest_passes_on(position)
            {
                return Err(match self.is_off() {
                    true => NoRoom::Ever,
                    false => NoRoom::Here,
                });
            }
        }
        Ok(Vacancy {
            ring: self,
            position,
        })
    }

    #[inline(always)]
    fn newest_passes_on(&self, end: Position) -> bool {
        Tagged(self.entry(end - STEP).site.load(Relaxed))
            .site()
            .passes_on()
    }

    /// `None` if a sweep is due, or the ring is only a stand-in.
    #[inline(always)]
    pub(crate) fn vacancy_if_recording(&'static self) -> Option<Vacancy> {
        let position = self.mark();
        (position < self.limit_if_slow.get()).then_some(Vacancy {
            ring: self,
            position,
        })
    }

    #[inline(always)]
    pub(crate) fn is_live(&self) -> bool {
        self.limit_if_slow.get() != 0
    }

    /// Runs `work`, which must not unwind, on a ring that is live, and takes no event meanwhile.
    /// The optimizer drops all this if `work` calls nothing.
    #[inline(always)]
    pub(crate) fn closed<T>(&self, work: impl FnOnce() -> T) -> T {
        let limit = self.limit.replace(0);
        let limit_if_continued = self.limit_if_continued.replace(0);
        let limit_if_slow = self.limit_if_slow.replace(0);
        let outcome = work();
        self.limit.set(limit);
        self.limit_if_continued.set(limit_if_continued);
        self.limit_if_slow.set(limit_if_slow);
        outcome
    }

    /// Notes that the newest event is a barrier: until the next, filtered errors leave none.
    pub(crate) fn note_barrier(&self) {
        self.ends_with_barrier.set(true);

        self.limit.set(0);
    }

    /// For a ring that is live, before any event that takes the slow way.
    #[inline]
    pub(crate) fn forget_barrier(&self) {
        self.ends_with_barrier.set(false);

        if self.stacks.is_none() {
            self.limit.set(self.limit_if_continued.get());
        }
    }

    #[inline(always)]
    pub(crate) fn ends_with_barrier(&self) -> bool {
        self.ends_with_barrier.get()
    }

    #[inline(always)]
    pub(crate) fn is_off(&self) -> bool {
        self.is_off
    }

    /// Whether something looks at every event as it is appended.
    #[inline]
    pub(crate) fn is_watched(&self) -> bool {
        self.limit_if_continued.get() == 0
    }

    /// Lets the ring's thread go on for half a ring. With `is_watched`, every event takes the slow way.
    pub(crate) fn end_sweep(&self, is_watched: bool) {
        let position = self.mark();
        let limit = if is_watched { 0 } else { position + HALF };
        self.swept.store(position, Relaxed);
        self.limit_if_continued.set(limit);
        self.limit_if_slow.set(position + HALF);
        self.forget_barrier();
    }

    /// Makes this the ring of the calling thread.
    pub(crate) fn adopt(&self) {
        if let Some(stacks) = self.stacks {
            stacks
                .unwinder
                .set(MaybeUninit::new(Unwinder::for_this_thread()));
        }
    }

    /// Ends the hold of an event that has not been swept. Only one thread at a time does so for one event.
    #[inline(always)]
    pub(crate) fn release(&self, position: Position) {
        let site = &self.entry(position).site;
        site.store(
            site.load(Relaxed).map_addr(|address| address & !HELD),
            Relaxed,
        );
    }

    /// The position and site of the newest event, for the ring's own thread.
    #[inline]
    pub(crate) fn newest(&self) -> Option<(Position, &'static Site)> {
        let position = self.mark().checked_sub(STEP)?;
        Some((
            position,
            Tagged(self.entry(position).site.load(Relaxed)).site(),
        ))
    }

    /// The position of the newest event that has an error, for the ring's own thread.
    pub(crate) fn newest_error(&self) -> Option<Position> {
        let numbers = (0..self.mark() / STEP).rev().take(LEN / 2);
        let has_error = |&position: &Position| {
            Tagged(self.entry(position).site.load(Relaxed))
                .site()
                .action()
                != Action::Wait
        };
        numbers.map(|number| number * STEP).find(has_error)
    }

    /// An empty list of arguments. The stand-in has none, since all threads would contend for them.
    #[inline(always)]
    pub(crate) fn spare_list(&self) -> Option<OwnList> {
        self.is_live().then(|| self.arguments.take_spare())?
    }

    #[inline(always)]
    pub(crate) fn give_back(&self, list: OwnList) {
        match self.is_live() {
            true => self.arguments.give_back(list),
            false => list.free(),
        }
    }

    /// Hands the arguments of its call to the newest event, for the ring's own thread. There must be one.
    #[inline(always)]
    pub(crate) fn attach(&self, list: OwnList) {
        // SAFETY: that is the newest event.
        if let Some(left) = unsafe { self.arguments.attach(self.mark() - STEP, list) } {
            self.give_back(left);
        }
    }

    /// # Safety
    /// The caller has the journal's lock, and `position` is one that it may read.
    #[inline(always)]
    pub(super) unsafe fn event(&self, position: Position) -> Event {
        let entry = self.entry(position);
        let site = Tagged(entry.site.load(Relaxed));
        let is_macro = site.site().origin() == Origin::Macro;
        // SAFETY: the entry was written, for a macro with its hold, and is not being overwritten.
        let (types, since, held) = unsafe {
            let held = if is_macro { &entry.held } else { &entry.since };
            (read(&entry.types), read(&entry.since), read(held))
        };
        Event {
            position,
            site: site.site(),
            types: *types,
            mark: since.mark(position),
            held: *held,
            is_filtered: site.has(FILTERED),
            is_held: site.has(HELD),
        }
    }

    /// A hash of all that the linker reads of the events `first..=last`. `None` if one has a stack.
    ///
    /// # Safety
    /// As for [`Self::event`], for each of them.
    #[inline]
    pub(super) unsafe fn shape(&self, first: Position, last: Position) -> Option<u64> {
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let distance = |position: Position, since: Since| {
            if since == Since::NONE {
                1
            } else {
                position.wrapping_sub(since.0)
            }
        };
        let (mut hash, mut before, mut position) = (0, None, first);
        while position <= last {
            let entry = self.entry(position);
            let site =
                Some(Tagged(entry.site.load(Relaxed))).filter(|site| !site.has(HAS_STACK))?;
            // SAFETY: the caller's promise. What is read was written, as in `event` and `fingerprint`.
            unsafe {
                hash = mix(
                    hash,
                    site.0.addr() as u64 ^ distance(position, *read(&entry.since)) << 47,
                );
                hash = mix(hash, *read(&entry.types) as usize as u64);
                if site.site().origin() == Origin::Macro {
                    hash = mix(hash, distance(position, *read(&entry.held)));
                }
                if site.has(HAS_FINGERPRINT) {
                    let own = read(&self.fingerprints[index(position)].0);
                    hash ^= u64::from(
                        before
                            .replace(own)
                            .is_some_and(|before| own.differs_from(before)),
                    );
                }
            }
            position += STEP;
        }
        Some(hash)
    }

    /// The oldest position that the event at `last` refers to, or any event after that position. It
    /// stops once that is before `oldest`.
    ///
    /// # Safety
    /// As for [`Self::event`], for `oldest..=last`.
    #[inline]
    pub(super) unsafe fn first_reference(&self, last: Position, oldest: Position) -> Position {
        let (mut first, mut next) = (last, last + STEP);
        while first >= oldest && next > first {
            next -= STEP;
            let entry = self.entry(next);
            // SAFETY: the caller's promise. A macro's event has a hold.
            unsafe {
                first = first.min(read(&entry.since).0);
                if Tagged(entry.site.load(Relaxed)).site().origin() == Origin::Macro {
                    first = first.min(read(&entry.held).0);
                }
            }
        }
        first
    }

    /// Steps back from `end` over the calls whose errors are over, but not into the last sweep's events.
    ///
    /// # Safety
    /// The caller has the journal's lock, and `end` is not beyond the ring's position.
    #[inline]
    pub(super) unsafe fn skip_ended(&self, mut end: Position, noisy: &Noisy) -> Position {
        let swept = self.swept();
        while end > swept {
            let entry = self.entry(end - STEP);
            let site = Tagged(entry.site.load(Relaxed));
            if site.has(HELD)
                || (site.site().passes_on() | site.site().has(Flags::ESCAPES | Flags::STALE_MARK))
                    && !noisy.contains(site.site())
            {
                break;
            }
            // SAFETY: the entry was written, and is not being overwritten.
            end = unsafe { read(&entry.since) }.mark(end - STEP);
        }
        end
    }

    /// # Safety
    /// As for [`Self::event`], for as long as the reference lives.
    #[inline]
    pub(super) unsafe fn fingerprint(&self, position: Position) -> Option<&Fingerprint> {
        // SAFETY: the tag says that it was written with the entry.
        self.has(position, HAS_FINGERPRINT)
            .then(|| unsafe { read(&self.fingerprints[index(position)].0) })
    }

    /// # Safety
    /// As for [`Self::fingerprint`].
    #[inline]
    pub(super) unsafe fn stack(&self, position: Position) -> Option<&RawStack> {
        let stacks = self.stacks.filter(|_| self.has(position, HAS_STACK))?;
        // SAFETY: the tag says that it was written with the entry.
        Some(unsafe { read(&stacks.stacks[index(position)]) })
    }

    /// # Safety
    /// As for [`Self::fingerprint`].
    #[inline]
    pub(super) unsafe fn arguments(&self, position: Position) -> &[Argument] {
        // SAFETY: the caller's promise.
        unsafe { self.arguments.of(position) }
    }

    #[inline]
    fn has(&self, position: Position, tag: usize) -> bool {
        Tagged(self.entry(position).site.load(Relaxed)).has(tag)
    }
}

/// # Safety
/// The slot has been written, and is not written while the reference lives.
#[inline(always)]
unsafe fn read<T>(slot: &Slot<T>) -> &T {
    sync::reads(slot);
    // SAFETY: the caller's promise.
    unsafe { (*slot.get()).assume_init_ref() }
}

impl Vacancy {
    #[inline(always)]
    fn write<T>(&self, slot: &Slot<T>, value: T) {
        sync::writes(slot);
        // SAFETY: the slot belongs to this vacancy, which no reader looks at until it is filled.
        unsafe { slot.get().write(MaybeUninit::new(value)) };
    }

    /// Appends the event. `held` is for a macro's.
    #[inline(always)]
    pub(crate) fn fill(
        self,
        record: Record,
        fingerprint: Option<Fingerprint>,
        held: Option<Since>,
    ) -> Position {
        let (offset, entry) = (offset(self.position), self.ring.entry(self.position));
        let mut site = record.site;
        if let Some(fingerprint) = fingerprint {
            let scale = const { size_of::<Padded>() / size_of::<Entry>() };
            // SAFETY: the offset is an entry's, and a fingerprint's slot is that many times as large.
            self.write(
                unsafe { &(*self.ring.fingerprints.as_ptr().byte_add(offset * scale)).0 },
                fingerprint,
            );
            site = site.with(HAS_FINGERPRINT);
        }
        if let Some(held) = held {
            self.write(&entry.held, held);
        }
        entry.site.store(site.0, Relaxed);
        self.write(&entry.types, record.types);
        self.write(&entry.since, record.since);
        self.ring.position.store(self.position + STEP, Release);
        self.position
    }

    /// Captures the native stack for the event, if stacks are on.
    #[inline(always)]
    pub(crate) fn with_stack(&self, site: Tagged) -> Tagged {
        let Some(stacks) = self.ring.stacks else {
            return site;
        };
        // SAFETY: the thread has adopted the ring. Zero bytes are a stack, and no reader looks at this one yet.
        unsafe {
            let stack = (*stacks.stacks[index(self.position)].get()).assume_init_mut();
            stacks.unwinder.get().assume_init().capture(stack);
        }
        site.with(HAS_STACK)
    }

    /// Whether an exit has just happened in the call that began at `since`.
    pub(crate) fn continues(&self, since: Since) -> bool {
        since.mark(self.position) < self.position && self.ring.newest_passes_on(self.position)
    }
}

const _: () = assert!(size_of::<Entry>() == STEP as usize);
