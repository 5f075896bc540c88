//! Seeing the exits that are hidden in macros.

use super::exit::exit_types;
use super::frame::{Frame, Leaves, View};
use super::hidden::Hidden;
use crate::event::Since;
use crate::fingerprint::Fingerprint;
use crate::journal::{self, FILTERED, NoRoom, Record, Ring, Tagged};
use crate::record;
use crate::site::Site;
use crate::types::{Describe, Signature, Unnamed, describe, describe_filtered};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr;

/// Lives as long as a body that calls unknown macros. Every visible exit disarms it, so if it is
/// armed when dropped, the macro entered last has left the body.
///
/// That may also be by `return Ok`, or the future may have been cancelled inside it. No caller then looks for the event.
pub struct MacroGuard {
    site: Option<&'static Site>,
    since: Since,
    held: Since,
    /// The ring that those two refer to, if the macro may await.
    ring: Option<&'static Ring>,
    types: Describe,
}

impl UnwindSafe for MacroGuard {}
impl RefUnwindSafe for MacroGuard {}

impl MacroGuard {
    #[inline]
    pub fn new<F: Frame>(frame: F) -> Self {
        type Returned<F> = Result<(), <<F as Frame>::Signature as Signature>::Declared>;
        Self {
            site: None,
            since: Since::NONE,
            held: Since::NONE,
            ring: None,
            types: match frame.hides_error_of::<Returned<F>>() {
                Some(_) => describe_filtered::<F::Signature>,
                None => describe::<F::Signature, Unnamed, Unnamed, false>,
            },
        }
    }

    /// Before a macro. It has a mark if it may pass on the error of a call, and in a handler the
    /// event that is `held`.
    #[inline]
    pub fn __enter<const MAY_AWAIT: bool>(
        &mut self,
        site: &'static Site,
        since: Since,
        held: Since,
    ) {
        (self.site, self.since, self.held) = (Some(site), since, held);
        if MAY_AWAIT {
            self.ring = Some(journal::ring());
        }
    }

    #[inline]
    pub fn __disarm(&mut self) {
        self.site = None;
    }

    #[cold]
    #[inline(never)]
    extern "C" fn append(&self, site: Tagged, types: Describe, error: Option<&Fingerprint>) {
        let ring = journal::ring();
        let has_moved = self.ring.is_some_and(|own| !ptr::eq(own, ring))
            && site.site().has(crate::site::Flags::STALE_MARK);
        let (since, held) = if has_moved {
            (Since(0), Since::NONE)
        } else {
            (self.since, self.held)
        };
        let needs_barrier = site.has(FILTERED) && !since.is_before(ring.mark());
        match ring.vacancy(since) {
            Ok(vacancy) if !needs_barrier => {
                _ = vacancy.fill(Record { site, types, since }, error.copied(), Some(held))
            }
            Err(NoRoom::Ever) => {}
            _ => _ = record::append_slowly(site, types, since, error, held),
        }
    }

    #[inline]
    fn see<E>(&self, error: Option<&E>, frame: &impl Frame, types: Describe, site: &'static Site) {
        let hidden = match error {
            Some(error) => frame.hides(error, true),
            None => frame.hides_error_of::<E>(),
        };
        if let Some(Hidden {
            ends_with_barrier: true,
            ..
        }) = hidden
        {
            return;
        }
        self.append(
            Tagged::new(site).with(if hidden.is_some() { FILTERED } else { 0 }),
            types,
            error.map(Fingerprint::of).as_ref(),
        );
    }

    /// The value of the macro that was entered last, which is returned.
    #[inline]
    pub fn returned<R, F: Frame<View: View<R>>>(
        result: R,
        frame: F,
        guard: &mut Self,
        site: &'static Site,
    ) -> R {
        if let Some(error) = F::View::failure(&result) {
            guard.see(error, &frame, const { exit_types::<R, Unnamed, F>() }, site);
        }
        guard.site = None;
        result
    }
}

impl Drop for MacroGuard {
    #[inline]
    fn drop(&mut self) {
        if let Some(site) = self.site {
            left_by_macro(site, self.types, self.since, self.held, self.ring);
        }
    }
}

#[cold]
#[inline(never)]
extern "C" fn left_by_macro(
    site: &'static Site,
    types: Describe,
    since: Since,
    held: Since,
    ring: Option<&'static Ring>,
) {
    let site = Tagged::new(site).with(if types().is_filtered { FILTERED } else { 0 });
    let has_barrier = site.has(FILTERED) && journal::ring().ends_with_barrier();
    if !has_barrier && !std::thread::panicking() {
        MacroGuard {
            site: None,
            since,
            held,
            ring,
            types,
        }
        .append(site, types, None);
    }
}

impl<F: Frame> Frame for (F, &mut MacroGuard) {
    type Signature = F::Signature;
    type View = F::View;
    const HAS_FILTER: bool = F::HAS_FILTER;

    #[inline(always)]
    fn hides<E>(&self, error: &E, is_returned: bool) -> Option<Hidden> {
        self.0.hides(error, is_returned)
    }

    #[inline(always)]
    fn hides_error_of<R>(&self) -> Option<Hidden> {
        self.0.hides_error_of::<R>()
    }

    #[inline(always)]
    fn leave(&mut self) {
        self.1.site = None;
    }
}

impl<E, F: Leaves<E>> Leaves<E> for (F, &mut MacroGuard) {}
