//! Puts together the cargo command, and sees it through.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::{env, fs};

use anyhow::{Result, bail};
use smartcatch::__private::command::UNTRACED_PACKAGES;
use tempfile::TempDir;

use super::audit::Audit;
use super::folders::Folders;
use super::plans::Plans;
use super::reports::{ChildReports, ExitReports};
use super::selection::Selection;
use super::setup::{self, Setup};
use super::{cached_runtimes, hint, no_std, own_runtime, rehearsal, reuse};
use crate::args::{self, Options, Verb};
use crate::cache::Cache;
use crate::cargo_args::CargoArgs;
use crate::process::{self, Ended};
use crate::project::Project;
use crate::toolchain::Toolchain;
use crate::{layout, status};

const REPORT: &str = "SMARTCATCH_REPORT";

/// A cargo command that builds with tracing, ready to start.
pub struct Launch {
    pub command: Command,
    /// Whether cargo starts programs through a configured runner.
    has_runner: bool,
    /// Nothing, if cargo compiles nothing.
    build: Option<Build>,
}

struct Build {
    audit: Audit,
    target_folder: PathBuf,
    retry_file: PathBuf,
    _in_use: Option<fs::File>,
    _temporary: Option<TempDir>,
}

impl Launch {
    /// `words` are the user's arguments for cargo. The runtime is built here if need be.
    pub fn prepare(options: &Options, verb: Verb, words: Vec<OsString>) -> Result<Self> {
        let args = CargoArgs::new(verb, words);
        // Cargo would refuse these too, but without saying why.
        let mut ours = args::SETTINGS.into_iter().chain(args::SWITCHES);
        if let Some(option) = ours.find(|&name| args.has(&[name])) {
            bail!(
                "`{option}` must come before `{0}` or straight after it, ahead of cargo's arguments",
                verb.name()
            );
        }
        let mut launch = match args.builds() {
            true => Self::building(options, &args)?,
            false => Self::passing_on(&args),
        };
        let default = options
            .default_report(verb)
            .filter(|_| env::var_os(REPORT).is_none());
        let report = options.report.as_deref().or(default);
        launch
            .command
            .args(args.trailing())
            .envs(report.map(|level| (REPORT, level)))
            .envs(
                options
                    .report_to
                    .iter()
                    .map(|place| ("SMARTCATCH_REPORT_TO", place)),
            )
            .envs(options.stack.then_some(("SMARTCATCH_TRACE", "1")));
        Ok(launch)
    }

    fn passing_on(args: &CargoArgs) -> Self {
        let mut command = setup::cargo_outside_any_session();
        command.args(&args.command).args(args.without(&[]));
        Self {
            command,
            has_runner: false,
            build: None,
        }
    }

