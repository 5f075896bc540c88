//! Writing to standard error with no lock.

use std::fmt;
use std::io::{self, Write};

/// Goes past std's lock, which the program may hold while it waits for this thread.
pub(crate) fn write(text: fmt::Arguments<'_>) {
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
