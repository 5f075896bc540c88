//! Builds the project's copy of smartcatch first, so that crates with no dependency on it can link it.
//!
//! Features depend on all that is being built, so cargo is asked for the whole build, and the
//! wrapper refuses everything that the copy does not need.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Message};

use super::selection::Selection;
use super::setup::Setup;
use crate::args::Verb;
use crate::cargo_args::CargoArgs;
use crate::plan::{self, Runtime, Served, Session};
use crate::{process, project, status};

type Runtimes = BTreeMap<String, Runtime>;

const CHOOSE_TARGETS: &[&str] = &[
    "--all-targets",
    "--bench",
    "--benches",
    "--bin",
    "--bins",
    "--example",
    "--examples",
    "--lib",
    "--test",
    "--tests",
];
const SHAPE_BUILD: &[&str] = &[
    "--all",
    "--all-features",
    "--config",
    "--exclude",
    "--features",
    "--frozen",
    "--ignore-rust-version",
    "--locked",
    "--manifest-path",
    "--no-default-features",
    "--offline",
    "--package",
    "--release",
    "--target",
    "--workspace",
    "-F",
    "-Z",
    "-p",
    "-r",
];

/// Empty if this build does not include the copy. Failures are left for the real build to show.
pub fn build(
    setup: &Setup<'_>,
    verb: Verb,
    args: &CargoArgs,
    selection: &Selection<'_>,
    before_waiting: &dyn Fn() -> Result<()>,
) -> Result<Runtimes> {
    // With the last build's runtimes, what was fresh then stays fresh.
    let last = fs::read(memo(setup))
        .ok()
        .and_then(|memo| serde_json::from_slice(&memo).ok());
    if last.is_none() {
        before_waiting()?;
        status::long_step("Preparing", "the project's copy of smartcatch");
    }
    let session = Session {
        only_packages: Some(selection.own_runtime_needs.clone()),
        ..setup.session(last.unwrap_or_default())
    };
    let build = if verb == Verb::Check {
        "check"
    } else {
        "build"
    };
    let mut words = Vec::from([build, "--keep-going", "--message-format=json"].map(OsString::from));
    words.extend(same_build(verb, args));
    let mut command = setup.cargo(&words, &session)?;
    let output = command
        .stderr(Stdio::null())
        .output()
        .with_context(|| process::cannot_start(&command))?;
    let runtime = |message| match message {
        Ok(Message::CompilerArtifact(artifact)) if artifact.target.name == project::RUNTIME => {
            served(&artifact)
        }
        _ => None,
    };
    Ok(Message::parse_stream(output.stdout.as_slice())
        .filter_map(runtime)
        .collect())
}

pub fn remember(setup: &Setup<'_>, runtimes: &Runtimes) -> Result<()> {
    fs::create_dir_all(&setup.folders.build)?;
    Ok(fs::write(memo(setup), serde_json::to_vec(runtimes)?)?)
}

fn memo(setup: &Setup<'_>) -> PathBuf {
    setup.folders.build.join("last-runtime.json")
}

/// The arguments that make `cargo build` compile what `verb` does.
fn same_build(verb: Verb, args: &CargoArgs) -> Vec<OsString> {
    let mut words = [args.only(SHAPE_BUILD), args.only(CHOOSE_TARGETS)].concat();
    let (targets, profile) = match verb {
        Verb::Test | Verb::Nextest => (Some("--tests"), Some("test")),
        Verb::Bench => (Some("--benches"), Some("bench")),
        Verb::Run | Verb::Build | Verb::Check | Verb::Install => (None, None),
    };
    let profile = profile
        .filter(|_| !args.has(&["--release", "-r"]))
        .map(str::to_owned);
    let named = args
        .values(if verb == Verb::Nextest {
            "--cargo-profile"
        } else {
            "--profile"
        })
        .pop();
    words.extend(
        named
            .or(profile)
            .map(|profile| format!("--profile={profile}").into()),
    );
    words.extend(targets.map(OsString::from));
    words
}

/// The runtime in `artifact`, if the wrapper marked it as one for traced crates.
fn served(artifact: &Artifact) -> Option<(String, Runtime)> {
    let metadata = artifact
        .filenames
        .iter()
        .find(|file| file.extension() == Some("rmeta"))?
        .as_std_path();
    let stem = metadata.file_stem()?.to_str()?.strip_prefix("lib")?;
    let note = fs::read(metadata.with_file_name(stem).with_extension(plan::SERVES)).ok()?;
    let Served { key, search } = serde_json::from_slice(&note).ok()?;
    let library = [metadata.with_extension("rlib"), metadata.to_owned()]
        .into_iter()
        .find(|file| file.exists())?;
    let built = fs::metadata(&library).and_then(|file| file.modified()).ok();
    Some((
        key,
        Runtime {
            library,
            search,
            built,
        },
    ))
}
