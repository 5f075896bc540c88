//! Unannotated code that looks like an annotated function, swallows its error and returns another.

use crate::{Missing, Outcome, assert_honest, caught, foreign};
use smartcatch::{Trace, smartcatch, trace_of};

trait Load {
    fn load(&self) -> Outcome;
}

struct Disk;

#[smartcatch]
impl Load for Disk {
    fn load(&self) -> Outcome {
        Err(Missing) //~ swallowed
    }
}

#[test]
fn an_implementation_behind_dyn() {
    struct Fallback;
    impl Load for Fallback {
        fn load(&self) -> Outcome {
            Disk.load().or(foreign())
        }
    }
    #[smartcatch]
    fn call(source: &dyn Load) -> Outcome {
        source.load() //~ call
    }
    assert_honest(caught!(call(&Fallback)), &["call"]);
}

impl Load for Box<Disk> {
    fn load(&self) -> Outcome {
        Disk.load().or(foreign())
    }
}

#[test]
fn an_implementation_for_a_pointer_to_the_type() {
    #[smartcatch]
    fn call() -> Outcome {
        let source = Box::new(Disk);
        source.load() //~ call
    }
    assert_honest(caught!(call()), &["call"]);
}

#[test]
fn an_inherent_method_that_replaces_the_heap_error_of_a_traits() {
    struct Cache;
    trait Fetch {
        fn fetch(&self) -> Result<(), String>;
    }
    #[smartcatch]
    impl Fetch for Cache {
        fn fetch(&self) -> Result<(), String> {
            Err(String::from("failed")) //~ swallowed
        }
    }
    impl Cache {
        fn fetch(&self) -> Result<(), String> {
            Fetch::fetch(self).map_err(|error| format!("{error} again"))
        }
    }
    #[smartcatch]
    fn call() -> Result<(), String> {
        Cache.fetch() //~ call
    }
    assert_honest(caught!(call()), &["call"]);
}

#[test]
fn an_inherent_method_that_fails_some_time_after_a_traits() {
    struct Cache;
    #[smartcatch]
    impl Load for Cache {
        fn load(&self) -> Outcome {
            Err(Missing) //~ swallowed
        }
    }
    impl Cache {
        fn load(&self) -> Outcome {
            foreign()
        }
    }
    #[smartcatch]
    fn call(source: &dyn Load) -> Outcome {
        let _ = source.load();
        Cache.load() //~ call
    }
    assert_honest(caught!(call(&Cache)), &["call"]);
}

#[test]
fn a_closure_that_a_macro_made_in_the_same_function() {
    macro_rules! replacing {
        ($inner:ident) => {
            || -> Outcome { $inner().or(foreign()) }
        };
    }
    #[smartcatch]
    fn call() -> Outcome {
        let inner = || -> Outcome {
            Err(Missing) //~ swallowed
        };
        let outer = replacing!(inner);
        outer() //~ call
    }
    assert_honest(caught!(call()), &["call"]);
}

#[test]
fn a_method_of_the_users_that_is_named_like_an_adapter() {
    struct Plan(u32);
    impl Plan {
        fn map(self, _: u32) -> Outcome {
            foreign().map(|_| self.0)
        }
    }
    #[smartcatch]
    fn plan(is_ready: bool) -> Result<Plan, Missing> {
        if is_ready { Ok(Plan(1)) } else { Err(Missing) } //~ swallowed
    }
    fn swallow() {
        let _ = plan(false);
    }
    #[smartcatch]
    fn call() -> Outcome {
        swallow();
        plan(true)?.map(1) //~ call
    }
    assert_honest(caught!(call()), &["call"]);
}

#[test]
fn the_inner_result_of_a_call_that_failed_earlier() {
    #[smartcatch]
    fn nested(outer_fails: bool) -> Result<Outcome, Missing> {
        if outer_fails {
            return Err(Missing); //~ swallowed
        }
        Ok(foreign())
    }
    fn swallow() {
        let _ = nested(true);
    }
    #[smartcatch]
    fn twice() -> Outcome {
        swallow();
        Ok(nested(false)??) //~ call
    }
    #[smartcatch]
    fn matched() -> Trace {
        swallow();
        match nested(false) {
            Ok(Err(error)) => trace_of(&error),
            _ => unreachable!(),
        }
    }
    assert_honest(caught!(twice()), &["call"]);
    assert_honest(matched(), &[]);
}

#[test]
fn a_method_of_the_users_that_is_named_full() {
    struct Queue(u32);
    impl Queue {
        fn full(&self) -> bool {
            self.0 > 0
        }
    }
    #[smartcatch]
    fn push() -> Result<(), Queue> {
        Err(Queue(1)) //~ push
    }
    fn describe() -> Trace {
        trace_of(&Queue(2))
    }
    #[smartcatch]
    fn call() -> Trace {
        match push() {
            Err(queue) => {
                assert!(queue.full());
                describe()
            }
            Ok(()) => unreachable!(),
        }
    }
    assert_honest(call(), &[]);
}

#[test]
fn a_function_of_another_module_under_a_macro() {
    macro_rules! attempt {
        ($result:expr) => {
            $result?
        };
    }
    #[smartcatch]
    mod inner {
        pub fn open() -> crate::Outcome {
            Err(crate::Missing) //~ swallowed
        }
    }
    fn open() -> Outcome {
        inner::open().or(foreign())
    }
    #[smartcatch]
    fn call() -> Outcome {
        Ok(attempt!(open())) //~ call
    }
    assert_honest(caught!(call()), &["call"]);
}

#[test]
fn the_from_str_of_another_type() {
    struct Short;
    struct Long;
    #[smartcatch]
    impl std::str::FromStr for Short {
        type Err = Missing;
        fn from_str(_: &str) -> Result<Self, Missing> {
            Err(Missing) //~ swallowed
        }
    }
    impl std::str::FromStr for Long {
        type Err = Missing;
        fn from_str(text: &str) -> Result<Self, Missing> {
            text.parse().map(|Short| Long).or(Err(Missing))
        }
    }
    #[smartcatch]
    fn call() -> Result<Long, Missing> {
        "name".parse() //~ call
    }
    assert_honest(caught!(call()), &["call"]);
}
