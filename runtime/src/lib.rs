//! Tells you where an error came from, with no change to its type.

mod code;
mod lookup;
mod report;
mod stack;
mod trace;

pub use report::{Full, Report};
pub use smartcatch_macros::{skip, smartcatch};
pub use trace::{Hop, HopKind, Trace};

/// What generated code and `cargo smartcatch` call. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::code::SiteCode;
}
