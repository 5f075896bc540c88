//! What threads share through: the standard library's types, or loom's model of them.
//!
//! `loom` alone would not do as the condition, since a user's own loom tests set it for every crate.

#[cfg(all(test, loom))]
pub(super) use super::model::shim::{AtomicBool, AtomicPtr, AtomicUsize, Mutex, lock, per_thread};
#[cfg(not(all(test, loom)))]
pub(super) use {
    crate::memory::lock,
    std::sync::Mutex,
    std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize},
    std::thread_local as per_thread,
};

/// Whether loom is exploring this code, which it can do only for a tiny ring.
pub(super) const IS_MODEL: bool = cfg!(all(test, loom));
