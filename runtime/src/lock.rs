//! A lock that cannot hang a process that was forked while another thread held it.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

/// A forked child then gives up. The holder may be one of its own threads, or gone for ever.
const TRIES_WITHOUT_SLEEP: u64 = 200;
/// More waiting threads than this sleep at once.
const CROWD: u32 = 16;
/// For each thread that waits.
const NAP: Duration = Duration::from_micros(50);

/// The process in which recording began.
static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

pub(crate) fn note_process() {
    let _ = FIRST_PROCESS.compare_exchange(0, process_id(), Relaxed, Relaxed);
}

pub(crate) fn is_forked() -> bool {
    FIRST_PROCESS.load(Relaxed) != process_id()
}

fn process_id() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}

/// It allocates nothing, whereas std's `Mutex` does on some systems.
pub(crate) struct Lock<T> {
    is_held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through a guard, of which there is one at a time.
unsafe impl<T: Send> Sync for Lock<T> {}

pub(crate) struct Guard<'a, T>(&'a Lock<T>);

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self {
            is_held: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    #[inline]
    pub(crate) fn try_lock(&self) -> Option<Guard<'_, T>> {
        (!self.is_held.swap(true, Acquire)).then(|| Guard(self))
    }

    /// `None` only after a `fork`. The caller then goes without, and history is lost.
    pub(crate) fn lock(&self) -> Option<Guard<'_, T>> {
        self.try_lock()
            .or_else(|| wait_for(&self.is_held).map(|()| Guard(self)))
    }
}

/// Takes a lock that was found held. The more threads wait, the longer each sleeps, or thousands of
/// them would keep the holder from running.
#[cold]
fn wait_for(is_held: &AtomicBool) -> Option<()> {
    static WAITING: AtomicU32 = AtomicU32::new(0);
    WAITING.fetch_add(1, Relaxed);
    let mut tries = 0;
    let taken = loop {
        if !is_held.swap(true, Acquire) {
            break Some(());
        }
        tries += 1;
        let (waiting, is_long) = (WAITING.load(Relaxed), tries > TRIES_WITHOUT_SLEEP);
        // Yielding alone would also starve a holder of lower priority.
        if (is_long || waiting > CROWD) && !is_forked() {
            std::thread::sleep(NAP * waiting);
        } else if is_long {
            break None;
        }
        std::thread::yield_now();
    };
    WAITING.fetch_sub(1, Relaxed);
    taken
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this is the lock's only guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the lock's only guard.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.0.is_held.store(false, Release);
    }
}

/// A `OnceLock` that no thread waits on. On macOS, std may allocate to put a thread to sleep.
pub(crate) struct Once<T> {
    value: OnceLock<T>,
    turn: Lock<()>,
}

impl<T> Once<T> {
    pub(crate) const fn new() -> Self {
        Self {
            value: OnceLock::new(),
            turn: Lock::new(()),
        }
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.value.get()
    }

    #[inline]
    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.init(make))
    }

    #[cold]
    fn init(&self, make: impl FnOnce() -> T) -> &T {
        loop {
            let turn = self.turn.lock();
            if turn.is_some() || self.get().is_some() {
                return self.value.get_or_init(make);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_race_for_a_slow_value_all_get_the_first() {
        let (once, made) = (Once::new(), AtomicU32::new(0));
        let make = || {
            std::thread::sleep(Duration::from_millis(20));
            made.fetch_add(1, Relaxed)
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(*once.get_or_init(make), 0));
            }
        });
        assert_eq!(made.into_inner(), 1);
    }
}
