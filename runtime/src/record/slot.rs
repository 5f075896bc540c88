//! Slots: how a handler or a kept `Result` keeps its error's history alive.
//!
//! The journal's thread takes a slot, and any thread frees it with one store. Before the ring
//! overwrites a held event, its history is linked and saved in the slot.

use super::journal::Journal;
use super::sweep::enlist;
use super::sync::{AtomicBool, AtomicPtr, AtomicUsize, Mutex, lock};
use crate::link::History;
use crate::memory::{Boxed, List, boxed, list};
use crate::site::Site;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(crate) struct Slot {
    /// The address of the held entry; 0 while the slot is free.
    entry: AtomicUsize,
    /// The handler that is running, or null.
    handler: AtomicPtr<Site>,
    /// Where that handler's variable keeps the error, or 0.
    address: AtomicUsize,
    /// The journal that still has the entry; null once the history is saved.
    live_in: AtomicPtr<Journal>,
    /// Whether the pool's watch list has this slot.
    watched: AtomicBool,
    /// The journal's next slot, in a circle.
    next: AtomicPtr<Slot>,
    pub(super) home: Option<&'static Journal>,
    pub(super) saved: Mutex<Option<Boxed<History>>>,
    #[cfg(feature = "__profile")]
    pub(super) bookmark: crate::profile::Bookmark,
}

static TAKEN: Slot = Slot::new(usize::MAX, None);
/// As a journal's first choice, it sends the next hold through the pool.
pub(super) const NEVER_FREE: *mut Slot = (&raw const TAKEN).cast_mut();

/// Follows a pointer to a slot.
#[inline(always)]
fn follow(pointer: &AtomicPtr<Slot>, order: std::sync::atomic::Ordering) -> Option<&'static Slot> {
    // SAFETY: such pointers are null or come from a `&'static Slot`.
    unsafe { pointer.load(order).as_ref() }
}

fn raw(slot: &'static Slot) -> *mut Slot {
    ptr::from_ref(slot).cast_mut()
}

impl Slot {
    const fn new(entry: usize, home: Option<&'static Journal>) -> Self {
        Self {
            entry: AtomicUsize::new(entry),
            handler: AtomicPtr::new(ptr::null_mut()),
            address: AtomicUsize::new(0),
            live_in: AtomicPtr::new(ptr::null_mut()),
            watched: AtomicBool::new(false),
            next: AtomicPtr::new(ptr::null_mut()),
            home,
            saved: Mutex::new(None),
            #[cfg(feature = "__profile")]
            bookmark: crate::profile::Bookmark::new(),
        }
    }

    /// The address of the held entry, or `None` if the slot is free.
    #[inline(always)]
    pub(crate) fn entry(&self) -> Option<usize> {
        Some(self.entry.load(Acquire)).filter(|&entry| entry != 0)
    }

    #[inline(always)]
    pub(super) fn take(&self, entry: usize) {
        #[cfg(feature = "__profile")]
        super::threads::current().follower.save(&self.bookmark);
        self.handler.store(ptr::null_mut(), Relaxed);
        self.entry.store(entry, Release);
    }

    #[inline(always)]
    pub(crate) fn free(&self) {
        self.entry.store(0, Release);
    }

    #[inline(always)]
    pub(crate) fn set_handler(&self, site: &'static Site, address: usize) {
        self.address.store(address, Relaxed);
        // A look-up on another thread must not pair it with the last handler's address.
        self.handler.store(ptr::from_ref(site).cast_mut(), Release);
    }

    /// The running handler, and where it keeps the error.
    pub(crate) fn handler(&self) -> Option<(&'static Site, usize)> {
        // SAFETY: the field is null or comes from a `&'static Site`.
        let site = unsafe { self.handler.load(Acquire).as_ref() }?;
        Some((site, self.address.load(Relaxed)))
    }

    /// The address of the held entry, if `journal` still has it.
    #[inline(always)]
    pub(super) fn entry_in(&self, journal: &Journal) -> Option<usize> {
        ptr::eq(self.live_in.load(Relaxed), journal).then(|| self.entry.load(Relaxed))
    }

    pub(super) fn save(&'static self, history: History) {
        let had_none = lock(&self.saved).replace(boxed(history)).is_none();
        self.live_in.store(ptr::null_mut(), Relaxed);
        if had_none {
            enlist(self);
        }
    }

