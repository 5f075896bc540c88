//! Our folder in the user's cache. It holds runtimes, and the shadows of crates that are being compiled.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

/// In each runtime's folder. Its date is that of the last use.
pub const STAMP: &str = "used";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Cache(PathBuf);

impl Cache {
    /// If the user has no cache folder that we can write to, one in `build_folder` serves.
    pub fn open(build_folder: &Path) -> Result<Self> {
        let shared = dirs::cache_dir().map(|cache| cache.join("smartcatch"));
        let folders = shared.into_iter().chain([build_folder.join("cache")]);
        let cache = (folders.map(Self).find(Self::is_writable))
            .with_context(|| format!("cannot write to {}", build_folder.display()))?;
        remove_unused(cache.folder(), STAMP, 30 * DAY);
        // Those of builds that were killed.
        remove_unused(&cache.shadows(), "", DAY);
        // Cargo needs no temporary folder, so the system may have none.
        if tempfile::tempfile().is_err() {
            let _ = tempfile::env::override_temp_dir(&cache.shadows());
        }
        Ok(cache)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn shadows(&self) -> PathBuf {
        self.0.join("shadows")
    }

    fn is_writable(&self) -> bool {
        let mut builder = fs::DirBuilder::new();
        // Shadows hold the user's sources.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        fs::create_dir_all(&self.0)
            .and_then(|()| builder.recursive(true).create(self.shadows()))
            .and_then(|()| tempfile::tempfile_in(self.shadows()))
            .is_ok()
    }
}

/// Removes each folder in `parent` whose `stamp` is older than `age`.
fn remove_unused(parent: &Path, stamp: &str, age: Duration) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let used = fs::metadata(entry.path().join(stamp)).and_then(|stamp| stamp.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|elapsed| elapsed > age)) {
            // What cannot be removed now is tried again by the next build.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
