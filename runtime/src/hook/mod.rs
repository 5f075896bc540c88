//! The calls that the attribute puts at each site. They hand the value back untouched, and on
//! success do nothing else.

pub(crate) mod chain;
pub(crate) mod filter;
pub(crate) mod frame;
pub(crate) mod guard;
pub(crate) mod source;
pub(crate) mod value;

use crate::record::entry::{FILTERED, HAS_VALUE, Tagged};
use crate::record::{self, Slot};
use crate::site::{Describe, Site, Unnamed, Whole, describe};
use frame::{Frame, Leaves, Outcome, View};
use source::{Hold, Source};
use std::mem::ManuallyDrop;

#[inline(always)]
fn tagged(site: &'static Site, is_filtered: bool) -> Tagged {
    if is_filtered {
        Tagged::new(site).with(FILTERED)
    } else {
        Tagged::new(site)
    }
}

/// The types of an event that leaves no function, so that all functions share them.
#[inline(always)]
fn local_types<S: Source, E>() -> Describe {
    describe::<Unnamed, Unnamed, S::Callee, E, ()>
}

/// Most sites are exits, so those whose error is costly or rare anyway take the smaller code.
#[inline(always)]
fn append_exit<E>(site: Tagged, types: Describe, value: Option<usize>, earlier: Option<usize>) {
    let is_seldom = std::mem::needs_drop::<E>() || value::is::<E, std::fmt::Error>();
    match (value, earlier) {
        (None, None) if is_seldom => record::append_seldom(site, types),
        _ => record::append(site, types, value, earlier),
    }
}

/// The operand of `?`.
#[inline]
pub fn question<R: Outcome, S: Source, F: Leaves<R::Error>>(
    result: R,
    source: S,
    mut frame: F,
    site: &'static Site,
) -> R {
    if let Some(error) = result.error() {
        frame.leave(true);
        let types = describe::<F::Owner, F::Declared, S::Callee, R::Error, F::Chain>;
        let site = tagged(site, frame.hides(error, true));
        match (value::fingerprint(error), source.earlier()) {
            (Some(value), None) if const { size_of::<R>() <= size_of::<[usize; 2]>() } => {
                return parked(result, || record::append(site, types, Some(value), None));
            }
            (Some(_), None) => {
                let site = site.with(HAS_VALUE);
                record::append_borrowed(record::threads::current(), site, types, error);
            }
            (value, earlier) => append_exit::<R::Error>(site, types, value, earlier),
        }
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
        frame.leave(true);
        record::append(
            Tagged::new(site),
            describe::<F::Owner, F::Declared, S::Callee, Whole<R>, F::Chain>,
            None,
            source.earlier(),
        );
    }
    result
}

/// A returned value.
///
/// The compiler builds a value in the caller's place only if it is never borrowed and no unwinding
/// could drop it. So the hook looks at a copy, of which the optimizer keeps just what is read.
#[inline]
pub fn exit<R, S: Source, F: Frame<View: View<R>>>(
    result: R,
    source: S,
    frame: F,
    site: &'static Site,
) -> R {
    // SAFETY: the copy is never dropped, and is out of use before the original is touched again.
    // Without a filter, none of the user's code sees it.
    let copy = ManuallyDrop::new(unsafe { std::ptr::read(&result) });
    exit_without_unwinding::<R, S, F>(&copy, &mut (source, frame), site);
    result
}

#[inline(always)]
extern "C" fn exit_without_unwinding<R, S: Source, F: Frame<View: View<R>>>(
    result: &ManuallyDrop<R>,
    (source, frame): &mut (S, F),
    site: &'static Site,
) {
    see_exit::<R, S, F>(result, source, frame, site);
}

/// A returned value that a filter may look at.
#[inline]
pub fn filtered_exit<R, S: Source, F: Frame<View: View<R>>>(
    result: R,
    source: S,
    mut frame: F,
    site: &'static Site,
) -> R {
    see_exit(&result, &source, &mut frame, site);
    result
}

#[inline(always)]
fn see_exit<R, S: Source, F: Frame<View: View<R>>>(
    result: &R,
    source: &S,
    frame: &mut F,
    site: &'static Site,
) {
    let failure = F::View::failure(result);
    frame.leave(failure.is_some());
    if let Some(error) = failure {
        let types =
            describe::<F::Owner, F::Declared, S::Callee, <F::View as View<R>>::Error, F::Chain>;
        let (is_filtered, value) = match error {
            Some(error) => (frame.hides(error, true), value::fingerprint(error)),
            None => (false, None),
        };
        let site = tagged(site, is_filtered);
        append_exit::<<F::View as View<R>>::Error>(site, types, value, source.earlier());
    }
}

/// The `e` of a returned `Err(e)`.
#[inline]
pub fn raise<E, S: Source, F: Leaves<E>>(
    error: E,
    source: S,
    mut frame: F,
    site: &'static Site,
) -> E {
    frame.leave(true);
    let types = describe::<F::Owner, F::Declared, S::Callee, E, F::Chain>;
    record::append(
        tagged(site, frame.hides(&error, true)),
        types,
        value::fingerprint_or_variant(&error),
        source.earlier(),
    );
    error
}

/// A returned value that is no error, in a body with a macro guard.
#[inline(always)]
pub fn succeed<R, F: Frame>(result: R, mut frame: F) -> R {
    frame.leave(false);
    result
}

/// A value that is dropped, or handed to the next site.
#[inline]
pub fn note<R, S: Source>(result: R, source: S, site: &'static Site) -> R {
    if value::is_err(&result) {
        record::append(
            Tagged::new(site),
            local_types::<S, Whole<R>>(),
            None,
            source.earlier(),
        );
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
    let mut slot = None;
    if let Some(error) = F::View::failure(&result) {
        let is_filtered = error.is_some_and(|error| frame.hides(error, false));
        let types = local_types::<S, <F::View as View<R>>::Error>();
        let value = error.and_then(value::fingerprint_or_variant);
        slot = record::hold(tagged(site, is_filtered), types, value, source.earlier());
    }
    *held = Hold(slot);
    result
}

/// A value that is matched by handlers which need no hold.
#[inline]
pub fn matched<R, S: Source, F: Frame<View: View<R>>>(
    result: R,
    source: S,
    frame: F,
    site: &'static Site,
) -> R {
    if let Some(error) = F::View::failure(&result) {
        let is_filtered = error.is_some_and(|error| frame.hides(error, false));
        let types = local_types::<S, <F::View as View<R>>::Error>();
        let value = error.and_then(value::fingerprint_or_variant);
        record::append(tagged(site, is_filtered), types, value, source.earlier());
    }
    result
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

/// Any value. Only called in dead code, so that a call that never returns raises no warning.
pub fn never<T>() -> T {
    unreachable!()
}

impl Hold {
    pub(crate) fn slot(&self) -> Option<&'static Slot> {
        self.0
    }
}
