//! The arguments by which a site learns where its error came from: a mark or a hold, and a callee.

use crate::event::{STEP, Since};
use crate::journal;
use crate::record::{self, Appended};
use crate::types::Unnamed;
use std::future::{Future, IntoFuture};
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::Pin;
use std::task::{Context, Poll};

/// Where the journal stands before a call.
#[inline]
pub extern "C" fn mark() -> Since {
    Since(journal::ring().mark())
}

/// A mark that may also tell the type of what is called.
pub trait Marked {
    type Callee: ?Sized;

    extern "C" fn since(self) -> Since;
}

impl Marked for Since {
    type Callee = Unnamed;

    #[inline]
    extern "C" fn since(self) -> Since {
        self
    }
}

#[repr(transparent)]
pub struct MarkOf<C: ?Sized>(Since, Callee<C>);

impl<C: ?Sized> Marked for MarkOf<C> {
    type Callee = C;

    #[inline]
    extern "C" fn since(self) -> Since {
        self.0
    }
}

/// The mark before a call of a method of `C`.
#[inline]
pub extern "C" fn mark_of<C: ?Sized>() -> MarkOf<C> {
    MarkOf(mark(), Callee::NEW)
}

/// The same where `C` is the type of a variable.
#[inline]
pub fn mark_on<C: ?Sized>(_: &C) -> MarkOf<C> {
    mark_of()
}

/// A mark that takes in only the newest event, for a site after a macro that has awaited.
#[inline]
pub fn latest() -> Since {
    Since(mark().0.saturating_sub(STEP))
}

pub const NONE: Since = Since::NONE;

impl Since {
    /// Doubts a held event if other errors have been seen since `mark`, while a value was made from its error.
    #[inline]
    pub fn __alone_since(self, mark: Since) -> Self {
        self.doubted(mark != self::mark())
    }

    /// The held event, or else that of `other`.
    #[inline]
    pub fn __or(self, other: Since) -> Self {
        if self == Self::NONE { other } else { self }
    }
}

/// Awaits `future`, and takes `mark` anew in each poll: the task may have changed threads.
#[inline]
pub fn polled<F: IntoFuture>(future: F, mark: &mut Since) -> Polled<'_, F::IntoFuture> {
    Polled {
        future: future.into_future(),
        mark,
    }
}

pub struct Polled<'a, F> {
    future: F,
    mark: &'a mut Since,
}

impl<F: UnwindSafe> UnwindSafe for Polled<'_, F> {}

impl<F: Future> Future for Polled<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is pinned whenever `self` is, and nothing here moves it.
        let (future, mark) = unsafe {
            let this = self.get_unchecked_mut();
            (Pin::new_unchecked(&mut this.future), &mut *this.mark)
        };
        *mark = self::mark();
        future.poll(context)
    }
}

/// Carries a type from one place in an expression to another. It has no size.
#[repr(transparent)]
pub struct Callee<C: ?Sized>(PhantomData<fn() -> *const C>);

/// The site does not know what it calls.
pub const UNKNOWN: Callee<Unnamed> = Callee::NEW;

impl<C: ?Sized> Callee<C> {
    pub const NEW: Self = Self(PhantomData);

    /// Captures the type of a place. Only called in dead code.
    pub fn __of(self, _: *const C) {}
}

impl<C> Callee<C> {
    /// A receiver, and the function that its method is given.
    #[inline(always)]
    pub fn __with<F>(self, _: Callee<F>) -> Callee<(C, F)> {
        Callee::NEW
    }
}

impl<C: ?Sized> Clone for Callee<C> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: ?Sized> Copy for Callee<C> {}

/// Captures the type of `value`.
#[inline]
pub fn tag<C>(_: Callee<C>, value: C) -> C {
    value
}

/// The same for a function, which may be in a `static` and must stay there.
#[inline]
pub fn tag_function<C>(_: Callee<C>, function: &C) -> &C {
    function
}

/// Keeps an error's history alive for as long as a variable or a handler has the error. One that
/// is `IN_FUTURE` may be used and dropped on another thread.
pub struct Hold<const IN_FUTURE: bool>(pub(super) Appended);

impl<const IN_FUTURE: bool> Hold<IN_FUTURE> {
    pub const EMPTY: Self = Self(Appended::NOWHERE);

    #[inline(always)]
    pub fn __since(&self) -> Since {
        match self.0.ring {
            Some(ring) if IN_FUTURE => record::locate(ring, self.0.position),
            Some(_) => Since::held(self.0.position),
            None => Since::NONE,
        }
    }
}

impl<const IN_FUTURE: bool> Drop for Hold<IN_FUTURE> {
    #[inline]
    fn drop(&mut self) {
        match self.0.ring {
            Some(ring) if !IN_FUTURE && self.0.position >= ring.swept() => {
                ring.release(self.0.position)
            }
            Some(ring) => record::release(ring, self.0.position),
            None => {}
        }
    }
}

// A hold must not take these traits from a future that contains it, and a panic cannot break it.
impl<const IN_FUTURE: bool> UnwindSafe for Hold<IN_FUTURE> {}
impl<const IN_FUTURE: bool> RefUnwindSafe for Hold<IN_FUTURE> {}

/// Stands for the hold of a handler that runs too little code to need one.
#[derive(Clone, Copy)]
pub struct Seen(Since);

impl Seen {
    pub const NOTHING: Self = Self(Since::NONE);

    #[inline(always)]
    pub(super) fn new(event: Appended) -> Self {
        Self(
            event
                .ring
                .map_or(Since::NONE, |_| Since::held(event.position)),
        )
    }

    #[inline(always)]
    pub fn __since(self) -> Since {
        self.0
    }
}
