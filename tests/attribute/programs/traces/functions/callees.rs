//! Forms of call whose target can be proven.

use crate::{
    Missing, Outcome, assert_honest, assert_proven, block_on, caught, foreign, left, right,
};
use smartcatch::smartcatch;

struct Reader(u32);

#[smartcatch]
impl Reader {
    fn read(&self) -> Outcome {
        Err(Missing) //~ read
    }

    fn number(&self) -> Result<&u32, Missing> {
        Ok(&self.0)
    }
}

struct Holder<T> {
    held: T,
}

#[test]
fn a_receiver_that_is_built_in_place() {
    #[smartcatch]
    fn call(n: u32) -> Outcome {
        Reader(n).read() //~ call
    }
    assert_proven(caught!(call(1)), &["read", "call"]);
}

#[test]
fn a_receiver_that_is_a_field_of_a_temporary() {
    fn open() -> Holder<(u8, Reader)> {
        let held = (0, Reader(1));
        Holder { held }
    }
    #[smartcatch]
    fn of_call() -> Outcome {
        open().held.1.read() //~ call
    }
    #[smartcatch]
    fn of_literal() -> Outcome {
        (Holder { held: &Reader(1) }).held.read() //~ call
    }
    assert_proven(caught!(of_call()), &["read", "call"]);
    assert_proven(caught!(of_literal()), &["read", "call"]);
}

#[test]
fn a_receiver_that_is_indexed_by_a_variable() {
    trait ReadFirst {
        fn read_first(&self) -> Outcome;
    }
    #[smartcatch]
    impl ReadFirst for [Reader] {
        fn read_first(&self) -> Outcome {
            let first = 0;
            self[first].read() //~ first
        }
    }
    #[smartcatch]
    fn call(readers: &[Reader], range: std::ops::Range<usize>) -> Outcome {
        readers[range].read_first() //~ call
    }
    let path = ["read", "first", "call"];
    assert_proven(caught!(call(&[Reader(1)], 0..1)), &path);
}

#[test]
fn a_constant_receiver_is_still_promoted() {
    #[smartcatch]
    fn call() -> Result<(&'static u32, &'static u32), Missing> {
        let whole = Reader(1).number()?;
        Ok((whole, Holder { held: Reader(2) }.held.number()?))
    }
    assert_eq!(call().unwrap(), (&1, &2));
}

#[test]
fn a_receiver_in_a_future_that_awaits_later() {
    struct Large([u8; 1000]);
    #[smartcatch]
    impl Large {
        fn close(self) -> Outcome {
            foreign().map(|index| self.0[index as usize].into()) //~ close
        }
    }
    #[smartcatch]
    async fn call() -> smartcatch::Trace {
        let large = Large([0; 1000]);
        let trace = match large.close() {
            Ok(_) => unreachable!(),
            Err(error) => smartcatch::trace_of(&error),
        };
        std::future::ready(()).await;
        trace
    }
    assert!(size_of_val(&call()) < 1000, "the future keeps the receiver");
    assert_proven(block_on(call()), &["close"]);
}

macro_rules! unknown {
    () => {};
}

#[test]
fn a_named_closure_beside_an_unknown_macro() {
    #[smartcatch]
    fn call() -> Outcome {
        unknown!();
        let load = || left(); //~ closure
        load() //~ call
    }
    assert_proven(caught!(call()), &["left", "closure", "call"]);
}

#[test]
fn a_named_async_block_beside_an_unknown_macro() {
    #[smartcatch]
    async fn call() -> smartcatch::Trace {
        unknown!();
        let load = async { left() }; //~ block
        match load.await {
            Ok(_) => unreachable!(),
            Err(error) => smartcatch::trace_of(&error),
        }
    }
    assert_proven(block_on(call()), &["left", "block"]);
}

#[test]
fn a_closure_whose_name_a_macro_declares_again() {
    macro_rules! replace {
        ($name:ident) => {
            let $name = || $name().or(foreign());
        };
    }
    #[smartcatch]
    fn call() -> Outcome {
        let load = || left();
        replace!(load);
        load() //~ call
    }
    assert_honest(caught!(call()), &["call"]);
}

#[test]
fn and_passes_on_the_first_error() {
    #[smartcatch]
    fn after_many_errors() -> Outcome {
        for _ in 0..9000 {
            let _ = right();
        }
        right()
    }
    #[smartcatch]
    fn direct() -> Outcome {
        left().and(after_many_errors()) //~ call
    }
    #[smartcatch]
    fn kept() -> Outcome {
        let first = left();
        let second = right();
        first.and(second) //~ call
    }
    assert_proven(caught!(direct()), &["left", "call"]);
    assert_proven(caught!(kept()), &["left", "call"]);
}

#[test]
fn and_passes_on_the_second_error_if_there_is_no_first() {
    #[smartcatch]
    fn call() -> Outcome {
        Ok(1).and(right()) //~ call
    }
    assert_proven(caught!(call()), &["right", "call"]);
}

#[test]
fn a_range_forwards_the_error_of_its_closure() {
    #[smartcatch]
    fn constant() -> Outcome {
        (0..3).try_fold(0, |_, _| left()) //~ constant
    }
    #[smartcatch]
    fn computed(end: u32) -> Outcome {
        (0..end).try_fold(0, |_, _| left()) //~ computed
    }
    assert_proven(caught!(constant()), &["left", "constant"]);
    assert_proven(caught!(computed(3)), &["left", "computed"]);
}

#[test]
fn a_function_that_is_named_like_an_intrinsic() {
    #[smartcatch]
    fn verify_sha256(_: u32) -> Outcome {
        Err(Missing) //~ verify
    }
    #[smartcatch]
    fn call(sum: u32) -> Outcome {
        verify_sha256(sum) //~ call
    }
    assert_proven(caught!(call(3)), &["verify", "call"]);
}

#[test]
fn a_method_of_a_captured_variable_is_a_static_call() {
    struct Pump;
    #[smartcatch]
    impl Pump {
        fn start(&self) -> Result<(), u8> {
            Err(1) //~ start
        }
    }
    #[smartcatch]
    fn call() -> Result<(), u8> {
        let pump = Pump;
        let attempt = || pump.start(); //~ closure
        attempt()
    }
    assert_proven(caught!(call()), &["start", "closure"]);
}
