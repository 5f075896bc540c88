//! The hooks of an assertion about a `Result`.

use super::handler::given;
use crate::event::Since;
use crate::site::Site;
use crate::{announce, fingerprint};

/// Lives as long as an assertion. If that holds, its errors were as expected.
pub struct Asserting(());

/// `since` is the event of an error that the assertion is about, if it has one from the start.
#[inline]
pub fn asserting(since: Since) -> Asserting {
    if let Some(position) = since.event().filter(|_| !since.is_doubtful()) {
        announce::suspect(Some((position, announce::FAILED_ASSERTION)));
    }
    Asserting(())
}

impl Drop for Asserting {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            announce::suspect(None);
        }
    }
}

/// Before an assertion that is given a call of the function whose name has this hash, or else a
/// variable that holds the event `since`. With no value to keep, it leaves the macro free to declare names.
#[inline]
pub fn begin_assertion(since: Since, callee: u32) {
    std::mem::forget(asserting(since));
    announce::suspect_call(Some((super::source::mark().0, callee)));
}

/// Ends that assertion when it is dropped.
pub struct EndAssertion;

impl Drop for EndAssertion {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            announce::suspect(None);
            announce::suspect_call(None);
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
        announce::suspect(Some((position, announce::FAILED_ASSERTION)));
    }
}
