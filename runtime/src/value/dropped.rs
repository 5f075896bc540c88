//! What is kept of an error that the program throws away.

use super::text::Text;
use super::{Screen, Value};
use crate::config::{self, Exposure};
use crate::fingerprint::Erased;
use smartcatch_protocol::Role;
use std::fmt::{self, Display};
use std::io::{self, Write};
use std::{array, char, env, net, num, str, string, time};

#[derive(Clone, PartialEq)]
pub(crate) struct Dropped {
    pub(crate) type_name: &'static str,
    said: Said,
}

#[derive(Clone, PartialEq)]
enum Said {
    Unknown,
    /// Asking the system for its message would allocate, so that waits for a report.
    OsError(i32),
    /// std's own words, which hold none of the program's data.
    Message(Text),
    /// The error is text, which is as likely to hold a secret as an argument.
    Value(Value),
}

impl Dropped {
    /// Runs no code but std's, and does not allocate.
    pub(crate) fn of(error: Erased<'_>) -> Self {
        Self {
            type_name: error.name,
            said: said(error),
        }
    }

    pub(crate) fn forget_text(&mut self) {
        self.said = Said::Unknown;
    }

    /// Empty if only the type is known.
    pub(crate) fn text(&self, screen: &Screen) -> String {
        match &self.said {
            Said::Unknown => String::new(),
            Said::OsError(code) => io::Error::from_raw_os_error(*code).to_string(),
            Said::Message(text) => text.parts().0,
            Said::Value(value) => screen.show(&value.apart()),
        }
    }
}

fn said(error: Erased<'_>) -> Said {
    macro_rules! by_type {
        ($($($known:ty),* => |$it:ident| $said:expr;)*) => {$($(
            if error.id == typeid::of::<$known>() {
                // SAFETY: the value has this type, and is borrowed for longer than the reference lives.
                let $it = unsafe { &*error.pointer.cast::<$known>() };
                return $said;
            }
        )*)*};
    }
    by_type! {
        io::Error => |error| match error.raw_os_error() {
            Some(code) => Said::OsError(code),
            // What it holds may be the user's.
            None if error.get_ref().is_some() => message(&error.kind()),
            None => message(error),
        };
        env::VarError => |error| match error {
            env::VarError::NotPresent => message(error),
            env::VarError::NotUnicode(_) => message(&"environment variable was not valid unicode"),
        };
        num::ParseIntError, num::ParseFloatError, num::TryFromIntError, str::ParseBoolError,
        str::Utf8Error, string::FromUtf8Error, char::ParseCharError, array::TryFromSliceError,
        net::AddrParseError, time::SystemTimeError, fmt::Error, io::ErrorKind => |error| message(error);
        &str => |error| text(error);
        // It was most likely formatted from values that no hop has seen, and so none has hidden.
        String => |error| match config::exposure() {
            Exposure::Full => text(error),
            _ => Said::Value(Value::UnreadText(error.len())),
        };
    }
    Said::Unknown
}

fn message(error: &dyn Display) -> Said {
    let mut buffer = io::Cursor::new([0; 100]);
    let _ = write!(buffer, "{error}");
    Said::Message(Text::new(&buffer.get_ref()[..buffer.position() as usize]))
}

fn text(error: &str) -> Said {
    let mut value = Value::None;
    value.set_text(error.as_bytes(), Role::Plain);
    Said::Value(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of<E>(error: E) -> String {
        Dropped::of(Erased::new(&error)).text(&Screen::new([].iter()))
    }

    #[derive(Debug)]
    struct Loud;

    impl Display for Loud {
        fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            panic!("the user's code ran")
        }
    }

    impl std::error::Error for Loud {}

    #[test]
    fn only_the_words_of_std_are_kept() {
        let os = || io::Error::from_raw_os_error(2);
        assert_eq!(text_of(os()), os().to_string());
        assert_eq!(
            text_of("x".parse::<u8>().unwrap_err()),
            "invalid digit found in string"
        );
        assert_eq!(text_of(io::Error::other(Loud)), "other error");
        assert_eq!(text_of(Loud), "");
        assert_eq!(text_of(Box::<dyn std::error::Error>::from(Loud)), "");
        assert_eq!(text_of(String::from("weak")), "<str, 4 bytes>");
        assert!(!text_of(env::VarError::NotUnicode("sesame".into())).contains("sesame"));
    }
}
