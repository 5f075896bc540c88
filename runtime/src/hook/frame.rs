//! What a site knows about the function around it: its `Self`, its return type and its filters.

use super::hidden::Hidden;
use super::traits::Known;
use crate::fingerprint;
use crate::types::{Signature, Traits, Unnamed};
use std::marker::PhantomData;
use std::ops::{ControlFlow, Deref};
use std::task::Poll;

pub trait Frame {
    type Signature: Signature;
    /// How to find the error in a returned value.
    type View;
    const HAS_FILTER: bool = false;

    /// Whether a filter matches. `is_returned` promises that the error leaves the function.
    #[inline(always)]
    fn hides<E>(&self, _error: &E, _is_returned: bool) -> Option<Hidden> {
        None
    }

    /// The same where only the type `R` of a whole `Result` is known.
    #[inline(always)]
    fn hides_error_of<R>(&self) -> Option<Hidden> {
        None
    }

    /// Control is leaving the body by a way that the attribute saw.
    #[inline(always)]
    fn leave(&mut self) {}
}

/// A closure, or a function about which nothing needs to be known.
impl Frame for () {
    type Signature = ();
    type View = Blind;
}

type Marker<T> = PhantomData<fn() -> *mut T>;

/// A function with no filter. It has no size.
pub struct Plain<Owner: ?Sized, Declared, View, Known>(
    Marker<Owner>,
    Marker<(Declared, View, Known)>,
);

impl<O: ?Sized, D, V, C> Plain<O, D, V, C> {
    const NEW: Self = Self(PhantomData, PhantomData);
}

impl<O: ?Sized, D, V, C> Clone for Plain<O, D, V, C> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<O: ?Sized, D, V, C> Copy for Plain<O, D, V, C> {}

impl<O: ?Sized, D, V: Nesting, K: Known> Signature for Plain<O, D, V, K> {
    type Owner = O;
    type Declared = D;
    const IS_NESTED: bool = V::IS_NESTED;
    const TRAITS: Option<fn() -> Traits> = K::TRAITS;
}

impl<O: ?Sized, D, V: Nesting, K: Known> Frame for Plain<O, D, V, K> {
    type Signature = Self;
    type View = V;
}

/// Whether a view looks into an `Option` or a `Poll`.
pub trait Nesting {
    const IS_NESTED: bool;
}

impl Nesting for Blind {
    const IS_NESTED: bool = false;
}

/// A type that may hold a `Result`. An inherent `__frame` applies where it does, through any alias;
/// everything else derefs to [`Opaque`].
pub struct Returns<R>(Marker<R>);

impl<R> Returns<R> {
    pub const NEW: Self = Self(PhantomData);
}

/// Ties `R` to the type of `value`.
#[inline(always)]
pub fn matching<R>(_: &Returns<R>, value: R) -> R {
    value
}

/// The same for a place.
#[inline(always)]
pub fn matching_place<'a, R>(_: &Returns<R>, place: &'a R) -> &'a R {
    place
}

pub struct Opaque;

impl Opaque {
    #[inline(always)]
    pub fn __frame<O: ?Sized, C>(&self, _: C) -> Plain<O, Unnamed, Blind, C> {
        Plain::NEW
    }
}

impl<R> Deref for Returns<R> {
    type Target = Opaque;

    #[inline(always)]
    fn deref(&self) -> &Opaque {
        &Opaque
    }
}

/// Finds the error in an `R`.
pub trait View<R> {
    /// The error, or for a blind view the whole value.
    type Error;
    const IS_BLIND: bool = false;

    /// `Some` on failure, holding the error if the view can reach it.
    fn failure(value: &R) -> Option<Option<&Self::Error>>;
}

/// The error that the frame `F` finds in an `R`.
pub(super) type ErrorIn<R, F> = <<F as Frame>::View as View<R>>::Error;

/// Works on any type, even one that is still being inferred, but cannot reach the error.
pub struct Blind;

impl<R> View<R> for Blind {
    type Error = R;
    const IS_BLIND: bool = true;

    #[inline(always)]
    fn failure(value: &R) -> Option<Option<&R>> {
        if fingerprint::is_err(value) {
            Some(None)
        } else {
            None
        }
    }
}

macro_rules! views {
    ($($view:ident($is_nested:literal): $shape:ty, $failure:pat => $error:ident;)*) => {$(
        pub struct $view<E>(Marker<E>);

        impl<T, E> View<$shape> for $view<E> {
            type Error = E;

            #[inline(always)]
            fn failure(value: &$shape) -> Option<Option<&E>> {
                if let $failure = value { Some(Some($error)) } else { None }
            }
        }

        impl<E> Nesting for $view<E> {
            const IS_NESTED: bool = $is_nested;
        }

        impl<E, Declared: From<E>> ConvertsFrom<E> for $view<Declared> {}

        impl<T, E> Returns<$shape> {
            #[inline(always)]
            pub fn __frame<O: ?Sized, C>(self, _: C) -> Plain<O, E, $view<E>, C> {
                Plain::NEW
            }
        }
    )*};
}

views! {
    InResult(false): Result<T, E>, Err(error) => error;
    InOption(true): Option<Result<T, E>>, Some(Err(error)) => error;
    InPoll(true): Poll<Result<T, E>>, Poll::Ready(Err(error)) => error;
    InStream(true): Poll<Option<Result<T, E>>>, Poll::Ready(Some(Err(error))) => error;
}

/// The types that `?` works on.
#[diagnostic::on_unimplemented(
    message = "the `?` operator can only be applied to values that implement `Try`",
    label = "the `?` operator cannot be applied to type `{Self}`"
)]
pub trait Outcome {
    type Error;

    /// `None` and `Break` are not errors.
    #[inline(always)]
    fn error(&self) -> Option<&Self::Error> {
        None
    }
}

macro_rules! outcomes {
    ($($shape:ty, $failure:pat => $error:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, E> Outcome for $shape {
            type Error = E;

            #[inline(always)]
            fn error(&self) -> Option<&E> {
                if let $failure = self { Some($error) } else { None }
            }
        }
    )*};
}

outcomes! {
    Result<T, E>, Err(error) => error;
    Poll<Result<T, E>>, Poll::Ready(Err(error)) => error;
    Poll<Option<Result<T, E>>>, Poll::Ready(Some(Err(error))) => error;
}

#[diagnostic::do_not_recommend]
impl<T> Outcome for Option<T> {
    type Error = Unnamed;
}

#[diagnostic::do_not_recommend]
impl<B, C> Outcome for ControlFlow<B, C> {
    type Error = Unnamed;
}

/// The frame `F`, for a value that may not have the function's return type.
pub struct Blindly<F>(pub F);

impl<F: Frame> Frame for Blindly<F> {
    type Signature = F::Signature;
    type View = Blind;

    #[inline(always)]
    fn hides_error_of<R>(&self) -> Option<Hidden> {
        self.0.hides_error_of::<R>()
    }

    #[inline(always)]
    fn leave(&mut self) {
        self.0.leave();
    }
}

/// A frame that an error of type `E` can leave.
///
/// With a filter, the compiler must agree that `E` converts to the declared error type. That pins
/// the lifetimes in the declared type, which would otherwise be inferred to suit the filter.
pub trait Leaves<E>: Frame {}

impl<E> Leaves<E> for () {}
impl<E, O: ?Sized, D, V: Nesting, C: Known> Leaves<E> for Plain<O, D, V, C> {}

/// The view of a return type that an error of type `E` converts to, or that declares no error.
pub trait ConvertsFrom<E> {}

impl<E> ConvertsFrom<E> for Blind {}
