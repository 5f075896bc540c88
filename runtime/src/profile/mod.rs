//! Counting errors for `cargo smartcatch profile`.
//!
//! The command creates a file, and each traced process maps it and counts there. The counts are
//! thus complete however the program ends. Only the command's own build of the runtime has the
//! counting half, behind the feature `__profile`.
//!
//! An error is always at the end of some path. Each event moves it to another, and that move is
//! one atomic addition, so a process that is killed leaves no error counted twice or not at all.

#[cfg(feature = "__profile")]
mod advance;
#[cfg(feature = "__profile")]
mod follow;
pub(crate) mod hooks;
mod layout;
#[cfg(feature = "__profile")]
mod paths;
mod read;
#[cfg(feature = "__profile")]
mod store;

#[cfg(feature = "__profile")]
pub(crate) use follow::{Bookmark, Follower, start};
pub use layout::{FILE_BYTES, Fate, VARIABLE};
pub use read::{Counts, Ending, Place, read};
