//! Puts together the cargo command, its folders and its environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, bail};

use super::selection::Selection;
use super::{EXIT_DIR, TESTS, cannot_trace, own_runtime, rehearsal};
use crate::args::{Options, Verb};
use crate::cargo_args::CargoArgs;
use crate::plan::{self, Runtime, Session};
use crate::project::Project;
use crate::toolchain::Toolchain;
use crate::{process, relay, runtime, source};

/// The commands of nextest that build. Without one, we add `run`.
const NEXTEST_BUILDS: &[&str] = &["run", "r", "list", "archive", "bench"];

/// A cargo command that builds with tracing, ready to start.
pub struct Launch {
    pub command: Command,
    /// Whether cargo starts programs through a configured runner.
    pub has_runner: bool,
}

impl Launch {
    /// `words` are the user's arguments for cargo. The runtime is built here if need be.
    pub fn prepare(options: &Options, verb: Verb, mut words: Vec<OsString>) -> Result<Self> {
        let mut verbs = vec![OsString::from(verb.name())];
        if verb == Verb::Nextest {
            let is_named = words
                .first()
                .is_some_and(|word| NEXTEST_BUILDS.iter().any(|name| word == name));
            verbs.push(if is_named {
                words.remove(0)
            } else {
                "run".into()
            });
        }
        let args = CargoArgs::new(verb, words);
        // Cargo would refuse these too, but only after the runtime is built, and without saying why.
        if let Some(option) = ["--deps", "--stack", "--strict"]
            .into_iter()
            .find(|&name| args.has(&[name]))
        {
            bail!(
                "`{option}` must come before `{0}` or straight after it, ahead of cargo's arguments",
                verb.name()
            );
        }
        let toolchain = Toolchain::find(&args)?;
        let project = Project::load(&args, &options.deps, &toolchain.platforms())?;
        let selection = Selection::new(&project, options, &args)?;
        let setup = Setup::new(options, &args, &toolchain, &project, &selection)?;

        let before_waiting = || rehearsal::check_arguments(&setup, &verbs, &args);
        let mut runtimes = match selection.own_runtime {
            Some(_) => own_runtime::build(&setup, verb, &args, &selection, &before_waiting)?,
            None => BTreeMap::new(),
        };
        if runtimes.is_empty() {
            runtimes = cached_runtimes(options, &toolchain, &setup.build_folder, &before_waiting)?;
        }
        if selection.own_runtime.is_some() {
            own_runtime::remember(&setup, &runtimes)?;
        }
        if !runtimes.is_empty() {
            selection.announce(&project);
        }
        let mut command = setup.cargo(&verbs, &setup.session(runtimes))?;
        command
            .args(args.without(&["--target-dir"]))
            .args(args.trailing());
        Ok(Self {
            command,
            has_runner: toolchain.has_runner,
        })
    }
}

/// What every cargo command for this build has in common.
pub struct Setup<'a> {
    options: &'a Options,
    toolchain: &'a Toolchain,
    pub build_folder: PathBuf,
    shows_json: bool,
    settings: Vec<OsString>,
    plans: Vec<(String, String)>,
}

impl<'a> Setup<'a> {
    fn new(
        options: &'a Options,
        args: &CargoArgs,
        toolchain: &'a Toolchain,
        project: &Project,
        selection: &Selection<'_>,
    ) -> Result<Self> {
        let (target_folder, build_folder) = output_folders(project, args, options)?;
        let mut settings: Vec<OsString> = vec!["--target-dir".into(), target_folder.clone().into()];
        if build_folder != target_folder {
            let folder = toml::Value::from(build_folder.to_string_lossy().as_ref());
            settings.push(format!("--config=build.build-dir={folder}").into());
        }
        if !toolchain.names_target && selection.overlaps_host(project) {
            let units = plan::HOST_CODEGEN_UNITS;
            settings.extend(["dev", "release"].map(|profile| {
                format!("--config=profile.{profile}.build-override.codegen-units={units}").into()
            }));
        }
        Ok(Self {
            options,
            toolchain,
            build_folder,
            shows_json: args.values("--message-format").concat().contains("json"),
            settings,
            plans: selection.plans(project)?,
        })
    }

