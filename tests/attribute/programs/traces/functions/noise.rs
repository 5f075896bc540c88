//! A thread that loses sight of errors all the time stops copying them, but only those.

use crate::{Outcome, assert_proven, left, right};
use smartcatch::{Trace, smartcatch, trace_of};

fn lose_errors() {
    assert_eq!((0..200_000).flat_map(|_| left()).count(), 0);
}

#[test]
fn a_handler_keeps_its_history_even_if_that_starts_at_a_noisy_site() {
    #[smartcatch]
    fn call() -> Trace {
        lose_errors();
        match left() {
            Err(error) => {
                lose_errors();
                trace_of(&error)
            }
            Ok(_) => unreachable!(),
        }
    }
    assert_proven(call(), &["left"]);
}

#[test]
fn a_stored_error_of_another_site_is_still_found() {
    #[derive(Debug)]
    struct Named(#[expect(dead_code)] String);
    #[smartcatch]
    fn fail() -> Result<(), Named> {
        let _: Outcome = right();
        Err(Named("stored".to_owned())) //~ fail
    }
    lose_errors();
    let stored = Vec::from([fail()]);
    lose_errors();
    let trace = trace_of(stored[0].as_ref().unwrap_err());
    crate::assert_found(&trace, &["fail"]);
}
