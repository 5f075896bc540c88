//! What annotated code tells the next look-up on its thread.
//!
//! The attribute cannot know that a `trace_of` or `full` is ours, so it leaves the call alone and
//! puts a hint before it. A hint that no look-up takes must do no harm later.

use crate::hook::chain::{Sources, sources};
use crate::hook::source::Hold;
use crate::link::names::peel_references;
use crate::record::Slot;
use crate::site::Site;
use std::any::type_name;
use std::cell::Cell;
use std::error::Error;
use std::marker::PhantomData;
use std::ops::Deref;

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub(super) slot: &'static Slot,
    entry: usize,
    /// The look-up's own site, which names the handler and says whether the binding is certain.
    pub(super) site: &'static Site,
    error_type: &'static str,
}

thread_local! {
    static BINDING: Cell<Option<Binding>> = const { Cell::new(None) };
    static SOURCES: Cell<Option<(usize, Sources)>> = const { Cell::new(None) };
}

/// The variable about to be looked up is the one that `held` belongs to.
#[inline]
pub fn about<E: ?Sized>(_: &E, held: &Hold, site: &'static Site) {
    let error_type = peel_references(type_name::<E>());
    BINDING.set(held.slot().and_then(|slot| {
        Some(Binding {
            slot,
            entry: slot.entry()?,
            site,
            error_type,
        })
    }));
}

pub(super) fn take_binding(error_type: &str) -> Option<Binding> {
    BINDING
        .take()
        .filter(|hint| hint.error_type == error_type && hint.slot.entry() == Some(hint.entry))
}

/// Finds out whether a `T` is an `Error`, or a reference to one, by which `__offer` applies.
pub struct Probe<'a, T: ?Sized>(Pointer<'a, T>);
pub struct Pointer<'a, T: ?Sized>(&'a T, NoSources<T>);
pub struct NoSources<T: ?Sized>(PhantomData<T>);

/// Starts the probing.
#[inline]
pub fn probe<T: ?Sized>(value: &T) -> Probe<'_, T> {
    Probe(Pointer(value, NoSources(PhantomData)))
}

fn offer<T: Error>(value: &T) {
    SOURCES.set(Some((std::ptr::from_ref(value).addr(), sources::<T>())));
}

impl<T: Error> Probe<'_, &T> {
    pub fn __offer(&self) {
        offer::<T>(self.0.0);
    }
}

impl<T: Error> Pointer<'_, T> {
    pub fn __offer(&self) {
        offer(self.0);
    }
}

impl<T: ?Sized> NoSources<T> {
    pub fn __offer(&self) {}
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

pub(super) fn take_sources<T: ?Sized>(error: &T) -> Option<Vec<String>> {
    let (address, (id, list)) = SOURCES.take()?;
    let error = std::ptr::from_ref(error).cast::<()>();
    // SAFETY: `list` was made for the value at this address, of a type with this id.
    (address == error.addr() && id == typeid::of::<T>()).then(|| unsafe { list(error) })
}
