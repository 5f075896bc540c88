//! The compiler, targets and flags that cargo would use on its own.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cargo_args::CargoArgs;
use crate::cargo_config::{CargoConfig, Origin};
use crate::plan::Session;
use crate::{cfg, process, status};

/// The variable that holds the default size of a thread's stack.
pub const THREAD_STACK: &str = "RUST_MIN_STACK";

pub struct Toolchain {
    pub config: Origin,
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    /// What `rustc -vV` prints.
    pub compiler: String,
    pub host: String,
    pub targets: Vec<Target>,
    /// Whether a target was asked for, even if it is the host.
    pub names_target: bool,
    /// The user's own `RUSTC_WRAPPER`.
    pub wrapper: Option<PathBuf>,
    /// Whether `build.build-dir` is set.
    pub names_build_folder: bool,
    pub offline: bool,
    /// The `RUST_MIN_STACK` that programs would get.
    pub thread_stack: Option<usize>,
    /// Whether cargo's configuration sets it whatever the environment says.
    pub forces_thread_stack: bool,
}

pub struct Target {
    pub name: String,
    pub rustflags: Vec<String>,
    /// Whether cargo starts programs through another.
    pub has_runner: bool,
}

impl Toolchain {
    /// Also makes our messages as quiet and as colourful as cargo's.
    pub fn find(args: &CargoArgs) -> Result<Self> {
        let origin = Origin::new(args.config_start()?, args.values("--config"));
        let config = CargoConfig::load(&origin)?;
        let color = args.values("--color").pop();
        status::configure(
            args.has(&["-q", "--quiet"]) || config.is_true(&["term", "quiet"]),
            color.or_else(|| config.text(&["term", "color"])).as_deref(),
        );

        let rustc = config.tool("rustc", "RUSTC").unwrap_or("rustc".into());
        let mut rustdoc = config
            .tool("rustdoc", "RUSTDOC")
            .unwrap_or("rustdoc".into());
        let mut wrapper = config.tool("rustc-wrapper", "RUSTC_WRAPPER");
        // Inside another `cargo smartcatch`, the tools in the environment may be that one.
        if let Some(outer) = Session::from_env()? {
            if rustdoc == outer.wrapper {
                rustdoc = outer.inner_rustdoc;
            }
            if wrapper.as_ref() == Some(&outer.wrapper) {
                wrapper = outer.inner_wrapper;
            }
        }
        let compiler = ask(Command::new(&rustc).arg("-vV"))?;
        let host = compiler
            .lines()
            .find_map(|line| line.strip_prefix("host: "));
        let host = host.context("`rustc -vV` names no host")?.to_owned();

        let mut names = args.values("--target");
        if names.is_empty() {
            names = config.targets();
        }
        let names_target = !names.is_empty();
        if !names_target {
            names.push(host.clone());
        }
        let target = |name: &String| {
            let name = if name == "host-tuple" { &host } else { name };
            Target::new(name, &config, &rustc)
        };
        let forces_thread_stack = config.is_true(&["env", THREAD_STACK, "force"]);
        let thread_stack = (env::var(THREAD_STACK).ok())
            .filter(|_| !forces_thread_stack)
            .or_else(|| config.text(&["env", THREAD_STACK, "value"]))
            .or_else(|| config.text(&["env", THREAD_STACK]));
        Ok(Self {
            thread_stack: thread_stack.and_then(|bytes| bytes.parse().ok()),
            forces_thread_stack,
            targets: names.iter().map(target).collect(),
            names_build_folder: config.text(&["build", "build-dir"]).is_some(),
            offline: args.has(&["--offline", "--frozen"]) || config.is_true(&["net", "offline"]),
            config: origin,
            rustc,
            rustdoc,
            wrapper,
            compiler,
            host,
            names_target,
        })
    }

    /// Every platform that the build compiles for.
    pub fn platforms(&self) -> Vec<String> {
        let targets = self.targets.iter().map(|target| target.name.clone());
        targets
            .filter(|name| *name != self.host)
            .chain([self.host.clone()])
            .collect()
    }
}

impl Target {
    fn new(name: &str, config: &CargoConfig, rustc: &Path) -> Self {
        let with_tables = |tables: &[&str]| Self {
            name: name.to_owned(),
            rustflags: rustflags(config, tables),
            has_runner: (tables.iter())
                .any(|table| config.text(&["target", table, "runner"]).is_some()),
        };
        let by_name = with_tables(&[name]);
        let predicates = config.target_predicates();
        if predicates.is_empty() {
            return by_name;
        }
        // If the compiler cannot answer, cargo will say why.
        let options = by_name.options(rustc).unwrap_or_default();
        let holds = |predicate: &&str| {
            let tokens: proc_macro2::TokenStream = predicate.parse().unwrap_or_default();
            let is_set = |option: &str| Some(options.contains(option));
            cfg::evaluate(&Vec::from_iter(tokens), &is_set) == Some(true)
        };
        let matching = predicates.into_iter().filter(holds);
        with_tables(&[name].into_iter().chain(matching).collect::<Vec<_>>())
    }

    /// The `cfg` options that are set in every crate.
    pub fn options(&self, rustc: &Path) -> Result<BTreeSet<String>> {
        let mut command = Command::new(rustc);
        command.args(["--print=cfg", "--target", &self.name]);
        let printed = ask(command.args(&self.rustflags))?;
        Ok(printed.lines().map(str::to_owned).collect())
    }
}

/// Cargo takes the first of these sources that has any. `tables` are the keys under `target`.
fn rustflags(config: &CargoConfig, tables: &[&str]) -> Vec<String> {
    if let Ok(flags) = env::var("CARGO_ENCODED_RUSTFLAGS") {
        return flags.split_terminator('\x1f').map(str::to_owned).collect();
    }
    if let Ok(flags) = env::var("RUSTFLAGS") {
        return flags.split_whitespace().map(str::to_owned).collect();
    }
    let for_target = |table: &&str| config.flags(&["target", table, "rustflags"]);
    let flags: Vec<String> = tables.iter().flat_map(for_target).collect();
    if flags.is_empty() {
        config.flags(&["build", "rustflags"])
    } else {
        flags
    }
}

fn ask(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| process::cannot_start(command))?;
    ensure!(
        output.status.success(),
        "`{}` failed: {}",
        command.get_program().display(),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
