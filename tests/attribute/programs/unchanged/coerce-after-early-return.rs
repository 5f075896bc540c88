// edition: 2021
// Where no return type is written, an early `return` settles it, and the tail is coerced to that.
use smartcatch::smartcatch;
use std::fmt::Debug;

fn block_on<F: std::future::Future>(future: F) -> F::Output {
    let mut cx = std::task::Context::from_waker(std::task::Waker::noop());
    match std::pin::pin!(future).poll(&mut cx) {
        std::task::Poll::Ready(value) => value,
        std::task::Poll::Pending => unreachable!(),
    }
}

type Shown = Result<Box<dyn Debug>, std::num::ParseIntError>;

fn nothing() -> Shown {
    Ok(Box::new(()))
}

#[smartcatch]
fn opaque(text: String) -> impl Debug {
    if text.is_empty() {
        return nothing();
    }
    Ok(Box::new(text.trim().parse::<u8>()?))
}

// To the rewriter, this attribute may be a macro.
#[smartcatch]
#[no_mangle]
fn under_attribute(text: String) -> impl Debug {
    if text.is_empty() {
        return nothing();
    }
    Ok(Box::new(text.trim().parse::<u8>()?))
}

#[smartcatch]
fn partly_opaque(text: String) -> Result<impl Debug, std::num::ParseIntError> {
    if text.is_empty() {
        return nothing();
    }
    Ok(Box::new(text.trim().parse::<u8>()?))
}

#[smartcatch]
fn main() {
    let closure = |text: &str| {
        if text.is_empty() {
            return nothing();
        }
        Ok(Box::new(text.trim().parse::<u8>()?))
    };
    let bare = |text: &str| match text.trim() {
        "" => return nothing(),
        text => Ok(Box::new(text.parse::<u8>()?) as _),
    };
    let diverging = |text: &str| {
        let text = text.to_owned();
        return Ok::<u8, std::num::ParseIntError>(text.trim().parse()?);
    };
    let endless = |text: &str| -> Shown {
        loop {
            text.trim().parse::<u8>()?;
        }
    };
    let text = "3";
    let future = async {
        if text.is_empty() {
            return nothing();
        }
        Ok(Box::new(text.trim().parse::<u8>()?))
    };
    let all = (closure("1"), bare("2"), block_on(future), opaque("4".into()), diverging("5"));
    assert_eq!(format!("{all:?}"), "(Ok(1), Ok(2), Ok(3), Ok(4), Ok(5))");
    assert!(endless("x").is_err());
    let all = (under_attribute("6".into()), partly_opaque("7".into()));
    assert_eq!(format!("{all:?}"), "(Ok(6), Ok(7))");
}
