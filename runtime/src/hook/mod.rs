//! The calls that the attribute puts at each site. They hand the value back untouched, and on
//! success do nothing else.
//!
//! The methods that generated code calls start with `__`, or a trait of the user's that every type
//! implements could take the call.

pub(crate) mod chain;
pub(crate) mod exit;
pub(crate) mod filter;
pub(crate) mod frame;
pub(crate) mod guard;
pub(crate) mod handler;
pub(crate) mod source;
pub(crate) mod value;

use crate::record::entry::{FILTERED, Tagged};
use crate::site::Site;

#[inline(always)]
fn tagged(site: &'static Site, is_filtered: bool) -> Tagged {
    if is_filtered {
        Tagged::new(site).with(FILTERED)
    } else {
        Tagged::new(site)
    }
}

/// Any value. Only called in dead code, so that a call that never returns raises no warning.
pub fn never<T>() -> T {
    unreachable!()
}
