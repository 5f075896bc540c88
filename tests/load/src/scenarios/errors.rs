use super::assert_proven;
use smartcatch::{smartcatch, trace_of};
use std::hint::black_box;

struct Missing;

#[smartcatch]
fn original() -> Result<(), Missing> {
    Err(Missing)
}

#[smartcatch]
fn unit() -> Result<(), Missing> {
    Err(Missing)
}

#[smartcatch]
fn heap() -> Result<(), String> {
    Err(black_box(String::from("failed")))
}

#[smartcatch]
fn kept() -> Result<(), Missing> {
    let outcome = unit();
    black_box(&outcome);
    outcome
}

#[smartcatch]
fn churn(errors: u32) {
    for round in 0..errors / 4 {
        let _ = unit();
        assert!(kept().is_err());
        if let Err(error) = heap() {
            black_box(error);
        }
        match kept() {
            Err(error) if round % 10_007 == 0 => {
                assert_proven(&trace_of(&error), &["unit", "kept", "churn"]);
            }
            outcome => assert!(outcome.is_err()),
        }
    }
}

#[smartcatch]
pub(super) fn run(errors: u32) {
    match original() {
        Ok(()) => unreachable!(),
        Err(error) => {
            churn(errors);
            assert_proven(&trace_of(&error), &["original", "run"]);
        }
    }
}
