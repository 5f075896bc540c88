//! The hooks of sites that leave a body.

use super::frame::{ErrorIn, Frame, Leaves, Outcome, View};
use super::locator::Locator;
use super::source::Source;
use super::{tagged, value};
use crate::record;
use crate::record::entry::{HAS_VALUE, Tagged};
use crate::site::{Describe, Site, Whole, describe};
use std::mem::ManuallyDrop;

/// Most sites are exits, so they take the smaller code where they can.
#[inline(always)]
fn append_exit<E>(site: Tagged, types: Describe, value: Option<usize>, earlier: Option<usize>) {
    match (value, earlier) {
        (None, None) if value::is_seldom::<E>() => record::append_seldom(site, types),
        _ => record::append(site, types, value, earlier),
    }
}

/// The operand of `?`.
#[inline]
pub fn question<R: Outcome, S: Source, F: Leaves<R::Error>, L: Locator>(
    result: R,
    source: S,
    mut frame: F,
    locator: L,
) -> R {
    if let Some(error) = result.error() {
        let types = describe::<F::Owner, F::Declared, S::Callee, R::Error, F::Chain>;
        let site = tagged(locator.site(), frame.hides(error, true));
        match (value::fingerprint(error), source.earlier()) {
            (Some(value), None) if const { size_of::<R>() <= size_of::<[usize; 2]>() } => {
                let result = parked(result, || record::append(site, types, Some(value), None));
                frame.leave(true);
                return result;
            }
            (Some(_), None) => {
                let site = site.with(HAS_VALUE);
                record::append_borrowed(record::threads::current(), site, types, error);
            }
            (value, earlier)
                if const { L::CAN_STAMP } && L::stamp::<S, F, R::Error>(value, earlier) => {}
            (value, earlier) => append_exit::<R::Error>(site, types, value, earlier),
        }
        frame.leave(true);
    }
    result
}

/// Keeps a value that lives in registers on the stack while `record` runs. Otherwise the function
/// would keep it in registers that it has to save and restore on success too.
#[inline(always)]
fn parked<R>(value: R, record: impl FnOnce()) -> R {
    let value = ManuallyDrop::new(value);
    record();
    // SAFETY: the value is read once, and never dropped in its old place.
    unsafe { std::ptr::from_ref::<R>(&value).read_volatile() }
}

/// The operand of `try!` or `tri!`. A project's own macro of that name may take any type.
#[inline]
pub fn tried<R, S: Source, F: Frame>(result: R, source: S, mut frame: F, site: &'static Site) -> R {
    if value::is_err(&result) {
        record::append(
            Tagged::new(site),
            describe::<F::Owner, F::Declared, S::Callee, Whole<R>, F::Chain>,
            None,
            source.earlier(),
        );
        frame.leave(true);
    }
    result
}

/// A returned value.
#[inline]
pub fn exit<R, S: Source, F: Frame<View: View<R>>, L: Locator>(
    result: R,
    source: S,
    frame: F,
    locator: L,
) -> R {
    unmoved!(see_exit(result, (source, frame, locator)))
}

#[inline(always)]
pub(super) extern "C" fn see_exit<R, S: Source, F: Frame<View: View<R>>, L: Locator>(
    result: &R,
    (source, frame, locator): &mut (S, F, L),
) {
    let Some(error) = F::View::failure(result) else {
        return frame.leave(false);
    };
    let types = describe::<F::Owner, F::Declared, S::Callee, ErrorIn<R, F>, F::Chain>;
    let (is_filtered, value) = match error {
        Some(error) => (frame.hides(error, true), value::fingerprint(error)),
        None => (false, None),
    };
    let earlier = source.earlier();
    if !(const { L::CAN_STAMP } && L::stamp::<S, F, ErrorIn<R, F>>(value, earlier)) {
        append_exit::<ErrorIn<R, F>>(tagged(locator.site(), is_filtered), types, value, earlier);
    }
    frame.leave(true);
}

/// The `e` of a returned `Err(e)`.
#[inline]
pub fn raise<E, S: Source, F: Leaves<E>, L: Locator>(
    error: E,
    source: S,
    mut frame: F,
    locator: L,
) -> E {
    let types = describe::<F::Owner, F::Declared, S::Callee, E, F::Chain>;
    let site = tagged(locator.site(), frame.hides(&error, true));
    let (value, earlier) = (value::fingerprint_or_variant(&error), source.earlier());
    if !(const { L::CAN_STAMP } && L::stamp::<S, F, E>(value, earlier)) {
        record::append(site, types, value, earlier);
    }
    frame.leave(true);
    error
}

/// A returned value that is no error, in a body with a macro guard.
#[inline(always)]
pub fn succeed<R, F: Frame>(result: R, mut frame: F) -> R {
    frame.leave(false);
    result
}
