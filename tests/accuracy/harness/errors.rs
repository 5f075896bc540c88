//! The error types of the plain and annotated builds. Errors of one type are all equal.

use std::fmt;

#[derive(Debug)]
pub struct Unit;

/// Logs when it is dropped.
#[derive(Debug)]
pub struct Loud(pub u8);

#[derive(Debug)]
pub enum Wrapper {
    Empty,
    Text(String),
    Io(Io),
}

pub type Text = String;
pub type Boxed = Box<dyn std::error::Error + Send + Sync>;
pub type Io = std::io::Error;

impl Drop for Loud {
    fn drop(&mut self) {
        crate::emit(format!("drop error {}", self.0));
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("failed")
    }
}

impl std::error::Error for Unit {}

impl From<Unit> for Loud {
    fn from(_: Unit) -> Self {
        Loud(1)
    }
}

impl From<Unit> for Wrapper {
    fn from(_: Unit) -> Self {
        Wrapper::Empty
    }
}

impl From<Text> for Wrapper {
    fn from(text: Text) -> Self {
        Wrapper::Text(text)
    }
}

impl From<Io> for Wrapper {
    fn from(error: Io) -> Self {
        Wrapper::Io(error)
    }
}
