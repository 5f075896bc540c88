//! Code that runs while an error is on its way out.

use crate::{Missing, Outcome, assert_honest, assert_proven, caught, foreign};
use smartcatch::{Trace, smartcatch, trace_of};

/// Runs unannotated code when dropped.
struct Defer(fn());

impl Drop for Defer {
    fn drop(&mut self) {
        self.0();
    }
}

#[smartcatch]
fn save(cleanup: Option<Defer>) -> Outcome {
    if cleanup.is_some() {
        return Err(Missing); //~ first
    }
    Err(Missing) //~ again
}

fn save_again(times: u32) {
    for _ in 0..times {
        let _ = save(None);
    }
}

#[test]
fn an_argument_whose_destructor_fails_in_the_same_function() {
    assert_honest(caught!(save(Some(Defer(|| save_again(1))))), &["first"]);
}

#[test]
fn a_destructor_that_fails_there_hundreds_of_times() {
    assert_honest(caught!(save(Some(Defer(|| save_again(300))))), &["first"]);
}

#[test]
fn a_destructor_that_wraps_the_ring() {
    assert_honest(caught!(save(Some(Defer(|| save_again(9000))))), &["first"]);
}

#[test]
fn a_temporary_whose_destructor_fails_in_the_same_function() {
    #[smartcatch]
    fn load(is_first: bool) -> Outcome {
        if is_first {
            return Err(Missing); //~ first
        }
        Err(Missing) //~ again
    }
    fn again() -> Defer {
        Defer(|| assert!(load(false).is_err()))
    }
    #[smartcatch]
    fn in_block() -> Outcome {
        let value = {
            let _cleanup = again();
            load(true)
        }?; //~ block
        Ok(value)
    }
    #[smartcatch]
    fn in_adapter() -> Outcome {
        let cleanup = again();
        load(true).map(move |value| (value, cleanup).0) //~ adapter
    }
    assert_honest(caught!(in_block()), &["first", "block"]);
    assert_honest(caught!(in_adapter()), &["first", "adapter"]);
}

#[test]
fn a_conversion_that_fails_in_the_same_function() {
    struct Raw;
    impl From<Raw> for Missing {
        fn from(_: Raw) -> Self {
            let _ = convert(false);
            Missing
        }
    }
    #[smartcatch]
    fn convert(is_first: bool) -> Outcome {
        if is_first {
            Err(Raw)?; //~ first
        }
        Err(Missing) //~ again
    }
    assert_honest(caught!(convert(true)), &["first"]);
}

#[test]
fn a_map_err_function_that_fails_in_the_same_function() {
    #[smartcatch]
    fn load(is_first: bool) -> Outcome {
        if is_first {
            return Err(Missing); //~ first
        }
        Err(Missing) //~ again
    }
    fn log(error: Missing) -> Missing {
        let _ = load(false);
        error
    }
    #[smartcatch]
    fn mapped() -> Outcome {
        load(true).map_err(log) //~ mapped
    }
    #[smartcatch]
    fn inspected() -> Outcome {
        load(true).inspect_err(|error| _ = log(*error)) //~ inspected
    }
    assert_honest(caught!(mapped()), &["first", "mapped"]);
    assert_honest(caught!(inspected()), &["first", "inspected"]);
}

#[test]
fn a_guess_inside_a_destructor_takes_the_true_exit() {
    #[smartcatch]
    fn guess() {
        let _ = foreign();
    }
    fn cleanup() {
        guess();
        save_again(1);
    }
    assert_honest(caught!(save(Some(Defer(cleanup)))), &["first"]);
}

#[test]
fn an_exit_from_before_a_caller_last_ran_is_no_rival() {
    fn swallow() {
        let _ = save(Some(Defer(|| ())));
    }
    #[smartcatch]
    fn call() -> Trace {
        swallow();
        let _ = crate::left();
        match save(None) {
            Err(error) => trace_of(&error),
            Ok(_) => unreachable!(),
        }
    }
    assert_proven(call(), &["again"]);
}
