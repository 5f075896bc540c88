use super::{assert_proven, functions};
use smartcatch::{smartcatch, trace_of};
use std::thread;

const AT_ONCE: u32 = 8;

#[smartcatch]
fn even() -> Result<(), String> {
    Err(String::from("failed"))
}

#[smartcatch]
fn odd() -> Result<(), String> {
    Err(String::from("failed"))
}

#[smartcatch]
fn work(number: u32) -> Result<(), String> {
    // The journal may have been another thread's, and none of that history may show.
    if let Err(error) = even() {
        assert_proven(&trace_of(&error), &["even", "work"]);
    }
    if number.is_multiple_of(2) {
        even()
    } else {
        odd()
    }
}

#[smartcatch]
pub(super) fn run(threads: u32) {
    for _ in 0..threads / AT_ONCE {
        let spawn = |number| (number, thread::spawn(move || work(number)));
        for (number, worker) in Vec::from_iter((0..AT_ONCE).map(spawn)) {
            match worker.join().expect("the worker's own trace is right") {
                Ok(()) => unreachable!(),
                Err(error) => {
                    let trace = trace_of(&error);
                    let origin = if number.is_multiple_of(2) {
                        "even"
                    } else {
                        "odd"
                    };
                    assert_eq!(functions(&trace), [origin, "work", "run"], "{trace}");
                }
            }
        }
    }
}
