use super::functions;
use smartcatch::{HopKind, smartcatch, trace_of};
use std::hint::black_box;
use std::thread;

const STACK_BYTES_PER_FRAME: usize = 1024;

struct Missing;

#[smartcatch]
fn bottom() -> Result<u32, Missing> {
    Err(Missing)
}

#[smartcatch]
fn descend(frames: u32) -> Result<u32, Missing> {
    if frames == 0 {
        return bottom();
    }
    Ok(black_box(descend(frames - 1)?))
}

#[smartcatch]
fn top(frames: u32) -> Result<u32, Missing> {
    Ok(descend(frames)? + 1)
}

#[smartcatch]
fn check(frames: u32) {
    match top(frames) {
        Ok(_) => unreachable!(),
        Err(error) => {
            let trace = trace_of(&error);
            assert_eq!(
                functions(&trace),
                ["bottom", "descend", "top", "check"],
                "{trace}"
            );
            assert_eq!(trace.hops()[0].kind(), HopKind::Raised, "{trace}");
            let is_whole = trace.hops().len() == frames as usize + 4;
            assert_ne!(is_whole, trace.to_string().contains("evicted"), "{trace}");
        }
    }
}

pub(super) fn run(frames: u32) {
    let stack = (frames as usize + 2048) * STACK_BYTES_PER_FRAME;
    let thread = thread::Builder::new().stack_size(stack);
    let thread = thread
        .spawn(move || check(frames))
        .expect("a thread starts");
    thread.join().expect("the trace is right");
}
