//! Compiles the project's own copy of smartcatch, so that the program has one runtime.

use std::fs;
use std::path::PathBuf;
use std::process::ExitStatus;

use anyhow::Result;

use super::call::Call;
use super::{dep_info, gaps};
use crate::plan::{self, Runtime, Served, Session};
use crate::source::INJECTED;

/// Makes the copy a front for `runtime`, if that offers all that the copy does.
pub fn forward(call: &Call, runtime: &Runtime) -> Result<ExitStatus> {
    let options = call.values("--cfg");
    let features: Vec<&str> = options
        .filter_map(|option| Some(option.strip_prefix("feature=")?.trim_matches('"')))
        .collect();
    let version = std::env::var("CARGO_PKG_VERSION").unwrap_or_default();
    if !features.contains(&"std") {
        return call.run(); // It has no runtime.
    }
    if !plan::can_forward(&version, features) {
        let status = call.run()?;
        if status.success() {
            let gap = "for the project's copy of smartcatch: without the dependency graph, it keeps a runtime of its own";
            gaps::report(call, &[gap.to_owned()])?;
        }
        return Ok(status);
    }
    let root = call.sibling("forward.rs");
    let source = format!("#![no_std]\npub use ::{INJECTED}::*;\n");
    if fs::read_to_string(&root).ok().as_ref() != Some(&source) {
        fs::write(&root, source)?;
    }
    let status = call
        .clone()
        .with_input(&root)
        .with(runtime.flags_for_traced())
        .with(["--allow=warnings"])
        .run()?;
    if status.success() {
        // The file is younger than the build, so cargo would take it for an edit.
        dep_info::replace_path(call, &root, &std::path::absolute(call.input())?)?;
    }
    Ok(status)
}

/// Makes the copy the runtime for traced crates. `key` is its place in [`Session::runtimes`].
pub fn serve(call: &Call, session: &Session, key: String) -> Result<ExitStatus> {
    // Cargo tells a crate only where its own dependencies are, and the copy may not be one.
    let folders = call
        .values("-L")
        .filter_map(|value| value.strip_prefix("dependency="));
    let search = folders
        .map(PathBuf::from)
        .chain([call.out_folder().to_owned()]);
    let served = Served {
        key,
        search: search.collect(),
    };
    fs::write(call.sibling(plan::SERVES), serde_json::to_vec(&served)?)?;
    // Its build script cannot see the flags that we add.
    call.clone()
        .with(session.stack.then_some("--cfg=smartcatch_frame_pointers"))
        .run()
}
