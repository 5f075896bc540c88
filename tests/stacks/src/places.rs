//! The kinds of stack on which an error can be raised.

use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::{mem, ptr, thread};

use smartcatch::smartcatch;

const STACK_SIZE: usize = 1 << 20;

unsafe extern "C" {
    safe fn c_preserves(callback: extern "C" fn());
    safe fn c_overwrites(callback: extern "C" fn(), value: usize);
    safe fn c_without_tables(callback: extern "C" fn(), value: usize);
}

#[derive(Debug)]
struct Failure;

#[smartcatch]
#[inline(never)]
fn raise() -> Result<(), Failure> {
    if black_box(true) {
        return Err(Failure);
    }
    Ok(())
}

#[inline(always)]
fn inlined_helper() -> Result<(), Failure> {
    black_box(raise())
}

#[smartcatch]
#[inline(never)]
extern "C" fn report() {
    if let Err(error) = inlined_helper() {
        println!("{}", smartcatch::trace_of(&error));
    }
}

#[inline(never)]
pub fn enter(scenario: &str) {
    match scenario {
        "plain" => report(),
        "thread" => thread::spawn(|| enter("plain")).join().unwrap(),
        "deep" => descend(100),
        "tokio" => in_a_task(),
        "c-preserves" => c_preserves(report),
        "c-zero" => c_overwrites(report, 0),
        "c-wild" => c_overwrites(report, usize::MAX - 15),
        "c-stack-data" => {
            let data = black_box([7usize; 4]);
            c_overwrites(report, data.as_ptr().addr());
        }
        "c-without-tables" => c_without_tables(report, 0),
        "qsort" => in_qsort(),
        "stacker" => stacker::grow(STACK_SIZE, || report()),
        "coroutine" => {
            corosensei::Coroutine::<(), (), ()>::new(|_, ()| report()).resume(());
        }
        "ucontext" => in_a_context(),
        "signal" => in_a_signal_handler(0),
        "signal-stack" => in_a_signal_handler(libc::SA_ONSTACK),
        _ => panic!("unknown scenario `{scenario}`"),
    }
    // No call above may become a jump, which would take this frame off the stack.
    black_box(());
}

#[inline(never)]
fn descend(depth: u32) {
    match depth {
        0 => report(),
        _ => descend(depth - 1),
    }
    black_box(depth);
}

fn in_a_task() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn(async { report() })).unwrap();
}

fn in_qsort() {
    extern "C" fn compare(_: *const c_void, _: *const c_void) -> c_int {
        report();
        0
    }
    let mut pair = [2u8, 1];
    // SAFETY: the count and the size describe `pair`.
    unsafe { libc::qsort(pair.as_mut_ptr().cast(), 2, 1, Some(compare)) };
}

/// A coroutine whose stack has no link to the one that started it.
fn in_a_context() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the contexts and the stack stay in place until `report` has returned to `caller`.
    unsafe {
        let mut stack = vec![0u8; STACK_SIZE];
        let (mut caller, mut callee): (libc::ucontext_t, libc::ucontext_t) = mem::zeroed();
        assert_eq!(libc::getcontext(&raw mut callee), 0);
        callee.uc_stack.ss_sp = stack.as_mut_ptr().cast();
        callee.uc_stack.ss_size = stack.len();
        callee.uc_link = &raw mut caller;
        libc::makecontext(&raw mut callee, report, 0);
        assert_eq!(libc::swapcontext(&raw mut caller, &raw const callee), 0);
    }
}

fn in_a_signal_handler(flags: c_int) {
    extern "C" fn handle(_: c_int) {
        report();
        black_box(());
    }
    let mut memory = vec![0u8; STACK_SIZE];
    let stack = libc::stack_t {
        ss_sp: memory.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: memory.len(),
    };
    // SAFETY: the signal arrives during `raise`, where the handler may allocate and print, and the
    // previous stack is put back before `memory` is freed.
    unsafe {
        let mut previous: libc::stack_t = mem::zeroed();
        assert_eq!(libc::sigaltstack(&stack, &mut previous), 0);
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as extern "C" fn(c_int) as usize;
        action.sa_flags = flags;
        assert_eq!(libc::sigaction(libc::SIGUSR1, &action, ptr::null_mut()), 0);
        assert_eq!(libc::raise(libc::SIGUSR1), 0);
        assert_eq!(libc::sigaltstack(&previous, ptr::null_mut()), 0);
    }
}
