//! Our role as `RUSTC_WRAPPER`: compiles a shadow copy of each traced crate in place of the original.

mod call;
mod dep_info;
mod messages;
mod shadow;
mod traced;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

use self::call::Call;
use crate::plan::{self, INJECTED, Plan, Runtime, Session};
use crate::{process, source};

/// `words` are the compiler and its arguments.
pub fn run(session: &Session, words: Vec<OsString>) -> Result<ExitCode> {
    let wrapper = session.inner_wrapper.clone().map(PathBuf::into_os_string);
    let words: Vec<OsString> = wrapper.into_iter().chain(words).collect();
    let Some(call) = Call::new(&words).filter(|call| is_ours(session, call)) else {
        let (program, args) = words.split_first().context("no compiler was named")?;
        let mut command = Command::new(program);
        command.args(args);
        return process::replace(command);
    };
    let name = std::env::var("CARGO_PKG_NAME").unwrap_or_default();
    if session
        .only_packages
        .as_ref()
        .is_some_and(|names| !names.contains(&name) || call.has("--test"))
    {
        return Ok(ExitCode::FAILURE);
    }
    let target = call
        .value("--target")
        .filter(|_| session.names_target)
        .unwrap_or_default()
        .to_owned();
    let key = if call.codegen("panic") == Some("abort") {
        format!("{target} abort")
    } else {
        target.clone()
    };
    let runtime = session
        .runtimes
        .get(&key)
        .or_else(|| session.runtimes.get(&target));
    let mut call = call.with(
        runtime
            .iter()
            .flat_map(|runtime| runtime.flags_for_dependents()),
    );
    if runs_on_host(session, &call) {
        return call.run().map(process::end_like);
    }
    if session.stack {
        call = with_stack_flags(call);
    }
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let variable = Plan::variable(&package);
    let plan = Plan::from_env(&variable)?;
    let is_library = call.crate_name() == name && !call.has("--test");
    let status = match (&plan, runtime) {
        (Some(Plan::Trace(rules)), Some(runtime)) => source::with_deep_stack(|| {
            traced::compile(&call, runtime, rules, &package, session.shows_json)
        })?,
        (Some(Plan::Forward), Some(runtime)) if is_library => forward(&call, runtime)?,
        (Some(Plan::Serve), _) if is_library => {
            std::fs::write(call.sibling(plan::SERVES), key)?;
            // Its build script cannot see the flags that we add.
            call.clone()
                .with(session.stack.then_some("--cfg=smartcatch_frame_pointers"))
                .with([crate::profile::COUNTING])
                .run()?
        }
        _ => call.run()?,
    };
    if status.success() {
        dep_info::add_variable(&call, &variable)?;
        if matches!(plan, Some(Plan::Trace(_) | Plan::Forward)) {
            dep_info::add_variable(&call, plan::VERSION)?;
        }
    }
    Ok(process::end_like(status))
}

/// A test or a program may run a cargo of its own, which inherits our variables.
fn is_ours(session: &Session, call: &Call) -> bool {
    let folder = source::normalize(call.out_folder());
    folder
        .strip_prefix(source::normalize(&session.build_folder))
        .is_ok_and(|inside| !inside.starts_with("tmp"))
}

/// Whether the crate is a build script or a macro, or is built for one.
fn runs_on_host(session: &Session, call: &Call) -> bool {
    let is_build_script = call.crate_name().starts_with("build_script_")
        && std::env::var_os("CARGO_BIN_NAME").is_none();
    is_build_script
        || call.values("--extern").any(|name| name == "proc_macro")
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

fn injection(runtime: &Runtime) -> [String; 2] {
    [
        format!("--extern={INJECTED}={}", runtime.library.display()),
        format!("--cfg={INJECTED}"),
    ]
}

/// Compiles the project's own copy of smartcatch as a front for ours, so there is one runtime.
fn forward(call: &Call, runtime: &Runtime) -> Result<ExitStatus> {
    let root = call.sibling("forward.rs");
    let source = format!("#![no_std]\npub use ::{INJECTED}::*;\n");
    if std::fs::read_to_string(&root).ok().as_ref() != Some(&source) {
        std::fs::write(&root, source)?;
    }
    let status = call
        .clone()
        .with_input(&root)
        .with(injection(runtime))
        .with(["--allow=warnings"])
        .run()?;
    if status.success() {
        // The file is younger than the build, so cargo would take it for an edit.
        dep_info::replace_path(call, &root, &std::path::absolute(call.input())?)?;
    }
    Ok(status)
}
