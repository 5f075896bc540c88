//! Runs a child so that whoever started us cannot tell the difference.

use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result};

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
pub fn supervise(mut command: Command) -> Result<Ended> {
    #[cfg(target_os = "linux")]
    signals::end_with_us(&mut command);
    let mut child = command.spawn().with_context(|| cannot_start(&command))?;
    #[cfg(unix)]
    let _forwarding = signals::Forwarding::to(child.id())?;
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
    let code = status.code().unwrap_or(crate::FAILURE.into());
    // Windows has codes that `ExitCode` cannot hold.
    u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
}

#[cfg(unix)]
mod signals {
    use std::io;

    use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int};
    use signal_hook_registry::SigId;

    /// Passes signals on until it is dropped.
    pub struct Forwarding(Vec<SigId>);

    impl Forwarding {
        pub fn to(child: u32) -> io::Result<Self> {
            let forward = |signal: c_int| {
                let action = move |info: &libc::siginfo_t| {
                    // SAFETY: the kernel fills in the sender of these signals; 0 means itself.
                    let is_from_terminal =
                        unsafe { info.si_pid() } == 0 && matches!(signal, SIGINT | SIGQUIT);
                    // The terminal signals the whole group, so the child has those already.
                    if !is_from_terminal {
                        // SAFETY: `kill` touches no memory.
                        unsafe { libc::kill(child.cast_signed(), signal) };
                    }
                };
                // SAFETY: the action only calls `kill`, which is safe in a signal handler.
                unsafe { signal_hook_registry::register_sigaction(signal, action) }
            };
            let signals = [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
            signals
                .into_iter()
                .map(forward)
                .collect::<io::Result<_>>()
                .map(Self)
        }
    }

    impl Drop for Forwarding {
        fn drop(&mut self) {
            for &id in &self.0 {
                signal_hook_registry::unregister(id);
            }
        }
    }

    /// SIGKILL cannot be forwarded, so the kernel is asked to.
    #[cfg(target_os = "linux")]
    pub fn end_with_us(command: &mut std::process::Command) {
        let ask = || {
            // SAFETY: this request takes a signal number and touches no memory.
            unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
            Ok(())
        };
        // SAFETY: the closure makes one system call, which is safe after `fork`.
        unsafe { std::os::unix::process::CommandExt::pre_exec(command, ask) };
    }

    pub fn die_of(signal: c_int) {
        let no_core = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: `no_core` outlives the call, and the others take plain numbers.
        unsafe {
            // Our core file would replace the program's.
            libc::setrlimit(libc::RLIMIT_CORE, &no_core);
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
