//! The compiler, targets and flags that cargo would use on its own.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cargo_config2::Config;

use crate::cargo_args::CargoArgs;
use crate::plan::Session;
use crate::{process, status};

pub struct Toolchain {
    /// What `rustc -vV` prints.
    pub compiler: String,
    host: String,
    pub targets: Vec<Target>,
    /// Whether a target was asked for, even if it is the host.
    pub names_target: bool,
    /// The user's own `RUSTC_WRAPPER`.
    pub wrapper: Option<PathBuf>,
    pub rustdocflags: Vec<String>,
    pub has_runner: bool,
    pub offline: bool,
}

pub struct Target {
    pub name: String,
    pub rustflags: Vec<String>,
}

impl Toolchain {
    /// Also makes our messages as quiet and as colourful as cargo's.
    pub fn find(args: &CargoArgs) -> Result<Self> {
        let mut config = Config::load().context("cannot read cargo's configuration")?;
        let color = args
            .values("--color")
            .pop()
            .or(config.term.color.map(|color| color.as_str().to_owned()));
        status::configure(
            args.has(&["-q", "--quiet"]) || config.term.quiet == Some(true),
            color.as_deref(),
        );

        let mut wrapper = config.build.rustc_wrapper.take();
        if let Some(outer) = Session::from_env()? {
            // Inside another `cargo smartcatch`, the wrapper in the environment is that one.
            wrapper = outer.inner_wrapper;
        } else if let Some(mut named) = args.build_setting("rustc-wrapper")
            && std::env::var_os("RUSTC_WRAPPER").is_none()
        {
            wrapper = named.pop().map(program_path).transpose()?;
        }
        let compiler = version(config.build.rustc.clone().unwrap_or_else(|| "rustc".into()))?;
        let host = compiler
            .lines()
            .find_map(|line| line.strip_prefix("host: "));
        let host = host.context("`rustc -vV` names no host")?.to_owned();

        let mut names = args.values("--target");
        if names.is_empty() {
            names = args.build_setting("target").unwrap_or_default();
        }
        let mut names = config.build_target_for_cli(names)?;
        let names_target = !names.is_empty();
        if !names_target {
            names.push(host.clone());
        }
        let mut targets = Vec::new();
        for name in names {
            let name = if name == "host-tuple" {
                host.clone()
            } else {
                name
            };
            let rustflags = config.rustflags(name.as_str())?.unwrap_or_default().flags;
            targets.push(Target { name, rustflags });
        }
        let first = targets[0].name.as_str();
        Ok(Self {
            wrapper: wrapper.filter(|wrapper| !wrapper.as_os_str().is_empty()),
            rustdocflags: config.rustdocflags(first)?.unwrap_or_default().flags,
            has_runner: config.runner(first)?.is_some(),
            offline: args.has(&["--offline", "--frozen"]) || config.net.offline == Some(true),
            compiler,
            host,
            targets,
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

/// Cargo starts the compiler in each package's own folder, where a relative path means another file.
fn program_path(name: String) -> std::io::Result<PathBuf> {
    match name.contains(std::path::is_separator) {
        true => std::path::absolute(name),
        false => Ok(name.into()),
    }
}

fn version(rustc: PathBuf) -> Result<String> {
    let mut command = Command::new(rustc);
    let output = command
        .arg("-vV")
        .output()
        .with_context(|| process::cannot_start(&command))?;
    ensure!(
        output.status.success(),
        "`rustc -vV` failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
