//! The calls that the attribute puts at each site. They hand the value back untouched, and on
//! success do nothing else.
//!
//! The methods that generated code calls start with `__`, or a trait of the user's that every type
//! implements could take the call.

/// Calls `$see`, which must not unwind, on the value `$result` and on `$rest`. Gives back the value.
///
/// The compiler builds a value in its final place only if it is never borrowed and no unwinding
/// could drop it. So `$see` gets a copy, of which the optimizer keeps just what is read.
macro_rules! unmoved {
    ($see:ident($result:ident, $rest:expr)) => {{
        // SAFETY: the copy is never dropped, and is out of use before the original is touched
        // again. None of the user's code sees it: functions with a filter use other hooks.
        let copy = unsafe { std::ptr::read(&$result) };
        $see(&copy, &mut $rest);
        std::mem::forget(copy);
        $result
    }};
}

pub(crate) mod chain;
pub(crate) mod departure;
pub(crate) mod detour;
pub(crate) mod exit;
pub(crate) mod filter;
pub(crate) mod filtered;
pub(crate) mod frame;
pub(crate) mod guard;
pub(crate) mod handler;
pub(crate) mod locator;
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
