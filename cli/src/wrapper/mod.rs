//! Our role as `RUSTC_WRAPPER`: compiles a shadow copy of each traced crate in place of the original.

mod call;
mod dep_info;
mod derives;
mod gaps;
mod messages;
mod own_copy;
mod remap;
mod shadow;
mod traced;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result};
use fs4::fs_std::FileExt;
use smartcatch::__private::command::EXIT_DIR;

use self::call::Call;
use crate::plan::{self, Plan, Runtime, Session, Subject};
use crate::{layout, paths, process, source};

/// `words` are the compiler and its arguments, or else arguments for rustdoc.
pub fn run(session: &Session, words: Vec<OsString>) -> Result<ExitCode> {
    if words.first().is_some_and(|word| call::is_option(word)) {
        let flags = session
            .runtimes
            .values()
            .flat_map(Runtime::flags_for_dependents);
        let mut command = Command::new(&session.inner_rustdoc);
        command.args(words).args(flags);
        return process::replace(command);
    }
    let wrapper = session.inner_wrapper.clone().map(PathBuf::into_os_string);
    let words: Vec<OsString> = wrapper.into_iter().chain(words).collect();
    let Some(call) = Call::new(&words).filter(|call| is_ours(session, call)) else {
        let (program, args) = words.split_first().context("no compiler was named")?;
        let mut command = Command::new(program);
        command.args(args);
        return process::replace(command);
    };
    let package = Package::from_env();
    if (session.only_packages.as_ref())
        .is_some_and(|names| !names.contains(&package.name) || call.has("--test"))
    {
        return Ok(ExitCode::FAILURE);
    }
    forget_build_script_reports();
    // A cargo that was stopped leaves its compiler calls running, and they write the same files.
    let turn = fs::File::create(call.sibling("lock"))?;
    let in_use = fs::File::create(session.build_folder.join(plan::IN_USE))?;
    // Like cargo, do without where the file system has no locks.
    let _ = FileExt::lock_shared(&in_use).and_then(|()| FileExt::lock_exclusive(&turn));
    let unfinished = call.sibling(plan::UNFINISHED);
    fs::write(&unfinished, "")?;
    let status = compile(session, &call, &package)?;
    if status.success() {
        fs::remove_file(unfinished)?;
    }
    Ok(process::end_like(status))
}

/// Traced build scripts leave exit reports as the program does, and where the command cannot learn
/// the program's process id it prints the newest. A compiler call follows every script that succeeds.
fn forget_build_script_reports() {
    let reports = env::var_os(EXIT_DIR).and_then(|folder| fs::read_dir(folder).ok());
    for report in reports.into_iter().flatten().flatten() {
        let _ = fs::remove_file(report.path());
    }
}

/// What cargo says of the package that it is compiling.
struct Package {
    name: String,
    folder: PathBuf,
    is_primary: bool,
}

impl Package {
    fn from_env() -> Self {
        Self {
            name: env::var("CARGO_PKG_NAME").unwrap_or_default(),
            folder: env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into(),
            is_primary: env::var_os("CARGO_PRIMARY_PACKAGE").is_some(),
        }
    }

    /// Its plan, and the variables that were read to find it.
    fn plan(&self) -> Result<(Option<Plan>, Vec<String>)> {
        let rest = if self.is_primary {
            Subject::Primary
        } else {
            Subject::Others
        };
        let mut variables = Vec::new();
        for subject in [
            Subject::Folder(&self.folder),
            Subject::Name(&self.name),
            rest,
        ] {
            let variable = subject.variable();
            let plan = Plan::from_env(&variable)?;
            variables.push(variable);
            if plan.is_some() {
                return Ok((plan, variables));
            }
        }
        Ok((None, variables))
    }
}