    pub fn session(&self, runtimes: BTreeMap<String, Runtime>) -> Session {
        Session {
            runtimes,
            build_folder: self.build_folder.clone(),
            inner_wrapper: self.toolchain.wrapper.clone(),
            names_target: self.toolchain.names_target,
            stack: self.options.stack,
            shows_json: self.shows_json,
            only_packages: None,
        }
    }

    pub fn cargo(&self, verbs: &[OsString], session: &Session) -> Result<Command> {
        let mut command = process::cargo();
        command.args(verbs).args(&self.settings);
        // We may be running inside another `cargo smartcatch`.
        for (name, _) in env::vars_os() {
            let is_ours = |name: &str| {
                name.starts_with(plan::PACKAGE_PREFIX)
                    || [plan::STRICT, EXIT_DIR, TESTS].contains(&name)
            };
            if name.to_str().is_some_and(is_ours) {
                command.env_remove(name);
            }
        }
        let wrapper = env::current_exe()?;
        let version = (env!("CARGO_PKG_VERSION"), fs::metadata(&wrapper)?.len());
        command.env(plan::VERSION, plan::digest((version, &session.runtimes)));
        command
            .env(relay::COMMAND, &wrapper)
            .env("RUSTC_WRAPPER", wrapper)
            .env(plan::SESSION, serde_json::to_string(session)?);
        command.envs(self.plans.clone());
        command.envs(self.options.strict.then_some((plan::STRICT, "1")));
        command.envs(self.options.stack.then_some(("SMARTCATCH_TRACE", "1")));
        // Rustdoc has no wrapper, and doctests link traced crates.
        let mut rustdocflags = self.toolchain.rustdocflags.clone();
        rustdocflags.extend(
            session
                .runtimes
                .values()
                .flat_map(Runtime::flags_for_dependents),
        );
        command.env("CARGO_ENCODED_RUSTDOCFLAGS", rustdocflags.join("\x1f"));
        Ok(command)
    }
}

/// Our own target and build folders. In the user's, cargo would mix traced and plain output.
fn output_folders(
    project: &Project,
    args: &CargoArgs,
    options: &Options,
) -> Result<(PathBuf, PathBuf)> {
    let metadata = &project.metadata;
    let target = match args.values("--target-dir").pop() {
        Some(folder) => source::normalize(&std::path::absolute(folder)?),
        None => metadata.target_directory.clone().into(),
    };
    let build = metadata
        .build_directory
        .as_ref()
        .filter(|&folder| *folder != metadata.target_directory);
    let build = build.map_or_else(|| target.clone(), PathBuf::from);
    // `--stack` changes every traced crate, so switching would otherwise rebuild them.
    let ours = |folder: PathBuf| {
        folder.join(match options.stack {
            false => "smartcatch",
            true => "smartcatch/stack",
        })
    };
    Ok((ours(target), ours(build)))
}

fn cached_runtimes(
    options: &Options,
    toolchain: &Toolchain,
    build_folder: &Path,
    before_waiting: &dyn Fn() -> Result<()>,
) -> Result<BTreeMap<String, Runtime>> {
    let mut runtimes = BTreeMap::new();
    for target in &toolchain.targets {
        let request = runtime::Request {
            compiler: &toolchain.compiler,
            target: &target.name,
            rustflags: &target.rustflags,
            stack: options.stack,
            offline: toolchain.offline,
            wrapper: toolchain.wrapper.as_deref(),
            spare_cache: &build_folder.join("runtime"),
        };
        match runtime::provide(&request, before_waiting) {
            Ok(runtime) => {
                let key = if toolchain.names_target {
                    target.name.clone()
                } else {
                    String::new()
                };
                runtimes.insert(key, runtime);
            }
            Err(error) => cannot_trace(
                options,
                format!(
                    "anything for {}: the runtime does not build: {error:#}",
                    target.name
                ),
            )?,
        }
    }
    Ok(runtimes)
}
