//! Where a printed report goes.

use super::test_run;
use crate::config::{self, Level};
use crate::stderr;
use std::fs::OpenOptions;
use std::io::Write;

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
        stderr::write(format_args!("{text}"));
    }
}
