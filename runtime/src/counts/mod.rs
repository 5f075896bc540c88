//! The file in which errors are counted for `cargo smartcatch profile`.
//!
//! The command creates it, and each traced process maps it and counts there. The counts are thus
//! complete however the program ends.
//!
//! An error is always at the end of some path. Each event moves it to another, and that move is
//! one atomic addition, so a process that is killed leaves no error counted twice or not at all.

pub(crate) mod layout;
pub(crate) mod paths;
// The runtime that the command links into programs is compiled while the user waits.
#[cfg(not(smartcatch_command))]
pub(crate) mod read;
pub(crate) mod store;
