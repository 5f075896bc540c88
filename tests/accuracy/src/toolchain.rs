//! Compiles and runs programs with rustc directly, which is much quicker than a package for each.

use crate::outcome::{Outcome, first_difference};
use crate::program::{Build, Program};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

const HARNESS: [(&str, &str); 5] = [
    ("common.rs", include_str!("../harness/common.rs")),
    ("errors.rs", include_str!("../harness/errors.rs")),
    ("plain.rs", include_str!("../harness/plain.rs")),
    ("annotated.rs", include_str!("../harness/annotated.rs")),
    ("oracle.rs", include_str!("../harness/oracle.rs")),
];

/// The compiler, with this workspace's runtime ready to link.
#[derive(Debug)]
pub struct Toolchain {
    runtime: PathBuf,
    optimize: bool,
}

impl Toolchain {
    /// Builds the runtime. With `optimize`, annotated programs are compiled with `-O`.
    pub fn new(optimize: bool) -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
        // The tests of the attribute ask for the same package, and so share its dependencies.
        cargo.args([
            "build",
            "-p",
            "smartcatch",
            "--message-format=json-render-diagnostics",
        ]);
        // Thousands of look-ups take minutes without optimization.
        cargo.arg("--config=profile.dev.package.smartcatch.opt-level=2");
        cargo.arg("--config=profile.dev.package.smartcatch.debug=false");
        let messages = output_of(&mut cargo).context("the runtime does not build")?;
        let runtime = messages.lines().find_map(runtime_library);
        let runtime = runtime.context("cargo did not name the runtime's library")?;
        Ok(Self { runtime, optimize })
    }

    /// Runs all builds on `inputs`. An error is a fault of the generator, not of smartcatch.
    pub fn examine(&self, program: &Program, inputs: Range<u32>) -> Result<Outcome> {
        self.examine_builds(program, inputs, &Build::ALL)
    }

    /// The oracle runs whether or not it is among `builds`.
    pub(crate) fn examine_builds(
        &self,
        program: &Program,
        inputs: Range<u32>,
        builds: &[Build],
    ) -> Result<Outcome> {
        let folder = tempfile::tempdir()?;
        save(program, folder.path())?;
        let run = |build| self.run(folder.path(), build, &inputs);
        let oracle = run(Build::Oracle)?;
        let with_plain = builds.contains(&Build::Plain);
        let plain = with_plain.then(|| run(Build::Plain)).transpose()?;
        let mut outcome = Outcome::default();
        for &build in builds.iter().filter(|build| build.is_traced()) {
            let traced = match run(build) {
                Ok(output) => output,
                Err(failure) => return Ok(Outcome::changed(format!("{failure:#}"))),
            };
            match plain
                .as_ref()
                .and_then(|plain| first_difference(plain, &traced))
            {
                Some(change) => {
                    return Ok(Outcome::changed(format!(
                        "{} build, {change}",
                        build.name()
                    )));
                }
                None => outcome.compare(build, &traced, &oracle)?,
            }
        }
        Ok(outcome)
    }

    fn run(&self, folder: &Path, build: Build, inputs: &Range<u32>) -> Result<String> {
        let name = build.name();
        let executable = folder
            .join(name)
            .with_extension(std::env::consts::EXE_EXTENSION);
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.arg(folder.join(format!("main_{name}.rs")));
        rustc.args(["--edition=2024", "-Ccodegen-units=1", "-o"]);
        rustc.arg(&executable);
        if build.is_traced() {
            let dependencies = self.runtime.parent().context("the runtime has no folder")?;
            rustc.arg(format!("--extern=smartcatch={}", self.runtime.display()));
            rustc.arg(format!("-Ldependency={}", dependencies.display()));
            rustc.args(self.optimize.then_some("-O"));
        }
        output_of(&mut rustc).with_context(|| format!("the {name} build does not compile"))?;
        let mut program = Command::new(executable);
        program.args([inputs.start.to_string(), inputs.end.to_string()]);
        // Variables such as `CI` change what a trace shows.
        program.env_clear();
        output_of(&mut program).with_context(|| format!("the {name} build failed"))
    }
}

/// Writes the builds' sources, and the modules that they need, into `folder`.
pub(crate) fn save(program: &Program, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (name, text) in HARNESS {
        fs::write(folder.join(name), text)?;
    }
    for build in Build::ALL {
        let file = folder.join(format!("main_{}.rs", build.name()));
        fs::write(file, program.source(build))?;
    }
    Ok(())
}

fn runtime_library(message: &str) -> Option<PathBuf> {
    let message: Value = serde_json::from_str(message).ok()?;
    let files = message["filenames"].as_array()?.iter();
    // The library beside the metadata has a name of its own, which no other build replaces.
    let metadata = files
        .filter_map(Value::as_str)
        .find(|f| f.ends_with(".rmeta"))?;
    (message["target"]["name"] == "smartcatch").then(|| Path::new(metadata).with_extension("rlib"))
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}\n{complaint}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
