//! The values of a failing call's arguments: copied without running any of the user's code, and
//! shown only if they are on a short list.

mod capture;
mod dropped;
mod file;
mod screen;
mod secrets;
mod text;

pub(crate) use capture::{Name, Readers};
pub(crate) use dropped::Dropped;
pub(crate) use screen::Screen;
pub(crate) use secrets::leave_secrets;

use crate::config::{self, Exposure};
use crate::memory::{Boxed, List, boxed};
use crate::site::Site;
use smartcatch_protocol::Role;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use text::{Digest, Text};

/// Longer text is given by its length.
const LONGEST_LINE: usize = 80;
/// Anything shorter that is called a token is taken for a lexer's, or for a count of them.
const SHORTEST_TOKEN: usize = 8;

/// An argument as it is written, and what that tells.
#[derive(PartialEq)]
pub struct Label(pub &'static str, pub Role);

#[derive(Clone, PartialEq)]
pub(crate) struct Argument<T = Text> {
    pub(crate) label: &'static Label,
    pub(crate) value: Value<T>,
}

/// A call has its text in place, which is quick. A history has it apart, which keeps numbers small.
pub(crate) type Apart = Boxed<Text>;

#[derive(Clone, PartialEq)]
pub(crate) enum Value<T = Text> {
    /// Its name says that it is a secret.
    Hidden(Option<Digest>),
    /// Another error fits as well, and may have had another value.
    Missing,
    None,
    /// The length of a text that was not read.
    UnreadText(usize),
    UnreadBytes(usize),
    Text(T),
    Path(T),
    /// An open file, by its descriptor. It becomes a path if the call fails and the system can tell.
    File(file::Descriptor),
    Bytes(T),
    Signed(i128),
    Unsigned(u128),
    Bool(bool),
    Char(char),
    Ip(IpAddr),
    Socket(SocketAddr),
    /// A host's name and a port, as `TcpStream::connect` takes them.
    Host(T, u16),
    Duration(Duration),
    /// No argument, but a hop of the `None` that the call gave, and how many were left out before it.
    NoneAt(&'static Site, u32),
}

/// A value is large, so it is written straight to where it is kept.
macro_rules! write_in_place {
    ($into:expr, $variant:ident, $whole:expr) => {{
        *$into = Value::$variant(Text::empty());
        if let Value::$variant(text) = $into {
            text.set($whole);
        }
    }};
}

impl Value {
    pub(crate) fn apart(&self) -> Value<Apart> {
        match *self {
            Self::Hidden(digest) => Value::Hidden(digest),
            Self::Missing => Value::Missing,
            Self::None | Self::NoneAt(..) => Value::None,
            Self::UnreadText(len) => Value::UnreadText(len),
            Self::UnreadBytes(len) => Value::UnreadBytes(len),
            Self::Text(text) => Value::Text(boxed(text)),
            Self::Path(text) => Value::Path(boxed(text)),
            Self::File(descriptor) => Value::File(descriptor),
            Self::Bytes(text) => Value::Bytes(boxed(text)),
            Self::Signed(number) => Value::Signed(number),
            Self::Unsigned(number) => Value::Unsigned(number),
            Self::Bool(truth) => Value::Bool(truth),
            Self::Char(character) => Value::Char(character),
            Self::Ip(address) => Value::Ip(address),
            Self::Socket(address) => Value::Socket(address),
            Self::Host(name, port) => Value::Host(boxed(name), port),
            Self::Duration(duration) => Value::Duration(duration),
        }
    }

    /// What cannot be shown is not read: it may be large, or lie in a mapping that has no file behind it.
    #[inline(never)]
    fn set_text(&mut self, whole: &[u8], role: Role) {
        match config::exposure() {
            _ if role == Role::Path => self.set_path(whole),
            Exposure::Full => write_in_place!(self, Text, whole),
            Exposure::Safe if whole.len() <= LONGEST_LINE => write_in_place!(self, Text, whole),
            _ if text::scheme_length(whole).is_some() => write_in_place!(self, Text, whole),
            _ => *self = Self::UnreadText(whole.len()),
        }
    }

    #[inline(never)]
    fn set_path(&mut self, whole: &[u8]) {
        write_in_place!(self, Path, whole);
    }

    /// Those of a secret are read as text would be, since a caller may have them as text.
    #[inline(never)]
    fn set_bytes(&mut self, whole: &[u8], role: Role) {
        let is_secret = matches!(role, Role::Secret | Role::Token | Role::Listed);
        match config::exposure() {
            Exposure::Full => write_in_place!(self, Bytes, whole),
            Exposure::Safe if is_secret && whole.len() <= LONGEST_LINE => {
                write_in_place!(self, Bytes, whole)
            }
            _ => *self = Self::UnreadBytes(whole.len()),
        }
    }
}

/// The source says that the last of `arguments` may be one not to show.
#[inline(never)]
pub(crate) fn hide_last(arguments: &mut List<Argument>) {
    match arguments.last_mut() {
        Some(last) if last.label.1 != Role::Lent => last.hide(),
        Some(Argument {
            value: Value::File(_),
            ..
        }) => {}
        _ => drop(arguments.pop()),
    }
}

impl Argument {
    /// Its name says that it is a secret, or a token.
    fn hide(&mut self) {
        let is_token = self.label.1 == Role::Token;
        let is_count = |number: u128| is_token && number < 10_u128.pow(SHORTEST_TOKEN as u32 - 1);
        self.value = Value::Hidden(match &self.value {
            Value::Path(_) | Value::File(_) if self.label.1 != Role::Listed => return,
            Value::Text(text) if is_token && text.len() < SHORTEST_TOKEN => return,
            Value::Char(_) | Value::Bool(_) | Value::None if is_token => return,
            Value::Unsigned(number) if is_count(*number) => return,
            Value::Signed(number) if is_count(number.unsigned_abs()) => return,
            Value::Text(text) | Value::Bytes(text) | Value::Host(text, _) => text.digest(),
            Value::Unsigned(number) => Some(Digest::of_number(*number)),
            Value::Signed(number) => Some(Digest::of_number(number.unsigned_abs())),
            _ => None,
        });
    }
}
