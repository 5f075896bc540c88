//! A filtered error mostly leaves no event, so a caller must not take an older exit for it.

use crate::{assert_honest, assert_proven, caught};
use smartcatch::smartcatch;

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
