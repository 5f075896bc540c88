//! The values of a failing call's arguments: copied without running any of the user's code, and
//! shown without their secrets.

mod capture;
mod text;

pub(crate) use capture::Readers;
pub(crate) use text::Text;

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

#[derive(Clone, PartialEq)]
pub(crate) struct Argument {
    /// The argument as it is written.
    pub(crate) source: &'static str,
    pub(crate) value: Value,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Value {
    /// Its name says that it is a secret. Of a text, only a hash is kept.
    Hidden(Option<u32>),
    /// Equal errors took the same path with other values, and this one may be any of them.
    Missing,
    None,
    Text(Text),
    Bytes(Text),
    Signed(i128),
    Unsigned(u128),
    Bool(bool),
    Char(char),
    Ip(IpAddr),
    Socket(SocketAddr),
    /// A host's name and a port, as `TcpStream::connect` takes them.
    Host(Text, u16),
    Duration(Duration),
}

impl Value {
    /// What stands for this value if it is a secret.
    pub(crate) fn hidden(&self) -> Self {
        Self::Hidden(match self {
            Self::Text(text) | Self::Bytes(text) | Self::Host(text, _) => text.hash(),
            _ => None,
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hidden(_) => out.write_str("hidden"),
            Self::Missing => out.write_str("missing, since equal errors had different values"),
            Self::None => out.write_str("None"),
            Self::Text(text) => text.quote("", out),
            Self::Bytes(text) => text.quote("b", out),
            Self::Signed(number) => number.fmt(out),
            Self::Unsigned(number) => number.fmt(out),
            Self::Bool(truth) => truth.fmt(out),
            Self::Char(character) => write!(out, "{character:?}"),
            Self::Ip(address) => address.fmt(out),
            Self::Socket(address) => address.fmt(out),
            Self::Host(name, port) => {
                out.write_str("(")?;
                name.quote("", out)?;
                write!(out, ", {port})")
            }
            Self::Duration(duration) => write!(out, "{duration:?}"),
        }
    }
}
