//! The places where a value with a destructor can wait for an exit.

use crate::{Missing, Outcome, assert_honest, foreign};
use smartcatch::{smartcatch, trace_of};
use std::cell::Cell;

thread_local!(static AGAIN: Cell<Option<fn()>> = const { Cell::new(None) });

/// When dropped, makes the function under test fail once more, unseen.
struct Retry;

impl Drop for Retry {
    fn drop(&mut self) {
        if let Some(again) = AGAIN.take() {
            again();
        }
    }
}

impl Retry {
    fn size(&self) -> u32 {
        0
    }

    fn fail(&self) -> Outcome {
        Err(Missing)
    }

    fn finish(self) {}
}

impl IntoIterator for &Holder {
    type Item = Retry;
    type IntoIter = std::iter::Once<Retry>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::once(Retry)
    }
}

struct Holder;

const RETRY: Retry = Retry;

fn retry() -> Retry {
    Retry
}

fn pair() -> (Retry, u32) {
    (Retry, 0)
}

fn opened() -> Result<Retry, Missing> {
    Ok(Retry)
}

fn fail_with<T>(_: T) -> Outcome {
    Err(Missing)
}

fn both(_: Retry, size: u32) -> Outcome {
    Ok(size)
}

fn run_unseen(run: impl FnOnce() -> Outcome) -> Outcome {
    Ok(run().unwrap_or(0))
}

macro_rules! give_up {
    () => {
        return Err(Missing)
    };
}

macro_rules! fail_in_retry {
    () => {
        retry().fail()
    };
}

/// Tests that the first error of a function is not given the path of the second.
macro_rules! check {
    ($assert:ident, $function:ident) => {
        mod $function {
            use super::*;

            #[test]
            fn keeps_its_first_exit() {
                #[smartcatch]
                fn catch() -> smartcatch::Trace {
                    match $function(false) {
                        Ok(_) => panic!("the call succeeded"),
                        Err(error) => trace_of(&error),
                    }
                }
                AGAIN.set(Some(|| _ = $function(true)));
                let trace = catch();
                assert!(AGAIN.get().is_none());
                $assert(trace, &["first"]);
            }
        }
    };
}

mod holders {
    #[allow(non_upper_case_globals)]
    pub(super) static only: super::Holder = super::Holder;
}

#[smartcatch]
fn variable_in_a_matched_tuple(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let kept = retry();
    match (kept, 1) {
        (_, 1) => Err(Missing), //~ first
        _ => Ok(0),
    }
}
check!(assert_honest, variable_in_a_matched_tuple);

#[smartcatch]
fn variable_in_a_borrowed_array(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let kept = retry();
    fail_with(&[kept]) //~ first
}
check!(assert_honest, variable_in_a_borrowed_array);

#[smartcatch]
fn variable_in_a_borrowed_closure(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let kept = retry();
    fail_with(&move || kept.size()) //~ first
}
check!(assert_honest, variable_in_a_borrowed_closure);

#[smartcatch]
fn macro_exit_under_a_scrutinee(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    match retry().size() {
        0 => {
            give_up!(); //~ first
        }
        size => Ok(size),
    }
}
check!(assert_honest, macro_exit_under_a_scrutinee);

#[smartcatch]
fn temporary_of_a_macro(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    fail_in_retry!() //~ first
}
check!(assert_honest, temporary_of_a_macro);

#[smartcatch]
fn temporary_of_a_block(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    #[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)]
    let size = unsafe { retry().fail() }?; //~ first
    Ok(size)
}
check!(assert_honest, temporary_of_a_block);

#[smartcatch]
fn temporary_of_a_block_as_argument(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    fail_with({
        let extra = 1;
        retry().size() + extra
    })?; //~ first
    Ok(0)
}
check!(assert_honest, temporary_of_a_block_as_argument);

#[smartcatch]
fn scrutinee_in_an_argument(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    fail_with(match retry().size() {
        0 => 1,
        _ => 2,
    })?; //~ first
    Ok(0)
}
check!(assert_honest, scrutinee_in_an_argument);

