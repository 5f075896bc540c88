//! Running cargo, callgrind and GNU time.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub fn bench_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder for build output, kept between runs.
pub fn work_folder(name: &str) -> Result<PathBuf> {
    let folder = bench_folder().join("target").join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

pub fn empty_folder(name: &str) -> Result<PathBuf> {
    fs::remove_dir_all(work_folder(name)?)?;
    work_folder(name)
}

/// A command without the caller's settings that would change a figure.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    const SETTINGS: [&str; 8] = [
        "SMARTCATCH_",
        "CARGO_PROFILE_",
        "CARGO_INCREMENTAL",
        "CARGO_ENCODED_RUSTFLAGS",
        "RUSTFLAGS",
        "RUSTC_WRAPPER",
        "RUST_BACKTRACE",
        "RUST_LIB_BACKTRACE",
    ];
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if SETTINGS
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    command
}

/// `inner`, run by `tool`.
fn wrap(tool: &str, options: &[&str], inner: &Command) -> Command {
    let mut outer = Command::new(tool);
    outer
        .args(options)
        .arg(inner.get_program())
        .args(inner.get_args());
    for (name, value) in inner.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    if let Some(folder) = inner.get_current_dir() {
        outer.current_dir(folder);
    }
    outer
}

/// The standard output of a command that must succeed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let ran =
        (command.output()).with_context(|| format!("cannot run `{program}`; is it installed?"))?;
    let errors = String::from_utf8_lossy(&ran.stderr);
    let arguments: Vec<_> = command.get_args().collect();
    ensure!(
        ran.status.success(),
        "`{program}` {arguments:?} failed ({}):\n{errors}",
        ran.status
    );
    Ok(String::from_utf8(ran.stdout)?)
}

/// Runs a cargo build, and returns the main file that it made for `target`.
pub fn build(cargo: &mut Command, target: &str) -> Result<PathBuf> {
    let messages = output(cargo.arg("--message-format=json-render-diagnostics"))?;
    (messages.lines().rev())
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["target"]["name"] == target)
        .find_map(|message| {
            let file = message["executable"]
                .as_str()
                .or(message["filenames"][0].as_str());
            file.map(PathBuf::from)
        })
        .with_context(|| format!("cargo did not build `{target}`"))
}

/// Builds `cargo-smartcatch`, and returns its path.
pub fn build_command() -> Result<PathBuf> {
    eprintln!("building cargo-smartcatch");
    let mut cargo = command("cargo");
    cargo.current_dir(bench_folder().join(".."));
    cargo.args(["build", "--release", "--package=cargo-smartcatch"]);
    build(&mut cargo, "cargo-smartcatch")
}

/// What callgrind counted.
pub struct Profile {
    pub instructions: u64,
    pub allocations: u64,
}

/// One profile per call of `function`, or one for the whole program.
pub fn callgrind(program: &Command, function: Option<&str>) -> Result<Vec<Profile>> {
    let file = empty_folder("callgrind")?
        .join("profile")
        .display()
        .to_string();
    let mut options = vec![format!("--callgrind-out-file={file}")];
    if let Some(function) = function {
        options.extend([
            format!("--zero-before={function}"),
            format!("--dump-after={function}"),
        ]);
    }
    let mut options: Vec<&str> = options.iter().map(String::as_str).collect();
    options.extend(["--tool=callgrind", "--compress-strings=no"]);
    output(&mut wrap("valgrind", &options, program))?;
    if function.is_none() {
        return Ok(vec![read_profile(&fs::read_to_string(file)?)?]);
    }
    (1..)
        .map_while(|part| fs::read_to_string(format!("{file}.{part}")).ok())
        .map(|text| read_profile(&text))
        .collect()
}

fn read_profile(text: &str) -> Result<Profile> {
    const ALLOCATORS: [&str; 4] = ["malloc", "calloc", "realloc", "posix_memalign"];
    let (mut instructions, mut allocations, mut callee) = (None, 0, "");
    for line in text.lines() {
        if let Some(total) = line.strip_prefix("totals: ") {
            instructions = Some(total.trim().parse()?);
        } else if let Some(name) = line.strip_prefix("cfn=") {
            callee = name.trim_start_matches("__libc_");
        } else if let Some(calls) = line.strip_prefix("calls=")
            && ALLOCATORS.contains(&callee)
        {
            allocations += calls.split(' ').next().unwrap_or(calls).parse::<u64>()?;
        }
    }
    Ok(Profile {
        instructions: instructions.context("callgrind's profile has no total")?,
        allocations,
    })
}

/// What a command and its children used.
pub struct Usage {
    pub output: String,
    pub cpu_seconds: f64,
    pub peak_kib: f64,
}

pub fn usage(program: &Command) -> Result<Usage> {
    let file = work_folder("time")?.join("usage").display().to_string();
    let output = output(&mut wrap("time", &["-f", "%U %S %M", "-o", &file], program))?;
    let text = fs::read_to_string(file)?;
    let figures: Vec<f64> = text
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    let &[user, system, peak_kib] = figures.as_slice() else {
        anyhow::bail!("`time` is not GNU time: it wrote {text:?}");
    };
    Ok(Usage {
        output,
        cpu_seconds: user + system,
        peak_kib,
    })
}

/// Prints a Markdown table whose first column is text and whose others are figures.
pub fn print_table(title: &str, columns: &[&str], rows: &[Vec<String>]) {
    println!("\n### {title}\n\n| {} |", columns.join(" | "));
    println!("|---|{}", "--:|".repeat(columns.len() - 1));
    for row in rows {
        println!("| {} |", row.join(" | "));
    }
}
