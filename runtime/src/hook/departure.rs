//! Seeing what runs between a failing exit and the caller: conversions and destructors.

use super::frame::Watcher;
use crate::record;

/// Declared first in a body, and so dropped last. If events have followed that of the exit, it
/// appends one more, which says whose error is really leaving.
///
/// Where no code runs in between, the optimizer sees the same time twice and removes it all.
pub struct Departure {
    /// The journal's time just after the exit, or 0.
    time: usize,
}

impl Departure {
    #[allow(clippy::declare_interior_mutable_const)]
    pub const NONE: Self = Self { time: 0 };
}

impl Watcher for Departure {
    #[inline]
    fn leave(&mut self, has_failed: bool) {
        self.time = if has_failed { record::time() } else { 0 };
    }
}

impl Drop for Departure {
    #[inline]
    fn drop(&mut self) {
        if self.time != 0 && self.time != record::time() {
            record::append_resumption(self.time);
        }
    }
}
