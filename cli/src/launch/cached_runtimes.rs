//! The runtimes from the cache that one build needs.

use std::collections::BTreeMap;

use anyhow::Result;

use super::gaps::cannot_trace;
use super::rehearsal;
use super::setup::Setup;
use crate::plan::{self, Runtime};
use crate::runtime;

/// Adds those that `runtimes` lacks: it is empty, or has the project's own copy.
pub fn complete(setup: &Setup<'_>, runtimes: &mut BTreeMap<String, Runtime>) -> Result<()> {
    let toolchain = setup.toolchain;
    let provide = |target: &str, rustflags: &[String], what: &str| {
        let request = runtime::Request {
            rustc: &toolchain.rustc,
            config: &toolchain.config,
            compiler: &toolchain.compiler,
            target,
            rustflags,
            stack: setup.options.stack,
            offline: toolchain.offline,
            wrapper: toolchain.wrapper.as_deref(),
            cache: &setup.cache,
        };
        runtime::provide(&request, &|| rehearsal::check_arguments(setup))
            .map(Some)
            .or_else(|error| {
                let what = format!("{what} for {target}: the runtime does not build: {error:#}");
                cannot_trace(setup.options.strict, what).map(|()| None)
            })
    };
    if runtimes.is_empty() {
        for target in &toolchain.targets {
            let key = if toolchain.names_target {
                &target.name
            } else {
                ""
            };
            let runtime = provide(&target.name, &target.rustflags, "anything")?;
            runtimes.extend(runtime.map(|runtime| (key.to_owned(), runtime)));
        }
    }
    if setup.plans.traces_build_script && !runtimes.is_empty() {
        // Where a target is named, the user's flags are for it alone.
        let rustflags = match toolchain.names_target {
            true => &[],
            false => toolchain.targets[0].rustflags.as_slice(),
        };
        let runtime = provide(&toolchain.host, rustflags, "build scripts")?;
        runtimes.extend(runtime.map(|runtime| (plan::HOST.to_owned(), runtime)));
    }
    Ok(())
}
