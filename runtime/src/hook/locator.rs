//! The argument by which generated code names a site.
//!
//! Generic code is compiled anew for each use anyway, so it can afford a type for each site. An
//! event is then one constant, and cheap enough to write without a call.

use super::frame::Frame;
use super::source::Source;
use super::value;
use crate::record::{self, entry::Stamp};
use crate::site::{Site, describe};
use std::marker::PhantomData;

pub trait Locator: Copy {
    /// Whether [`Self::stamp`] is worth compiling.
    const CAN_STAMP: bool = false;

    fn site(self) -> &'static Site;

    /// Appends the event in place, if that pays. Returns whether it did.
    fn stamp<S: Source, F: Frame, E>(_value: Option<usize>, _earlier: Option<usize>) -> bool {
        false
    }
}

impl Locator for &'static Site {
    #[inline(always)]
    fn site(self) -> &'static Site {
        self
    }
}

/// Implemented by a type that is declared inside a generic function.
pub trait Table {
    const SITES: &'static [Site];
}

/// The site at `INDEX` in the table of a function that has no filter.
pub struct Row<T, const INDEX: usize>(PhantomData<fn() -> T>);

impl<T, const INDEX: usize> Row<T, INDEX> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T, const INDEX: usize> Clone for Row<T, INDEX> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const INDEX: usize> Copy for Row<T, INDEX> {}

impl<T: Table, const INDEX: usize> Locator for Row<T, INDEX> {
    const CAN_STAMP: bool = true;

    #[inline(always)]
    fn site(self) -> &'static Site {
        const { &T::SITES[INDEX] }
    }

    #[inline(always)]
    fn stamp<S: Source, F: Frame, E>(value: Option<usize>, earlier: Option<usize>) -> bool {
        if const { std::mem::needs_drop::<E>() } || value::is_seldom::<E>() || earlier.is_some() {
            return false;
        }
        let stamp = const {
            &Stamp {
                site: &T::SITES[INDEX],
                types: describe::<F::Owner, F::Declared, S::Callee, E, F::Chain>,
            }
        };
        record::append_stamp(stamp, value);
        true
    }
}
