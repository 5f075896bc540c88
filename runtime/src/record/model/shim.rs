//! Loom's types behind the standard library's interface.
//!
//! Loom's own cannot be made in a constant or from zeroed memory, as a journal's are. So each type
//! here holds just its first value. Its state lies in a table by its address, which every
//! execution starts afresh.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Relaxed};

const MOST_ATOMICS: usize = 96;
const MOST_MUTEXES: usize = 12;

/// Loom's objects, all made before any thread starts and handed out at their first use.
struct Pool<T> {
    unused: Vec<Rc<T>>,
    by_address: HashMap<usize, Rc<T>>,
}

impl<T: Default> Pool<T> {
    fn new(len: usize) -> Self {
        Self {
            unused: (0..len).map(|_| Rc::default()).collect(),
            by_address: HashMap::new(),
        }
    }

    fn at<Owner>(&mut self, owner: &Owner) -> Rc<T> {
        let entry = self.by_address.entry(ptr::from_ref(owner).addr());
        let object = entry.or_insert_with(|| self.unused.pop().expect("the pool is large enough"));
        object.clone()
    }
}

struct Execution {
    /// Each holds its value's difference from the first, bit by bit.
    atomics: Pool<loom::sync::atomic::AtomicUsize>,
    mutexes: Pool<loom::sync::Mutex<()>>,
    /// The values in mutexes and thread-locals, which are leaked.
    values: HashMap<(usize, Option<loom::thread::ThreadId>), *mut ()>,
}

std::thread_local! {
    // Loom runs all the threads of a model on one of the system's.
    static EXECUTION: RefCell<Option<Execution>> = const { RefCell::new(None) };
}

/// Must come first in each execution.
pub(super) fn reset() {
    EXECUTION.set(Some(Execution {
        atomics: Pool::new(MOST_ATOMICS),
        mutexes: Pool::new(MOST_MUTEXES),
        values: HashMap::new(),
    }));
}

fn execution<T>(read: impl FnOnce(&mut Execution) -> T) -> T {
    EXECUTION.with_borrow_mut(|execution| read(execution.as_mut().expect("a model is running")))
}

fn value_of<Owner, T>(
    owner: &Owner,
    thread: Option<loom::thread::ThreadId>,
    make: impl FnOnce() -> T,
) -> *mut T {
    let key = (ptr::from_ref(owner).addr(), thread);
    let make = || Box::into_raw(Box::new(make())).cast();
    execution(|execution| *execution.values.entry(key).or_insert_with(make)).cast()
}

/// A value that fits in an atomic.
pub(crate) trait Word: Copy {
    fn bits(self) -> usize;
    fn from_bits(bits: usize) -> Self;
}

impl Word for usize {
    fn bits(self) -> usize {
        self
    }

    fn from_bits(bits: usize) -> Self {
        bits
    }
}

impl Word for bool {
    fn bits(self) -> usize {
        self.into()
    }

    fn from_bits(bits: usize) -> Self {
        bits != 0
    }
}

impl<T> Word for *mut T {
    fn bits(self) -> usize {
        self.expose_provenance()
    }

    fn from_bits(bits: usize) -> Self {
        ptr::with_exposed_provenance_mut(bits)
    }
}

pub(crate) struct Atomic<T>(T);
pub(crate) type AtomicBool = Atomic<bool>;
pub(crate) type AtomicPtr<T> = Atomic<*mut T>;
pub(crate) type AtomicUsize = Atomic<usize>;

// SAFETY: the field is never written, and a model runs on one thread.
unsafe impl<T> Sync for Atomic<T> {}

impl<T: Word> Atomic<T> {
    pub(crate) const fn new(first: T) -> Self {
        Self(first)
    }

    fn modelled(&self) -> Rc<loom::sync::atomic::AtomicUsize> {
        execution(|execution| execution.atomics.at(self))
    }

    fn encode(&self, value: T) -> usize {
        value.bits() ^ self.0.bits()
    }

    fn decode(&self, difference: usize) -> T {
        T::from_bits(difference ^ self.0.bits())
    }

    pub(crate) fn load(&self, order: Ordering) -> T {
        self.decode(self.modelled().load(order))
    }

    pub(crate) fn store(&self, value: T, order: Ordering) {
        self.modelled().store(self.encode(value), order);
    }

    pub(crate) fn swap(&self, value: T, order: Ordering) -> T {
        self.decode(self.modelled().swap(self.encode(value), order))
    }

    pub(crate) fn fetch_update(
        &self,
        set: Ordering,
        fetch: Ordering,
        mut change: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        let change = |old| change(self.decode(old)).map(|new| self.encode(new));
        let outcome = self.modelled().fetch_update(set, fetch, change);
        outcome
            .map(|old| self.decode(old))
            .map_err(|old| self.decode(old))
    }

    /// Good for one read. Loom fails if a store can race with it.
    pub(crate) fn as_ptr(&self) -> *mut T {
        // SAFETY: loom's version touches no shared memory; it checks the access instead.
        let value = self.decode(unsafe { self.modelled().unsync_load() });
        Box::into_raw(Box::new(value))
    }
}

impl AtomicUsize {
    pub(crate) fn fetch_add(&self, more: usize, order: Ordering) -> usize {
        let outcome = self.fetch_update(order, Relaxed, |old| Some(old + more));
        outcome.expect("the change is never refused")
    }
}

/// Its first value must own nothing, since each execution takes a copy of those bytes.
pub(crate) struct Mutex<T>(T);

// SAFETY: the field is only copied, and a model runs on one thread.
unsafe impl<T> Sync for Mutex<T> {}

impl<T> Mutex<T> {
    pub(crate) const fn new(first: T) -> Self {
        Self(first)
    }
}

pub(crate) struct Guard<'a, T> {
    value: &'a mut T,
    /// It borrows `_mutex`, so it is dropped first.
    _guard: loom::sync::MutexGuard<'a, ()>,
    _mutex: Rc<loom::sync::Mutex<()>>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    let modelled = execution(|execution| execution.mutexes.at(mutex));
    // SAFETY: the `Rc` is kept beside the guard.
    let guard = unsafe { &*Rc::as_ptr(&modelled) }.lock().unwrap();
    // SAFETY: the first value owns nothing, and the lock makes this the copy's only borrow.
    let value = unsafe { &mut *value_of(mutex, None, || ptr::read(&mutex.0)) };
    Guard {
        value,
        _guard: guard,
        _mutex: modelled,
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value
    }
}

/// A thread-local that is never dropped.
pub(crate) struct LocalKey<T>(pub(crate) fn() -> T);

impl<T> LocalKey<T> {
    pub(crate) fn try_with<R>(&self, read: impl FnOnce(&T) -> R) -> Result<R, Infallible> {
        let value = value_of(self, Some(loom::thread::current().id()), self.0);
        // SAFETY: the value is leaked, and only ever shared.
        Ok(read(unsafe { &*value }))
    }
}

impl<T: Copy> LocalKey<Cell<T>> {
    pub(crate) fn get(&self) -> T {
        self.try_with(Cell::get).unwrap()
    }

    pub(crate) fn set(&self, value: T) {
        self.try_with(|cell| cell.set(value)).unwrap();
    }
}

macro_rules! per_thread {
    ($($(#[$doc:meta])* static $name:ident: $type:ty = const $first:block;)*) => {$(
        $(#[$doc])*
        static $name: $crate::record::model::shim::LocalKey<$type> =
            $crate::record::model::shim::LocalKey(|| $first);
    )*};
}
pub(crate) use per_thread;
