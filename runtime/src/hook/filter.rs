//! Applying a `filter` to errors of the type that it names, and to no others.
//!
//! Type ids ignore lifetimes, so equal ids do not justify handing an error to user code: a closure
//! over `Token<'static>` could keep a borrowed token. Each kind of test has its own ground.

use super::frame::{ConvertsFrom, Frame, Leaves};
use crate::journal::Pause;
use crate::names::has_no_lifetime;
use crate::types::Signature;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The test is a pattern without a guard, so no user code sees the error.
pub const PATTERN: bool = true;
/// The test is a closure, or has a guard.
pub const CODE: bool = false;

/// The frame `F` with one more filter, a `Test` on errors of type `X`.
pub struct Filtered<F, X, Test> {
    frame: F,
    test: Test,
    is_pattern: bool,
    /// The compiler has checked that `X` is the declared error type, lifetimes included.
    is_declared: bool,
    error: PhantomData<fn(&X)>,
}

impl<F: Copy, X, Test: Copy> Clone for Filtered<F, X, Test> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Copy, X, Test: Copy> Copy for Filtered<F, X, Test> {}

/// A filter on `X` in a function whose declared error type is `Declared`. Its inherent `__frame`
/// applies where the two are the same; otherwise it derefs to the other one.
pub struct Candidate<Declared, X, F, Test>(
    Filtered<F, X, Test>,
    PhantomData<fn(Declared) -> Declared>,
);

#[inline(always)]
pub fn filter<F: Frame, X, Test: Fn(&X) -> bool + Copy>(
    frame: F,
    is_pattern: bool,
    test: Test,
) -> Candidate<<F::Signature as Signature>::Declared, X, F, Test> {
    Candidate(
        Filtered {
            frame,
            test,
            is_pattern,
            is_declared: false,
            error: PhantomData,
        },
        PhantomData,
    )
}

impl<X, F: Copy, Test: Copy> Candidate<X, X, F, Test> {
    #[inline(always)]
    pub fn __frame(&self) -> Filtered<F, X, Test> {
        Filtered {
            is_declared: true,
            ..self.0
        }
    }
}

impl<Declared, X, F, Test> Deref for Candidate<Declared, X, F, Test> {
    type Target = Filtered<F, X, Test>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<F: Copy, X, Test: Copy> Filtered<F, X, Test> {
    #[inline(always)]
    pub fn __frame(&self) -> Self {
        *self
    }
}

impl<F: Frame, X, Test: Fn(&X) -> bool> Frame for Filtered<F, X, Test> {
    type Signature = F::Signature;
    type View = F::View;

    #[inline(always)]
    fn hides<E>(&self, error: &E, is_returned: bool) -> bool {
        let applies = typeid::of::<E>() == typeid::of::<X>()
            && (self.is_pattern || self.is_declared && is_returned || has_no_lifetime::<X>());
        let matches = applies && {
            // SAFETY: `E` and `X` differ in lifetimes at most. A pattern only reads the value. An
            // returned error converts to the declared type (see `Leaves`), and `From` between types
            // that differ only in lifetimes can be none but the identity. Otherwise `X` has no
            // lifetime.
            let error = unsafe { &*std::ptr::from_ref(error).cast::<X>() };
            if self.is_pattern {
                (self.test)(error)
            } else {
                run_user_code(&|| (self.test)(error))
            }
        };
        matches || self.frame.hides(error, is_returned)
    }
}

impl<E, F: Frame<View: ConvertsFrom<E>>, X, Test: Fn(&X) -> bool> Leaves<E>
    for Filtered<F, X, Test>
{
}

/// Errors inside the test are not recorded, and a test that panics does not match.
#[inline(never)]
fn run_user_code(test: &dyn Fn() -> bool) -> bool {
    let pause = Pause::new();
    !pause.is_nested() && catch_unwind(AssertUnwindSafe(test)).unwrap_or(false)
}

/// A value of the type that `_` points to. Only called in dead code, to give a type parameter that
/// a pattern leaves open a fallback.
pub fn like<T>(_: &T) -> T {
    unreachable!()
}
