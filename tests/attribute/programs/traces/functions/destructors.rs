//! Code that runs while an error is on its way out, where no marker follows it.

use crate::{Defer, Missing, Outcome, assert_honest, assert_proven, caught, foreign};
use smartcatch::{Trace, smartcatch, trace_of};

/// It passes its parameter on, so no guard outlives that.
#[smartcatch]
fn save(cleanup: Option<Defer>) -> Outcome {
    if cleanup.is_some() {
        return Err(Missing); //~ first
    }
    drop(cleanup);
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

#[smartcatch]
fn fail_elsewhere(times: u32) {
    for _ in 0..times {
        let _ = crate::right();
    }
}

#[test]
fn a_destructor_that_wraps_the_ring_with_other_errors() {
    fn cleanup() {
        fail_elsewhere(9000);
        save_again(1);
    }
    assert_honest(caught!(save(Some(Defer(cleanup)))), &["first"]);
}

#[test]
fn a_look_up_makes_a_busy_thread_read_evicted_events_again() {
    fn cleanup() {
        fail_elsewhere(9000);
        save_again(1);
    }
    fail_elsewhere(100_000);
    assert_proven(caught!(foreign()), &[]);
    assert_honest(caught!(save(Some(Defer(cleanup)))), &["first"]);
}

#[test]
fn a_destructor_that_outlasts_the_events_read_to_save_a_hold() {
    fn cleanup() {
        fail_elsewhere(100);
        save_again(1);
    }
    #[smartcatch]
    fn call() -> Outcome {
        let kept = save(Some(Defer(cleanup)));
        fail_elsewhere(9000);
        kept //~ call
    }
    fail_elsewhere(9000);
    assert_honest(caught!(call()), &["first", "call"]);
}

#[test]
fn evicted_exits_that_were_taken_are_no_rivals() {
    #[smartcatch]
    fn fail_often() {
        for _ in 0..9000 {
            let _ = save(Some(Defer(|| ())));
        }
    }
    for _ in 0..2 {
        fail_often();
        assert_proven(caught!(save(None)), &["again"]);
        // Segments now end between an exit and its taker, if they did not before.
        let _ = crate::left();
    }
}

#[test]
fn a_destructor_that_makes_a_caller_fail() {
    #[smartcatch]
    fn call(is_first: bool) -> Outcome {
        if !is_first {
            crate::left()?;
        }
        save(Some(Defer(cleanup))) //~ call
    }
    fn cleanup() {
        assert!(call(false).is_err());
        save_again(1);
    }
    assert_honest(caught!(call(true)), &["first", "call"]);
}

#[test]
fn a_destructor_that_makes_a_caller_repeat_the_call_through_a_pointer() {
    #[smartcatch]
    fn call(is_first: bool) -> Outcome {
        if is_first {
            return save(Some(Defer(|| assert!(call(false).is_ok())))); //~ call
        }
        let _ = crate::left();
        let pointer: fn(Option<Defer>) -> Outcome = save;
        Ok(pointer(None).unwrap_or(0))
    }
    assert_honest(caught!(call(true)), &["first", "call"]);
}

#[test]
fn a_heap_address_tells_the_two_errors_apart() {
    #[smartcatch]
    fn load(cleanup: Option<Defer>) -> Result<(), String> {
        if cleanup.is_some() {
            return Err(String::from("failed")); //~ first
        }
        drop(cleanup);
        Err(String::from("failed")) //~ again
    }
    #[smartcatch]
    fn call() -> Result<(), String> {
        load(Some(Defer(|| assert!(load(None).is_err())))) //~ call
    }
    assert_proven(caught!(call()), &["first", "call"]);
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
fn an_adapters_argument_that_fails_in_the_caller_and_in_the_same_function() {
    trait Context {
        fn context(self, _: u32) -> Self;
    }
    impl Context for Outcome {
        fn context(self, _: u32) -> Self {
            self
        }
    }
    fn describe(number: u32) -> u32 {
        save_again(1);
        number
    }
    #[smartcatch]
    fn call() -> Outcome {
        save(Some(Defer(|| ()))).context(describe(crate::left().unwrap_or(0))) //~ call
    }
    assert_honest(caught!(call()), &["first", "call"]);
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

#[test]
fn an_error_of_less_than_a_word_is_not_ruled_out_by_its_bytes() {
    struct Tiny(#[expect(dead_code)] u8);
    impl Drop for Tiny {
        fn drop(&mut self) {}
    }
    macro_rules! tri {
        ($result:expr) => {
            match $result {
                Ok(value) => value,
                Err(error) => return Err(error),
            }
        };
    }
    #[smartcatch]
    fn fail() -> Result<u32, Tiny> {
        Err(Tiny(0)) //~ fail
    }
    #[smartcatch]
    fn call(is_first: bool) -> Result<u32, Tiny> {
        let _cleanup = is_first.then(|| Defer(|| _ = call(false)));
        if !is_first {
            fail()?; //~ again
        }
        Ok(tri!(fail())) //~ first
    }
    assert_honest(caught!(call(true)), &["fail", "first"]);
}
