//! Lets cargo find a mistake in its arguments before the user waits for a runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write as _;
use std::process::Stdio;

use anyhow::{Context, Result};

use super::setup::Setup;
use crate::args::Verb;
use crate::plan::{self, Session};
use crate::process;

/// Runs cargo as the user asked, but in an empty folder and with a wrapper that refuses every
/// crate, so that nothing is built or run. If cargo stops before that refusal, we end as it did.
pub fn check_arguments(setup: &Setup<'_>) -> Result<()> {
    let args = setup.args;
    // The real build may have no use for a temporary folder.
    let Ok(scratch) = tempfile::tempdir() else {
        return Ok(());
    };
    let session = Session {
        build_folder: scratch.path().to_owned(),
        only_packages: Some(BTreeSet::new()),
        ..setup.session(BTreeMap::new())
    };
    let folder = toml::Value::from(scratch.path().to_string_lossy().as_ref());
    let mut command = process::cargo();
    command
        .args(&args.command)
        .args(args.without(&["--target-dir"]))
        .arg("--target-dir")
        .arg(scratch.path())
        .arg(format!("--config=build.build-dir={folder}"))
        // nextest can run tests from an archive, with no build. This has it only read its arguments.
        .args((args.verb == Verb::Nextest).then_some("--help"))
        .args(args.trailing())
        .env("RUSTC_WRAPPER", std::env::current_exe()?)
        .env(plan::SESSION, serde_json::to_string(&session)?)
        .stdin(Stdio::null());
    let output = command
        .output()
        .with_context(|| process::cannot_start(&command))?;
    drop(scratch);
    if output.status.success()
        || String::from_utf8_lossy(&output.stderr).contains("could not compile")
    {
        return Ok(());
    }
    let _ = std::io::stderr().write_all(&output.stderr);
    std::process::exit(output.status.code().unwrap_or(process::FAILURE.into()))
}
