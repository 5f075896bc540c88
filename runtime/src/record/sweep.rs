//! Dropping the saved histories of slots that have been freed.
//!
//! Freeing is one store, so the history stays behind. After a burst of handlers, thousands of those
//! would pin the heap around them. All threads sweep one list, as the burst's own may be idle by then.

use super::slot::Slot;
use super::sync::{AtomicUsize, IS_MODEL, Mutex, lock};
use crate::memory::{List, list};
use std::sync::atomic::Ordering::Relaxed;

/// So few histories are not worth a lock that all threads share.
const MOST_UNSWEPT: usize = if IS_MODEL { 0 } else { 256 };
/// A sweep ends when it has met this many slots that are still in use.
const PATIENCE: usize = if IS_MODEL { 1 } else { 256 };

struct Saved {
    /// Each slot that has a history, once.
    slots: List<&'static Slot>,
    /// Where the last sweep ended.
    next: usize,
}

static SAVED: Mutex<Saved> = Mutex::new(Saved {
    slots: list(),
    next: 0,
});
/// The length of that list.
static LEN: AtomicUsize = AtomicUsize::new(0);

/// `slot` had no history, and has one now.
pub(super) fn enlist(slot: &'static Slot) {
    let mut saved = lock(&SAVED);
    saved.slots.push(slot);
    LEN.store(saved.slots.len(), Relaxed);
}

pub(super) fn sweep() {
    if LEN.load(Relaxed) <= MOST_UNSWEPT {
        return;
    }
    let Saved { slots, next } = &mut *lock(&SAVED);
    let mut patience = PATIENCE;
    while patience > 0 && !slots.is_empty() {
        *next = next.checked_sub(1).unwrap_or(slots.len() - 1);
        if slots[*next].drop_history_if_free() {
            slots.swap_remove(*next);
        } else {
            patience -= 1;
        }
    }
    LEN.store(slots.len(), Relaxed);
}
