//! Applying a `filter` to errors of the type that it names, and to no others.
//!
//! Type ids ignore lifetimes, so equal ids do not justify handing an error to user code: a closure
//! over `Token<'static>` could keep a borrowed token. Each kind of test has its own ground.

use super::frame::{ConvertsFrom, Frame, Leaves};
use super::hidden::{Hidden, is_converted};

use super::source::Callee;
use crate::fingerprint::is_result;
use crate::journal::{self, rarely};
use crate::names::has_no_lifetime;
use crate::record;
use crate::types::Signature;
use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What a filter's test does, which decides the errors that it can be given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    /// It is `|_: &X| true`, so it also applies where a site cannot take a `Result` apart.
    Type,
    /// It is a pattern without a guard, so no user code sees the error.
    Pattern,
    /// It is a closure, or has a guard.
    Code,
}

/// The frame `F` with one more filter, a test `T` on errors of type `X`.
pub struct Filtered<F, X, T> {
    frame: F,
    test: T,
    kind: Test,
    /// The compiler has checked that `X` is the declared error type, lifetimes included.
    is_declared: bool,
    error: PhantomData<fn(&X)>,
}

impl<F: Copy, X, T: Copy> Clone for Filtered<F, X, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Copy, X, T: Copy> Copy for Filtered<F, X, T> {}

/// A filter on `X` in a function whose declared error type is `Declared`. Its inherent `__frame`
/// applies where the two are the same; otherwise it derefs to the other one.
pub struct Candidate<Declared, X, F, T>(Filtered<F, X, T>, PhantomData<fn(Declared) -> Declared>);

#[inline(always)]
pub fn filter<F: Frame, X, T: Fn(&X) -> bool + Copy>(
    frame: F,
    kind: Test,
    test: T,
) -> Candidate<<F::Signature as Signature>::Declared, X, F, T> {
    Candidate(
        Filtered {
            frame,
            test,
            kind,
            is_declared: false,
            error: PhantomData,
        },
        PhantomData,
    )
}

impl<X, F: Copy, T: Copy> Candidate<X, X, F, T> {
    #[inline(always)]
    pub fn __frame(&self) -> Filtered<F, X, T> {
        Filtered {
            is_declared: true,
            ..self.0
        }
    }
}

impl<Declared, X, F, T> Deref for Candidate<Declared, X, F, T> {
    type Target = Filtered<F, X, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<F: Copy, X, T: Copy> Filtered<F, X, T> {
    #[inline(always)]
    pub fn __frame(&self) -> Self {
        *self
    }
}

impl<F: Frame, X, T: Fn(&X) -> bool + Copy> Frame for Filtered<F, X, T> {
    type Signature = F::Signature;
    type View = F::View;
    const HAS_FILTER: bool = true;

    #[inline(always)]
    fn hides<E>(&self, error: &E, is_returned: bool) -> Option<Hidden> {
        let applies = typeid::of::<E>() == typeid::of::<X>()
            && (self.kind != Test::Code
                || self.is_declared && is_returned
                || is_known_to_have_no_lifetime::<X>());
        if applies {
            // SAFETY: `E` and `X` differ in lifetimes at most. Only a test that is code can keep the value. An
            // returned error converts to the declared type (see `Leaves`), and `From` between types
            // that differ only in lifetimes can be none but the identity. Otherwise `X` has no
            // lifetime.
            let error = unsafe { &*std::ptr::from_ref(error).cast::<X>() };
            let (test, is_followed) = (self.test, is_returned && is_converted::<E, F>());
            if let Some(hidden) = run::<X>(move || test(error)) {
                return Some(hidden.followed_if(is_followed));
            }
        }
        self.frame.hides(error, is_returned)
    }

    #[inline(always)]
    fn hides_error_of<R>(&self) -> Option<Hidden> {
        match self.kind == Test::Type && fails_with::<R, X>() {
            true => Some(Hidden::new::<X>(journal::ring().ends_with_barrier())),
            false => self.frame.hides_error_of::<R>(),
        }
    }
}

/// Whether `R` is a `Result<_, X>`. The optimizer can work this out.
#[inline(always)]
fn fails_with<R, X>() -> bool {
    let (result, error) = (type_name::<R>().as_bytes(), type_name::<X>().as_bytes());
    let before_error = (result.strip_suffix(b">")).and_then(|rest| rest.strip_suffix(error));
    is_result::<R>() && before_error.is_some_and(|rest| rest.ends_with(b", "))
}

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

impl<E, F: Frame<View: ConvertsFrom<E>>, X, T: Fn(&X) -> bool + Copy> Leaves<E>
    for Filtered<F, X, T>
{
}

/// Reading a type's name is slow, so the last type that passed is remembered.
#[inline(always)]
fn is_known_to_have_no_lifetime<X>() -> bool {
    static LAST: AtomicUsize = AtomicUsize::new(0);
    // Two such functions have one address only if they give the same name.
    let name = type_name::<X> as fn() -> &'static str as usize;
    LAST.load(Relaxed) == name || {
        rarely();
        has_no_lifetime::<X>()
            .then(|| LAST.store(name, Relaxed))
            .is_some()
    }
}

/// Errors inside the test are not recorded, and a test that panics does not match. Where nothing is
/// recorded, as inside another test, it does not run.
#[inline(always)]
fn run<X>(test: impl Fn() -> bool) -> Option<Hidden> {
    let mut ring = journal::ring();
    if !ring.is_live() {
        rarely();
        if ring.is_off() {
            return None;
        }
        ring = record::make_room()?;
    }
    let outcome = ring.closed(|| catch_unwind(AssertUnwindSafe(test)).map_err(std::mem::forget));
    (outcome == Ok(true)).then_some(Hidden::new::<X>(ring.ends_with_barrier()))
}

/// A value of the type that `_` points to. Only called in dead code, to give a type parameter that
/// a pattern leaves open a fallback.
pub fn like<T>(_: &T) -> T {
    unreachable!()
}
