//! The test that a thread is running, and the programs that it has started.
//!
//! A test may compare the output of such a program. So that leaves its reports in a folder which is
//! named by the id of the test's process, and the test prints them if it fails.

use super::output;
use crate::config;
use crate::variables::{EXIT_DIR, TESTS_DIR};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::{env, fs, iter, process};

/// Where there is no `/proc`, the same for a program whose environment was cleared: a file above
/// the program, with the command's process id on the first line and the folder on the second.
pub const TESTS_FILE: &str = "running-tests";

static STARTED: AtomicU64 = AtomicU64::new(0);
static RUNNING: AtomicU64 = AtomicU64::new(0);
static LACKS_HARNESS: AtomicBool = AtomicBool::new(false);

thread_local! {
    static NUMBER: Cell<u64> = const { Cell::new(0) };
}

/// The number of this thread's test, or 0.
pub(super) fn number() -> u64 {
    NUMBER.try_with(Cell::get).unwrap_or(0)
}

pub(crate) struct Test {
    number: u64,
    began_alone: bool,
    /// The reports that other tests' programs had left by then.
    earlier: Vec<PathBuf>,
}

impl Test {
    pub(crate) fn begin() -> Self {
        let number = STARTED.fetch_add(1, Relaxed) + 1;
        let _ = NUMBER.try_with(|own| own.set(number));
        let _ = own_folder().map(fs::create_dir);
        Self {
            number,
            began_alone: RUNNING.fetch_add(1, Relaxed) == 0,
            earlier: reports_of_children(),
        }
    }

    /// The test is a `main`.
    pub(crate) fn begin_without_harness() -> Self {
        LACKS_HARNESS.store(true, Relaxed);
        Self::begin()
    }

    /// Prints the reports of the programs that ran during the test.
    pub(crate) fn fail(&self) {
        let doubt = match self.began_alone && STARTED.load(Relaxed) == self.number {
            true => "that this test started",
            false => "that ran during this test, which may be unrelated",
        };
        let new = reports_of_children()
            .into_iter()
            .filter(|file| self.earlier.binary_search(file).is_err());
        for report in new.filter_map(|file| fs::read_to_string(file).ok()) {
            output::print(&format!("smartcatch: from a program {doubt}:\n{report}"));
        }
    }
}

impl Drop for Test {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Relaxed);
    }
}

/// Windows does not name a process's parent, so there all tests share one folder.
fn own_folder() -> Option<PathBuf> {
    let folder = PathBuf::from(env::var_os(TESTS_DIR)?);
    Some(match cfg!(unix) {
        true => folder.join(process::id().to_string()),
        false => folder,
    })
}

/// Sorted.
fn reports_of_children() -> Vec<PathBuf> {
    let entries = own_folder().and_then(|folder| fs::read_dir(folder).ok());
    let mut files = Vec::from_iter(
        entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path()),
    );
    files.sort_unstable();
    files
}

pub(super) fn is_test_process() -> bool {
    let program = || env::args_os().next().unwrap_or_default();
    STARTED.load(Relaxed) > 0 || is_test_program(program().as_ref()) || is_doctest()
}

/// Whether the command has had rustdoc start this process, which then runs one doctest.
pub(super) fn is_doctest() -> bool {
    let program = || PathBuf::from(env::args_os().next().unwrap_or_default());
    config::is_set(TESTS_DIR) && program().file_stem() == Some("rust_out".as_ref())
}

/// An unannotated test is known by where cargo puts it, or by the hash that ends its name.
fn is_test_program(program: &Path) -> bool {
    let name = program.file_stem().unwrap_or_default().to_string_lossy();
    let hash = name.rsplit_once('-').unwrap_or_default().1;
    hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        || program
            .parent()
            .is_some_and(|folder| folder.ends_with("deps"))
}

/// Whether the test harness keeps what `eprint!` writes, which then takes no lock on standard error.
pub(super) fn is_captured() -> bool {
    is_test_process()
        && !LACKS_HARNESS.load(Relaxed)
        && !is_doctest()
        && !env::args_os().any(|word| word == "--nocapture" || word == "--no-capture")
        && env::var_os("RUST_TEST_NOCAPTURE").is_none_or(|value| value == "0")
}

/// The file for this program's reports, if a test has started it.
pub(super) fn file_for_starter() -> Option<PathBuf> {
    let is_build_script = env::var_os("CARGO_CFG_TARGET_OS").is_some();
    if is_build_script || config::is_set(EXIT_DIR) {
        return None;
    }
    let all = env::var_os(TESTS_DIR).map(PathBuf::from);
    let all = all.or_else(cleared_folder).filter(|all| all.is_dir())?;
    let mut folders = ancestors().map(|id| all.join(id.to_string()));
    let of_test = folders.find(|folder| folder.is_dir());
    // A test that is not traced has no folder.
    let folder = of_test.or_else(|| (!is_test_process()).then_some(all))?;
    Some(folder.join(format!("{}.txt", process::id())))
}

/// What [`TESTS_DIR`] was, if a test has cleared the environment of this program.
#[cfg(target_os = "linux")]
fn cleared_folder() -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;
    ancestors().find_map(|id| {
        let variables = fs::read(format!("/proc/{id}/environ")).ok()?;
        let folder = variables.split(|&byte| byte == 0).find_map(|variable| {
            variable
                .strip_prefix(TESTS_DIR.as_bytes())?
                .strip_prefix(b"=")
        })?;
        Some(std::ffi::OsStr::from_bytes(folder).into())
    })
}

#[cfg(not(target_os = "linux"))]
fn cleared_folder() -> Option<PathBuf> {
    let is_started_by_hand = config::is_set("USER") || config::is_set("USERNAME");
    let program = env::current_exe().ok().filter(|_| !is_started_by_hand)?;
    let mut folders = program.ancestors().skip(2).take(3);
    let note = folders.find_map(|folder| fs::read_to_string(folder.join(TESTS_FILE)).ok())?;
    let (_command, folder) = note.split_once('\n')?;
    #[cfg(unix)]
    // SAFETY: the signal 0 is not sent, and the call touches no memory.
    if unsafe { libc::kill(_command.parse().ok().filter(|&id| id > 0)?, 0) } != 0 {
        return None;
    }
    Some(folder.into())
}

/// The ids of the processes above this one, nearest first, as far as the system tells.
fn ancestors() -> impl Iterator<Item = u32> {
    #[cfg(unix)]
    let parent = Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    let parent = None;
    iter::successors(parent, |id| {
        let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        parent.trim().parse().ok()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_is_known_in_both_of_cargos_layouts() {
        let is_test = |path: &str| super::is_test_program(path.as_ref());
        assert!(is_test("target/debug/deps/app-0123456789abcdef"));
        assert!(is_test(
            "target/debug/build/app/0123/out/app-0123456789abcdef.exe"
        ));
        assert!(!is_test("target/debug/my-app"));
    }
}
