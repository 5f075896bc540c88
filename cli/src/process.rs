//! Runs a child so that whoever started us cannot tell the difference.

use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

#[cfg(unix)]
use crate::signals;

/// Cargo's own code for a failure.
pub const FAILURE: u8 = 101;

/// A child that has ended.
pub struct Ended {
    pub id: u32,
    pub status: ExitStatus,
}

/// The cargo that started us, or the one on the path.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

pub fn cannot_start(command: &Command) -> String {
    format!("cannot start `{}`", command.get_program().display())
}

/// Hands this process over to `command`.
pub fn replace(mut command: Command) -> Result<ExitCode> {
    #[cfg(unix)]
    let ended = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let ended = command.status();
    ended.map(end_like).with_context(|| cannot_start(&command))
}

/// Runs `command` to its end. Signals that are sent to us meanwhile go to it.
pub fn supervise(command: &mut Command) -> Result<Ended> {
    #[cfg(unix)]
    signals::prepare(command);
    let mut child = command.spawn().with_context(|| cannot_start(command))?;
    #[cfg(unix)]
    let _forwarding = signals::Forwarding::to(child.id());
    Ok(Ended {
        id: child.id(),
        status: child.wait()?,
    })
}

/// Ends as the child did: by the same signal, or with the same code.
pub fn end_like(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        signals::die_of(signal);
    }
    let code = status.code().unwrap_or(FAILURE.into());
    // Windows has codes that `ExitCode` cannot hold.
    u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
}
