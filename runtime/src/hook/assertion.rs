//! The hooks of an assertion about a `Result`.

use super::handler::given;
use crate::site::Site;
use crate::{announce, fingerprint};

/// Lives as long as an assertion. If that holds, its errors were as expected.
pub struct Asserting;

impl Drop for Asserting {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            announce::suspect(None);
        }
    }
}

/// An operand of an assertion, after its event.
#[inline]
pub fn asserted<R>(result: R, site: &'static Site) -> R {
    if fingerprint::is_err(&result) {
        fails_assertion(site);
    }
    result
}

/// The newest event, if it is of `site`, has an error that may be about to fail an assertion.
#[cold]
pub fn fails_assertion(site: &'static Site) {
    if let Some(position) = given(site).event() {
        announce::suspect(Some((position, "which failed an assertion")));
    }
}
