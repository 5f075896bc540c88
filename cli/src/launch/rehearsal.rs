//! Runs cargo as the user asked, but in an empty folder and with a wrapper that refuses every
//! crate, so that nothing is built or run.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write as _;
use std::process::{Output, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::setup::Setup;
use crate::plan::{self, Session};
use crate::process;

pub struct Rehearsal {
    /// Before cargo compiles anything, it makes a folder here for the fingerprint of all that it needs.
    pub folder: TempDir,
    output: Output,
}

impl Rehearsal {
    pub fn hold(setup: &Setup<'_>) -> Result<Self> {
        let args = setup.args;
        let folder = tempfile::tempdir()?;
        let session = Session {
            build_folder: folder.path().to_owned(),
            only_packages: Some(BTreeSet::new()),
            ..setup.session(BTreeMap::new())
        };
        let path = toml::Value::from(folder.path().to_string_lossy().as_ref());
        let mut command = process::cargo();
        command
            .args(&args.command)
            .args(args.without(&["--target-dir"]))
            .arg("--target-dir")
            .arg(folder.path())
            .arg(format!("--config=build.build-dir={path}"))
            .args(setup.host_settings())
            .args(args.trailing())
            .env("RUSTC_WRAPPER", &setup.wrapper)
            .env(plan::SESSION, serde_json::to_string(&session)?)
            .stdin(Stdio::null());
        let output = command
            .output()
            .with_context(|| process::cannot_start(&command))?;
        Ok(Self { folder, output })
    }
}

/// Lets cargo find a mistake in its arguments before the user waits for a runtime. If cargo stops
/// before the wrapper refuses a crate, we end as it did.
pub fn check_arguments(setup: &Setup<'_>) -> Result<()> {
    let Rehearsal { folder, output } = Rehearsal::hold(setup)?;
    drop(folder);
    if output.status.success()
        || String::from_utf8_lossy(&output.stderr).contains("could not compile")
    {
        return Ok(());
    }
    let _ = std::io::stderr().write_all(&output.stderr);
    std::process::exit(output.status.code().unwrap_or(process::FAILURE.into()))
}
