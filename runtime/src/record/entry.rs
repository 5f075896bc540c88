//! One event as it lies in a journal.

use super::sync::{AtomicPtr, AtomicUsize};
use crate::site::{Describe, Site};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

/// A site's address, with facts about the event in its five low bits.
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
/// The address is that of a [`Stamp`]. Only the word in an entry can have this tag.
const STAMPED: usize = 16;
const TAGS: usize = 31;

/// A site and its types as one constant, so that an entry needs one word for both.
#[repr(align(32))]
pub(crate) struct Stamp {
    pub(crate) site: &'static Site,
    pub(crate) types: Describe,
}

/// A stamp's address, with tags.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Stamped(*mut Site);

impl Stamp {
    #[inline(always)]
    pub(crate) fn with(&'static self, tags: usize) -> Stamped {
        let address = ptr::from_ref(self).cast_mut();
        Stamped(address.wrapping_byte_add(STAMPED + tags).cast())
    }
}

impl Stamped {
    #[inline]
    pub(crate) fn unpack(self) -> (Tagged, Describe) {
        // SAFETY: made from a `&'static Stamp`, whose alignment leaves the tag bits free.
        let stamp = unsafe { &*self.0.map_addr(|address| address & !TAGS).cast::<Stamp>() };
        let tags = self.0.addr() & TAGS & !STAMPED;
        (Tagged::new(stamp.site).with(tags), stamp.types)
    }
}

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
    /// A [`Tagged`] or a [`Stamped`].
    site: AtomicPtr<Site>,
    /// Left over from an older event if there is a stamp.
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

    #[inline(always)]
    pub(crate) fn write_stamp(&self, stamp: Stamped) {
        self.site.store(stamp.0, Relaxed);
    }

    /// The site and types, or `None` if it was never written.
    #[inline]
    pub(crate) fn read(&self) -> Option<(Tagged, Describe)> {
        let word = ptr::NonNull::new(self.site.load(Relaxed))?.as_ptr();
        if word.addr() & STAMPED != 0 {
            return Some(Stamped(word).unpack());
        }
        let types = self.types.load(Relaxed);
        // SAFETY: the field is null or was stored from a `Describe`, and null is that option's `None`.
        let types = unsafe { std::mem::transmute::<*mut (), Option<Describe>>(types) };
        Some((Tagged(word), types?))
    }

    /// The caller holds the journal's lock, so the entry is not being rewritten.
    pub(crate) fn mark_reported(&self) {
        let word = self.site.load(Relaxed);
        if !word.is_null() {
            let word = word.map_addr(|address| address | REPORTED);
            self.site.store(word, Relaxed);
        }
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }
}
