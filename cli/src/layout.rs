//! The little that we know of how cargo lays out a build folder, in any of its layouts.

use std::path::{Path, PathBuf};

/// Whether `folder` holds the output of one profile, such as `debug`. Cargo locks each of those.
pub fn is_profile_folder(folder: &Path) -> bool {
    [".cargo-lock", ".cargo-build-lock"]
        .iter()
        .any(|lock| folder.join(lock).exists())
}

/// The folder in `build` that holds the profiles for a value of `--target`.
pub fn target_folder(build: &Path, target: &str) -> PathBuf {
    let name = target.rsplit(std::path::is_separator).next();
    build.join(name.unwrap_or(target).trim_end_matches(".json"))
}

/// Whether `folder` is where a build script ran, and so holds whatever that script wrote.
pub fn is_build_script_output(folder: &Path) -> bool {
    ["invoked.timestamp", "run/invoked.timestamp"]
        .iter()
        .any(|stamp| folder.join(stamp).exists())
}
