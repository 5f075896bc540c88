use super::functions;
use smartcatch::{smartcatch, trace_of};
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::thread;

type Letter = (&'static str, Result<(), String>);

#[smartcatch]
fn left() -> Result<(), String> {
    Err(String::from("failed"))
}

#[smartcatch]
fn right() -> Result<(), String> {
    Err(String::from("failed"))
}

#[smartcatch]
fn noise() -> Result<(), u8> {
    Err(0)
}

/// Rings pass from writers to readers between rounds. With all of them full from the start, the
/// first round reads as much as any other.
#[smartcatch]
fn fill_ring() {
    for _ in 0..4096 {
        let _ = noise();
    }
}

/// Letters that each writer keeps to itself at first. They take the table of stored errors to its
/// bound in the first round, which otherwise depends on how the threads are scheduled.
const UNSENT: u64 = 16_384;

/// Keeps its journal turning until the reader hangs up.
#[smartcatch]
fn write(reader: SyncSender<Letter>) {
    fill_ring();
    for round in 0u64.. {
        let letter = match round % 2 {
            0 => ("left", left()),
            _ => ("right", right()),
        };
        if round < UNSENT {
            continue;
        }
        if let Err(TrySendError::Disconnected(_)) = reader.try_send(letter) {
            return;
        }
        for _ in 0..round % 64 {
            let _ = noise();
        }
        thread::yield_now();
    }
}

/// The writer may have overwritten the history. What is left must be true or doubted.
#[smartcatch]
fn read((origin, outcome): Letter) {
    match outcome {
        Ok(()) => unreachable!(),
        Err(error) => {
            let trace = trace_of(&error);
            let mut possible = [origin, "write", "read"].into_iter();
            let names = functions(&trace);
            let is_true = names.iter().all(|name| possible.any(|step| step == *name));
            assert!(is_true || !trace.is_certain(), "from {origin}: {trace}");
            assert_eq!(names.last(), Some(&"read"), "{trace}");
        }
    }
}

pub(super) fn run(look_ups: u32) {
    let mut threads = Vec::new();
    for _ in 0..2 {
        let (sender, letters) = mpsc::sync_channel(1);
        threads.push(thread::spawn(move || write(sender)));
        threads.push(thread::spawn(move || {
            fill_ring();
            letters.iter().take(look_ups as usize / 2).for_each(read);
        }));
    }
    // A scope would end before its threads have given their rings back.
    for thread in threads {
        thread.join().unwrap();
    }
}
