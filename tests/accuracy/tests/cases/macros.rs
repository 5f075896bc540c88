//! Exits that are hidden in macros.

use crate::{Missing, Outcome, assert_honest, caught, foreign, left, right};
use smartcatch::{HopKind, smartcatch};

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
    let trace = caught!(call());
    let is_raised_here = |hop: &smartcatch::Hop| {
        hop.kind() == smartcatch::HopKind::Raised && hop.function().ends_with("call")
    };
    assert!(
        !trace.hops().is_empty() && !trace.hops().iter().any(is_raised_here),
        "{trace}"
    );
}