fn compile(session: &Session, call: &Call, package: &Package) -> Result<ExitStatus> {
    let is_script = is_build_script(call);
    let (key, runtime) = runtime_for(session, call, is_script);
    let flags = runtime.into_iter().flat_map(Runtime::flags_for_dependents);
    let mut call = call.clone().with(flags);
    let (plan, mut variables) = package.plan()?;
    let is_left_alone = match is_script {
        true => !matches!(&plan, Some(Plan::Trace(rules)) if rules.traces_build_script),
        false => runs_on_host(session, &call),
    };
    if is_left_alone {
        // Only a member's build script can come to be traced, and to run one again may take long.
        let is_member = call.input().is_relative() || package.is_primary;
        let is_macro = call.value("--crate-type") == Some("proc-macro");
        let is_marking =
            is_macro && matches!(&plan, Some(Plan::Trace(rules)) if rules.traces_derives);
        let may_change = is_script && is_member || is_macro && !is_member || is_marking;
        let status = match is_marking {
            true => source::with_deep_stack(|| derives::compile(session, &call, &package.folder))?,
            false => call.run()?,
        };
        if status.success() {
            let variables = if may_change {
                variables
            } else {
                vec![plan::SEEN.to_owned()]
            };
            dep_info::add_variables(&call, &variables)?;
        }
        return Ok(status);
    }
    if session.stack {
        call = with_stack_flags(call);
    }
    let is_library = call.crate_name() == package.name && !call.has("--test");
    let status = match (&plan, runtime) {
        (Some(Plan::Trace(rules)), Some(runtime)) => source::with_deep_stack(|| {
            traced::compile(session, &call, runtime, rules, &package.folder)
        })?,
        (Some(Plan::Forward), Some(runtime)) if is_library => own_copy::forward(&call, runtime)?,
        (Some(Plan::Serve), _) if is_library => own_copy::serve(&call, session, key)?,
        _ => call.run()?,
    };
    if status.success() {
        if matches!(plan, Some(Plan::Trace(_) | Plan::Forward)) {
            variables.push(plan::VERSION.to_owned());
        }
        dep_info::add_variables(&call, &variables)?;
        if plan.is_none() && package.is_primary {
            let gap = format!(
                "`{}`: it is neither a member of the workspace that smartcatch read nor named in `--deps`",
                package.name
            );
            gaps::report(&call, &[gap])?;
        }
    }
    Ok(status)
}

/// The crate's key in [`Session::runtimes`], and the runtime that fits it.
fn runtime_for<'a>(
    session: &'a Session,
    call: &Call,
    is_script: bool,
) -> (String, Option<&'a Runtime>) {
    let target = match is_script {
        true => Some(plan::HOST),
        false => call.value("--target").filter(|_| session.names_target),
    };
    let target = target.unwrap_or_default();
    let key = match call.codegen("panic") {
        Some("abort") => format!("{target} abort"),
        _ => target.to_owned(),
    };
    let runtime = session
        .runtimes
        .get(&key)
        .or_else(|| session.runtimes.get(target));
    (key, runtime)
}

/// A build script, a test or a program may run a cargo of its own, which inherits our variables.
/// Its target folder may even be inside ours.
fn is_ours(session: &Session, call: &Call) -> bool {
    let (out, build) = (
        paths::real(call.out_folder()),
        paths::real(&session.build_folder),
    );
    let for_target = call
        .value("--target")
        .map(|target| layout::target_folder(&build, target));
    let mut inside = out.ancestors().take_while(|folder| *folder != build);
    out.starts_with(&build)
        && inside
            .find(|folder| layout::is_profile_folder(folder))
            .and_then(|profile| profile.parent())
            .is_none_or(|root| root == build || Some(root) == for_target.as_deref())
}

fn is_build_script(call: &Call) -> bool {
    call.crate_name().starts_with("build_script_")
        && call.value("--crate-type") == Some("bin")
        && env::var_os("CARGO_BIN_NAME").is_none()
}

/// Whether the crate is a macro, or is built for a macro or a build script.
fn runs_on_host(session: &Session, call: &Call) -> bool {
    call.values("--extern").any(|name| name == "proc_macro")
        || call.codegen("codegen-units") == Some(plan::HOST_CODEGEN_UNITS)
        || (session.names_target && call.value("--target").is_none())
}

fn with_stack_flags(call: Call) -> Call {
    // Line tables alone would leave functions without their modules' names.
    let has_names = matches!(
        call.codegen("debuginfo"),
        Some("1" | "limited" | "2" | "full")
    );
    let line_tables = (!has_names).then_some("-Cdebuginfo=limited");
    call.with(["-Cforce-frame-pointers=yes", "-Cstrip=none"])
        .with(line_tables)
}
