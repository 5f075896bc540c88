//! A filter of the form `|_: &X| true`, which hides a whole type.

use super::frame::{Frame, Leaves};
use super::hidden::{Hidden, is_converted};
use super::source::Callee;
use crate::fingerprint::is_result;
use crate::journal;
use std::any::type_name;
use std::marker::PhantomData;

/// The frame `F`, with a filter that matches every error of type `X`. It needs no look at the error,
/// so it also applies where a site cannot take a `Result` apart.
pub struct Without<F, X>(F, PhantomData<fn(&X)>);

/// `_` is the filter as it was written, and only names `X`.
#[inline(always)]
pub fn without<F: Frame, X>(frame: F, _: impl Fn(&X) -> bool) -> Without<F, X> {
    Without(frame, PhantomData)
}

impl<F: Copy, X> Clone for Without<F, X> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Copy, X> Copy for Without<F, X> {}

impl<F: Frame, X> Frame for Without<F, X> {
    type Signature = F::Signature;
    type View = F::View;

    #[inline(always)]
    fn hides<E>(&self, error: &E, is_returned: bool) -> Option<Hidden> {
        match typeid::of::<E>() == typeid::of::<X>() {
            true => Some(
                Hidden::new::<X>(journal::ring().is_hushed())
                    .followed_if(is_returned && is_converted::<E, F>()),
            ),
            false => self.0.hides(error, is_returned),
        }
    }

    #[inline(always)]
    fn hides_error_of<R>(&self) -> Option<Hidden> {
        match fails_with::<R, X>() {
            true => Some(Hidden::new::<X>(journal::ring().is_hushed())),
            false => self.0.hides_error_of::<R>(),
        }
    }
}

impl<E, F: Leaves<E>, X> Leaves<E> for Without<F, X> {}

/// The frame `F` of a handler that has matched an `R`, and does not name its error.
pub struct Matched<F, R>(pub F, pub Callee<R>);

impl<F: Frame, R> Frame for Matched<F, R> {
    type Signature = F::Signature;
    type View = F::View;

    #[inline(always)]
    fn hides_error_of<Unknown>(&self) -> Option<Hidden> {
        self.0.hides_error_of::<R>()
    }
}

/// Whether `R` is a `Result<_, X>`. The optimizer can work this out.
#[inline(always)]
fn fails_with<R, X>() -> bool {
    let (result, error) = (type_name::<R>().as_bytes(), type_name::<X>().as_bytes());
    let before_error = (result.strip_suffix(b">")).and_then(|rest| rest.strip_suffix(error));
    is_result::<R>() && before_error.is_some_and(|rest| rest.ends_with(b", "))
}
