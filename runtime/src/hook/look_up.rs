//! The hints around `trace_of(&e)` and `e.full()`.

use super::traits::of_error;
use crate::event::Since;
use crate::lookup::hint::{About, Hint};
use crate::types::Traits;
use std::any::type_name;
use std::error::Error;
use std::marker::PhantomData;
use std::ops::Deref;

type Offer = Option<(usize, Traits)>;

/// The variable about to be looked up holds the event `since`.
#[inline]
pub fn about<E: ?Sized>(_: &E, since: Since, traits: Offer) -> Hint {
    Hint::give(About {
        since,
        error_type: type_name::<E>(),
        traits,
    })
}

/// Ends the hint once the look-up, which is the second argument, has been made.
#[inline(always)]
pub fn hinted<T>(_: Hint, outcome: T) -> T {
    outcome
}

pub const NO_OFFER: Offer = None;

impl Since {
    #[inline(always)]
    pub fn __doubted(self) -> Self {
        self.doubted(true)
    }
}

/// Finds out whether a `T` is an `Error`, or a reference to one, by which `__offer` applies.
pub struct Probe<'a, T: ?Sized>(Pointer<'a, T>);
pub struct Pointer<'a, T: ?Sized>(&'a T, NoSources<T>);
pub struct NoSources<T: ?Sized>(PhantomData<T>);

#[inline]
pub fn probe<T: ?Sized>(value: &T) -> Probe<'_, T> {
    Probe(Pointer(value, NoSources(PhantomData)))
}

fn offer<T: Error>(value: &T) -> Offer {
    Some((std::ptr::from_ref(value).addr(), of_error::<T>()))
}

impl<T: Error> Probe<'_, &T> {
    pub fn __offer(&self) -> Offer {
        offer::<T>(self.0.0)
    }
}

impl<T: Error> Pointer<'_, T> {
    pub fn __offer(&self) -> Offer {
        offer(self.0)
    }
}

impl<T: ?Sized> NoSources<T> {
    pub fn __offer(&self) -> Offer {
        None
    }
}

impl<'a, T: ?Sized> Deref for Probe<'a, T> {
    type Target = Pointer<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: ?Sized> Deref for Pointer<'_, T> {
    type Target = NoSources<T>;

    fn deref(&self) -> &Self::Target {
        &self.1
    }
}
