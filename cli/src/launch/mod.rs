//! Starts cargo with ourselves as the compiler's wrapper.

mod audit;
mod cached_runtimes;
mod folders;
mod gaps;
mod no_std;
mod own_runtime;
mod plans;
mod prepare;
mod rehearsal;
mod selection;
mod setup;
mod tree;

use std::ffi::OsString;
use std::fs;
use std::io::Write as _;
use std::path::Path;
use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result};

pub use self::prepare::Launch;
use crate::args::{Options, Verb};
use crate::cargo_args::CargoArgs;
use crate::process;

/// Where the runtime leaves a report, named by its process id, when the program exits.
const EXIT_DIR: &str = "__SMARTCATCH_EXIT_DIR";
/// Makes the runtime print reports only in processes that run tests.
const TESTS: &str = "__SMARTCATCH_TESTS";

/// Runs `cargo <verb> <words>` with tracing.
pub fn run(options: &Options, verb: Verb, words: Vec<OsString>) -> Result<ExitCode> {
    if CargoArgs::new(verb, words.clone()).has(&["--help", "-h"]) {
        let mut command = process::cargo();
        command.arg(verb.name()).args(words);
        return process::replace(command);
    }
    let mut launch = Launch::prepare(options, verb, words)?;
    let status = match verb {
        Verb::Build | Verb::Check | Verb::Install => launch.wait()?.status,
        Verb::Test | Verb::Bench | Verb::Nextest => {
            launch.command.env(TESTS, "1");
            launch.wait()?.status
        }
        Verb::Run => launch.run_program()?,
    };
    Ok(process::end_like(status))
}

impl Launch {
    /// Waits for `cargo run`, and prints the program's last report if it fails.
    pub fn run_program(mut self) -> Result<ExitStatus> {
        let reports = tempfile::Builder::new().prefix("smartcatch-").tempdir();
        let reports = reports.context("cannot create a temporary folder")?;
        self.command.env(EXIT_DIR, reports.path());
        let has_runner = self.has_runner;
        let ended = self.wait()?;
        if !ended.status.success() {
            // Cargo becomes the program, unless a runner or Windows stands between them.
            let id = (cfg!(unix) && !has_runner).then_some(ended.id);
            print_exit_report(reports.path(), id);
        }
        Ok(ended.status)
    }
}

/// Prints the report of process `id`, or else of the last one to exit.
fn print_exit_report(reports: &Path, id: Option<u32>) {
    let file = id.map(|id| reports.join(id.to_string())).or_else(|| {
        let entries = fs::read_dir(reports).ok()?.flatten();
        let last =
            entries.max_by_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
        Some(last?.path())
    });
    if let Some(report) = file.and_then(|file| fs::read(file).ok()) {
        // The program's exit code matters more than a closed standard error.
        let _ = std::io::stderr().write_all(&report);
    }
}
