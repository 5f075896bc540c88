//! The argument by which a site learns where its error came from.

use crate::record::{self, Slot};
use crate::site::Unnamed;
use std::marker::PhantomData;

pub trait Source {
    /// The function, closure, future or receiver that was called.
    type Callee: ?Sized;

    /// The address of the journal entry that the event points to.
    #[inline(always)]
    fn earlier(&self) -> Option<usize> {
        None
    }
}

/// Nothing is known at run time.
impl Source for () {
    type Callee = Unnamed;
}

/// Carries a type from one place in an expression to another. It has no size.
pub struct Callee<C: ?Sized>(PhantomData<fn() -> *const C>);

impl<C: ?Sized> Callee<C> {
    pub const NEW: Self = Self(PhantomData);

    /// Captures the type of a receiver. Only called in dead code.
    pub fn of(self, _: *const C) {}
}

impl<C: ?Sized> Clone for Callee<C> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: ?Sized> Copy for Callee<C> {}

impl<C: ?Sized> Source for Callee<C> {
    type Callee = C;
}

/// Captures the type of `value`.
#[inline(always)]
pub fn tag<C>(_: Callee<C>, value: C) -> C {
    value
}

/// Keeps an error's history alive for as long as a variable or a handler has the error.
pub struct Hold(pub(super) Option<&'static Slot>);

impl Hold {
    #[allow(clippy::declare_interior_mutable_const)]
    pub const EMPTY: Self = Self(None);

    pub(crate) fn slot(&self) -> Option<&'static Slot> {
        self.0
    }
}

impl Drop for Hold {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(slot) = self.0 {
            slot.free();
        }
    }
}

// A hold must not take these traits from a future that contains it; its slot has no state that a
// panic could leave broken.
impl std::panic::UnwindSafe for Hold {}
impl std::panic::RefUnwindSafe for Hold {}

impl Source for &Hold {
    type Callee = Unnamed;

    #[inline(always)]
    fn earlier(&self) -> Option<usize> {
        Some(self.0.map_or(0, record::locate))
    }
}

/// Where the journal stood when a macro began.
pub struct Clock(pub(super) usize);

impl Source for Clock {
    type Callee = Unnamed;

    #[inline(always)]
    fn earlier(&self) -> Option<usize> {
        Some(self.0)
    }
}
