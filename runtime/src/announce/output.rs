//! Where a printed report goes.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs};

/// Set by `cargo smartcatch run`: the folder for a report that only a failing exit code calls for.
pub const EXIT_DIR: &str = "__SMARTCATCH_EXIT_DIR";
/// Set by `cargo smartcatch test`: the folder for the reports of programs that tests start.
pub const TESTS_DIR: &str = "__SMARTCATCH_TESTS";
/// The same for a program with no environment: a file above it, with the command's process id on
/// the first line and the folder on the second.
pub const TESTS_FILE: &str = "running-tests";

static IS_TEST_PROCESS: AtomicBool = AtomicBool::new(false);

pub(super) fn note_test_process() {
    IS_TEST_PROCESS.store(true, Relaxed);
}

/// An unannotated test is known by the folder that cargo builds it into.
pub(super) fn is_test_process() -> bool {
    let program = || env::args_os().next().map(PathBuf::from);
    IS_TEST_PROCESS.load(Relaxed)
        || program().is_some_and(|program| {
            program
                .parent()
                .is_some_and(|folder| folder.ends_with("deps"))
        })
}

/// Writes all of `text` at once, so that reports from several threads do not interleave.
pub(super) fn print(text: &str) {
    if is_test_process() {
        // Only `eprint!` reaches the test harness's capture, but it panics on a broken pipe.
        let _ = std::panic::catch_unwind(|| eprint!("{text}"));
    } else if let Some(folder) = tests_folder() {
        // A test may compare this program's output, so the report waits for the test to fail.
        let file = folder.join(format!("{}-{}", parent_id(), std::process::id()));
        let _ = OpenOptions::new()
            .create(true)
            .append(true)
            .open(file)
            .and_then(|mut file| file.write_all(text.as_bytes()));
    } else {
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}

/// The folder of the tests that are running, if this program may have been started by one.
pub(super) fn tests_folder() -> Option<PathBuf> {
    let is_build_script = env::var_os("CARGO_CFG_TARGET_OS").is_some();
    if is_build_script || env::var_os(EXIT_DIR).is_some() {
        return None;
    }
    env::var_os(TESTS_DIR).map(PathBuf::from).or_else(|| {
        let program = env::current_exe().ok()?;
        let note = program
            .ancestors()
            .skip(2)
            .take(3)
            .find_map(|folder| fs::read_to_string(folder.join(TESTS_FILE)).ok())?;
        let (command, folder) = note.split_once('\n')?;
        is_running(command.parse().ok()?).then(|| folder.into())
    })
}

#[cfg(unix)]
fn is_running(process: i32) -> bool {
    // SAFETY: the signal 0 is not sent, and the call touches no memory.
    process > 0 && unsafe { libc::kill(process, 0) } == 0
}

#[cfg(not(unix))]
fn is_running(_: i32) -> bool {
    true
}

/// 0 where it is not known.
fn parent_id() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    0
}
