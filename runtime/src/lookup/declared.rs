//! Reading an error whose type some traced function has declared as its own.

use crate::hook::chain::Declared;
use crate::hook::filter::has_no_lifetime;
use crate::record::{Pause, threads};

/// Functions with the same error type mostly answer alike, so a refusal need not read every ring.
const MOST_ASKED: usize = 64;

/// The first answer that `ask` gets about `T` from an event in any journal.
fn find<T: ?Sized, Answer>(ask: impl Fn(Declared) -> Option<Answer>) -> Option<Answer> {
    let _pause = Pause::new();
    let journals = threads::own().into_iter().chain(threads::all());
    journals
        .flat_map(|journal| journal.types())
        .filter_map(|types| Some(types.methods?()))
        .filter(|declared| declared.id == typeid::of::<T>())
        .take(MOST_ASKED)
        .find_map(ask)
}

/// The number of an enum's variant.
pub(super) fn declared_variant<T: ?Sized>(error: &T) -> Option<usize> {
    let variant = find::<T, _>(|declared| Some(declared.variant))?;
    // SAFETY: `variant` was made for a type with the id of `T`.
    unsafe { variant(std::ptr::from_ref(error).cast()) }
}

/// `None` if no journal shows that `T` is an `Error`.
pub(crate) fn declared_sources<T: ?Sized>(error: &T) -> Option<Vec<String>> {
    if !has_no_lifetime::<T>() {
        return None;
    }
    let (_, list) = find::<T, _>(|declared| declared.sources)?;
    // SAFETY: `list` was made for a type with the id of `T`, which has no lifetime to differ in.
    Some(unsafe { list(std::ptr::from_ref(error).cast()) })
}
