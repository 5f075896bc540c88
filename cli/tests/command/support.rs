//! A throwaway copy of a fixture, and checks on what commands print there.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use tempfile::TempDir;

/// Its error passes the marks of [`FAILING_HOPS`].
pub const FAILING_MAIN: &str = "
fn port(text: &str) -> Result<u16, std::num::ParseIntError> {
    Ok(text.parse()?) //~ port
}

fn main() -> Result<(), std::num::ParseIntError> {
    port(\"x\")?; //~ main
    Ok(())
}
";
pub const FAILING_HOPS: &[&str] = &["port", "main"];

pub struct Project {
    folder: TempDir,
}

pub struct Ran {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Lasts between runs of the suite.
pub fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A shell starts a background job with SIGINT ignored, and children inherit that.
#[cfg(unix)]
fn heed_interrupts(command: &mut Command) {
    let restore = || {
        // SAFETY: `signal` takes plain numbers.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        Ok(())
    };
    // SAFETY: the closure makes one system call, which is safe after `fork`.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, restore) };
}

impl Project {
    /// Its path has a space and a letter outside ASCII.
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("smart cätch ")
            .tempdir()
            .unwrap();
        Self { folder }
    }

    /// A package `app` whose `main` fails. `manifest` is added to its Cargo.toml.
    pub fn failing(manifest: &str) -> Self {
        let project = Self::empty();
        project.package(".", "app", manifest);
        project.write("src/main.rs", FAILING_MAIN);
        project
    }

    pub fn new(fixture: &str) -> Self {
        let project = Self::empty();
        for (name, content) in files(&repository().join("tests/fixtures").join(fixture)) {
            project.write(&name, content);
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.read(name) + text);
    }

    pub fn package(&self, folder: &str, name: &str, more: &str) {
        let head = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
        self.write(&format!("{folder}/Cargo.toml"), head + more + "\n");
    }

    /// A shell script that runs `script`, and then its arguments.
    #[cfg(unix)]
    pub fn install_script(&self, name: &str, script: &str) {
        // Written by a child, so that no other test's child inherits it open and makes it "busy".
        self.write("script.txt", format!("#!/bin/sh\n{script}\nexec \"$@\"\n"));
        let mut install = Command::new("install");
        Ran::of(install.args([self.path("script.txt"), self.path(name)])).exits(0);
    }

    /// Makes such a script the project's `rustc-wrapper`.
    #[cfg(unix)]
    pub fn install_wrapper(&self, script: &str) {
        self.install_script("wrapper", script);
        self.write(
            ".cargo/config.toml",
            "[build]\nrustc-wrapper = './wrapper'\n",
        );
    }

    /// Everything but the target folder.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files(self.folder.path())
    }

    /// `cargo smartcatch <line>`. All tests share one cache, so the runtime is built once.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.isolated(env!("CARGO_BIN_EXE_cargo-smartcatch"));
        command.arg("smartcatch").args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    pub fn plain(&self, line: &str) -> Ran {
        Ran::of(&mut self.cargo(line))
    }

    pub fn cargo(&self, line: &str) -> Command {
        let mut command = self.isolated(env!("CARGO"));
        command.args(line.split_whitespace());
        command
    }

    /// The same with the nightly toolchain, if rustup has one.
    pub fn nightly(&self, line: &str) -> Option<Command> {
        let mut command = self.command(line);
        for (variable, tool) in [("CARGO", "cargo"), ("RUSTC", "rustc")] {
            let mut which = Command::new("rustup");
            which
                .args(["which", "--toolchain", "nightly", tool])
                .env("RUSTUP_AUTO_INSTALL", "0");
            let found = Ran::from(
                which
                    .output()
                    .ok()
                    .filter(|output| output.status.success())?,
            );
            command.env(variable, found.stdout.trim());
        }
        Some(command)
    }

    pub fn isolated(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        #[cfg(unix)]
        heed_interrupts(&mut command);
        for name in [
            "CARGO_BUILD_BUILD_DIR",
            "CARGO_ENCODED_RUSTFLAGS",
            "CLICOLOR_FORCE",
            "RUSTC_WRAPPER",
            "RUSTDOCFLAGS",
            "RUSTFLAGS",
            "SMARTCATCH_REPORT",
            "SMARTCATCH_REPORT_TO",
            "SMARTCATCH_TRACE",
            "SMARTCATCH_UNFOLD",
            "SMARTCATCH_VALUES",
            "CI",
        ] {
            command.env_remove(name);
        }
        command
            .env("XDG_CACHE_HOME", kept("cache"))
            .env("CARGO_TARGET_DIR", self.path("target"));
        command
            .env("RUST_BACKTRACE", "0")
            .env("CARGO_TERM_COLOR", "never");
        command
    }

    /// The names of the `//~` lines that `report` mentions, in its order.
    pub fn hops(&self, report: &str) -> Vec<String> {
        let mut marks = Vec::new();
        for (name, content) in self
            .files()
            .into_iter()
            .filter(|(name, _)| name.ends_with(".rs"))
        {
            for (index, line) in String::from_utf8_lossy(&content).lines().enumerate() {
                marks.extend(
                    line.split_once("//~ ")
                        .map(|(_, mark)| (format!("{name}:{}:", index + 1), mark.to_owned())),
                );
            }
        }
        let mark_in = |line: &str| {
            let found = marks.iter().filter(|(place, _)| line.contains(place));
            found
                .max_by_key(|(place, _)| place.len())
                .map(|(_, mark)| mark.clone())
        };
        let mut hops: Vec<String> = report.lines().filter_map(mark_in).collect();
        hops.dedup();
        hops
    }

    #[track_caller]
    pub fn assert_hops(&self, report: &str, expected: &[&str]) {
        assert_eq!(self.hops(report), expected, "in:\n{report}");
    }
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_file() {
            found.insert(name, fs::read(entry.path()).unwrap());
        } else if name != "target" {
            found.extend(
                files(&entry.path())
                    .into_iter()
                    .map(|(inner, content)| (format!("{name}/{inner}"), content)),
            );
        }
    }
    found
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.status.code(),
            Some(code),
            "{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no `{text}` in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "`{text}` in:\n{}", self.stderr);
        self
    }

    /// The packages that cargo compiled, sorted.
    pub fn compiled(&self) -> Vec<&str> {
        let lines = self
            .stderr
            .lines()
            .filter_map(|line| line.trim().strip_prefix("Compiling "));
        let mut names: Vec<&str> = lines.filter_map(|line| line.split(' ').next()).collect();
        names.sort_unstable();
        names
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status,
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}
