//! A crate's edited files at `<shadow>/<their absolute path>`, among links to all that is around them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::call::Call;
use crate::source::normalize;

/// Removed when dropped: its links would mislead tools that walk the target folder.
pub struct Shadow {
    root: PathBuf,
}

impl Shadow {
    /// `files` are by the compiler's spelling of their paths. Inside `package`, everything beside
    /// them is linked. Folders above it can be huge, so there only the entries in `names` are.
    pub fn create(
        root: PathBuf,
        files: &BTreeMap<PathBuf, String>,
        package: &Path,
        names: &BTreeSet<String>,
    ) -> io::Result<Self> {
        if root.exists() {
            fs::remove_dir_all(&root)?; // Left by an interrupted build.
        }
        let shadow = Self { root };
        let folders: BTreeSet<PathBuf> = files
            .keys()
            .flat_map(|file| file.ancestors().skip(1))
            .map(normalize)
            .collect();
        // All writing is done before the first link exists, so none can reach the user's files.
        for folder in &folders {
            fs::create_dir_all(shadow.path_of(folder))?;
        }
        for (file, content) in files {
            fs::write(shadow.path_of(&normalize(file)), content)?;
        }
        let holders: BTreeSet<PathBuf> = files
            .keys()
            .filter_map(|file| file.parent())
            .map(normalize)
            .collect();
        for folder in &folders {
            let links_all = folder.starts_with(package) || holders.contains(folder);
            let is_wanted =
                |name: &OsStr| links_all || name.to_str().is_some_and(|name| names.contains(name));
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let place = shadow.path_of(&entry.path());
                if is_wanted(&entry.file_name()) && place.symlink_metadata().is_err() {
                    link(&entry.path(), &place)?;
                }
            }
        }
        Ok(shadow)
    }

    /// The place of the absolute path `original`.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        let mut path = self.root.clone();
        for component in original.components() {
            match component {
                Component::RootDir => {}
                Component::Prefix(drive) => path.push(
                    drive
                        .as_os_str()
                        .to_string_lossy()
                        .replace([':', '\\', '?'], ""),
                ),
                other => path.push(other),
            }
        }
        path
    }

    /// `call`, made to read the shadow and to name the original files. `base` is where its input
    /// starts: the working folder, or the root of the file system.
    pub fn redirect(&self, call: &Call, base: &Path) -> Call {
        let is_relative = call.input().is_relative();
        let remap = |from: &Path, to: &Path| {
            format!(
                "--remap-path-prefix={}={}",
                self.path_of(from).display(),
                to.display()
            )
        };
        let mut flags = vec![remap(base, if is_relative { Path::new("") } else { base })];
        // The last match wins, so the user's own mappings are repeated after ours.
        for (from, to) in call
            .values("--remap-path-prefix")
            .filter_map(|mapping| mapping.rsplit_once('='))
        {
            if Path::new(from).is_relative() == is_relative {
                flags.push(remap(&base.join(from), Path::new(to)));
            }
        }
        call.clone()
            .with_input(&self.path_of(&base.join(call.input())))
            .with(flags)
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        // What is left behind is removed by the next build.
        let _ = fs::remove_dir_all(&self.root);
    }
}

#[cfg(unix)]
fn link(original: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, place)
}

/// Symbolic links need Developer Mode. Without it, folders with no traced file stay out of reach.
#[cfg(windows)]
fn link(original: &Path, place: &Path) -> io::Result<()> {
    if original.is_dir() {
        std::os::windows::fs::symlink_dir(original, place).or(Ok(()))
    } else {
        fs::hard_link(original, place).or_else(|_| fs::copy(original, place).map(drop))
    }
}
