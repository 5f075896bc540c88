//! Gives a child the signals that were sent to us alone.
//!
//! A signal to the whole process group has reached the child already, and nothing in a signal says
//! how it was addressed. So an idle process in the group, the witness, is asked if it got one too.

use std::io::{self, Read as _, Write as _};
use std::os::unix::process::CommandExt as _;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Once, OnceLock};
use std::time::Duration;
use std::{env, mem, ptr, thread};

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, sigset_t};

const FORWARDED: [c_int; 7] = [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
/// Unlike our own name, so that a signal sent to that name does not look like one to the group.
const WITNESS: &str = "signal-witness";
/// `timeout` and systemd signal their own child first, and the others just after.
const GRACE: Duration = Duration::from_millis(20);

/// The process that gets our signals, or 0. Any that come while there is none are ignored.
static CHILD: AtomicI32 = AtomicI32::new(0);

/// Passes signals on until it is dropped.
pub struct Forwarding(());

impl Forwarding {
    pub fn to(child: u32) -> Self {
        static STARTED: Once = Once::new();
        CHILD.store(child.cast_signed(), Ordering::SeqCst);
        STARTED.call_once(|| {
            // The thread inherits this.
            mask(libc::SIG_BLOCK, &FORWARDED);
            let witness = Witness::start();
            thread::spawn(|| forward(witness));
        });
        Self(())
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        CHILD.store(0, Ordering::SeqCst);
    }
}

fn forward(mut witness: Witness) {
    loop {
        let signal = wait_for(&FORWARDED);
        if !witness.reached_group(signal)
            && let child @ 1.. = CHILD.load(Ordering::SeqCst)
        {
            // SAFETY: `kill` touches no memory.
            unsafe { libc::kill(child, signal) };
        }
    }
}

/// Without a process, it has seen nothing, and every signal is passed on.
struct Witness(Option<Child>);

impl Witness {
    fn start() -> Self {
        let spawn = |program| {
            let mut command = Command::new(program);
            command.arg0(WITNESS).stderr(Stdio::null());
            let block = || {
                mask(libc::SIG_BLOCK, &FORWARDED);
                Ok(())
            };
            // SAFETY: the closure only changes the signal mask, which is safe after `fork`.
            unsafe { command.pre_exec(block) };
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
        };
        Self(env::current_exe().and_then(spawn).ok())
    }

    fn reached_group(&mut self, signal: c_int) -> bool {
        if !self.take(signal) {
            thread::sleep(GRACE);
            if !self.take(signal) {
                return false;
            }
        }
        // Signals in quick succession may merge for one of us and not for the other.
        while take(signal) | self.take(signal) {}
        true
    }

    fn take(&mut self, signal: c_int) -> bool {
        let mut ask = || {
            let process = self.0.as_mut()?;
            let mut byte = [u8::try_from(signal).ok()?];
            process.stdin.as_mut()?.write_all(&byte).ok()?;
            process.stdout.as_mut()?.read_exact(&mut byte).ok()?;
            Some(byte == [1])
        };
        ask().unwrap_or(false)
    }
}

pub fn is_witness() -> bool {
    env::args_os().next().is_some_and(|name| name == WITNESS)
}

/// Answers for each signal number on standard input whether that signal has come.
pub fn witness() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/comm", WITNESS);
    for signal in io::stdin().lock().bytes() {
        io::stdout().write_all(&[take(signal?.into()).into()])?;
        io::stdout().flush()?;
    }
    Ok(())
}

/// SIGKILL cannot be forwarded, so the kernel is asked to. The child's mask is that of our start.
pub fn prepare(command: &mut Command) {
    static INHERITED: OnceLock<sigset_t> = OnceLock::new();
    let inherited = *INHERITED.get_or_init(|| mask(libc::SIG_BLOCK, &[]));
    let in_child = move || {
        // SAFETY: the set outlives the call, and the request takes a plain number.
        unsafe {
            libc::sigprocmask(libc::SIG_SETMASK, &inherited, ptr::null_mut());
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls, which is safe after `fork`.
    unsafe { command.pre_exec(in_child) };
}

pub fn die_of(signal: c_int) {
    let no_core = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `no_core` outlives the call, and the other takes plain numbers.
    unsafe {
        // Our core file would replace the program's.
        libc::setrlimit(libc::RLIMIT_CORE, &no_core);
        libc::signal(signal, libc::SIG_DFL);
    }
    mask(libc::SIG_UNBLOCK, &[signal]);
    // SAFETY: `raise` takes a plain number.
    unsafe { libc::raise(signal) };
}

/// Clears a blocked signal, and tells whether it had come.
fn take(signal: c_int) -> bool {
    let mut pending = set_of(&[]);
    // SAFETY: `pending` is a valid set that outlives both calls.
    let has_come =
        unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 };
    has_come && wait_for(&[signal]) == signal
}

fn wait_for(signals: &[c_int]) -> c_int {
    let mut signal = 0;
    // SAFETY: both pointers are to values that outlive the call.
    unsafe { libc::sigwait(&set_of(signals), &mut signal) };
    signal
}

/// Changes this thread's mask, and returns the earlier one.
fn mask(how: c_int, signals: &[c_int]) -> sigset_t {
    let mut earlier = set_of(&[]);
    // SAFETY: both pointers are to sets that outlive the call.
    unsafe { libc::pthread_sigmask(how, &set_of(signals), &mut earlier) };
    earlier
}

fn set_of(signals: &[c_int]) -> sigset_t {
    // SAFETY: a set is plain numbers, and these functions write only to it.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}
