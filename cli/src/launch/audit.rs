//! Checks that the wrapper saw the crates that were planned.
//!
//! The compiler writes a `.d` file for each crate, and the wrapper adds its variables to that
//! file. One without them was compiled behind the wrapper's back, whatever the cause.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::gaps::cannot_trace;
use crate::layout;
use crate::plan::{self, Subject};

/// How far below a profile's folder the compiler's output can be.
const DEEPEST: usize = 4;

pub struct Audit {
    /// The build folder, and its folder for each target.
    pub roots: Vec<PathBuf>,
    /// The names of the planned crates. If there are none, they are not known, and all count.
    pub crates: BTreeSet<String>,
    /// Packages that were planned by name alone, and that the build must include.
    pub required: BTreeSet<String>,
    pub is_strict: bool,
}

impl Audit {
    /// Removes what an earlier build compiled without the wrapper. Cargo would take it for fresh.
    pub fn before_build(&self) {
        for dep_info in self.unseen() {
            let Some((folder, stem)) = dep_info.parent().zip(dep_info.file_stem()) else {
                continue;
            };
            let library = format!("lib{}", stem.display());
            for file in entries(folder) {
                if file
                    .file_stem()
                    .is_some_and(|name| name == stem || *name == *library)
                {
                    // What stays is reported after the build.
                    let _ = fs::remove_file(file);
                }
            }
        }
    }

    pub fn after_build(&self, has_succeeded: bool) -> Result<()> {
        let unseen = self.unseen();
        let names: BTreeSet<&str> = unseen.iter().filter_map(|file| crate_name(file)).collect();
        let gap = if !names.is_empty() {
            let list = Vec::from_iter(names.iter().take(5).copied()).join("`, `");
            let more = if names.len() > 5 { " and others" } else { "" };
            format!("`{list}`{more}: cargo did not compile through smartcatch's `RUSTC_WRAPPER`")
        } else if !has_succeeded {
            return Ok(());
        } else if self.profile_folders().next().is_none() {
            format!(
                "anything: cargo built nothing in {}",
                self.roots[0].display()
            )
        } else if let Some(name) = self.required.iter().find(|name| !self.has_compiled(name)) {
            format!("`{name}`: the program links no package of that name")
        } else {
            return Ok(());
        };
        cannot_trace(self.is_strict, gap)
    }

    fn has_compiled(&self, package: &str) -> bool {
        let line = format!("env-dep:{}=", Subject::Name(package).variable());
        let has_line =
            |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains(&line));
        self.dep_infos().iter().any(has_line)
    }

    fn dep_infos(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for folder in self.profile_folders() {
            find_dep_infos(&folder, 0, &mut files);
        }
        files
    }

    fn profile_folders(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.roots.iter().flat_map(|root| entries(root));
        folders.filter(|folder| layout::is_profile_folder(folder))
    }

    /// The `.d` files of planned crates that the wrapper has not seen.
    fn unseen(&self) -> Vec<PathBuf> {
        let mut files = self.dep_infos();
        let is_planned = |name: &str| self.crates.is_empty() || self.crates.contains(name);
        files.retain(|file| crate_name(file).is_some_and(is_planned) && is_unseen(file));
        files
    }
}

fn find_dep_infos(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.extension() == Some("d".as_ref()) {
            found.push(path);
        } else if depth < DEEPEST
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !(path.ends_with("incremental") || path.ends_with(".fingerprint"))
            && !layout::is_build_script_output(&path)
        {
            find_dep_infos(&path, depth + 1, found);
        }
    }
}

fn is_unseen(dep_info: &Path) -> bool {
    // Cargo writes `.d` files of its own, with a single line.
    let lacks_variables = |text: String| {
        text.trim_end().contains('\n') && !text.contains(&format!("env-dep:{}", plan::PREFIX))
    };
    !dep_info.with_extension(plan::UNFINISHED).exists()
        && fs::read_to_string(dep_info).is_ok_and(lacks_variables)
}

/// The part of a file's name before its hash.
fn crate_name(dep_info: &Path) -> Option<&str> {
    dep_info.file_stem()?.to_str()?.split('-').next()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}
