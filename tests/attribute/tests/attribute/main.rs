//! The attribute and the runtime, as a user sees them.

mod compile;
mod ecosystem;
mod logging;
mod programs;
mod reach;
mod sources;
mod switch;
mod uncaught;

use std::process::{Command, Output};

/// Runs a program without the variables that would change its reports.
fn run(command: &mut Command) -> (Output, String, String) {
    for variable in ["SMARTCATCH_TRACE", "RUST_BACKTRACE", "CLICOLOR_FORCE"] {
        if command.get_envs().all(|(name, _)| name != variable) {
            command.env_remove(variable);
        }
    }
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    (output, stdout, stderr)
}
