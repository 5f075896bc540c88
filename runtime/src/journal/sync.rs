//! What a ring's thread shares with its readers. Under loom, `model/sync.rs` takes this file's place.

use std::cell::UnsafeCell;

pub(super) use std::sync::atomic::AtomicU64;

#[inline(always)]
pub(super) fn reads<T>(_: &UnsafeCell<T>) {}

#[inline(always)]
pub(super) fn writes<T>(_: &UnsafeCell<T>) {}
