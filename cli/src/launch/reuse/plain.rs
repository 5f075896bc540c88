//! Copies what is not traced from the user's own build, which is only read.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use fs4::fs_std::FileExt;

use super::units::{self, Kind, Outputs, Unit};
use super::variants::Variants;
use crate::args::Verb;
use crate::launch::rehearsal::Rehearsal;
use crate::launch::setup::Setup;
use crate::{layout, plan, status};

/// In the build folder. Each line is the digest of a build and of the units that it had no use for.
const DECLINED: &str = ".declined";
const MOST_DECLINED: usize = 32;
const PATIENCE: Duration = Duration::from_secs(1);

pub fn copy(setup: &Setup<'_>, variants: &Variants) -> Result<()> {
    let (plain, ours) = (&setup.folders.plain, &setup.folders.build);
    let offered = |profiles: &[PathBuf]| offered(setup, profiles, variants);
    let digest = |units: &[Unit]| {
        let names = Vec::from_iter(units.iter().map(|unit| &unit.fingerprint));
        let build = (&setup.args.command, setup.args.options());
        plan::digest((names, build, &setup.toolchain.compiler))
    };
    let declined = fs::read_to_string(ours.join(DECLINED)).unwrap_or_default();
    let mut profiles = units::profiles(plain);
    let units = offered(&profiles);
    if units.is_empty() || declined.contains(&digest(&units)) {
        return Ok(());
    }
    // The real build reports what keeps cargo from naming the units that it needs.
    let Ok(rehearsal) = Rehearsal::hold(setup) else {
        return Ok(());
    };
    let is_needed = |path: &Path| rehearsal.folder.path().join(path).exists();
    profiles.retain(|profile| is_needed(profile));
    let Some(_locks) = lock_out_cargo(plain, &profiles) else {
        return Ok(());
    };

    let (mut outputs, mut start) = (Outputs::new(plain), Some(Instant::now()));
    for unit in offered(&profiles) {
        if is_needed(&unit.fingerprint) {
            if start.take_if(|start| start.elapsed() > PATIENCE).is_some() {
                let what = format!("compiled dependencies from {}", plain.display());
                status::long_step("Copying", what);
            }
            // Cargo builds what is missing.
            let _ = copy_unit(&unit, &outputs.of(&unit), plain, ours);
        }
    }
    let latest = digest(&offered(&units::profiles(plain)));
    let lines = [latest.as_str()].into_iter().chain(declined.lines());
    let lines = Vec::from_iter(lines.take(MOST_DECLINED));
    Ok(fs::write(ours.join(DECLINED), lines.join("\n"))?)
}

/// The plain units that we lack, and could use.
fn offered(setup: &Setup<'_>, profiles: &[PathBuf], variants: &Variants) -> Vec<Unit> {
    let present = units::list(&setup.folders.build, profiles).into_iter();
    let present = BTreeMap::from_iter(present.map(|unit| (unit.fingerprint, unit.built)));
    let mut units = units::list(&setup.folders.plain, profiles);
    units.retain(|unit| variants.is_plain(unit));
    let (shared, mut missing): (Vec<_>, Vec<_>) =
        (units.into_iter()).partition(|unit| present.contains_key(&unit.fingerprint));
    // A crate fits only the very build of a dependency that it was compiled with.
    let rebuilt = (shared.iter()).filter(|unit| present[&unit.fingerprint] != unit.built);
    let unfit = variants.with_dependents(rebuilt.map(|unit| unit.package.as_str()));
    missing.retain(|unit| match setup.args.verb {
        // The lock file may not know its versions' dependencies.
        Verb::Install => unfit.is_empty(),
        _ => !unfit.contains(unit.package.as_str()),
    });
    missing.sort_by(|one, other| one.fingerprint.cmp(&other.fingerprint));
    missing
}

/// `None` while cargo is building in one of `profiles`.
fn lock_out_cargo(plain: &Path, profiles: &[PathBuf]) -> Option<Vec<File>> {
    let paths = |profile| layout::LOCKS.map(|lock| plain.join(profile).join(lock));
    let locks = (profiles.iter().flat_map(paths)).filter_map(|path| File::open(path).ok());
    let take = |lock: File| FileExt::try_lock_shared(&lock).ok()?.then_some(lock);
    locks.map(take).collect()
}

/// The fingerprint arrives last and whole, so half a unit is never fresh.
fn copy_unit(unit: &Unit, outputs: &[PathBuf], plain: &Path, ours: &Path) -> io::Result<()> {
    let is_bound = |output: &PathBuf| is_bound_to(plain, &plain.join(output));
    if outputs.is_empty() || (unit.kind == Kind::ScriptRun && outputs.iter().any(is_bound)) {
        return Ok(());
    }
    let draft = ours.join(".fingerprint-draft");
    let places = outputs.iter().map(|output| (output, ours.join(output)));
    for (path, place) in places.chain([(&unit.fingerprint, draft.clone())]) {
        units::clear(&place)?;
        copy_tree(&plain.join(path), &place, unit.kind)?;
    }
    units::clear(&ours.join(&unit.fingerprint))?;
    fs::rename(draft, ours.join(&unit.fingerprint))
}

/// Whether a build script has written the path of `plain` into its files, as CMake does. Run again
/// on a copy, it would fail or write there. Cargo itself corrects the paths in what a script printed.
fn is_bound_to(plain: &Path, path: &Path) -> bool {
    let is_cargos = |path: &Path| {
        let stamp = path.with_file_name("invoked.timestamp");
        path.is_file() && stamp.exists()
    };
    if let Ok(target) = path.read_link() {
        target.starts_with(plain)
    } else if let Ok(entries) = fs::read_dir(path) {
        (entries.flatten()).any(|entry| is_bound_to(plain, &entry.path()))
    } else {
        let names_it = |text: String| text.contains(&*plain.to_string_lossy());
        !is_cargos(path) && fs::read_to_string(path).is_ok_and(names_it)
    }
}

fn copy_tree(from: &Path, to: &Path, kind: Kind) -> io::Result<()> {
    let original = from.symlink_metadata()?;
    #[cfg(unix)]
    if original.is_symlink() {
        return std::os::unix::fs::symlink(from.read_link()?, to);
    }
    if original.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name), kind)?;
        }
        return Ok(());
    }
    // This shares the file's blocks where the file system can.
    fs::copy(from, to)?;
    if kind != Kind::ScriptRun && from.extension() == Some("d".as_ref()) {
        // Otherwise the audit would take it for compiled behind the wrapper's back.
        let mut dep_info = File::options().append(true).open(to)?;
        writeln!(dep_info, "\n# env-dep:{}", plan::SEEN)?;
    }
    let copy = File::options().read(true).write(cfg!(windows)).open(to)?;
    copy.set_modified(original.modified()?)
}
