//! Exits that are hidden in macros.

use crate::{Missing, Outcome, assert_honest, assert_inferred, caught, foreign, left, right};
use smartcatch::{Hop, HopKind, Trace, smartcatch};

macro_rules! tri {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}

#[test]
fn a_macro_passes_on_a_kept_error() {
    #[smartcatch]
    fn call() -> Outcome {
        let kept = left();
        let _later = right();
        Ok(tri!(kept)) //~ call
    }
    let trace = caught!(call());
    let claims_to_raise =
        trace.hops()[0].kind() == HopKind::Raised && trace.hops()[0].function().ends_with("call");
    assert!(!(claims_to_raise && trace.is_certain()), "{trace}");
    assert_honest(trace, &["left", "call"]);
}

#[test]
fn a_macro_in_a_handler_passes_on_another_error() {
    #[smartcatch]
    fn call() -> Outcome {
        let kept = left();
        if let Err(_ignored) = right() {
            tri!(kept); //~ call
        }
        Ok(0)
    }
    assert_honest(caught!(call()), &["left", "call"]);
}

#[test]
fn a_macro_returns_from_inside_the_arguments_of_another() {
    macro_rules! twice {
        ($value:expr) => {
            $value * 2
        };
    }
    #[smartcatch]
    fn call() -> Outcome {
        let first = twice!(1); //~ passed
        let second = format!("{}", tri!(foreign())); //~ call
        Ok(first + second.len() as u32)
    }
    assert_honest(caught!(call()), &["call"]);
}

#[test]
fn a_macro_breaks_out_with_the_error() {
    macro_rules! stop {
        ($label:lifetime) => {
            break $label Err(Missing)
        };
    }
    #[smartcatch]
    fn call(is_stale: bool) -> Outcome {
        if is_stale {
            return Err(Missing); //~ swallowed
        }
        'search: {
            stop!('search); //~ call
        }
    }
    fn swallow() -> bool {
        call(true).is_ok()
    }
    assert_honest(caught!(call(swallow())), &["call"]);
}

#[test]
fn a_macro_returns_success_from_a_call_that_a_destructor_made() {
    macro_rules! succeed_unless {
        ($condition:expr) => {
            if !$condition {
                return Ok(0);
            }
        };
    }
    struct Again;
    #[smartcatch]
    impl Drop for Again {
        fn drop(&mut self) {
            let _ = call(None);
        }
    }
    #[smartcatch]
    fn call(again: Option<Again>) -> Outcome {
        succeed_unless!(again.is_some()); //~ succeeded
        Err(Missing) //~ call
    }
    assert_honest(caught!(call(Some(Again))), &["call"]);
}

#[track_caller]
fn assert_not_raised_in_call(trace: Trace) {
    let is_raised_here = |hop: &Hop| {
        hop.kind() == HopKind::Raised && !hop.is_inferred() && hop.function().ends_with("call")
    };
    assert!(
        !trace.hops().is_empty() && !trace.hops().iter().any(is_raised_here),
        "{trace}"
    );
}

#[test]
fn a_kept_error_is_not_raised_by_a_function_that_hands_it_back() {
    fn worst(errors: &[Missing]) -> Missing {
        errors[0]
    }
    #[smartcatch]
    fn call(is_fetched: bool) -> Outcome {
        let mut errors = Vec::from_iter(crate::left().err());
        if is_fetched {
            return Err(std::convert::identity(errors.remove(0)));
        }
        Err(worst(&errors))
    }
    assert_not_raised_in_call(caught!(call(true)));
    assert_not_raised_in_call(caught!(call(false)));
}

#[test]
fn a_macro_that_only_has_a_log_macros_name_is_a_hop() {
    macro_rules! info {
        ($result:expr) => {
            $result?
        };
    }
    #[smartcatch]
    fn call() -> Outcome {
        Ok(info!(left())) //~ info
    }
    assert_inferred(caught!(call()), &["left", "info"]);
}

#[test]
fn a_kept_error_is_not_raised_by_the_macro_that_returns_it() {
    macro_rules! bail {
        ($error:expr) => {
            return Err($error)
        };
    }
    #[smartcatch]
    fn call() -> Outcome {
        let mut errors = Vec::from_iter(crate::left().err());
        bail!(errors.remove(0));
    }
    assert_not_raised_in_call(caught!(call()));
}

