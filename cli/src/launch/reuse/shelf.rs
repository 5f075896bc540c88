//! Keeps the variants that are not in use, so that going back to one compiles nothing.
//!
//! Cargo does not notice a dependency that is replaced by an older one. That is safe here, since
//! a package changes its variant whenever one of its dependencies does.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use super::units::{self, Outputs, Unit};
use super::variants::{PLAIN, Variants};

/// In the build folder. It holds `<package>/<variant>`, each laid out as a build folder.
const SHELF: &str = ".shelf";
const HISTORY: &str = ".variants.json";
/// How many variants of a package are kept, with the one in use. The plain one is never dropped.
const KEPT: usize = 4;

pub struct Shelf<'a> {
    build: &'a Path,
    /// For each package, the variant in use and then the earlier ones.
    history: BTreeMap<String, Vec<String>>,
    profiles: Vec<PathBuf>,
}

impl<'a> Shelf<'a> {
    pub fn open(build: &'a Path) -> Self {
        let history = fs::read(build.join(HISTORY)).unwrap_or_default();
        Self {
            build,
            history: serde_json::from_slice(&history).unwrap_or_default(),
            profiles: units::profiles(build),
        }
    }

    /// Shelves the variants that are not wanted, and fetches those that are.
    pub fn exchange(mut self, wanted: &Variants) -> io::Result<()> {
        let (changing, leaving) = self.changes(wanted);
        let mut outputs = Outputs::new(self.build);
        for unit in &leaving {
            let place = self.place(&unit.package, self.in_use(&unit.package));
            transfer(unit, &mut outputs, self.build, &place)?;
        }
        // Only now, so that no plain unit is ever recorded as traced.
        self.record(&changing, wanted)?;
        for package in &changing {
            let place = self.place(package, wanted.of(package));
            let mut outputs = Outputs::new(&place);
            for unit in units::list(&place, &self.profiles) {
                transfer(&unit, &mut outputs, &place, self.build)?;
            }
        }
        Ok(())
    }

    /// Has cargo build over the variants that are not wanted, which another command may be running.
    pub fn overwrite(mut self, wanted: &Variants) -> io::Result<()> {
        let (changing, leaving) = self.changes(wanted);
        if !changing.is_empty() {
            // What is there may have been built on what is now lost.
            let _ = fs::remove_dir_all(self.build.join(SHELF));
        }
        for unit in leaving {
            // The folder stays, as the other command's cargo may be about to write there.
            for file in fs::read_dir(self.build.join(unit.fingerprint))?.flatten() {
                let _ = fs::remove_file(file.path());
            }
        }
        self.record(&changing, wanted)
    }

    /// The packages that are in another variant than is wanted, and their units that depend on it.
    fn changes(&self, wanted: &Variants) -> (BTreeSet<String>, Vec<Unit>) {
        let is_changing = |package: &String| self.in_use(package) != wanted.of(package);
        let mut units = units::list(self.build, &self.profiles);
        let built = units.iter().map(|unit| &unit.package);
        let packages = built.chain(self.history.keys()).chain(wanted.packages());
        let changing = packages.filter(|package| is_changing(package));
        let changing = changing.cloned().collect();
        units.retain(|unit| is_changing(&unit.package) && wanted.can_vary(unit));
        (changing, units)
    }

    fn record(&mut self, changing: &BTreeSet<String>, wanted: &Variants) -> io::Result<()> {
        if changing.is_empty() {
            return Ok(());
        }
        for package in changing {
            let variant = wanted.of(package);
            let mut variants = self.history.remove(package).unwrap_or_default();
            variants.retain(|earlier| earlier != variant);
            variants.insert(0, variant.to_owned());
            for old in variants.drain(KEPT.min(variants.len())..) {
                if old != PLAIN {
                    let _ = fs::remove_dir_all(self.place(package, &old));
                }
            }
            self.history.insert(package.clone(), variants);
        }
        let mut draft = tempfile::NamedTempFile::new_in(self.build)?;
        draft.write_all(&serde_json::to_vec(&self.history)?)?;
        draft.persist(self.build.join(HISTORY))?;
        Ok(())
    }

    fn in_use(&self, package: &str) -> &str {
        let variant = self.history.get(package).and_then(|all| all.first());
        variant.map_or(PLAIN, String::as_str)
    }

    fn place(&self, package: &str, variant: &str) -> PathBuf {
        self.build.join(SHELF).join(package).join(variant)
    }
}

/// Moves a unit between two build folders. The fingerprint goes last, so half a unit is never fresh.
fn transfer(unit: &Unit, outputs: &mut Outputs<'_>, from: &Path, to: &Path) -> io::Result<()> {
    let outputs = outputs.of(unit);
    if outputs.is_empty() {
        // Its files stay behind, and will be written over.
        return fs::remove_dir_all(from.join(&unit.fingerprint));
    }
    for path in outputs.iter().chain([&unit.fingerprint]) {
        units::clear(&to.join(path))?;
        fs::rename(from.join(path), to.join(path))?;
    }
    Ok(())
}
