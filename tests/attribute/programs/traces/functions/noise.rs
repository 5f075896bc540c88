//! A thread that loses sight of errors all the time stops copying them, but not those that are held.

use crate::{assert_proven, left};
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
