//! What generated code calls in handlers that a trace has no need of. Only a profile's build of
//! the runtime gives these a body.
#![cfg_attr(not(feature = "__profile"), allow(unused_variables))]

use crate::hook::frame::Frame;
use crate::hook::source::Source;
use crate::site::Site;

/// The start of an arm that examines the error, in a `match` whose other arms may ignore it.
#[inline(always)]
pub fn examine(arm: &'static Site) {
    #[cfg(feature = "__profile")]
    crate::record::threads::current().follower.examine(arm);
}

/// The start of a handler that ends the error of a variable or a stored value, and does no more.
#[inline(always)]
pub fn glance<E, S: Source, F: Frame>(error: Option<&E>, source: S, frame: F, site: &'static Site) {
    // An empty hold means that the variable has no error.
    #[cfg(feature = "__profile")]
    if source.earlier() != Some(0) {
        crate::hook::handler::catch(error, source, frame, site);
    }
}
