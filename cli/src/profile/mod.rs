//! `cargo smartcatch profile`: runs the program, and tells where its errors begin and end.

mod advice;
mod flame;
mod handover;
mod json;
mod summary;
mod table;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::{self, Read as _, Write as _};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use smartcatch::__private::profile as shared;

use crate::args::{Options, Outputs, Verb};
use crate::launch::Launch;
use crate::{process, status};
use summary::Summary;

/// Runs `cargo run <words>` with counting, and ends as the program did.
pub fn run(options: &Options, outputs: &Outputs, words: Vec<OsString>) -> Result<ExitCode> {
    ensure!(cfg!(unix), "`profile` needs a Unix system");
    let is_off = env::var_os("SMARTCATCH_TRACE").is_some_and(|value| value == "0");
    ensure!(
        !is_off,
        "cannot profile with SMARTCATCH_TRACE=0, which records nothing"
    );
    for path in outputs.json.iter().chain(&outputs.flamegraph) {
        check_destination(path)?;
    }
    let options = Options {
        profile: true,
        ..options.clone()
    };
    let mut launch = Launch::prepare(&options, Verb::Run, words)?;

    let file = shared_file().context("cannot create a temporary file for the counts")?;
    launch
        .command
        .env(smartcatch::__private::command::PROFILE_FILE, &file);
    let status = launch.run_program()?;
    let counts = shared::read(&fs::read(&file)?).context("the program damaged its profile")?;
    drop(file);

    if counts.started {
        publish(&Summary::new(counts), outputs)?;
    } else if status.success() {
        status::warning("there is no profile, because no traced code ran");
    }
    Ok(process::end_like(status))
}

/// A mistyped path should not cost a whole run.
fn check_destination(path: &Path) -> Result<()> {
    let shown = path.display();
    ensure!(!path.is_dir(), "cannot write {shown}: it is a folder");
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    ensure!(
        folder.is_none_or(Path::is_dir),
        "cannot write {shown}: its folder does not exist"
    );
    Ok(())
}

/// The zeros are written out: a full disk would kill a program that touched a hole in its mapping.
fn shared_file() -> io::Result<tempfile::TempPath> {
    let mut file = tempfile::Builder::new()
        .prefix("smartcatch-profile-")
        .tempfile()?;
    io::copy(
        &mut io::repeat(0).take(shared::FILE_BYTES as u64),
        &mut file,
    )?;
    Ok(file.into_temp_path())
}

fn publish(summary: &Summary, outputs: &Outputs) -> Result<()> {
    // The files are still wanted if standard error is closed.
    let _ = write!(anstream::stderr(), "\n{}", table::render(summary));
    let write = |path: &Path, content: Vec<u8>| {
        fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))?;
        status::progress("Wrote", path.display());
        anyhow::Ok(())
    };
    if let Some(path) = &outputs.json {
        write(path, json::render(summary)?)?;
    }
    if let Some(path) = &outputs.flamegraph {
        write(path, flame::render(summary)?)?;
    }
    Ok(())
}