#[test]
fn a_macro_in_a_handler_passes_on_the_error_of_its_call() {
    macro_rules! attempt {
        ($result:expr) => {
            $result?
        };
    }
    #[smartcatch]
    fn call() -> Outcome {
        match left() {
            Ok(value) => Ok(value),
            Err(_) => Ok(attempt!(right())), //~ attempt
        }
    }
    let trace = caught!(call());
    assert_eq!(trace.hops()[1].kind(), HopKind::Propagated, "{trace}");
    assert_inferred(trace, &["right", "attempt"]);
}

#[test]
fn a_macro_in_a_handler_passes_on_the_error_of_an_untraced_call() {
    macro_rules! attempt {
        ($($context:ident,)? { $result:expr }) => {
            $result?
        };
        ($message:literal, $result:expr) => {
            $result?
        };
        ($result:expr $(, $message:literal)?) => {
            $result?
        };
    }
    fn recover(_: &Missing) -> Outcome {
        foreign()
    }
    trait Retry {
        fn retry(&self) -> Outcome {
            foreign()
        }
    }
    impl Retry for Missing {}
    #[smartcatch]
    fn call(form: u8) -> Outcome {
        match left() {
            Ok(value) => Ok(value),
            Err(_) if form == 0 => Ok(attempt!(foreign())), //~ attempt
            Err(_) if form == 1 => Ok(attempt!(foreign(), "again")), //~ attempt
            Err(_) if form == 2 => Ok(attempt!(form, { foreign() })), //~ attempt
            Err(_) if form == 4 => Ok(attempt!("again", foreign())), //~ attempt
            Err(_) if form == 5 => Ok(attempt!("after {form}", foreign())), //~ attempt
            Err(error) if form == 6 => Ok(attempt!(error.retry())), //~ attempt
            Err(error) => Ok(attempt!(recover(&error))),    //~ attempt
        }
    }
    assert_honest(caught!(call(0)), &["attempt"]);
    assert_honest(caught!(call(1)), &["attempt"]);
    assert_honest(caught!(call(2)), &["attempt"]);
    assert_honest(caught!(call(3)), &["attempt"]);
    assert_honest(caught!(call(4)), &["attempt"]);
    assert_honest(caught!(call(5)), &["attempt"]);
    assert_honest(caught!(call(6)), &["attempt"]);
}

#[test]
fn a_macro_that_is_given_no_call_continues_the_handled_error() {
    macro_rules! fail {
        ($($part:expr),*) => {{
            $(let _ = $part;)*
            return Err(Missing);
        }};
    }
    #[smartcatch]
    fn call(name: &str) -> Outcome {
        match left() {
            Ok(value) => Ok(value),
            Err(_) => fail!("no {}", name.trim()), //~ fail
        }
    }
    assert_inferred(caught!(call("a")), &["left", "fail"]);
}

macro_rules! pass {
    ($result:expr) => {
        $result
    };
}

#[test]
fn an_error_that_a_macros_input_converts_is_not_raised_there() {
    fn widen(_: Missing) -> u8 {
        1
    }
    #[smartcatch]
    fn call() -> Result<u32, u8> {
        pass!(left().map_err(widen)) //~ call
    }
    let trace = caught!(call());
    crate::assert_found(&trace, &["left", "call"]);
    assert_not_raised_in_call(trace);
}

#[test]
fn the_error_of_an_untraced_call_is_not_raised_by_the_macro_around_it() {
    #[smartcatch]
    fn call() -> Outcome {
        pass!(foreign())
    }
    assert_not_raised_in_call(caught!(call()));
}

#[test]
fn a_method_in_a_macro_is_not_known_by_its_name_alone() {
    macro_rules! attempt {
        ($result:expr) => {
            $result?
        };
    }
    struct Inner;
    struct Outer;
    #[smartcatch]
    impl Inner {
        fn read(&self) -> Outcome {
            Err(Missing) //~ inner
        }
        fn own(&self) -> Outcome {
            Ok(attempt!(self.read())) //~ own
        }
    }
    impl Outer {
        fn read(&self) -> Outcome {
            Inner.read().or(foreign())
        }
    }
    #[smartcatch]
    fn other(outer: Outer) -> Outcome {
        Ok(attempt!(outer.read())) //~ other
    }
    #[smartcatch]
    fn own() -> Outcome {
        Inner.own()
    }
    assert_honest(caught!(other(Outer)), &["other"]);
    assert_inferred(caught!(own()), &["inner", "own"]);
}
