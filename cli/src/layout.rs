//! The little that we know of how cargo lays out a build folder, in any of its layouts.

use std::path::{Path, PathBuf};

/// Our folder inside the user's target and build folders.
pub const OURS: &str = "smartcatch";
/// Cargo locks these in a profile's folder while it builds there.
pub const LOCKS: [&str; 2] = [".cargo-lock", ".cargo-build-lock"];

/// Whether `folder` holds the output of one profile, such as `debug`.
pub fn is_profile_folder(folder: &Path) -> bool {
    LOCKS.iter().any(|lock| folder.join(lock).exists())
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