    fn building(options: &Options, args: &CargoArgs) -> Result<Self> {
        let toolchain = Toolchain::find(args)?;
        let project = load_project(options, args, &toolchain)?;
        let metadata = project.as_ref().map(|project| &project.metadata);
        // `cargo install` picks versions of its own, so what depends on what is known only of members.
        let reusing = (project.as_ref())
            .filter(|project| args.verb != Verb::Install || !project.involves_dependencies());
        let folders = Folders::create(metadata, reusing.is_some(), options, args, &toolchain)?;
        let cache = Cache::open(&folders.build)?;
        let selected = match &project {
            Some(project) => Some((
                project,
                Selection::new(project, options, args, &toolchain, &folders.build)?,
            )),
            None => None,
        };
        let setup = Setup {
            options,
            args,
            toolchain: &toolchain,
            folders,
            cache,
            plans: match &selected {
                Some((project, selection)) => {
                    Plans::for_project(project, selection, options, args.verb)?
                }
                None => Plans::for_download(options)?,
            },
            wrapper: env::current_exe()?,
        };

        let in_use = reusing
            .map(|project| reuse::arrange(&setup, project))
            .transpose()?;
        let mut runtimes = BTreeMap::new();
        match &selected {
            Some((_, selection)) if selection.own_runtime.is_some() => {
                let before_waiting = || rehearsal::check_arguments(&setup);
                runtimes = own_runtime::build(&setup, args.verb, args, selection, &before_waiting)?;
                cached_runtimes::complete(&setup, &mut runtimes)?;
                own_runtime::remember(&setup, &runtimes)?;
            }
            _ => cached_runtimes::complete(&setup, &mut runtimes)?,
        }
        if let Some((project, selection)) = selected.filter(|_| !runtimes.is_empty()) {
            selection.announce(project);
        }

        let session = setup.session(runtimes);
        let words = [args.command.clone(), args.without(&["--target-dir"])].concat();
        let mut command = setup.cargo(&words, &session)?;
        command.env(UNTRACED_PACKAGES, hint::text(project.as_ref(), options));
        let build = &setup.folders.build;
        let targets = toolchain.targets.iter();
        let for_targets = targets.map(|target| layout::target_folder(build, &target.name));
        let audit = Audit {
            roots: [build.clone()].into_iter().chain(for_targets).collect(),
            crates: setup.plans.crates,
            // Any other build may leave out some of the packages in its lock file.
            required: match args.verb {
                Verb::Install => setup.plans.unconfirmed,
                _ => BTreeSet::new(),
            },
            is_strict: options.strict,
        };
        Ok(Self {
            command,
            has_runner: toolchain.targets[0].has_runner,
            build: Some(Build {
                audit,
                target_folder: setup.folders.target,
                retry_file: session.retry_file,
                _in_use: in_use,
                _temporary: setup.folders.temporary,
            }),
        })
    }

    /// Waits for `cargo run`, and prints the program's last report if it fails.
    pub fn run_program(mut self) -> Result<ExitStatus> {
        let reports = ExitReports::collect(&mut self.command)?;
        let has_runner = self.has_runner;
        let ended = self.wait()?;
        if !ended.status.success() {
            // Cargo becomes the program, unless a runner or Windows stands between them.
            reports.print((cfg!(unix) && !has_runner).then_some(ended.id));
        }
        Ok(ended.status)
    }

    /// Waits for tests or benchmarks.
    pub fn run_tests(mut self) -> Result<ExitStatus> {
        let programs = self.build.as_ref().map(|build| &*build.target_folder);
        let _reports = ChildReports::collect(&mut self.command, programs)?;
        Ok(self.wait()?.status)
    }

    /// Runs cargo to its end, and checks that it traced what was planned.
    pub fn wait(mut self) -> Result<Ended> {
        let Some(build) = &self.build else {
            return process::supervise(&mut self.command);
        };
        build.audit.before_build();
        // A stopped build may have had our process id.
        let _ = fs::remove_file(&build.retry_file);
        loop {
            let ended = process::supervise(&mut self.command)?;
            let was_interrupted = ended.status.code().is_none();
            if fs::remove_file(&build.retry_file).is_err() || was_interrupted {
                build.audit.after_build(ended.status.success())?;
                return Ok(ended);
            }
            status::progress("Retrying", "the build");
        }
    }
}

/// There is none for a tool that `cargo install` has yet to fetch.
fn load_project(
    options: &Options,
    args: &CargoArgs,
    toolchain: &Toolchain,
) -> Result<Option<Project>> {
    let is_install = args.verb == Verb::Install;
    if is_install && !args.has(&["--path"]) {
        return Ok(None);
    }
    let mut project = Project::load(args, &options.deps)?;
    // `cargo install` picks versions of its own, so no graph tells what it will build.
    if !is_install
        && (project.involves_dependencies()
            || project.has_unknown_derives()
            || no_std::is_possible(&project.traced()))
    {
        // The graph needs packages that this build may not, which `--offline` cannot fetch. We can
        // do without it, and the build reports any real fault.
        let _ = project.load_graph(args, &toolchain.platforms());
    }
    project.check_deps()?;
    Ok(Some(project))
}
