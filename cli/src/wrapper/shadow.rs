//! A crate's edited files at `<shadow>/<their absolute path>`, among links to all that is around them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// Outside the package, a folder with more entries than this has only the named ones linked.
/// On Windows a link may be a copy, so that holds for every such folder.
const LARGE_FOLDER: usize = if cfg!(unix) { 256 } else { 0 };

/// Removed when dropped. A killed build leaves it, so it is not in the target folder, where its
/// links would mislead tools that walk or archive that folder.
pub struct Shadow {
    root: PathBuf,
}

impl Shadow {
    /// `files` are by the compiler's spelling of their paths. Everything beside and above them is
    /// linked, but in a large folder outside `package` only the entries in `names` are.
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
        let mut route = Route::default();
        let package = route.follow(package)?;
        let mut copies = BTreeMap::new();
        for (file, content) in files {
            let holder = route.follow(file.parent().unwrap_or(file))?;
            copies
                .entry(holder.join(file.file_name().unwrap_or_default()))
                .or_insert(content);
        }
        // All writing is done before the first link exists, so none can reach the user's files.
        for folder in &route.folders {
            fs::create_dir_all(shadow.path_of(folder))?;
        }
        for (file, content) in &copies {
            fs::write(shadow.path_of(file), content)?;
        }
        for (place, folder) in &route.links {
            link(&shadow.path_of(folder), &shadow.path_of(place))?;
        }
        let holders: BTreeSet<&Path> = copies.keys().filter_map(|file| file.parent()).collect();
        for folder in &route.folders {
            let mut entries: Vec<_> = fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .collect();
            let is_near = folder.starts_with(&package) || holders.contains(folder.as_path());
            if entries.len() > LARGE_FOLDER && !is_near {
                entries.retain(|entry| {
                    entry
                        .file_name()
                        .to_str()
                        .is_some_and(|name| names.contains(name))
                });
            }
            for entry in entries {
                let place = shadow.path_of(&entry.path());
                if place.symlink_metadata().is_err() {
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
}

/// The real folders and the symbolic links on the way to some files. The shadow repeats both, so
/// that `..` leads to the same place in it.
#[derive(Default)]
struct Route {
    folders: BTreeSet<PathBuf>,
    links: BTreeMap<PathBuf, PathBuf>,
}

impl Route {
    /// Goes to `folder` as the system would, and returns where that is.
    fn follow(&mut self, folder: &Path) -> io::Result<PathBuf> {
        let mut here = PathBuf::new();
        for component in folder.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(here.pop()),
                other => here.push(other),
            }
            // Windows removes `..` before it looks at the disk.
            if cfg!(unix) && here.is_symlink() {
                let real = here.canonicalize()?;
                self.links
                    .insert(std::mem::replace(&mut here, real.clone()), real);
            }
            self.folders.extend(
                here.ancestors()
                    .filter(|folder| folder.is_absolute())
                    .map(Path::to_owned),
            );
        }
        Ok(here)
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        // What is left behind is removed by a later build.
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
