// A trait that every type implements does not take the calls that the attribute adds.
use smartcatch::{smartcatch, Full};
use std::num::ParseIntError;

trait Anything: Sized {
    fn frame(self) -> u8 { 1 }
    fn chain(self) -> u8 { 1 }
    fn enter(self) -> u8 { 1 }
    fn clock(self) -> u8 { 1 }
    fn offer(self) -> u8 { 1 }
    fn finish(self) -> u8 { 1 }
    fn of(self) -> u8 { 1 }
}

impl<T> Anything for T {}

macro_rules! bail {
    ($text:expr) => { return $text.parse() };
}

macro_rules! parsed {
    ($text:expr) => { $text.parse::<u8>() };
}

#[smartcatch]
fn number(text: &str) -> Result<u8, ParseIntError> {
    if text.is_empty() {
        bail!("0");
    }
    text.parse::<u8>()?;
    parsed!(text)
}

#[smartcatch]
fn main() -> Result<(), ParseIntError> {
    if let Err(e) = number("x") {
        assert!(e.full().to_string().contains("invalid digit"));
    }
    let ones = [().frame(), ().chain(), ().enter(), ().clock(), ().offer(), ().finish(), ().of()];
    assert_eq!(ones, [parsed!("1")?; 7]);
    Ok(())
}
