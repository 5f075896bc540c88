//! The arguments by which a site learns where its error came from: a mark or a hold, and a callee.

use crate::event::Since;
use crate::journal::{self, Tagged};
use crate::record::{self, Appended};
use crate::site::Site;
use crate::types::{Pair, Unnamed, describe};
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

/// A mark that also tells the type of what is called.
#[repr(transparent)]
pub struct MarkOf<C: ?Sized>(pub(super) Since, Callee<C>);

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
    let newest = journal::ring().newest_error();
    newest.map_or_else(|| mark(), Since)
}

pub const NONE: Since = Since::NONE;

impl Since {
    /// The held event, or else that of `other`.
    #[inline]
    pub fn __or(self, other: Since) -> Self {
        if self == Self::NONE { other } else { self }
    }
}

/// Awaits `future` at `site`, and takes `mark` anew in each poll: the task may have changed threads.
#[inline]
pub fn polled<'a, F: IntoFuture>(
    future: F,
    mark: &'a mut Since,
    site: &'static Site,
) -> Polled<'a, F::IntoFuture> {
    Polled {
        future: future.into_future(),
        mark,
        waiting: Waiting(Some(site)),
    }
}

pub struct Polled<'a, F> {
    future: F,
    mark: &'a mut Since,
    /// After `future`, so that a cancelled task names its innermost `.await` first.
    waiting: Waiting,
}

/// The site of an `.await` that has not ended.
struct Waiting(Option<&'static Site>);

impl Drop for Waiting {
    #[inline]
    fn drop(&mut self) {
        if let Some(site) = self.0 {
            cancelled(site);
        }
    }
}

#[cold]
extern "C" fn cancelled(site: &'static Site) {
    if !std::thread::panicking() {
        record::append(
            Tagged::new(site),
            describe::<(), Unnamed, Unnamed, false>,
            NONE,
        );
    }
}

impl<F: UnwindSafe> UnwindSafe for Polled<'_, F> {}

impl<F: Future> Future for Polled<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing here moves `future`, which is pinned whenever `self` is.
        let this = unsafe { self.get_unchecked_mut() };
        *this.mark = mark();
        // SAFETY: as above.
        let outcome = unsafe { Pin::new_unchecked(&mut this.future) }.poll(context);
        if outcome.is_ready() {
            this.waiting.0 = None;
        }
        outcome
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

impl<C: ?Sized> Callee<C> {
    /// A receiver, and the function that its method is given or the `Result` that it gives.
    #[inline(always)]
    pub fn __with<F>(self, _: Callee<F>) -> Callee<Pair<C, F>> {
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

    #[inline]
    pub fn __end(&mut self) {
        *self = Self::EMPTY;
    }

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
