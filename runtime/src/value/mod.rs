//! The values of a failing call's arguments: copied without running any of the user's code, and
//! shown without their secrets.

mod capture;
mod text;

pub(crate) use capture::capture;
pub(crate) use text::Text;

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

#[derive(Clone)]
pub(crate) struct Argument {
    /// The argument as it is written.
    pub(crate) source: &'static str,
    pub(crate) value: Value,
}

#[derive(Clone)]
pub(crate) enum Value {
    /// Its name says that it is a secret, so it was not copied.
    Hidden,
    None,
    Text(Text),
    Bytes(Text),
    Signed(i128),
    Unsigned(u128),
    Bool(bool),
    Char(char),
    Ip(IpAddr),
    Socket(SocketAddr),
    Duration(Duration),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hidden => out.write_str("hidden"),
            Self::None => out.write_str("None"),
            Self::Text(text) => text.quote("", out),
            Self::Bytes(text) => text.quote("b", out),
            Self::Signed(number) => number.fmt(out),
            Self::Unsigned(number) => number.fmt(out),
            Self::Bool(truth) => truth.fmt(out),
            Self::Char(character) => write!(out, "{character:?}"),
            Self::Ip(address) => address.fmt(out),
            Self::Socket(address) => address.fmt(out),
            Self::Duration(duration) => write!(out, "{duration:?}"),
        }
    }
}
