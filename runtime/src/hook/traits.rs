//! Asking the compiler whether a type is an `Error` or `Display`, which a function that takes any
//! type cannot do. An inherent method applies where the bound holds; everything else derefs on.

use crate::types::Traits;
use std::error::Error;
use std::fmt::{self, Debug, Display};
use std::marker::PhantomData;
use std::ops::Deref;

/// # Safety
/// `value` must point to an `E` that outlives the reference.
unsafe fn as_error<'a, E: Error>(value: &'a *const ()) -> &'a (dyn Error + 'a) {
    // SAFETY: the caller's promise, which also covers the lifetimes in `E`.
    unsafe { std::mem::transmute::<&(dyn Error + '_), &'a (dyn Error + 'a)>(&*value.cast::<E>()) }
}

/// # Safety
/// As for [`as_error`].
unsafe fn as_display<'a, E: Display>(value: &'a *const ()) -> &'a (dyn Display + 'a) {
    // SAFETY: as there.
    unsafe {
        std::mem::transmute::<&(dyn Display + '_), &'a (dyn Display + 'a)>(&*value.cast::<E>())
    }
}

pub(super) fn of_error<E: Error>() -> Traits {
    Traits {
        id: typeid::of::<E>(),
        as_error: Some(as_error::<E>),
        as_display: as_display::<E>,
    }
}

fn of_display<E: Display>() -> Traits {
    Traits {
        id: typeid::of::<E>(),
        as_error: None,
        as_display: as_display::<E>,
    }
}

fn of_debug<E: Debug>() -> Traits {
    Traits {
        id: typeid::of::<E>(),
        ..of_display::<ByDebug<E>>()
    }
}

/// Transparent, so that a pointer to an `E` is a pointer to this.
#[repr(transparent)]
struct ByDebug<E>(E);

impl<E: Debug> Display for ByDebug<E> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// What a frame knows about its declared error type.
pub trait Known {
    const TRAITS: Option<fn() -> Traits> = None;
}

impl Known for () {}

pub struct IsError<E>(PhantomData<fn() -> E>);

impl<E: Error> Known for IsError<E> {
    const TRAITS: Option<fn() -> Traits> = Some(of_error::<E>);
}

pub struct IsDisplay<E>(PhantomData<fn() -> E>);

impl<E: Display> Known for IsDisplay<E> {
    const TRAITS: Option<fn() -> Traits> = Some(of_display::<E>);
}

pub struct IsDebug<E>(PhantomData<fn() -> E>);

impl<E: Debug> Known for IsDebug<E> {
    const TRAITS: Option<fn() -> Traits> = Some(of_debug::<E>);
}

/// Asks about the error of the return type `R`: first whether it is an `Error`, and then, `WITH_VALUES`,
/// whether it is `Display` or at least `Debug`.
///
/// The frame names `R` once more, because an `impl` that is found here may pin an elided lifetime.
pub struct Declares<R, const WITH_VALUES: bool>(Displays<R>);

pub struct Displays<R>(Debugs<R>);

pub struct Debugs<R>(PhantomData<fn() -> R>);

pub struct Neither;

impl<R, const WITH_VALUES: bool> Declares<R, WITH_VALUES> {
    pub const NEW: Self = Self(Displays(Debugs(PhantomData)));
}

impl<T, E: Error, const WITH_VALUES: bool> Declares<Result<T, E>, WITH_VALUES> {
    #[inline(always)]
    pub fn __known(self) -> IsError<E> {
        IsError(PhantomData)
    }
}

impl<T, E: Display> Displays<Result<T, E>> {
    #[inline(always)]
    pub fn __known(&self) -> IsDisplay<E> {
        IsDisplay(PhantomData)
    }
}

impl<T, E: Debug> Debugs<Result<T, E>> {
    #[inline(always)]
    pub fn __known(&self) -> IsDebug<E> {
        IsDebug(PhantomData)
    }
}

impl Neither {
    #[inline(always)]
    pub fn __known(&self) {}

    #[inline(always)]
    pub fn __shown(&self) -> Option<&'static dyn Display> {
        None
    }
}

impl<R> Deref for Declares<R, false> {
    type Target = Neither;

    #[inline(always)]
    fn deref(&self) -> &Neither {
        &Neither
    }
}

impl<R> Deref for Declares<R, true> {
    type Target = Displays<R>;

    #[inline(always)]
    fn deref(&self) -> &Displays<R> {
        &self.0
    }
}

impl<R> Deref for Displays<R> {
    type Target = Debugs<R>;

    #[inline(always)]
    fn deref(&self) -> &Debugs<R> {
        &self.0
    }
}

impl<R> Deref for Debugs<R> {
    type Target = Neither;

    #[inline(always)]
    fn deref(&self) -> &Neither {
        &Neither
    }
}

/// Asks whether an error that is about to be dropped is `Display`.
pub struct Dropped<'a, E>(pub &'a E);

impl<'a, E: Display> Dropped<'a, E> {
    #[inline(always)]
    pub fn __shown(&self) -> Option<&'a dyn Display> {
        Some(self.0)
    }
}

impl<E> Deref for Dropped<'_, E> {
    type Target = Neither;

    #[inline(always)]
    fn deref(&self) -> &Neither {
        &Neither
    }
}
