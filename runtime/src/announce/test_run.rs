//! The test that a thread is running, and the programs that it has started.

use super::output;
use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static STARTED: AtomicU64 = AtomicU64::new(0);
static RUNNING: AtomicU64 = AtomicU64::new(0);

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
        output::note_test_process();
        let number = STARTED.fetch_add(1, Relaxed) + 1;
        let _ = NUMBER.try_with(|own| own.set(number));
        Self {
            number,
            began_alone: RUNNING.fetch_add(1, Relaxed) == 0,
            earlier: reports_of_children(),
        }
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

/// Sorted.
fn reports_of_children() -> Vec<PathBuf> {
    let Some(entries) =
        std::env::var_os(output::TESTS_DIR).and_then(|folder| fs::read_dir(folder).ok())
    else {
        return Vec::new();
    };
    let parent = format!("{}-", if cfg!(unix) { std::process::id() } else { 0 });
    let own = entries
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&parent));
    let mut files: Vec<PathBuf> = own.map(|entry| entry.path()).collect();
    files.sort();
    files
}
