//! Unannotated code that runs while an error is on its way out, and meets a second error.

use crate::{Defer, Missing, Outcome, assert_honest, assert_proven, caught, foreign, left, right};
use smartcatch::smartcatch;
use std::cell::Cell;
use std::task::Poll;

#[smartcatch]
fn save(cleanup: Option<fn()>) -> Outcome {
    if cleanup.is_some() {
        let _cleanup = cleanup.map(Defer);
        return Err(Missing); //~ first
    }
    Err(Missing) //~ again
}

fn save_again() {
    let _ = save(None);
}

fn log(error: Missing) -> Missing {
    save_again();
    error
}

#[test]
fn a_variable_whose_destructor_fails_in_the_same_function() {
    assert_honest(caught!(save(Some(save_again))), &["first"]);
}

#[test]
fn a_destructor_that_has_such_a_destructor_itself() {
    fn cleanup() {
        let _ = save(Some(save_again));
    }
    #[smartcatch]
    fn call() -> Outcome {
        let _cleanup = Defer(cleanup);
        save(Some(cleanup)) //~ call
    }
    assert_honest(caught!(call()), &["first", "call"]);
}

#[test]
fn a_parameter_whose_destructor_fails_in_the_same_function() {
    #[smartcatch]
    fn load(cleanup: Option<Defer>) -> Outcome {
        if cleanup.is_some() {
            return Err(Missing); //~ first
        }
        Err(Missing) //~ again
    }
    assert_proven(caught!(load(Some(Defer(|| _ = load(None))))), &["first"]);
}

#[test]
fn a_generic_parameter_that_is_passed_on() {
    #[smartcatch]
    fn load<C>(is_first: bool, cleanup: C) -> Outcome {
        if is_first {
            return Err(Missing); //~ first
        }
        drop(cleanup);
        Err(Missing) //~ again
    }
    fn again() {
        let _ = load(false, Defer(|| ()));
    }
    assert_honest(caught!(load(true, Defer(again))), &["first"]);
}

#[test]
fn a_constant_in_a_borrowed_tuple() {
    const CLEANUP: Defer = Defer(|| _ = load(false));
    #[smartcatch]
    fn first(_: &Defer) -> Outcome {
        Err(Missing) //~ first
    }
    #[smartcatch]
    fn load(is_first: bool) -> Outcome {
        if is_first {
            first(&(CLEANUP, 0).0)?; //~ load
        }
        let _cleanup = Defer(|| ());
        Err(Missing) //~ again
    }
    assert_honest(caught!(load(true)), &["first", "load"]);
}

#[test]
fn a_temporary_of_the_returned_value() {
    #[smartcatch]
    fn first(_: &Defer) -> Outcome {
        Err(Missing) //~ first
    }
    #[smartcatch]
    fn load(is_first: bool) -> Outcome {
        if !is_first {
            return Err(Missing); //~ again
        }
        first(&Defer(|| _ = load(false))) //~ load
    }
    assert_proven(caught!(load(true)), &["first", "load"]);
}

#[test]
fn a_guard_that_a_macro_declares() {
    macro_rules! defer {
        ($cleanup:expr) => {
            let _cleanup = Defer($cleanup);
        };
    }
    #[smartcatch]
    fn load(is_first: bool) -> Outcome {
        if !is_first {
            return Err(Missing); //~ again
        }
        defer!(|| _ = load(false));
        Err(Missing) //~ first
    }
    assert_honest(caught!(load(true)), &["first"]);
}

#[test]
fn a_try_macro_that_carries_on() {
    macro_rules! tri {
        ($result:expr) => {
            $result.unwrap_or(0)
        };
    }
    #[smartcatch]
    fn load() -> Outcome {
        let _cleanup = Defer(save_again);
        tri!(left());
        right() //~ load
    }
    assert_honest(caught!(load()), &["right", "load"]);
}

#[test]
fn an_earlier_error_that_unannotated_code_swallowed_is_no_rival() {
    #[smartcatch]
    fn load(is_first: bool) -> Outcome {
        let _cleanup = Defer(|| ());
        if is_first {
            return Err(Missing); //~ first
        }
        Err(Missing) //~ again
    }
    let _ = load(true);
    assert_proven(caught!(load(false)), &["again"]);
}

