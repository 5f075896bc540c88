//! The hooks of sites that take an error: handlers, variables, discards and `unwrap`.

use super::frame::{ErrorIn, Frame, View};
use super::locator::Locator;
use super::source::{Hold, Source};
use super::{tagged, value};
use crate::record;
use crate::record::entry::Tagged;
use crate::site::{Describe, Site, Unnamed, Whole, describe};

/// The types of an event that leaves no function, so that all functions share them.
#[inline(always)]
fn local_types<S: Source, E>() -> Describe {
    describe::<Unnamed, Unnamed, S::Callee, E, ()>
}

/// A value that is dropped, or handed to the next site.
#[inline]
pub fn note<R, S: Source, L: Locator>(result: R, source: S, locator: L) -> R {
    if value::is_err(&result) {
        let (types, earlier) = (local_types::<S, Whole<R>>(), source.earlier());
        if !(const { L::CAN_STAMP } && L::stamp::<S, (), Whole<R>>(None, earlier)) {
            record::append(Tagged::new(locator.site()), types, None, earlier);
        }
    }
    result
}

/// A value that is bound or matched. `held` gets its error's history, if it has an error.
#[inline]
pub fn keep<R, S: Source, F: Frame<View: View<R>>>(
    result: R,
    source: S,
    frame: F,
    site: &'static Site,
    held: &mut Hold,
) -> R {
    unmoved!(see_kept(result, (source, frame, site, held)))
}

#[inline(always)]
pub(super) extern "C" fn see_kept<R, S: Source, F: Frame<View: View<R>>>(
    result: &R,
    (source, frame, site, held): &mut (S, F, &'static Site, &mut Hold),
) {
    let mut slot = None;
    if let Some(error) = F::View::failure(result) {
        let is_filtered = error.is_some_and(|error| frame.hides(error, false));
        let types = local_types::<S, ErrorIn<R, F>>();
        let value = error.and_then(value::fingerprint_or_variant);
        slot = record::hold(tagged(site, is_filtered), types, value, source.earlier());
    }
    **held = Hold(slot);
}

/// A value that is matched by handlers which need no hold.
#[inline]
pub fn matched<R, S: Source, F: Frame<View: View<R>>, L: Locator>(
    result: R,
    source: S,
    frame: F,
    locator: L,
) -> R {
    unmoved!(see_matched(result, (source, frame, locator)))
}

#[inline(always)]
pub(super) extern "C" fn see_matched<R, S: Source, F: Frame<View: View<R>>, L: Locator>(
    result: &R,
    (source, frame, locator): &mut (S, F, L),
) {
    if let Some(error) = F::View::failure(result) {
        let is_filtered = error.is_some_and(|error| frame.hides(error, false));
        let types = local_types::<S, ErrorIn<R, F>>();
        let value = error.and_then(value::fingerprint_or_variant);
        let earlier = source.earlier();
        if !(const { L::CAN_STAMP } && L::stamp::<S, (), ErrorIn<R, F>>(value, earlier)) {
            record::append(tagged(locator.site(), is_filtered), types, value, earlier);
        }
    }
}

/// The start of a handler for a value that went through [`keep`].
#[inline(always)]
pub fn handle<E>(error: Option<&E>, held: &Hold, site: &'static Site) {
    if let Some(slot) = held.0 {
        slot.set_handler(site, address_of(error));
    }
}

/// The start of a handler that needs an event of its own.
#[inline]
pub fn catch<E, S: Source, F: Frame>(
    error: Option<&E>,
    source: S,
    frame: F,
    site: &'static Site,
) -> Hold {
    let (is_filtered, value) = match error {
        Some(error) => (
            frame.hides(error, false),
            value::fingerprint_or_variant(error),
        ),
        None => (false, None),
    };
    let held = Hold(record::hold(
        tagged(site, is_filtered),
        local_types::<S, E>(),
        value,
        source.earlier(),
    ));
    handle(error, &held, site);
    held
}

/// What [`handle`] and [`catch`] get when the handler does not name the error.
pub const UNNAMED: Option<&Unnamed> = None;

#[inline(always)]
pub fn named<E>(error: &E) -> Option<&E> {
    Some(error)
}

/// 0 if the address would not tell this error from another.
#[inline(always)]
fn address_of<E>(error: Option<&E>) -> usize {
    match error {
        Some(error) if size_of::<E>() != 0 => std::ptr::from_ref(error).addr(),
        _ => 0,
    }
}

/// The receiver of `unwrap` or `expect`.
#[inline]
pub fn unwrap<R, S: Source>(result: R, source: S, site: &'static Site) -> R {
    unwrap_place(&result, source, site);
    result
}

/// The same, for a receiver that must stay where it is.
#[inline]
pub fn unwrap_place<R, S: Source>(result: &R, source: S, site: &'static Site) {
    if value::is_err(result) {
        crate::uncaught::unwrapped(
            site,
            local_types::<S, Whole<R>>(),
            source.earlier().unwrap_or(0),
        );
    }
}

/// The same, for a variable whose hold tells whether it has an error.
#[inline]
pub fn unwrap_held(held: &Hold, site: &'static Site) {
    if let Some(slot) = held.0 {
        crate::uncaught::unwrapped(site, local_types::<(), Unnamed>(), record::locate(slot));
    }
}
