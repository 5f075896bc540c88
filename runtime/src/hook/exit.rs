//! The hooks of sites that leave a body.

use super::frame::{ErrorIn, Frame, Leaves, Outcome, View};
use super::source::Callee;
use super::{Locator, append, tagged};
use crate::event::Since;
use crate::fingerprint;
use crate::journal::{Record, Tagged, rarely};
use crate::record;
use crate::site::Site;
use crate::types::{Describe, describe};

/// Calls `$see`, which must not unwind, on the value `$result` and on `$rest`. Gives back the value.
///
/// The compiler builds a value in its final place only if it is never borrowed and no unwinding
/// could drop it. So `$see` gets a copy, of which the optimizer keeps just what is read.
macro_rules! unmoved {
    ($see:ident($result:ident, $rest:expr)) => {{
        // SAFETY: the copy is never dropped, and is out of use before the original is touched
        // again. None of the user's code sees it: functions with a filter use another hook.
        let copy = unsafe { std::ptr::read(&$result) };
        $see(&copy, &mut $rest);
        std::mem::forget(copy);
        $result
    }};
}

/// The operand of `?`.
#[inline]
pub fn question<R: Outcome, C: ?Sized, F: Leaves<R::Error>, L: Locator>(
    result: R,
    since: Since,
    _: Callee<C>,
    mut frame: F,
    locator: L,
) -> R {
    if let Some(error) = result.error() {
        rarely();
        let (site, types) = (
            tagged(locator.site(), frame.hides(error, true)),
            describe::<F::Signature, C, R::Error, false>,
        );
        append::<_, L>(Record { site, types, since }, Some(error), false);
        frame.leave();
    }
    result
}

/// The operand of `try!` or `tri!`. A project's own macro of that name may take any type.
#[inline]
pub fn tried<R, C: ?Sized, F: Frame>(
    result: R,
    since: Since,
    callee: Callee<C>,
    frame: F,
    site: &'static Site,
) -> R {
    tried_place(&result, since, callee, frame, site);
    result
}

/// The same for an operand that the macro may leave where it is.
#[inline]
pub fn tried_place<R, C: ?Sized, F: Frame>(
    result: &R,
    since: Since,
    _: Callee<C>,
    mut frame: F,
    site: &'static Site,
) {
    if fingerprint::is_err(result) {
        record::append(
            Tagged::new(site),
            describe::<F::Signature, C, R, true>,
            since,
        );
        frame.leave();
    }
}

/// A returned value.
#[inline]
pub fn exit<R, C: ?Sized, F: Frame<View: View<R>>, L: Locator>(
    result: R,
    since: Since,
    callee: Callee<C>,
    frame: F,
    locator: L,
) -> R {
    unmoved!(see_exit(result, (since, callee, frame, locator)))
}

/// The same in a function with a filter, which must get the value itself.
#[inline]
pub fn filtered_exit<R, C: ?Sized, F: Frame<View: View<R>>, L: Locator>(
    result: R,
    since: Since,
    callee: Callee<C>,
    frame: F,
    locator: L,
) -> R {
    see_exit(&result, &mut (since, callee, frame, locator));
    result
}

#[inline(always)]
extern "C" fn see_exit<R, C: ?Sized, F: Frame<View: View<R>>, L: Locator>(
    result: &R,
    (since, _, frame, locator): &mut (Since, Callee<C>, F, L),
) {
    if let Some(error) = F::View::failure(result) {
        rarely();
        let site = tagged(
            locator.site(),
            error.is_some_and(|error| frame.hides(error, true)),
        );
        append::<_, L>(
            Record {
                site,
                types: exit_types::<R, C, F>(),
                since: *since,
            },
            error,
            false,
        );
    }
    frame.leave();
}

#[inline(always)]
pub(super) fn exit_types<R, C: ?Sized, F: Frame<View: View<R>>>() -> Describe {
    if const { <F::View as View<R>>::IS_BLIND } {
        describe::<F::Signature, C, R, true>
    } else {
        describe::<F::Signature, C, ErrorIn<R, F>, false>
    }
}

/// The `e` of a returned `Err(e)`.
#[inline]
pub fn raise<E, C: ?Sized, F: Leaves<E>, L: Locator>(
    error: E,
    since: Since,
    _: Callee<C>,
    mut frame: F,
    locator: L,
) -> E {
    let (site, types) = (
        tagged(locator.site(), frame.hides(&error, true)),
        describe::<F::Signature, C, E, false>,
    );
    append::<_, L>(Record { site, types, since }, Some(&error), true);
    frame.leave();
    error
}

/// The same where `e` is the very error that a handler has just caught, whose fingerprint is known.
#[inline]
pub fn reraise<E, C: ?Sized, F: Leaves<E>, L: Locator>(
    error: E,
    since: Since,
    _: Callee<C>,
    mut frame: F,
    locator: L,
) -> E {
    let (site, types) = (
        tagged(locator.site(), frame.hides(&error, true)),
        describe::<F::Signature, C, E, false>,
    );
    append::<_, L>(Record { site, types, since }, Some(&error), false);
    frame.leave();
    error
}

/// A returned value that is no error, in a body with a macro guard.
#[inline(always)]
pub fn succeed<R, F: Frame>(result: R, mut frame: F) -> R {
    frame.leave();
    result
}
