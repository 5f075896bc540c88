//! What the relay and `cargo smartcatch` say to each other. Both compile this file.
//!
//! The relay sends a [`Request`]. The command sends [`Reply`]s, each a question that the relay
//! answers, until one ends the expansion.

use std::io::{self, Read, Write};

/// The variable that holds the command's path.
pub const COMMAND: &str = "__SMARTCATCH_COMMAND";
/// The argument that makes the command listen.
pub const ARGUMENT: &str = "__relay";

/// The attribute's name, its arguments and its item.
pub type Request = (String, (Vec<Token>, Vec<Token>));
/// A file, a line and a column, and the text of that line.
pub type Position = ((String, (u32, u32)), Option<String>);

#[derive(Debug, PartialEq)]
pub enum Reply {
    /// Asks for a [`Position`] for each.
    Locate(Vec<Span>),
    /// Asks for an `Option<String>`.
    LineText(Span, u32),
    /// Asks for an `Option<String>`.
    SourceText(Span),
    /// Asks for a `String`.
    RuntimeName,
    Expanded(Vec<Token>),
    /// The rewriter panicked with this message.
    Failed(String),
}

#[derive(Debug, PartialEq)]
pub enum Token {
    /// The delimiter is `(`, `[`, `{`, or a space for the invisible one around a macro's fragment.
    Group(Span, char, Vec<Token>),
    Ident(Span, String),
    /// True if it is joined to the next.
    Punct(Span, char, bool),
    Literal(Span, String),
    /// The request's token with this number, as it was.
    Kept(u32),
}

/// A span, in terms of the request's tokens. Those are numbered in source order, a group before its
/// content, from [`FIRST_TOKEN`] on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The token whose hygiene and edition it has.
    pub hygiene: u32,
    /// The token whose position it has.
    pub place: u32,
    pub part: Part,
}

pub const CALL_SITE: u32 = 0;
pub const MIXED_SITE: u32 = 1;
pub const FIRST_TOKEN: u32 = 2;

/// Which part of a group a span covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Open,
    Close,
}

impl Span {
    pub fn of(number: u32) -> Self {
        Self {
            hygiene: number,
            place: number,
            part: Part::Whole,
        }
    }
}

/// Writes one message, after its length.
pub fn send(output: &mut dyn Write, message: &impl Wire) -> io::Result<()> {
    let mut bytes = vec![0; 8];
    message.put(&mut bytes);
    let len = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&len.to_le_bytes());
    output.write_all(&bytes)?;
    output.flush()
}

pub fn receive<T: Wire>(input: &mut dyn Read) -> io::Result<T> {
    let mut len = [0; 8];
    input.read_exact(&mut len)?;
    let mut bytes = Vec::new();
    input
        .take(u64::from_le_bytes(len))
        .read_to_end(&mut bytes)?;
    T::take(&mut bytes.as_slice()).ok_or_else(|| io::ErrorKind::InvalidData.into())
}

/// The relay has no dependencies, and so no serde.
pub trait Wire: Sized {
    fn put(&self, bytes: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

impl Wire for u32 {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.to_le_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let (number, rest) = bytes.split_first_chunk()?;
        *bytes = rest;
        Some(Self::from_le_bytes(*number))
    }
}

impl Wire for String {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).put(bytes);
        bytes.extend_from_slice(self.as_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let len = u32::take(bytes)? as usize;
        let (text, rest) = bytes.split_at_checked(len)?;
        *bytes = rest;
        Some(std::str::from_utf8(text).ok()?.to_owned())
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        u32::from(self.is_some()).put(bytes);
        if let Some(value) = self {
            value.put(bytes);
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        match u32::take(bytes)? {
            0 => Some(None),
            _ => T::take(bytes).map(Some),
        }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).put(bytes);
        for value in self {
            value.put(bytes);
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let len = u32::take(bytes)? as usize;
        let mut values = Vec::with_capacity(len.min(bytes.len()));
        for _ in 0..len {
            values.push(T::take(bytes)?);
        }
        Some(values)
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
        self.1.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::take(bytes)?, B::take(bytes)?))
    }
}

/// Writes each value in turn.
macro_rules! put {
    ($bytes:ident: $($value:expr),+) => {{ $($value.put($bytes);)+ }};
}

impl Wire for Span {
    fn put(&self, bytes: &mut Vec<u8>) {
        put!(bytes: self.hygiene, self.place, self.part as u32);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self {
            hygiene: Wire::take(bytes)?,
            place: Wire::take(bytes)?,
            part: *[Part::Whole, Part::Open, Part::Close].get(u32::take(bytes)? as usize)?,
        })
    }
}

impl Wire for Token {
    fn put(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Group(span, open, tokens) => put!(bytes: 0, span, *open as u32, tokens),
            Self::Ident(span, text) => put!(bytes: 1, span, text),
            Self::Punct(span, sign, joint) => put!(bytes: 2, span, *sign as u32, *joint as u32),
            Self::Literal(span, text) => put!(bytes: 3, span, text),
            Self::Kept(number) => put!(bytes: 4, number),
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let letter = |bytes: &mut &[u8]| char::from_u32(u32::take(bytes)?);
        Some(match u32::take(bytes)? {
            0 => Self::Group(Wire::take(bytes)?, letter(bytes)?, Wire::take(bytes)?),
            1 => Self::Ident(Wire::take(bytes)?, Wire::take(bytes)?),
            2 => Self::Punct(Wire::take(bytes)?, letter(bytes)?, u32::take(bytes)? != 0),
            3 => Self::Literal(Wire::take(bytes)?, Wire::take(bytes)?),
            4 => Self::Kept(Wire::take(bytes)?),
            _ => return None,
        })
    }
}

impl Wire for Reply {
    fn put(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Locate(spans) => put!(bytes: 0, spans),
            Self::LineText(span, line) => put!(bytes: 1, span, line),
            Self::SourceText(span) => put!(bytes: 2, span),
            Self::RuntimeName => put!(bytes: 3),
            Self::Expanded(tokens) => put!(bytes: 4, tokens),
            Self::Failed(message) => put!(bytes: 5, message),
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(match u32::take(bytes)? {
            0 => Self::Locate(Wire::take(bytes)?),
            1 => Self::LineText(Wire::take(bytes)?, Wire::take(bytes)?),
            2 => Self::SourceText(Wire::take(bytes)?),
            3 => Self::RuntimeName,
            4 => Self::Expanded(Wire::take(bytes)?),
            5 => Self::Failed(Wire::take(bytes)?),
            _ => return None,
        })
    }
}
