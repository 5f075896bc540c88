//! The hooks of sites that leave a body.
//!
//! A hook is compiled for each callee, so it only names the types. What it calls is shared, and is
//! `extern "C"` so that the hook needs no code for unwinding.

use super::frame::{ErrorIn, Frame, Leaves, Outcome, View};
use super::source::{Callee, MarkOf};
use super::{append, failing};
use crate::event::Since;
use crate::fingerprint;
use crate::journal::{Record, Tagged};
use crate::record;
use crate::site::{Site, Sites, site};
use crate::types::{Describe, describe};

/// Evaluates `$see`, which must not unwind, with `$copy` for the value `$result`. Gives back the value.
///
/// The compiler builds a value in its final place only if it is never borrowed and no unwinding
/// could drop it. So `$see` gets a copy, of which the optimizer keeps just what is read.
macro_rules! unmoved {
    ($result:ident, |$copy:ident| $see:expr) => {{
        if F::HAS_FILTER {
            let $copy = &$result;
            $see;
        } else {
            // SAFETY: the copy is never dropped, and is out of use before the original is touched
            // again. With no filter, none of the user's code sees it.
            let copy = unsafe { std::ptr::read(&$result) };
            let $copy = &copy;
            $see;
            std::mem::forget(copy);
        }
        $result
    }};
}

/// The operand of `?`.
#[inline]
pub fn question<R: Outcome, C: ?Sized, F: Leaves<R::Error>>(
    result: R,
    since: Since,
    _: Callee<C>,
    mut frame: F,
    site: &'static Site,
) -> R {
    let types = describe::<F::Signature, C, R::Error, false>;
    see_question(&result, since, types, &mut frame, site);
    result
}

/// The same, as most sites spell it: with the mark first, it needs no variable and no block.
#[inline]
pub fn question_after<R: Outcome, C: ?Sized, F: Leaves<R::Error>>(
    mark: MarkOf<C>,
    result: R,
    mut frame: F,
    sites: Sites,
    index: usize,
) -> R {
    let types = describe::<F::Signature, C, R::Error, false>;
    see_question(&result, mark.0, types, &mut frame, site(sites, index));
    result
}

inlined!(
    extern "C" fn see_question<R: Outcome, F: Frame>(
        result: &R,
        since: Since,
        types: Describe,
        frame: &mut F,
        site: &'static Site,
    ) {
        if let Some(error) = result.error() {
            failing();
            leave(
                Some(error),
                Record {
                    site: Tagged::new(site),
                    types,
                    since,
                },
                frame,
                false,
            );
        }
    }
);

inlined!(
    fn leave<E, F: Frame>(
        error: Option<&E>,
        record: Record,
        frame: &mut F,
        wants_fingerprint: bool,
    ) {
        if let Some(seen) = error
            && let Some(hidden) = frame.hides(seen, true)
        {
            hidden.append(record);
        } else {
            append::<E, false>(record, error, wants_fingerprint);
        }
        frame.leave();
    }
);

/// The operand of `try!` or `tri!`, if that is a place which a project's own macro may leave where it is.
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
pub fn exit<R, C: ?Sized, F: Frame<View: View<R>>>(
    result: R,
    since: Since,
    _: Callee<C>,
    mut frame: F,
    site: &'static Site,
) -> R {
    unmoved!(result, |copy| see_exit(
        copy,
        since,
        const { exit_types::<R, C, F>() },
        &mut frame,
        site
    ))
}

/// The same with the mark first.
#[inline]
pub fn exit_after<R, C: ?Sized, F: Frame<View: View<R>>>(
    mark: MarkOf<C>,
    result: R,
    mut frame: F,
    sites: Sites,
    index: usize,
) -> R {
    unmoved!(result, |copy| see_exit(
        copy,
        mark.0,
        const { exit_types::<R, C, F>() },
        &mut frame,
        site(sites, index)
    ))
}

inlined!(
    extern "C" fn see_exit<R, F: Frame<View: View<R>>>(
        result: &R,
        since: Since,
        types: Describe,
        frame: &mut F,
        site: &'static Site,
    ) {
        let Some(error) = F::View::failure(result) else {
            return frame.leave();
        };
        failing();
        let record = Record {
            site: Tagged::new(site),
            types,
            since,
        };
        if const { <F::View as View<R>>::IS_BLIND } {
            match frame.hides_error_of::<R>() {
                Some(hidden) => hidden.append(record),
                // This is the last sight of many an error that leaves for another thread.
                None => append::<R, true>(record, Some(result), false),
            };
            frame.leave();
        } else {
            leave(error, record, frame, false);
        }
    }
);

pub(super) const fn exit_types<R, C: ?Sized, F: Frame<View: View<R>>>() -> Describe {
    if <F::View as View<R>>::IS_BLIND {
        describe::<F::Signature, C, R, true>
    } else {
        describe::<F::Signature, C, ErrorIn<R, F>, false>
    }
}

/// The `e` of a returned `Err(e)`.
#[inline]
pub fn raise<E, C: ?Sized, F: Leaves<E>>(
    error: E,
    since: Since,
    _: Callee<C>,
    mut frame: F,
    site: &'static Site,
) -> E {
    let (site, types) = (Tagged::new(site), describe::<F::Signature, C, E, false>);
    leave(
        Some(&error),
        Record { site, types, since },
        &mut frame,
        true,
    );
    error
}

/// A value after which no macro can have left the body: one that is returned and is no error, or a
/// future that is about to be awaited.
#[inline]
pub fn disarm<R, F: Frame>(result: R, mut frame: F) -> R {
    frame.leave();
    result
}
