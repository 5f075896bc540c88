//! Starts cargo with ourselves as the compiler's wrapper.

mod audit;
mod cached_runtimes;
mod folders;
mod gaps;
mod hint;
mod no_std;
mod own_runtime;
mod plans;
mod prepare;
mod rehearsal;
mod reports;
mod reuse;
mod selection;
mod setup;
mod stack_room;
mod tree;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

pub use self::prepare::Launch;
use crate::args::{Options, Verb};
use crate::cargo_args::CargoArgs;
use crate::process;

/// Runs `cargo <verb> <words>` with tracing.
pub fn run(options: &Options, verb: Verb, words: Vec<OsString>) -> Result<ExitCode> {
    if CargoArgs::new(verb, words.clone()).has(&["--help", "-h"]) {
        let mut command = process::cargo();
        command.arg(verb.name()).args(words);
        return process::replace(command);
    }
    let launch = Launch::prepare(options, verb, words)?;
    let status = match verb {
        Verb::Build | Verb::Check | Verb::Install => launch.wait()?.status,
        Verb::Test | Verb::Bench | Verb::Nextest => launch.run_tests()?,
        Verb::Run => launch.run_program()?,
    };
    Ok(process::end_like(status))
}