#[test]
fn a_destructor_that_laps_the_ring_leaves_a_doubt() {
    thread_local!(static TIMES: Cell<u32> = const { Cell::new(0) });
    fn cleanup() {
        (0..TIMES.get()).for_each(|_| save_again());
    }
    for times in 4090..4100 {
        TIMES.set(times);
        let trace = caught!(save(Some(cleanup)));
        assert!(!trace.is_certain(), "{times}: {trace}");
    }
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
fn two_adapters_that_both_fail_there() {
    #[smartcatch]
    fn call() -> Outcome {
        let cleanup = Defer(save_again);
        save(Some(save_again)) //~ call
            .map_err(log)
            .map_err(move |_| (Missing, drop(cleanup)).0)
    }
    assert_honest(caught!(call()), &["first", "call"]);
}

#[test]
fn the_argument_of_context_fails_there() {
    trait Context {
        fn context(self, _: Missing) -> Self;
    }
    impl Context for Outcome {
        fn context(self, _: Missing) -> Self {
            self
        }
    }
    #[smartcatch]
    fn call() -> Outcome {
        let _ = left();
        save(Some(|| ())).context(log(Missing)) //~ call
    }
    assert_proven(caught!(call()), &["first", "call"]);
}

/// The second round has an earlier event, which is no exit. The first has none on its thread.
#[test]
fn an_adapter_that_fails_after_an_untraced_call() {
    #[smartcatch]
    fn call() -> Outcome {
        foreign().map_err(log) //~ call
    }
    for _ in 0..2 {
        let trace = caught!(call());
        assert!(!trace.to_string().contains("evicted"), "{trace}");
        assert_honest(trace, &["call"]);
    }
}

#[test]
fn an_adapter_whose_argument_is_awaited() {
    async fn converter() -> fn(Missing) -> Missing {
        log
    }
    #[smartcatch]
    async fn call() -> Outcome {
        save(Some(|| ())).map_err(converter().await) //~ call
    }
    #[smartcatch]
    async fn catch() -> Option<smartcatch::Trace> {
        match call().await {
            Err(error) => Some(smartcatch::trace_of(&error)),
            Ok(_) => None,
        }
    }
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let Poll::Ready(Some(trace)) = std::pin::pin!(catch()).poll(&mut context) else {
        panic!("the call did not fail at once");
    };
    assert_honest(trace, &["first", "call"]);
}

#[test]
fn an_adapter_does_not_disown_the_next_element_of_a_matched_tuple() {
    #[smartcatch]
    fn call() -> Outcome {
        match (left().map_err(log), right()) {
            (Err(_), Err(error)) => Err(error), //~ call
            _ => Ok(0),
        }
    }
    assert_proven(caught!(call()), &["right", "call"]);
}

#[test]
fn a_function_that_with_context_is_given_by_name() {
    trait Context {
        fn with_context(self, describe: fn()) -> Self;
    }
    impl Context for Outcome {
        fn with_context(self, describe: fn()) -> Self {
            self.inspect_err(|_| describe())
        }
    }
    #[smartcatch]
    fn call() -> Outcome {
        save(Some(|| ())).with_context(save_again) //~ call
    }
    assert_proven(caught!(call()), &["first", "call"]);
}

#[test]
fn a_method_with_an_adapters_name_that_fails_by_itself() {
    struct Device;
    #[smartcatch]
    impl Device {
        fn attach(self, _: u32) -> Outcome {
            Err(Missing) //~ attach
        }
    }
    fn open() -> Device {
        Device
    }
    #[smartcatch]
    fn call() -> Outcome {
        open().attach(std::process::id()) //~ call
    }
    for _ in 0..2 {
        let trace = caught!(call());
        crate::assert_found(&trace, &["attach", "call"]);
    }
}

#[test]
fn a_traced_adapter_is_not_the_origin_of_an_untraced_error() {
    trait Context {
        fn context(self, _: u32) -> Self;
    }
    #[smartcatch]
    impl Context for Outcome {
        fn context(self, _: u32) -> Self {
            match self {
                Ok(value) => Ok(value),
                Err(error) => Err(error), //~ context
            }
        }
    }
    #[smartcatch]
    fn call() -> Outcome {
        foreign().context(std::process::id()) //~ call
    }
    assert_honest(caught!(call()), &["context", "call"]);
}

#[test]
fn a_temporary_in_an_opaque_function_under_another_attribute() {
    macro_rules! outcome {
        () => {
            Outcome
        };
    }
    #[smartcatch]
    fn first(_: &Defer) -> Outcome {
        Err(Missing) //~ first
    }
    #[smartcatch]
    #[cfg_attr(any(), other)]
    fn load(is_first: bool) -> outcome!() {
        if !is_first {
            return Err(Missing); //~ again
        }
        first(&Defer(|| _ = load(false))) //~ load
    }
    assert_honest(caught!(load(true)), &["first", "load"]);
}

#[test]
fn an_adapter_that_only_formats_or_converts() {
    struct Loud;
    impl std::fmt::Display for Loud {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            save_again();
            Ok(())
        }
    }
    impl From<Loud> for Missing {
        fn from(_: Loud) -> Self {
            log(Missing)
        }
    }
    trait Context: Sized {
        fn context(self, _: String) -> Self {
            self
        }
    }
    impl Context for Outcome {}
    #[smartcatch]
    fn formatted() -> Outcome {
        save(Some(|| ())).context(format!("in {Loud}")) //~ call
    }
    #[smartcatch]
    fn converted() -> Outcome {
        save(Some(|| ())).map_err(|_| Loud.into()) //~ call
    }
    assert_proven(caught!(formatted()), &["first", "call"]);
    assert_honest(caught!(converted()), &["first", "call"]);
}
