//! What traced code tells a look-up that it is about to make.
//!
//! The attribute cannot know that a `trace_of` or `full` is ours, so it leaves the call alone and
//! gives a hint for as long as the call runs.

use crate::event::{Position, Since};
use crate::fingerprint::Erased;
use crate::names::peel_references;
use crate::types::Traits;
use std::cell::Cell;

#[derive(Clone, Copy)]
pub(crate) struct About {
    /// The event that the variable holds.
    pub(crate) since: Since,
    pub(crate) error_type: &'static str,
    /// The address of the error, and its type's `Error` impl.
    pub(crate) traits: Option<(usize, Traits)>,
}

thread_local! {
    static ABOUT: Cell<Option<About>> = const { Cell::new(None) };
}

/// Ends the hint when it is dropped. A later value at the same address could borrow for a shorter
/// time, and the `Error` impl would then be handed lifetimes that it was not written for.
pub struct Hint(());

impl Hint {
    #[inline]
    pub(crate) fn give(about: About) -> Self {
        let _ = ABOUT.try_with(|hint| hint.set(Some(about)));
        Self(())
    }
}

impl Drop for Hint {
    #[inline]
    fn drop(&mut self) {
        let _ = ABOUT.try_with(|hint| hint.set(None));
    }
}

/// The last event of `error`, and whether that is in doubt.
#[inline]
pub(super) fn event_of(error: Erased<'_>) -> Option<(Position, bool)> {
    let about = ABOUT.try_with(Cell::get).ok()??;
    let is_same = peel_references(about.error_type) == peel_references(error.name);
    Some((
        about.since.event().filter(|_| is_same)?,
        about.since.is_doubtful(),
    ))
}

pub(crate) fn traits_of(error: Erased<'_>) -> Option<Traits> {
    let (address, traits) = ABOUT.try_with(Cell::get).ok()??.traits?;
    (address == error.pointer.addr() && traits.id == error.id).then_some(traits)
}
