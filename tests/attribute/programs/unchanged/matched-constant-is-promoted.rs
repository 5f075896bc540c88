// A constant that a `match`, an `if let` or a `let else` borrows lives for ever.
use smartcatch::smartcatch;

#[smartcatch]
fn matched() -> &'static u8 {
    match &Err::<u8, u8>(1) {
        Ok(number) | Err(number) => number,
    }
}

#[smartcatch]
fn paired() -> Result<&'static u8, &'static u8> {
    match &(Ok::<u8, u8>(2), Err::<u8, u8>(3)) {
        (Err(first), _) => Err(first),
        (_, Err(second)) => Err(second),
        (Ok(first), _) => Ok(first),
    }
}

#[smartcatch]
fn tested() -> &'static u8 {
    let Ok(first) = &Ok::<u8, u8>(4) else { return &0 };
    if let Err(second) = &const { Err::<u8, u8>(5) } { first.max(second) } else { first }
}

fn main() {
    assert_eq!((matched(), paired(), tested()), (&1, Err(&3), &5));
}