#[smartcatch]
fn scrutinee_in_an_operand(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    match retry().size() {
        0 => foreign(),
        _ => Ok(0),
    }?; //~ first
    Ok(0)
}
check!(assert_honest, scrutinee_in_an_operand);

#[smartcatch]
fn tested_result(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    fail_with(opened().is_ok()) //~ first
}
check!(assert_honest, tested_result);

#[smartcatch]
fn matched_by_macro(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    fail_with(matches!(opened(), Ok(Retry))) //~ first
}
check!(assert_honest, matched_by_macro);

#[smartcatch]
fn unit_struct_as_receiver(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    Retry.fail() //~ first
}
check!(assert_honest, unit_struct_as_receiver);

#[smartcatch]
fn borrowed_constant(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    fail_with(&self::RETRY) //~ first
}
check!(assert_honest, borrowed_constant);

#[smartcatch]
fn constant_in_a_borrowed_tuple(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    fail_with(&(RETRY, 1)) //~ first
}
check!(assert_honest, constant_in_a_borrowed_tuple);

#[smartcatch]
fn constant_as_scrutinee(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    match (RETRY, 1) {
        (_, 1) => Err(Missing), //~ first
        _ => Ok(0),
    }
}
check!(assert_honest, constant_as_scrutinee);

#[smartcatch]
fn constant_as_earlier_argument(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    both(RETRY, foreign()?) //~ first
}
check!(assert_honest, constant_as_earlier_argument);

#[smartcatch]
fn constant_as_earlier_element(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let (_, size) = (RETRY, foreign()?); //~ first
    Ok(size)
}
check!(assert_honest, constant_as_earlier_element);

#[smartcatch]
fn extended_temporary(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let _kept: &Retry = &retry();
    Err(Missing) //~ first
}
check!(assert_honest, extended_temporary);

#[smartcatch]
fn extended_by_a_field(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let _size = &pair().1;
    Err(Missing) //~ first
}
check!(assert_honest, extended_by_a_field);

#[smartcatch]
fn extended_without_a_name(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let _ = &retry();
    Err(Missing) //~ first
}
check!(assert_honest, extended_without_a_name);

#[smartcatch]
fn cast_to_a_box(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    let _kept = Box::new(retry()) as Box<dyn Send>;
    Err(Missing) //~ first
}
check!(assert_honest, cast_to_a_box);

#[smartcatch]
fn item_of_a_borrowed_collection(is_again: bool) -> Outcome {
    if is_again {
        return Err(Missing); //~ again
    }
    for _item in &holders::only {
        foreign()?; //~ first
    }
    Ok(0)
}
check!(assert_honest, item_of_a_borrowed_collection);

#[smartcatch]
fn captured_by_a_consuming_method(is_again: bool) -> Outcome {
    let kept = retry();
    let run = || {
        if is_again {
            return Err(Missing); //~ again
        }
        if foreign().is_err() {
            return Err(Missing); //~ first
        }
        kept.finish();
        Ok(0)
    };
    if is_again {
        return run_unseen(run);
    }
    run()
}
check!(assert_honest, captured_by_a_consuming_method);

#[smartcatch]
fn captured_by_a_moved_field(is_again: bool) -> Outcome {
    let kept = pair();
    let run = || {
        if is_again {
            return Err(Missing); //~ again
        }
        if foreign().is_err() {
            return Err(Missing); //~ first
        }
        drop(kept.0);
        Ok(0)
    };
    if is_again {
        return run_unseen(run);
    }
    run()
}
check!(assert_honest, captured_by_a_moved_field);

#[smartcatch]
fn captured_from_a_loop(is_again: bool) -> Outcome {
    let mut size = 0;
    for kept in [retry()] {
        let run = move || {
            if is_again {
                return Err(Missing); //~ again
            }
            if foreign().is_err() {
                return Err(Missing); //~ first
            }
            drop(kept);
            Ok(0)
        };
        if is_again {
            return run_unseen(run);
        }
        size += run()?;
    }
    Ok(size)
}
check!(assert_honest, captured_from_a_loop);
