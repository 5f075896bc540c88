//! Which journal a thread writes to, and the list of them all.

use super::journal::Journal;
use super::sync::{Mutex, lock, per_thread};
use crate::config::{self, Mode};
use crate::memory::{List, list};
use std::cell::Cell;
use std::ptr;

/// The stand-in of a thread that has not failed yet.
static UNATTACHED: Journal = Journal::stand_in();
/// The stand-in of a thread that records nothing: switched off, ended, or inside the runtime.
static SILENT: Journal = Journal::stand_in();

struct Registry {
    all: List<&'static Journal>,
    /// Journals of finished threads. Their events stay readable until a new owner overwrites them.
    idle: List<&'static Journal>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    all: list(),
    idle: list(),
});

per_thread! {
    // A pointer, because in Rust 1.88 a constant cannot hold a reference to a mutable static.
    static CURRENT: Cell<*const Journal> = const { Cell::new(&raw const UNATTACHED) };
    /// Has no destructor, so that a report at process exit still finds the journal.
    static OWN: Cell<Option<&'static Journal>> = const { Cell::new(None) };
    static RELEASE: Release = const { Release };
}

struct Release;

impl Drop for Release {
    fn drop(&mut self) {
        CURRENT.set(&SILENT);
        if let Some(journal) = OWN.get() {
            lock(&REGISTRY).idle.push(journal);
        }
    }
}

/// The journal to append to, or a stand-in.
#[inline(always)]
pub(crate) fn current() -> &'static Journal {
    // SAFETY: the cell only ever gets `&'static Journal`s.
    unsafe { &*CURRENT.try_with(Cell::get).unwrap_or(&raw const SILENT) }
}

/// The journal that this thread has written to.
pub(crate) fn own() -> Option<&'static Journal> {
    OWN.get()
}

pub(crate) fn all() -> List<&'static Journal> {
    lock(&REGISTRY).all.clone()
}

#[inline(always)]
pub(super) fn is_silent(journal: &Journal) -> bool {
    ptr::eq(journal, &SILENT)
}

/// Gives this thread a journal if it has none yet. Returns whether it did.
pub(super) fn attach() -> bool {
    if !ptr::eq(current(), &UNATTACHED) {
        return false;
    }
    let mut pause = Pause::new();
    pause.resume = &SILENT;
    let mode = config::mode();
    if mode == Mode::Off || RELEASE.try_with(|_| ()).is_err() {
        return false;
    }
    let idle = lock(&REGISTRY).idle.pop();
    let Some(journal) = idle.or_else(|| {
        let journal = Journal::allocate(mode == Mode::Stacks)?;
        lock(&REGISTRY).all.push(journal);
        Some(journal)
    }) else {
        return false;
    };
    if let Some(stacks) = journal.stacks {
        stacks.adopt();
    }
    crate::uncaught::watch_exit();
    OWN.set(Some(journal));
    pause.resume = journal;
    true
}

/// While it lives the thread records nothing, so the runtime cannot re-enter itself through a
/// filter or the allocator. It also puts `errno` back.
pub(crate) struct Pause {
    resume: &'static Journal,
    #[cfg(any(unix, windows))]
    errno: errno::Errno,
}

impl Pause {
    pub(crate) fn new() -> Self {
        let pause = Self {
            resume: current(),
            #[cfg(any(unix, windows))]
            errno: errno::errno(),
        };
        CURRENT.set(&SILENT);
        pause
    }

    /// Whether the thread was silent already.
    pub(crate) fn is_nested(&self) -> bool {
        is_silent(self.resume)
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        CURRENT.set(self.resume);
        #[cfg(any(unix, windows))]
        errno::set_errno(self.errno);
    }
}
