//! Asking the compiler whether a type has a trait, which a function that takes any type cannot do.
//! An inherent method applies where the bound holds; everything else derefs on.

use crate::types::Traits;
use std::error::Error;
use std::marker::PhantomData;
use std::ops::Deref;

/// # Safety
/// `value` must point to an `E` that outlives the reference.
unsafe fn as_error<'a, E: Error>(value: &'a *const ()) -> &'a (dyn Error + 'a) {
    // SAFETY: the caller's promise, which also covers the lifetimes in `E`.
    unsafe { std::mem::transmute::<&(dyn Error + '_), &'a (dyn Error + 'a)>(&*value.cast::<E>()) }
}

pub(super) fn of_error<E: Error>() -> Traits {
    Traits {
        id: typeid::of::<E>(),
        as_error: as_error::<E>,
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

/// Asks whether the error of the return type `R` is an `Error`.
///
/// The frame names `R` once more, because an `impl` that is found here may pin an elided lifetime.
pub struct Declares<R>(PhantomData<fn() -> R>);

impl<R> Declares<R> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T, E: Error> Declares<Result<T, E>> {
    #[inline(always)]
    pub fn __known(self) -> IsError<E> {
        IsError(PhantomData)
    }
}

impl<R> Deref for Declares<R> {
    type Target = Neither;

    #[inline(always)]
    fn deref(&self) -> &Neither {
        &Neither
    }
}

/// Asks whether the fields of a `T` can be reached with no `Deref`, which would be the user's code.
pub struct Fields<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Fields<T> {
    pub const NEW: Self = Self(PhantomData);

    pub fn of(_: *const T) -> Self {
        Self::NEW
    }
}

macro_rules! std_pointers {
    ($($pointer:ty),*) => {$(
        impl<T: ?Sized> Fields<$pointer> {
            pub fn __pointee(self) -> Fields<T> {
                Fields::NEW
            }
        }
    )*};
}

std_pointers!(&T, &mut T, Box<T>, std::rc::Rc<T>, std::sync::Arc<T>);

impl<T: Deref + ?Sized> Fields<T> {
    pub fn __kind(self) -> Reach<false> {
        Reach
    }
}

impl<T: ?Sized> Deref for Fields<T> {
    type Target = NoPointer<T>;

    fn deref(&self) -> &NoPointer<T> {
        &NoPointer(PhantomData)
    }
}

pub struct NoPointer<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> NoPointer<T> {
    pub fn __pointee(&self) -> Fields<T> {
        Fields::NEW
    }

    pub fn __kind(&self) -> Reach<true> {
        Reach
    }
}

pub struct Reach<const IS_DIRECT: bool>;

impl<const IS_DIRECT: bool> Reach<IS_DIRECT> {
    #[inline(always)]
    pub fn __is_direct(self) -> bool {
        IS_DIRECT
    }
}

pub struct Neither;

impl Neither {
    #[inline(always)]
    pub fn __known(&self) {}
}
