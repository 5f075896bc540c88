//! Stands in for `descriptor.rs` on the targets that have only `thread_local!`.

use super::{Ring, ring};

#[inline(always)]
pub(super) fn get() -> &'static Ring {
    ring::<true>()
}

#[inline(always)]
pub(crate) fn is_hushed() -> bool {
    get().is_hushed()
}

pub(super) fn set(_: &'static Ring) {}

pub(super) fn set_hushed(_: bool) {}
