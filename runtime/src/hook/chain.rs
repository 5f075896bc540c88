//! What a traced function can tell about its declared error type, and a look-up cannot: a look-up
//! takes any type, so it can neither read an enum's variant nor call `source()`.

use crate::report;
use std::any::TypeId;
use std::error::Error;
use std::marker::PhantomData;
use std::ops::Deref;

/// A type, and how to list the sources of a value of it.
pub(crate) type Sources = (TypeId, unsafe fn(*const ()) -> Vec<String>);

pub(crate) fn sources<E: Error>() -> Sources {
    /// # Safety
    /// `value` must point to an `E`.
    unsafe fn list<E: Error>(value: *const ()) -> Vec<String> {
        // SAFETY: the caller's promise.
        report::sources_of(unsafe { &*value.cast::<E>() })
    }
    (typeid::of::<E>(), list::<E>)
}

/// What can be done with a value of a function's declared error type, given only its address.
pub(crate) struct Declared {
    pub(crate) id: TypeId,
    /// Takes a pointer to a value of the type.
    pub(crate) variant: unsafe fn(*const ()) -> Option<usize>,
    pub(crate) sources: Option<Sources>,
}

pub(crate) fn declared<E, C: Chain>() -> Declared {
    /// # Safety
    /// `value` must point to an `E`, with any lifetimes.
    unsafe fn variant<E>(value: *const ()) -> Option<usize> {
        // SAFETY: the caller's promise. None of the type's own code runs.
        super::value::variant(unsafe { &*value.cast::<E>() })
    }
    Declared {
        id: typeid::of::<E>(),
        variant: variant::<E>,
        sources: C::sources(),
    }
}

/// What a frame knows about the sources of its errors.
pub trait Chain {
    fn sources() -> Option<Sources> {
        None
    }
}

impl Chain for () {}

pub struct IsError<E>(PhantomData<fn() -> E>);

impl<E: Error> Chain for IsError<E> {
    fn sources() -> Option<Sources> {
        Some(sources::<E>())
    }
}

/// A return type. An inherent `__chain` applies where its error is an `Error`; everything else
/// derefs to `Unchained`.
pub struct Chained<R>(PhantomData<fn() -> R>);

impl<R> Chained<R> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T, E: Error> Chained<Result<T, E>> {
    #[inline(always)]
    pub fn __chain(&self) -> IsError<E> {
        IsError(PhantomData)
    }
}

pub struct Unchained;

impl Unchained {
    #[inline(always)]
    pub fn __chain(&self) {}
}

impl<R> Deref for Chained<R> {
    type Target = Unchained;

    #[inline(always)]
    fn deref(&self) -> &Unchained {
        &Unchained
    }
}
