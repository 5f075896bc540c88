//! The hooks that otherwise look at a copy of the value. A filter must get the value itself.

use super::exit::see_exit;
use super::frame::{Frame, View};
use super::handler::{see_kept, see_matched};
use super::source::{Hold, Source};
use crate::site::Site;

#[inline]
pub fn filtered_exit<R, S: Source, F: Frame<View: View<R>>>(
    result: R,
    source: S,
    frame: F,
    site: &'static Site,
) -> R {
    see_exit(&result, &mut (source, frame, site));
    result
}

#[inline]
pub fn filtered_keep<R, S: Source, F: Frame<View: View<R>>>(
    result: R,
    source: S,
    frame: F,
    site: &'static Site,
    held: &mut Hold,
) -> R {
    see_kept(&result, &mut (source, frame, site, held));
    result
}

#[inline]
pub fn filtered_matched<R, S: Source, F: Frame<View: View<R>>>(
    result: R,
    source: S,
    frame: F,
    site: &'static Site,
) -> R {
    see_matched(&result, &mut (source, frame, site));
    result
}
