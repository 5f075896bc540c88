//! Compiles single files against the runtime, which is much quicker than a package for each.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The runtime's library, with its default features.
pub static RUNTIME: LazyLock<PathBuf> = LazyLock::new(|| build_runtime(&[]));

/// The flag for another target, whose programs `__SMARTCATCH_RUNNER` runs.
fn target() -> Option<String> {
    let target = std::env::var("__SMARTCATCH_TARGET").ok()?;
    Some(format!("--target={target}"))
}

fn runner(program: &Path) -> Command {
    let runner = std::env::var("__SMARTCATCH_RUNNER").unwrap_or_default();
    let mut words = runner.split_whitespace().map(Path::new).chain([program]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// Builds the runtime with these arguments for cargo, and returns its library.
pub fn build_runtime(arguments: &[&str]) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args([
            "build",
            "-p",
            "smartcatch",
            "--message-format=json-render-diagnostics",
        ])
        .args(target())
        .args(arguments);
    let (output, messages, complaint) = crate::run(&mut cargo);
    assert!(output.status.success(), "{complaint}");
    let messages = messages
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let artifacts = messages.filter(|message| message["target"]["name"] == "smartcatch");
    let files = artifacts
        .filter_map(|message| message["filenames"].as_array().cloned())
        .flatten();
    // The one in `deps` has a name of its own, where builds with other features cannot replace it.
    let metadata = files
        .filter_map(|file| file.as_str().map(PathBuf::from))
        .find(|file| file.extension().is_some_and(|kind| kind == "rmeta"));
    metadata.unwrap().with_extension("rlib")
}

/// rustc, denying warnings, with `runtime` known as `name`.
pub fn rustc(source: &Path, name: &str, runtime: &Path) -> Command {
    let text = std::fs::read_to_string(source).unwrap();
    let edition = text
        .strip_prefix("// edition: ")
        .map_or("2021", |rest| &rest[..4]);
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc
        .arg(source)
        .args(["--edition", edition, "-Dwarnings", "--extern"]);
    rustc.arg(format!("{name}={}", runtime.display()));
    rustc.arg(format!(
        "-Ldependency={}",
        runtime.parent().unwrap().display()
    ));
    if let Some(target) = target() {
        // The macros are built for the host, in a folder of the same profile beside the target's.
        let [profile, top] = [2, 4].map(|height| runtime.ancestors().nth(height).unwrap());
        let macros = top.join(profile.file_name().unwrap()).join("deps");
        rustc.arg(target).arg("-L").arg(macros);
    }
    rustc
}

/// Compiles and runs a program. Returns its standard output, or what went wrong or drew a warning.
pub fn output_of(mut rustc: Command) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    // Only Windows needs the extension, and no other system minds it.
    let program = folder.path().join("program.exe");
    // Copying debug information takes a third of the time.
    rustc.arg("-Cstrip=debuginfo");
    let (built, _, complaint) = crate::run(rustc.arg("-o").arg(&program));
    // `-Dwarnings` lets some warnings by, such as that of a shadowed label.
    if !built.status.success() || complaint.lines().any(|line| line.starts_with("warning")) {
        return Err(complaint);
    }
    let (ran, stdout, stderr) = crate::run(runner(&program).current_dir(&folder));
    if ran.status.success() {
        Ok(stdout)
    } else {
        Err(stderr)
    }
}

#[cfg(test)]
mod tests {
    use super::{RUNTIME, output_of, rustc};

    #[test]
    fn a_warning_that_cannot_be_denied_fails_a_program() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("labels.rs");
        let text = "#[allow(unused_labels)] fn main() { 'a: { 'a: {} } }";
        std::fs::write(&file, text).unwrap();
        let complaint = output_of(rustc(&file, "smartcatch", &RUNTIME)).unwrap_err();
        assert!(complaint.starts_with("warning: label name"), "{complaint}");
    }
}
