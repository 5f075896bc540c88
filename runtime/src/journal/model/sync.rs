//! A ring is made of zero bytes and has a fixed layout, so loom's types cannot lie in it. Each cell
//! and atomic gets a double instead, which is found by its address.

use std::cell::{RefCell, UnsafeCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Relaxed};

#[derive(Default)]
struct Double {
    cell: loom::cell::UnsafeCell<()>,
    atomic: loom::sync::atomic::AtomicU64,
}

// Loom runs all of a model's threads on one real thread.
thread_local! {
    static UNUSED: RefCell<Vec<Rc<Double>>> = RefCell::default();
    static DOUBLES: RefCell<HashMap<usize, Rc<Double>>> = RefCell::default();
}

/// Loom takes the making of a double for a write, so all are made before a second thread starts.
pub(super) fn reset() {
    DOUBLES.take();
    UNUSED.set((0..32).map(|_| Rc::default()).collect());
}

fn double<T>(place: &T) -> Rc<Double> {
    let unused = || UNUSED.with_borrow_mut(Vec::pop).expect("too few doubles");
    let address = std::ptr::from_ref(place).addr();
    DOUBLES.with_borrow_mut(|doubles| doubles.entry(address).or_insert_with(unused).clone())
}

pub(super) fn reads<T>(cell: &UnsafeCell<T>) {
    double(cell).cell.with(|_| ());
}

pub(super) fn writes<T>(cell: &UnsafeCell<T>) {
    double(cell).cell.with_mut(|_| ());
}

/// The inner value is for the plain reads of the one thread that writes it.
pub(super) struct AtomicU64(std::sync::atomic::AtomicU64);

impl AtomicU64 {
    pub(super) fn load(&self, order: Ordering) -> u64 {
        double(self).atomic.load(order)
    }

    pub(super) fn store(&self, value: u64, order: Ordering) {
        self.0.store(value, Relaxed);
        double(self).atomic.store(value, order);
    }

    pub(super) fn as_ptr(&self) -> *mut u64 {
        self.0.as_ptr()
    }
}
