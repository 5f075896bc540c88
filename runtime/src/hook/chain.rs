//! Finding out whether a function's declared error type is an `Error`, so that a report made in
//! untraced code can still list its sources.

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

/// What a frame knows about the sources of its errors.
pub trait Chain {
    const SOURCES: Option<fn() -> Sources>;
}

impl Chain for () {
    const SOURCES: Option<fn() -> Sources> = None;
}

pub struct IsError<E>(PhantomData<fn() -> E>);

impl<E: Error> Chain for IsError<E> {
    const SOURCES: Option<fn() -> Sources> = Some(sources::<E>);
}

/// A return type. An inherent `chain` applies where its error is an `Error`; everything else
/// derefs to [`Unchained`].
pub struct Chained<R>(PhantomData<fn() -> R>);

impl<R> Chained<R> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T, E: Error> Chained<Result<T, E>> {
    #[inline(always)]
    pub fn chain(&self) -> IsError<E> {
        IsError(PhantomData)
    }
}

pub struct Unchained;

impl Unchained {
    #[inline(always)]
    pub fn chain(&self) {}
}

impl<R> Deref for Chained<R> {
    type Target = Unchained;

    #[inline(always)]
    fn deref(&self) -> &Unchained {
        &Unchained
    }
}
