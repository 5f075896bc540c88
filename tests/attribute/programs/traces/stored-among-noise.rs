// A thread that loses sight of errors all the time stops copying them, but still finds one of another site.
use smartcatch::{smartcatch, trace_of};

#[derive(Debug)]
struct Missing;

#[derive(Debug)]
struct Named(#[expect(dead_code)] String);

#[smartcatch]
fn noisy() -> Result<u32, Missing> {
    Err(Missing) //~ noisy
}

#[smartcatch]
fn other() -> Result<u32, Missing> {
    Err(Missing) //~ other
}

#[smartcatch]
fn fail() -> Result<(), Named> {
    let _ = other();
    Err(Named("stored".to_owned())) //~ fail
}

fn lose_errors() {
    assert_eq!((0..200_000).flat_map(|_| noisy()).count(), 0);
}

fn main() {
    lose_errors();
    let stored = Vec::from([fail()]);
    lose_errors();
    println!("== found: fail\n{}", trace_of(stored[0].as_ref().unwrap_err()));
}
