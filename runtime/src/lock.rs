//! A lock and a lazy value that cannot hang a process that was forked while another thread was at them.

use crate::memory::{Boxed, boxed};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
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

fn is_forked() -> bool {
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

/// It lends the value to all who share it, so it is `Sync` only if the value is.
pub(crate) struct Guard<'a, T>(&'a Lock<T>, PhantomData<&'a mut T>);

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self {
            is_held: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    #[inline]
    pub(crate) fn try_lock(&self) -> Option<Guard<'_, T>> {
        (!self.is_held.swap(true, Acquire)).then(|| Guard(self, PhantomData))
    }

    /// `None` only after a `fork`. The caller then goes without, and history is lost.
    pub(crate) fn lock(&self) -> Option<Guard<'_, T>> {
        self.try_lock()
            .or_else(|| wait_for(&self.is_held).map(|()| Guard(self, PhantomData)))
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

/// A value that is made at its first use, and never dropped. No thread waits for another, which may be
/// gone after a `fork`: each that finds no value makes one, and all get the one that was ready first.
pub(crate) struct Once<T>(AtomicPtr<T>, PhantomData<T>);

impl<T> Once<T> {
    pub(crate) const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: it is null, or points to a value that was complete before and is never freed.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    #[inline]
    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.init(make))
    }

    #[cold]
    fn init(&self, make: impl FnOnce() -> T) -> &T {
        let own = Boxed::into_raw(boxed(make()));
        let earlier = self
            .0
            .compare_exchange(ptr::null_mut(), own, AcqRel, Acquire);
        if earlier.is_err() {
            // SAFETY: it is the box from above, which no other thread has seen.
            drop(unsafe { Boxed::from_raw_in(own, std::alloc::System) });
        }
        // SAFETY: as in `get`.
        unsafe { &*earlier.err().unwrap_or(own) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;
    use std::sync::Arc;

    #[test]
    fn a_thread_does_not_wait_for_a_value_that_another_is_making() {
        static ONCE: Once<Arc<str>> = Once::new();
        let slow = Arc::<str>::from("slow");
        let overtaken = || {
            let quick = std::thread::spawn(|| ONCE.get_or_init(|| "quick".into()));
            quick.join().unwrap();
            slow.clone()
        };
        assert_eq!(&**ONCE.get_or_init(overtaken), "quick");
        assert_eq!(Arc::strong_count(&slow), 1, "the spare value is dropped");
    }

    #[test]
    fn a_guard_cannot_be_shared_unless_its_value_can() {
        struct Ask<T>(PhantomData<T>);
        trait Otherwise {
            const IS_SYNC: bool = false;
        }
        impl<T> Otherwise for Ask<T> {}
        impl<T: Sync> Ask<T> {
            const IS_SYNC: bool = true;
        }
        let answers = [
            Ask::<Guard<'_, u8>>::IS_SYNC,
            Ask::<Guard<'_, Cell<u8>>>::IS_SYNC,
        ];
        assert_eq!(answers, [true, false]);
    }
}
