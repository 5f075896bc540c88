//! The hooks that note an error which is about to be dropped, in a build with values.

use super::frame::{Frame, View};
use super::handler::given;
use crate::fingerprint::Erased;
use crate::link::Events;
use crate::record;
use crate::site::Site;
use crate::value::Dropped;

/// The program is about to drop the error in `result` unseen, and the newest event is that of `site`.
#[inline]
pub fn dropping_in<R, F: Frame<View: View<R>>>(result: R, frame: F, site: &'static Site) -> R {
    dropping_in_place(&result, frame, site);
    result
}

#[inline]
pub fn dropping_in_place<R, F: Frame<View: View<R>>>(result: &R, _frame: F, site: &'static Site) {
    if let Some(Some(error)) = F::View::failure(result) {
        note(Erased::new(error), site);
    }
}

fn note(error: Erased<'_>, site: &'static Site) {
    let Some(position) = given(site).event() else {
        return;
    };
    record::with_window(|window| {
        window.get(position).filter(|event| !event.is_filtered)?;
        window.notes_mut(position).dropped = Some(Dropped::of(error));
        Some(())
    });
}