    /// Any thread may call it: the lock keeps the next hold's history from being saved meanwhile.
    pub(super) fn drop_history_if_free(&self) -> bool {
        let mut saved = lock(&self.saved);
        saved.take_if(|_| self.entry().is_none()).is_some()
    }
}

/// A journal's slots. There are as many as it ever had holds alive at once, give or take a half.
pub(super) struct SlotPool {
    /// Where the search for a free slot starts.
    hand: AtomicPtr<Slot>,
    /// The slots that may hold an unsaved entry. Only the journal's thread locks it.
    watch_list: Mutex<List<&'static Slot>>,
}

impl SlotPool {
    pub(super) const fn new() -> Self {
        Self {
            hand: AtomicPtr::new(ptr::null_mut()),
            watch_list: Mutex::new(list()),
        }
    }

    /// Every slot, free or not. Any thread may walk them: slots are only ever added.
    pub(super) fn all(&self) -> impl Iterator<Item = &'static Slot> + use<> {
        let first = follow(&self.hand, Acquire);
        std::iter::successors(first, move |slot| {
            follow(&slot.next, Acquire)
                .filter(|&next| !first.is_some_and(|first| ptr::eq(first, next)))
        })
    }

    /// Calls `keep` on each slot that holds an unsaved entry, and forgets those it turns down. Of
    /// the free slots, it forgets all but `ready`.
    pub(super) fn review(&self, ready: usize, mut keep: impl FnMut(&'static Slot, usize) -> bool) {
        let (mut watched, mut ready, mut len) = (lock(&self.watch_list), 0..ready, 0);
        // `retain` would make a call for each slot, and most are free.
        for at in 0..watched.len() {
            let slot = watched[at];
            let kept = match slot.entry() {
                Some(entry) => keep(slot, entry),
                None => ready.next().is_some(),
            };
            slot.watched.store(kept, Relaxed);
            watched[len] = slot;
            len += usize::from(kept);
        }
        watched.truncate(len);
    }
}

impl Journal {
    /// The slot that the last hold used, if it is free again, as it usually is.
    #[inline(always)]
    pub(super) fn ready_slot(&self) -> Option<&'static Slot> {
        // SAFETY: the field always comes from a `&'static Slot`.
        let slot = unsafe { &*self.slot.load(Relaxed) };
        slot.entry().is_none().then_some(slot)
    }

    /// One of the next few slots, if it is free and needs no preparation. Nested handlers use these.
    #[inline(always)]
    pub(super) fn nearby_slot(&self) -> Option<&'static Slot> {
        let mut slot = follow(&self.slot, Relaxed)?;
        for _ in 0..8 {
            slot = follow(&slot.next, Relaxed)?;
            if slot.entry().is_none() && slot.watched.load(Relaxed) {
                self.slot.store(raw(slot), Relaxed);
                return Some(slot);
            }
        }
        None
    }

    /// Finds a free slot or adds some. May allocate, so recording must be paused.
    pub(super) fn find_slot(&'static self) -> Option<&'static Slot> {
        let mut taken = 0;
        let free = self.slots.all().find(|slot| {
            taken += 1;
            slot.entry().is_none()
        });
        let slot = match free {
            Some(slot) => slot,
            None => self.add_slots(taken / 2 + 1)?,
        };
        if !slot.watched.swap(true, Relaxed) {
            slot.live_in.store(ptr::from_ref(self).cast_mut(), Relaxed);
            lock(&self.slots.watch_list).push(slot);
        }
        self.slots.hand.store(raw(slot), Release);
        self.slot.store(raw(slot), Relaxed);
        Some(slot)
    }

    /// They share one block: scattered over the heap, they would keep it from being reused.
    fn add_slots(&'static self, count: usize) -> Option<&'static Slot> {
        let mut slots = list();
        slots.try_reserve_exact(count).ok()?;
        slots.extend((0..count).map(|_| Slot::new(0, Some(self))));
        let slots: &'static [Slot] = slots.leak();
        let (first, last) = slots.first().zip(slots.last())?;
        for (slot, next) in slots.iter().zip(&slots[1..]) {
            slot.next.store(raw(next), Relaxed);
        }
        match follow(&self.slots.hand, Relaxed) {
            Some(hand) => {
                last.next.store(hand.next.load(Relaxed), Relaxed);
                hand.next.store(raw(first), Release);
            }
            None => {
                last.next.store(raw(first), Relaxed);
                self.slots.hand.store(raw(first), Release);
            }
        }
        Some(first)
    }
}
