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

/// The folders of the runtime, the macros and the rewriter, for the build script of `cargo smartcatch`.
#[cfg(feature = "__sources")]
#[doc(hidden)]
pub const __SOURCE_FOLDERS: [&str; 3] = {
    let [macros, rewrite] = smartcatch_macros::__source_folders!();
    [env!("CARGO_MANIFEST_DIR"), macros, rewrite]
};
