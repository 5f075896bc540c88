//! One event as it lies in a journal.

use super::sync::{AtomicPtr, AtomicUsize};
use crate::site::{Describe, Site};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

/// A site's address, with facts about the event in its four low bits.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Tagged(*mut Site);

/// A filter matched the error.
pub(crate) const FILTERED: usize = 1;
/// The entry's `value` is set.
pub(crate) const HAS_VALUE: usize = 2;
/// A native stack was captured.
pub(crate) const HAS_STACK: usize = 4;
/// A report has shown this event as the end of an error's path.
pub(crate) const REPORTED: usize = 8;
const TAGS: usize = 15;

impl Tagged {
    #[inline(always)]
    pub(crate) fn new(site: &'static Site) -> Self {
        Self(ptr::from_ref(site).cast_mut())
    }

    /// `tag` must not be set yet: adding folds into the address at compile time, where `|` would not.
    #[inline(always)]
    pub(crate) fn with(self, tag: usize) -> Self {
        Self(self.0.wrapping_byte_add(tag))
    }

    #[inline(always)]
    pub(crate) fn has(self, tag: usize) -> bool {
        self.0.addr() & tag != 0
    }

    #[inline(always)]
    pub(crate) fn site(self) -> &'static Site {
        // SAFETY: made from a `&'static Site`, whose alignment leaves the tag bits free.
        unsafe { &*self.0.map_addr(|address| address & !TAGS) }
    }

    #[inline(always)]
    pub(crate) fn address(self) -> usize {
        self.0.addr()
    }
}

/// The fields are atomic because other threads read them; the owner's stores are plain moves.
#[repr(C)]
pub(crate) struct Entry {
    site: AtomicPtr<Site>,
    types: AtomicPtr<()>,
    /// The error's fingerprint, if tagged [`HAS_VALUE`]; otherwise left over from an older event.
    pub(crate) value: AtomicUsize,
    /// The address of another entry, where the site's origin has one; otherwise left over.
    pub(crate) earlier: AtomicUsize,
}

impl Entry {
    #[inline(always)]
    pub(crate) fn write(&self, site: Tagged, types: Describe) {
        self.site.store(site.0, Relaxed);
        self.types.store(types as *mut (), Relaxed);
    }

    /// `None` if it was never written.
    #[inline(always)]
    pub(crate) fn site(&self) -> Option<Tagged> {
        Some(Tagged(self.site.load(Relaxed))).filter(|site| !site.0.is_null())
    }

    pub(crate) fn types(&self) -> Option<Describe> {
        // SAFETY: the field is null or was stored from a `Describe`, and null is that option's `None`.
        unsafe { std::mem::transmute::<*mut (), Option<Describe>>(self.types.load(Relaxed)) }
    }

    /// The caller holds the journal's lock, so the entry is not being rewritten.
    pub(crate) fn mark_reported(&self) {
        if let Some(site) = self.site().filter(|site| !site.has(REPORTED)) {
            self.site.store(site.with(REPORTED).0, Relaxed);
        }
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }
}
