//! Tells you where an error came from, with no change to its type.
//!
//! Put [`#[smartcatch]`](macro@smartcatch) on a function, `impl`, trait or inline module. Errors in
//! it then register the line that raised them and every line that they pass through.
//!
//! ```
//! use smartcatch::{Full, smartcatch};
//!
//! #[smartcatch]
//! fn load(path: &str) -> std::io::Result<String> {
//!     let text = std::fs::read_to_string(path)?;
//!     Ok(text.trim().to_owned())
//! }
//!
//! #[smartcatch]
//! fn main() {
//!     if let Err(error) = load("absent.conf") {
//!         eprintln!("{}", error.full());
//!     }
//! }
//! ```
//!
//! | `SMARTCATCH_TRACE` | Effect |
//! |---|---|
//! | unset or empty | sites only |
//! | `1` | sites, and the native stack at each raise |
//! | `0` | nothing is recorded |
//!
//! | `SMARTCATCH_REPORT` | Prints the trace of |
//! |---|---|
//! | `off` | nothing |
//! | `uncaught`, or unset | the error that ends `main`, a test or the process |
//! | `logged` | also each error that traced code prints or logs |
//! | `all` | also each error that is handled or dropped in silence |
//!
//! | Feature | Effect |
//! |---|---|
//! | `std` (default) | the runtime; without it the attribute compiles to nothing |
//! | `serde` | traces as versioned JSON |
//! | `tracing` | errors as events with OpenTelemetry's exception fields |
#![cfg_attr(not(feature = "std"), no_std)]
#![allow(
    improper_ctypes_definitions,
    reason = "`extern \"C\"` only promises not to unwind; no C code calls these"
)]

// First, since it has a macro for the others.
#[cfg(all(feature = "std", windows))]
#[macro_use]
mod windows;

#[cfg(feature = "std")]
mod announce;
#[cfg(feature = "std")]
mod config;
#[cfg(feature = "std")]
#[allow(missing_docs)]
mod counts;
#[cfg(feature = "std")]
mod escape;
#[cfg(feature = "std")]
mod event;
#[cfg(feature = "std")]
mod fingerprint;
#[cfg(feature = "std")]
#[allow(missing_docs)]
mod hook;
#[cfg(feature = "std")]
mod journal;
#[cfg(feature = "std")]
mod link;
#[cfg(feature = "std")]
mod lock;
#[cfg(feature = "std")]
mod lookup;
#[cfg(feature = "std")]
mod memory;
#[cfg(feature = "std")]
mod names;
#[cfg(feature = "std")]
mod notes;
#[cfg(feature = "std")]
mod profile;
#[cfg(feature = "std")]
mod record;
#[cfg(feature = "std")]
mod report;
#[cfg(feature = "std")]
mod retain;
#[cfg(feature = "std")]
#[allow(missing_docs)]
mod site;
#[cfg(feature = "std")]
mod stack;
#[cfg(all(feature = "std", unix))]
mod start;
#[cfg(feature = "std")]
mod stderr;
#[cfg(feature = "std")]
mod thread_end;
#[cfg(feature = "std")]
mod trace;
#[cfg(feature = "std")]
mod types;
#[cfg(feature = "std")]
mod value;
#[cfg(feature = "std")]
mod variables;

#[cfg(feature = "std")]
#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

#[doc(hidden)]
#[path = "macro_rules.rs"]
pub mod __macro_rules;

#[doc(hidden)]
pub use smartcatch_macros::__place;
#[cfg(not(feature = "std"))]
pub use smartcatch_macros::inert as smartcatch;
pub use smartcatch_macros::skip;
#[cfg(feature = "std")]
pub use {
    lookup::trace_of,
    report::{Full, Report},
    smartcatch_macros::smartcatch,
    trace::{Hop, HopKind, Trace},
};

/// The folders of the runtime, the macros, the rewriter and the protocol, for the build script of `cargo smartcatch`.
#[cfg(feature = "__sources")]
#[doc(hidden)]
pub const __SOURCE_FOLDERS: [&str; 4] = {
    let [macros, rewrite] = smartcatch_macros::__source_folders!();
    [
        env!("CARGO_MANIFEST_DIR"),
        macros,
        rewrite,
        smartcatch_protocol::SOURCE_FOLDER,
    ]
};
