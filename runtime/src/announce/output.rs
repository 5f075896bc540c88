//! Where a printed report goes.

use super::test_run;
use crate::config::{self, Level};
use std::fmt;
use std::fs::OpenOptions;
use std::io::{self, Write};

/// Set by `cargo smartcatch run`: the folder for a report that only a failing exit code calls for.
pub const EXIT_DIR: &str = "__SMARTCATCH_EXIT_DIR";

/// Writes all of `text` at once, so that reports from several threads do not interleave.
pub(super) fn print(text: &str) {
    if config::level() == Level::Off {
        return;
    }
    if let Some(file) = test_run::file_for_starter() {
        let file = OpenOptions::new().create(true).append(true).open(file);
        let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
    } else if test_run::is_captured() {
        // Only `eprint!` reaches the test harness's capture, but it panics on a broken pipe.
        let _ = std::panic::catch_unwind(|| eprint!("{text}"));
    } else {
        write_to_stderr(format_args!("{text}"));
    }
}

/// Goes past std's lock, which the program may hold while it waits for this thread.
pub(crate) fn write_to_stderr(text: fmt::Arguments<'_>) {
    if let Some(mut stream) = unlocked_stderr() {
        let _ = stream.write_fmt(text);
    }
}

#[cfg(any(unix, windows))]
type Borrowed = std::mem::ManuallyDrop<std::fs::File>;

#[cfg(unix)]
fn unlocked_stderr() -> Option<Borrowed> {
    use std::os::fd::{AsRawFd, FromRawFd};
    // SAFETY: the descriptor is open, and is not closed here.
    let file = || unsafe { FromRawFd::from_raw_fd(io::stderr().as_raw_fd()) };
    crate::start::stderr_is_original().then(|| Borrowed::new(file()))
}

#[cfg(windows)]
fn unlocked_stderr() -> Option<Borrowed> {
    use std::os::windows::io::{AsRawHandle, FromRawHandle};
    let handle = io::stderr().as_raw_handle();
    // SAFETY: it is the handle that std writes to, and is not closed here.
    (!handle.is_null()).then(|| Borrowed::new(unsafe { FromRawHandle::from_raw_handle(handle) }))
}

#[cfg(not(any(unix, windows)))]
fn unlocked_stderr() -> Option<io::Stderr> {
    Some(io::stderr())
}
