//! The things that cargo has built, and their files, in either of its layouts.
//!
//! All paths are relative to the build folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use crate::{layout, project};

const HASH_DIGITS: usize = 16;

/// One compiled crate, or one run of a build script.
pub struct Unit {
    /// Spelled as a crate's name.
    pub package: String,
    pub kind: Kind,
    pub built: SystemTime,
    /// The folder from which cargo learns whether the unit is fresh. It identifies the unit.
    pub fingerprint: PathBuf,
    profile: PathBuf,
    hash: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Library,
    Script,
    ScriptRun,
    Other,
}

/// The folders such as `debug` and `<target>/debug`.
pub fn profiles(build: &Path) -> Vec<PathBuf> {
    let is_profile = |folder: &PathBuf| layout::is_profile_folder(&build.join(folder));
    let (mut profiles, others): (Vec<_>, Vec<_>) =
        entries(build, Path::new("")).partition(is_profile);
    let targets = others.iter().filter(|name| !name.ends_with(layout::OURS));
    profiles.extend(targets.flat_map(|name| entries(build, name).filter(is_profile)));
    profiles
}

/// Those that have been built to their end.
pub fn list(build: &Path, profiles: &[PathBuf]) -> Vec<Unit> {
    let mut units = Vec::new();
    for profile in profiles {
        for fingerprint in entries(build, &profile.join(".fingerprint")) {
            if let Some((package, hash)) = name(&fingerprint).rsplit_once('-') {
                units.extend(read(build, profile, &fingerprint, package, hash));
            }
        }
        let packages = entries(build, &profile.join("build"));
        for package in packages.filter(|folder| hash_in(name(folder)).is_none()) {
            for folder in entries(build, &package) {
                let (package, hash) = (name(&package), name(&folder));
                let fingerprint = folder.join("fingerprint");
                units.extend(read(build, profile, &fingerprint, package, hash));
            }
        }
    }
    units
}

fn read(
    build: &Path,
    profile: &Path,
    fingerprint: &Path,
    package: &str,
    hash: &str,
) -> Option<Unit> {
    let record = entries(build, fingerprint).find(|file| name(file).ends_with(".json"))?;
    let kinds = [
        ("lib-", Kind::Library),
        ("build-script-", Kind::Script),
        ("run-build-script-", Kind::ScriptRun),
    ];
    let known = (kinds.iter()).find(|(start, _)| name(&record).starts_with(start));
    Some(Unit {
        package: project::crate_name(package),
        kind: known.map_or(Kind::Other, |&(_, kind)| kind),
        built: fs::metadata(build.join(record)).ok()?.modified().ok()?,
        fingerprint: fingerprint.to_owned(),
        profile: profile.to_owned(),
        hash: hash.to_owned(),
    })
}

/// Finds the files of units. Each profile's folders are read once.
pub struct Outputs<'a> {
    build: &'a Path,
    by_profile_and_hash: BTreeMap<PathBuf, BTreeMap<String, Vec<PathBuf>>>,
}

impl<'a> Outputs<'a> {
    pub fn new(build: &'a Path) -> Self {
        Self {
            build,
            by_profile_and_hash: BTreeMap::new(),
        }
    }

    /// Files and folders. There are none if their names have no hash, as for a `cdylib`.
    pub fn of(&mut self, unit: &Unit) -> Vec<PathBuf> {
        let build = self.build;
        if let Some(own) = (unit.fingerprint.parent()).filter(|own| own.ends_with(&unit.hash)) {
            let parts = entries(build, own);
            return parts.filter(|part| *part != unit.fingerprint).collect();
        }
        let index = || {
            let mut by_hash = BTreeMap::<_, Vec<_>>::new();
            for folder in ["build", "deps", "examples"] {
                for path in entries(build, &unit.profile.join(folder)) {
                    if let Some(hash) = hash_in(name(&path)) {
                        by_hash.entry(hash.to_owned()).or_default().push(path);
                    }
                }
            }
            by_hash
        };
        let profiles = &mut self.by_profile_and_hash;
        let by_hash = profiles.entry(unit.profile.clone()).or_insert_with(index);
        by_hash.get(&unit.hash).cloned().unwrap_or_default()
    }
}

/// Makes way for a file or folder at `path`.
pub fn clear(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(old) if old.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => fs::create_dir_all(path.parent().unwrap_or(path)),
    }
}

fn hash_in(file: &str) -> Option<&str> {
    let (_, hash) = file.split('.').next()?.rsplit_once('-')?;
    (hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
        .then_some(hash)
}

fn name(path: &Path) -> &str {
    let name = path.file_name().unwrap_or_default();
    name.to_str().unwrap_or_default()
}

fn entries(build: &Path, folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(build.join(folder)).into_iter().flatten();
    let folder = folder.to_owned();
    (entries.flatten()).map(move |entry| folder.join(entry.file_name()))
}
