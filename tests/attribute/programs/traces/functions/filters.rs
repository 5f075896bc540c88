//! A filtered error mostly leaves no event, so a caller must not take an older exit for it.

use crate::{assert_honest, assert_proven, caught};
use smartcatch::{Trace, smartcatch};

#[derive(Debug)]
enum Stop {
    Soft,
    Hard,
}

#[smartcatch(filter = Stop::Soft)]
fn parse(depth: u32, last: Stop) -> Result<u32, Stop> {
    if depth > 0 {
        // No site sees this error.
        let count = [Stop::Hard]
            .into_iter()
            .flat_map(|stop| parse(0, stop))
            .count();
        assert_eq!(count, 0);
    }
    Err(last) //~ parse
}

#[smartcatch]
fn call(depth: u32, last: Stop) -> Result<u32, Stop> {
    let _ = parse(0, Stop::Soft);
    Ok(parse(depth, last)? + 1) //~ call
}

#[test]
fn an_unseen_exit_before_a_filtered_one_is_no_fact() {
    assert_honest(caught!(call(1, Stop::Soft)), &["call"]);
}

#[test]
fn filtered_errors_cast_no_doubt_on_a_later_one() {
    assert_proven(caught!(call(0, Stop::Hard)), &["parse", "call"]);
}

/// Its filter fails in the very function that it filters.
#[smartcatch(filter = |stop: &Stop| scan(Stop::Hard).is_err() && matches!(stop, Stop::Soft))]
fn scan(stop: Stop) -> Result<u32, Stop> {
    Err(stop) //~ scan
}

#[test]
fn a_closure_tests_the_first_error_of_a_thread_and_leaves_no_event_of_its_own() {
    let on_new_thread = |trace: fn() -> Trace| std::thread::spawn(trace).join().unwrap();
    assert_proven(on_new_thread(|| caught!(scan(Stop::Hard))), &["scan"]);
    let filtered = on_new_thread(|| caught!(scan(Stop::Soft)));
    crate::assert_found(&filtered, &[]);
}

#[test]
fn an_error_keeps_its_past_through_a_filter_that_matches() {
    #[smartcatch]
    fn low() -> Result<u32, Stop> {
        Err(Stop::Soft) //~ low
    }
    #[smartcatch(filter = Stop::Soft)]
    fn middle() -> Result<u32, Stop> {
        let _ = parse(0, Stop::Soft);
        Ok(low()? + 1) //~ middle
    }
    #[smartcatch]
    fn high() -> Result<u32, Stop> {
        Ok(middle()? + 1) //~ high
    }
    assert_proven(caught!(high()), &["low", "high"]);
}
