//! Fills our build folder with what has been compiled before, so that cargo finds it fresh.
//!
//! Cargo gives a crate the same file names however it is traced. So each package has a *variant*.
//! The [`shelf`] keeps those that are not in use, and [`plain`] copies from the user's own build.
//! Files keep their times, by which cargo judges them.

mod plain;
mod shelf;
mod units;
mod variants;

use std::fs::{self, File};

use anyhow::{Context, Result};
use fs4::fs_std::FileExt;

use self::shelf::Shelf;
use self::variants::Variants;
use super::setup::Setup;
use crate::plan;
use crate::project::Project;

/// Until the result is dropped, no other command moves anything in the folder.
pub fn arrange(setup: &Setup<'_>, project: &Project) -> Result<File> {
    let build = &setup.folders.build;
    let arrange = || -> Result<File> {
        fs::create_dir_all(build)?;
        let lock = File::create(build.join(plan::IN_USE))?;
        let variants = Variants::new(setup, project);
        if matches!(FileExt::try_lock_exclusive(&lock), Ok(true)) {
            Shelf::open(build).exchange(&variants)?;
            // With `--stack`, every crate needs frame pointers.
            if !setup.options.stack {
                plain::copy(setup, &variants)?;
            }
            FileExt::unlock(&lock)?;
        }
        // Like cargo, do without where the file system has no locks.
        let _ = FileExt::lock_shared(&lock);
        Shelf::open(build).overwrite(&variants)?;
        Ok(lock)
    };
    arrange().with_context(|| format!("cannot prepare {}", build.display()))
}
