//! The folders in which traced programs leave the reports that only a failure calls for.

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use smartcatch::__private::command::{EXIT_DIR, TESTS_DIR, TESTS_FILE};
use tempfile::TempDir;

/// A program that exits outside traced code cannot see its own exit code. It leaves its last
/// report here, named by its process id.
pub struct ExitReports(TempDir);

impl ExitReports {
    pub fn collect(command: &mut Command) -> Result<Self> {
        folder_for(command, EXIT_DIR).map(Self)
    }

    /// Prints the report of process `id`, or else of the last one to exit.
    pub fn print(&self, id: Option<u32>) {
        let folder = self.0.path();
        let file = id.map(|id| folder.join(id.to_string())).or_else(|| {
            let entries = fs::read_dir(folder).ok()?.flatten();
            let last =
                entries.max_by_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
            Some(last?.path())
        });
        if let Some(report) = file.and_then(|file| fs::read(file).ok()) {
            // The program's exit code matters more than a closed standard error.
            let _ = std::io::stderr().write_all(&report);
        }
    }
}

/// A test may compare the output of a program that it starts. So that program leaves its reports
/// here, and the test prints them if it fails.
pub struct ChildReports {
    _folder: TempDir,
    /// The file that names the folder to a program with no environment, and its text.
    note: Option<(PathBuf, String)>,
}

impl ChildReports {
    /// `programs` is the folder that cargo builds into, if it builds anything.
    pub fn collect(command: &mut Command, programs: Option<&Path>) -> Result<Self> {
        let folder = folder_for(command, TESTS_DIR)?;
        let text = format!("{}\n{}", std::process::id(), folder.path().display());
        // On Linux the program finds the folder in the environment of a process above it.
        let note = programs
            .filter(|_| !cfg!(target_os = "linux"))
            .and_then(|programs| {
                // Cargo will say so if it cannot write there.
                let file = programs.join(TESTS_FILE);
                fs::create_dir_all(programs).ok()?;
                fs::write(&file, &text).ok()?;
                Some((file, text))
            });
        Ok(Self {
            _folder: folder,
            note,
        })
    }
}

impl Drop for ChildReports {
    fn drop(&mut self) {
        // Another run may have put its own note there since.
        if let Some((file, ours)) = &self.note
            && fs::read_to_string(file).is_ok_and(|text| text == *ours)
        {
            let _ = fs::remove_file(file);
        }
    }
}

/// A temporary folder, which `variable` names to `command`.
fn folder_for(command: &mut Command, variable: &str) -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("smartcatch-").tempdir();
    let folder = folder.context("cannot create a temporary folder")?;
    command.env(variable, folder.path());
    Ok(folder)
}
