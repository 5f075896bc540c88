//! What every cargo command for one build has in common.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use super::folders::Folders;
use super::plans::Plans;
use super::stack_room;
use crate::args::{Options, Verb};
use crate::cache::Cache;
use crate::cargo_args::CargoArgs;
use crate::plan::{self, Runtime, Session};
use crate::toolchain::{Target, Toolchain};
use crate::{process, relay};

pub struct Setup<'a> {
    pub options: &'a Options,
    pub args: &'a CargoArgs,
    pub toolchain: &'a Toolchain,
    pub folders: Folders,
    pub cache: Cache,
    pub plans: Plans,
    /// The command itself.
    pub wrapper: PathBuf,
}

impl Setup<'_> {
    pub fn session(&self, runtimes: BTreeMap<String, Runtime>) -> Session {
        let formats = ["--message-format", "--cargo-message-format"];
        let formats = formats.map(|option| self.args.values(option).concat());
        Session {
            runtimes,
            build_folder: self.folders.build.clone(),
            retry_file: self
                .folders
                .build
                .join(format!("retry-{}", std::process::id())),
            shadows: self.cache.shadows(),
            wrapper: self.wrapper.clone(),
            inner_wrapper: self.toolchain.wrapper.clone(),
            inner_rustdoc: self.toolchain.rustdoc.clone(),
            names_target: self.toolchain.names_target,
            stack: self.options.stack,
            is_executable: self.is_executable(),
            shows_json: formats.concat().contains("json"),
            only_packages: None,
        }
    }

    /// Whether traced code can be compiled with [`plan::EXECUTABLE_CODE`].
    pub fn is_executable(&self) -> bool {
        let has_default_model = |target: &Target| {
            let is_model = |flag: &String| flag.replace('_', "-").contains("relocation-model");
            target.name.contains("-unknown-linux-") && !target.rustflags.iter().any(is_model)
        };
        self.plans.reaches_only_programs && self.toolchain.targets.iter().all(has_default_model)
    }

    /// The arguments that make cargo build apart what macros and build scripts use, if it must.
    pub fn host_settings(&self) -> Vec<String> {
        let is_needed = !self.toolchain.names_target && self.plans.overlaps_host;
        let units = plan::HOST_CODEGEN_UNITS;
        let setting =
            |profile| format!("--config=profile.{profile}.build-override.codegen-units={units}");
        let profiles = ["dev", "release"].into_iter();
        profiles.filter(|_| is_needed).map(setting).collect()
    }

    /// Cargo with `words`, and then our settings, which so override any `--config` among them.
    pub fn cargo(&self, words: &[OsString], session: &Session) -> Result<Command> {
        let mut command = cargo_outside_any_session();
        command.args(words).args(self.folders.arguments());
        command.args(self.host_settings());
        if self.args.verb == Verb::Test {
            stand_in_for_rustdoc(&mut command, &self.wrapper);
        }
        stack_room::make(&mut command, self.toolchain);
        let version = (
            env!("CARGO_PKG_VERSION"),
            fs::metadata(&self.wrapper)?.len(),
            session.is_executable,
        );
        command
            .env(plan::VERSION, plan::digest((version, &session.runtimes)))
            .env(relay::COMMAND, &self.wrapper)
            .env("RUSTC_WRAPPER", &self.wrapper)
            .env(plan::SESSION, serde_json::to_string(session)?)
            .envs(self.plans.variables.clone())
            .envs(self.options.strict.then_some((plan::STRICT, "1")));
        Ok(command)
    }
}

/// We may be running inside another `cargo smartcatch`.
pub fn cargo_outside_any_session() -> Command {
    let mut command = process::cargo();
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(plan::PREFIX.as_bytes()) {
            command.env_remove(name);
        }
    }
    command
}

/// Doctests link traced crates, and rustdoc has no wrapper. Flags for it would have to repeat the
/// user's own, in a variable that the tests inherit.
fn stand_in_for_rustdoc(command: &mut Command, wrapper: &Path) {
    if env::var_os("RUSTDOC").is_some() {
        command.env("RUSTDOC", wrapper);
    } else {
        let wrapper = toml::Value::from(wrapper.to_string_lossy().as_ref());
        command.arg(format!("--config=build.rustdoc={wrapper}"));
    }
}
