//! An error's message and its `source()` chain, as text.

use std::any::type_name;
use std::error::Error;
use std::fmt::{self, Display, Write};
use std::sync::Arc;
use std::{io, mem, ptr};

use crate::fingerprint::Erased;
use crate::journal::Pause;
use crate::{lookup, names};

const LONGEST_CHAIN: usize = 64;

/// Unlike `to_string`, this does not panic when a `Display` impl returns an error.
pub(super) fn text_of(arguments: fmt::Arguments<'_>) -> String {
    let mut text = String::new();
    if text.write_fmt(arguments).is_err() {
        text.push_str("<formatting failed>");
    }
    text
}

/// The messages of an error's sources, nearest first.
fn sources_of(error: &dyn Error) -> Vec<String> {
    let mut seen = vec![error];
    let mut messages = Vec::new();
    let mut next = error.source();
    while let Some(source) = next {
        if messages.len() == LONGEST_CHAIN || seen.iter().any(|&known| ptr::eq(known, source)) {
            messages.push("<further sources left out>".to_owned());
            break;
        }
        seen.push(source);
        messages.push(text_of(format_args!("{source}")));
        next = source.source();
    }
    messages
}

/// The chain of a value that is only known to be `Display`, if its type is well known, or traced code
/// has seen that it is an `Error`.
pub(super) fn sources<T: Display + ?Sized>(error: &T, message: &str) -> Vec<String> {
    (as_error(error).map(sources_of))
        .or_else(|| sources_by_name(type_name::<T>(), &error, message))
        .or_else(|| seen_sources(Erased::new(error), names::has_no_lifetime::<T>()))
        .unwrap_or_default()
}

fn seen_sources(error: Erased<'_>, has_no_lifetime: bool) -> Option<Vec<String>> {
    let declared = || {
        let pause = Pause::new();
        (has_no_lifetime && !pause.is_nested()).then(|| lookup::declared_traits(error.id))?
    };
    let as_error = lookup::hint::traits_of(error).or_else(declared)?.as_error;
    // SAFETY: a hint's view was made for this very value. A declared type has the same id, and no
    // lifetime to differ in.
    Some(sources_of(unsafe { as_error(&error.pointer) }))
}

/// anyhow and eyre print `message: source: source` for `{:#}`. A source's own text may
/// hold `: ` too, so the chain stays in one piece.
fn sources_by_name(name: &str, error: &dyn Display, message: &str) -> Option<Vec<String>> {
    let name = name.trim_start_matches('&').trim_start_matches("mut ");
    if !names::is_catch_all(name) {
        return None;
    }
    let chain = text_of(format_args!("{error:#}"));
    let sources = chain
        .strip_prefix(message)
        .and_then(|rest| rest.strip_prefix(": "));
    Some(sources.map(str::to_owned).into_iter().collect())
}

fn as_error<'a, T: ?Sized>(value: &'a T) -> Option<&'a (dyn Error + 'a)> {
    macro_rules! view_as {
        ($known:ty, |$name:ident| $error:expr) => {
            if typeid::of::<T>() == typeid::of::<$known>() {
                // SAFETY: equal ids make `T` and this type the same but for lifetimes. Each
                // type below is covariant in its lifetimes and names `'a` for them, which
                // `T` outlives, so they can only get shorter.
                let $name = unsafe { mem::transmute_copy::<&'a T, &'a $known>(&value) };
                return Some($error);
            }
        };
    }
    macro_rules! view_with_pointers {
        ($($known:ty),*) => {$(
            view_as!($known, |error| error);
            view_as!(&'a $known, |error| *error);
            view_as!(Box<$known>, |error| &**error);
            view_as!(&'a Box<$known>, |error| &***error);
            view_as!(Arc<$known>, |error| &**error);
        )*};
    }
    view_with_pointers!(
        dyn Error + 'a,
        dyn Error + Send + 'a,
        dyn Error + Send + Sync + 'a,
        io::Error
    );
    None
}
