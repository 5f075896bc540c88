//! A variable that had one error and now has another.

use crate::{Missing, Outcome, assert_honest, assert_proven, caught, foreign, left, right};
use smartcatch::{Trace, smartcatch, trace_of};
use std::mem;

#[smartcatch]
fn stored_right() -> Missing {
    right().unwrap_err()
}

#[test]
fn a_handlers_variable_is_assigned() {
    #[smartcatch]
    fn call() -> Trace {
        let Err(mut error) = left() else {
            unreachable!()
        };
        let _ = mem::replace(&mut error, stored_right());
        trace_of(&error)
    }
    #[smartcatch]
    fn in_arm() -> Trace {
        match left() {
            Err(mut error) => {
                error.clone_from(&stored_right());
                trace_of(&error)
            }
            Ok(_) => unreachable!(),
        }
    }
    assert_honest(call(), &["right"]);
    assert_honest(in_arm(), &["right"]);
}

#[test]
fn a_handlers_variable_is_shadowed() {
    macro_rules! bind {
        ($name:ident) => {
            let $name = stored_right();
        };
    }
    #[smartcatch]
    fn call(form: u32) -> Trace {
        let Err(error) = left() else { unreachable!() };
        let _ = &error;
        match (form, Some(stored_right())) {
            (0, Some(error)) => trace_of(&error),
            (1, other) => other.map(|error| trace_of(&error)).unwrap(),
            (2, other) => {
                if let Some(error) = other {
                    trace_of(&error)
                } else {
                    unreachable!()
                }
            }
            (3, other) => {
                let [error] = [other.unwrap()];
                trace_of(&error)
            }
            _ => {
                bind!(error);
                trace_of(&error)
            }
        }
    }
    for form in 0..5 {
        assert_honest(call(form), &["right"]);
    }
}

#[test]
fn a_kept_result_is_changed_from_elsewhere() {
    macro_rules! reset {
        ($name:ident) => {
            $name = right()
        };
    }
    #[smartcatch]
    fn call(form: u32) -> Outcome {
        let mut kept = left();
        match form {
            0 => {
                let mut change = || kept = right();
                change();
            }
            1 => reset!(kept),
            2 => (kept, _) = (right(), 0),
            3 => *kept.as_mut().unwrap_err() = stored_right(),
            _ => {
                if let Err(error) = &mut kept {
                    *error = stored_right();
                }
            }
        }
        kept //~ call
    }
    assert_honest(caught!(call(0)), &["right", "call"]);
    assert_honest(caught!(call(1)), &["right", "call"]);
    assert_honest(caught!(call(2)), &["right", "call"]);
    assert_honest(caught!(call(3)), &["right", "call"]);
    assert_honest(caught!(call(4)), &["right", "call"]);
}

#[test]
fn a_kept_result_is_assigned_on_each_turn_of_a_loop() {
    #[smartcatch]
    fn call() -> Outcome {
        let mut last = left();
        for turn in 0..2 {
            if turn == 1 {
                last?; //~ call
            }
            last = right();
        }
        Ok(0)
    }
    assert_honest(caught!(call()), &["right", "call"]);
}

#[test]
fn a_tuple_of_results_is_matched() {
    #[smartcatch]
    fn call(first: bool) -> Outcome {
        match (left(), right()) {
            (Err(error), _) if first => Err(error), //~ call
            (_, Err(error)) => Err(error),          //~ call
            _ => Ok(0),
        }
    }
    assert_honest(caught!(call(true)), &["left", "call"]);
    assert_honest(caught!(call(false)), &["right", "call"]);
}

#[test]
fn an_inner_handler_passes_on_the_outer_error() {
    #[smartcatch]
    fn call() -> Outcome {
        match left() {
            Err(first) => match right() {
                Err(_) => Err(first), //~ call
                Ok(value) => Ok(value),
            },
            Ok(value) => Ok(value),
        }
    }
    assert_proven(caught!(call()), &["left", "call"]);
}

#[test]
fn a_handler_passes_on_an_error_that_was_put_aside() {
    #[smartcatch]
    fn call() -> Outcome {
        let mut first = None;
        for attempt in [left, right] {
            if let Err(error) = attempt() {
                match first {
                    Some(first) => return Err(first), //~ call
                    None => first = Some(error),
                }
            }
        }
        Ok(0)
    }
    assert_honest(caught!(call()), &["left", "call"]);
}

#[test]
fn a_branch_chooses_between_calls() {
    #[smartcatch]
    fn call(form: u32) -> Outcome {
        let chosen = match form {
            0 => left(),
            1 => right(),
            _ => {
                swallow();
                foreign()
            }
        };
        Ok(chosen?) //~ call
    }
    fn swallow() {
        let _ = (left(), right());
    }
    assert_honest(caught!(call(0)), &["left", "call"]);
    assert_honest(caught!(call(1)), &["right", "call"]);
    assert_honest(caught!(call(2)), &["call"]);
}

#[test]
fn a_moved_errors_address_is_used_again() {
    #[derive(Debug)]
    struct Code(u64);
    #[smartcatch]
    fn fail() -> Result<(), Code> {
        Err(Code(1)) //~ fail
    }
    fn replace_and_describe(mut error: Code) -> Trace {
        error = Code(error.0 + 1);
        trace_of(&error)
    }
    #[smartcatch]
    fn call() -> Trace {
        match fail() {
            Err(error) => replace_and_describe(error),
            Ok(()) => unreachable!(),
        }
    }
    assert_honest(call(), &[]);
}

#[test]
fn a_branch_that_gives_an_earlier_error() {
    #[smartcatch]
    fn call(rebinds: bool) -> Outcome {
        let first = left().err(); //~ first
        match right() {
            Err(error) if rebinds => Err(match first {
                Some(error) => error,
                None => error,
            }),
            Err(error) => Err(if let Some(first) = first {
                first
            } else {
                error
            }),
            ok => ok,
        }
    }
    assert_honest(caught!(call(true)), &["left", "first"]);
    assert_honest(caught!(call(false)), &["left", "first"]);
}

#[test]
fn a_map_err_closure_that_gives_another_error() {
    #[smartcatch]
    fn assigns() -> Outcome {
        left().map_err(|mut error| {
            if let Err(worse) = right() {
                error = worse;
            }
            error
        })
    }
    #[smartcatch]
    fn returns() -> Outcome {
        let first = right().err();
        left().map_err(|error| {
            if let Some(first) = first {
                return first;
            }
            error
        })
    }
    assert_honest(caught!(assigns()), &["right"]);
    assert_honest(caught!(returns()), &["right"]);
}
