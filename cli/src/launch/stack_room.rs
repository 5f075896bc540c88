//! A traced function has a larger frame, so the programs that cargo starts get larger stacks.

use std::process::Command;

use crate::toolchain::{THREAD_STACK, Toolchain};

/// Only address space is taken, until a program recurses that deep.
const FACTOR: usize = 8;
/// A 32-bit program has little of that.
const NARROW_FACTOR: usize = 2;
/// The standard library's.
const DEFAULT_THREAD_STACK: usize = 2 << 20;

pub fn make(cargo: &mut Command, toolchain: &Toolchain) {
    let mut targets = toolchain.targets.iter();
    let is_wide = targets.all(|target| target.name.contains("64"));
    let factor = if is_wide { FACTOR } else { NARROW_FACTOR };
    let bytes = (toolchain.thread_stack.unwrap_or(DEFAULT_THREAD_STACK)).saturating_mul(factor);
    match toolchain.forces_thread_stack {
        true => cargo.arg(format!("--config=env.{THREAD_STACK}.value='{bytes}'")),
        false => cargo.env(THREAD_STACK, bytes.to_string()),
    };
    #[cfg(unix)]
    widen_main_stack(cargo, factor);
}

/// If the system refuses, the stack stays as it is.
#[cfg(unix)]
fn widen_main_stack(cargo: &mut Command, factor: usize) {
    let widen = move || {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: `limit` outlives both calls.
        unsafe {
            if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 {
                let wanted = limit.rlim_cur.saturating_mul(factor as libc::rlim_t);
                limit.rlim_cur = wanted.min(limit.rlim_max);
                libc::setrlimit(libc::RLIMIT_STACK, &limit);
            }
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls, which is safe after `fork`.
    unsafe { std::os::unix::process::CommandExt::pre_exec(cargo, widen) };
}
