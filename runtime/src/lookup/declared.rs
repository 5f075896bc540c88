//! The sources of an error whose type some traced function has declared as its own.

use crate::hook::filter::has_no_lifetime;
use crate::record::{Pause, threads};

/// `None` if no journal shows that `T` is an `Error`.
pub(crate) fn declared_sources<T: ?Sized>(error: &T) -> Option<Vec<String>> {
    if !has_no_lifetime::<T>() {
        return None;
    }
    let pause = Pause::new();
    let mut journals = threads::own().into_iter().chain(threads::all());
    let (_, list) = journals.find_map(|journal| {
        let mut known = journal.types().filter_map(|types| Some(types.sources?()));
        known.find(|&(id, _)| id == typeid::of::<T>())
    })?;
    drop(pause);
    // SAFETY: `list` was made for a type with the id of `T`, which has no lifetime to differ in.
    Some(unsafe { list(std::ptr::from_ref(error).cast()) })
}
