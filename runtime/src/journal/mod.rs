//! Each thread's events: a ring that the thread appends to, and what is remembered beside it.

mod arguments;
mod current;
#[cfg(all(test, loom))]
mod model;
mod noisy;
mod nones;
mod recent;
mod ring;
#[cfg_attr(all(test, loom), path = "model/sync.rs")]
mod sync;
mod window;

pub(crate) use arguments::OwnList;
pub(crate) use current::{Pause, State, own, ring, set_state, state};

pub(crate) use noisy::Noisy;
pub(crate) use ring::{FILTERED, FOLLOWED, HALF, HELD, NoRoom, Record, Ring, Tagged, rarely};
pub(crate) use window::{Past, Saved, Window};

use crate::lock::Lock;
use crate::memory;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};

/// Never freed: the next thread takes it over, and its positions go on.
pub(crate) struct Journal {
    pub(crate) ring: &'static Ring,
    /// Whoever holds this may read the ring, since the owner takes it before it overwrites events.
    past: Lock<Past>,
    /// Errors that were stored or sent before this position are in the process's table.
    pub(crate) indexed: AtomicU64,
    is_taken: AtomicBool,
    next: AtomicPtr<Journal>,
}

static NEWEST: AtomicPtr<Journal> = AtomicPtr::new(ptr::null_mut());

fn follow(link: &AtomicPtr<Journal>) -> Option<&'static Journal> {
    // SAFETY: a link is null, or points to a journal that was complete before and is never freed.
    unsafe { link.load(Acquire).as_ref() }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Journal> {
    std::iter::successors(follow(&NEWEST), |journal| follow(&journal.next))
}

impl Journal {
    /// A journal that no thread has. `None` if there is no memory for one.
    pub(crate) fn take(has_stacks: bool) -> Option<&'static Self> {
        let is_free = |journal: &&Self| {
            !journal.is_taken.load(Relaxed) && !journal.is_taken.swap(true, Acquire)
        };
        all().find(is_free).or_else(|| Self::create(has_stacks))
    }

    fn create(has_stacks: bool) -> Option<&'static Self> {
        let journal = memory::leak(Self {
            ring: Ring::allocate(has_stacks)?,
            past: Lock::new(Past::default()),
            indexed: AtomicU64::new(0),
            is_taken: AtomicBool::new(true),
            next: AtomicPtr::default(),
        })?;
        let _ = NEWEST.fetch_update(Release, Acquire, |newest| {
            journal.next.store(newest, Relaxed);
            Some(ptr::from_ref(journal).cast_mut())
        });
        Some(journal)
    }

    pub(crate) fn give_back(&self) {
        self.is_taken.store(false, Release);
    }

    /// Recording must be paused on the calling thread. `None` if the lock was lost in a `fork`.
    pub(crate) fn read(&'static self) -> Option<Window> {
        Some(Window::new(self, self.past.lock()?))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}
