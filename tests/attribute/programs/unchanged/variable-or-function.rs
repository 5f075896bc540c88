// A callee that looks like a variable may be a function, and the other way round.
use smartcatch::smartcatch;

type Outcome = Result<u8, String>;

fn one() -> Outcome {
    Ok(1)
}

#[smartcatch]
fn raw(mut r#step: impl FnMut() -> Outcome) -> Outcome {
    step()?;
    r#step()
}

#[smartcatch]
fn compiled_out(#[cfg(any())] one: fn() -> Outcome) -> Outcome {
    one()
}

#[smartcatch]
fn shadowed(parse: u8) -> Outcome {
    let inner = {
        use one as parse;
        parse()?
    };
    Ok(inner + parse)
}

#[smartcatch]
fn no_receiver(__self: &str) -> Result<u8, std::num::ParseIntError> {
    __self.parse()
}

macro_rules! calling {
    ($function:ident) => {
        #[smartcatch]
        fn hygienic() -> Outcome {
            let one = 2;
            Ok($function()? + one)
        }
    };
}
calling!(one);

#[smartcatch]
fn main() {
    let boxed: Option<Box<dyn Fn() -> Outcome>> = Some(Box::new(one));
    assert!(matches!(boxed, Some(call) if call().is_ok()), "in a guard");
    assert_eq!(no_receiver("1"), Ok(1));
    assert_eq!([raw(one), compiled_out(), shadowed(1), hygienic()], [Ok(1), Ok(1), Ok(2), Ok(3)]);
}
