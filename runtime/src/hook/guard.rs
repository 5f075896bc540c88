//! Seeing the exits that are not written in the function: those in macros and in `map_err`.

use super::frame::{Frame, Watcher};
use super::source::{Clock, Hold, Source};
use crate::record::{self, entry::Tagged};
use crate::site::{Describe, Site, Unnamed, describe};

/// Lives as long as a body that calls unknown macros. Every visible exit disarms it, so if it is
/// armed when dropped, the macro entered last has left the body.
///
/// That may also be a panic or a `return Ok`. No caller then looks for the event.
pub struct MacroGuard {
    site: Option<&'static Site>,
    clock: usize,
    types: Describe,
}

impl MacroGuard {
    #[inline(always)]
    pub fn new<F: Frame>(_: F) -> Self {
        Self {
            site: None,
            clock: 0,
            types: describe::<F::Owner, F::Declared, Unnamed, Unnamed, F::Chain>,
        }
    }

    /// Before a macro that raises only errors of its own.
    #[inline(always)]
    pub fn __enter(&mut self, site: &'static Site) {
        self.site = Some(site);
    }

    /// Before a macro that may pass on the error of a call.
    #[inline]
    pub fn __enter_timed(&mut self, site: &'static Site) {
        self.site = Some(site);
        self.clock = record::clock();
    }

    /// Before a macro in a handler. The hold ends before the guard does, so it is relayed now.
    #[inline]
    pub fn __enter_handling(&mut self, site: &'static Site, held: &Hold, relay: &'static Site) {
        let earlier = held.0.and(held.earlier());
        self.site = Some(site);
        self.clock = relay_from(earlier, relay);
    }

    #[inline(always)]
    pub fn __clock(&self) -> Clock {
        Clock(self.clock)
    }
}

/// Appends a relay if there is an entry to point it to. Returns where the journal stood before.
#[inline]
fn relay_from(earlier: Option<usize>, relay: &'static Site) -> usize {
    match earlier {
        Some(earlier) => record::append_marker(relay, earlier),
        None => record::clock(),
    }
}

impl Watcher for MacroGuard {
    #[inline(always)]
    fn leave(&mut self, _: bool) {
        self.site = None;
    }
}

impl Drop for MacroGuard {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(site) = self.site {
            record::append(Tagged::new(site), self.types, None, Some(self.clock));
        }
    }
}

/// Lives as long as the closure of a `map_err`, and hands the error's history on when that ends.
pub struct Conversion<'a> {
    pub held: &'a Hold,
    pub relay: &'static Site,
}

impl Drop for Conversion<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.held.0.is_some() && !std::thread::panicking() {
            relay_from(self.held.earlier(), self.relay);
        }
    }
}
