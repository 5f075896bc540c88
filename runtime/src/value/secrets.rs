//! The secrets that functions were given, for the callers that have other names for them.

use super::text::Digest;
use super::{Argument, Value};
use crate::event::Position;
use std::cell::Cell;

/// A caller asks as soon as its callee has failed, so the last few are enough.
const MOST_KEPT: usize = 8;

thread_local! {
    /// Newest first, each with the thread's mark when its function ended.
    static LEFT: [Cell<Option<(Digest, Position)>>; MOST_KEPT] =
        const { [const { Cell::new(None) }; MOST_KEPT] };
}

/// A function with these parameters ends.
#[inline(never)]
pub(crate) fn leave_secrets(parameters: &[Argument], mark: Position) {
    for parameter in parameters {
        if let Value::Hidden(Some(secret)) = parameter.value {
            let mut newer = Some((secret, mark));
            let _ =
                LEFT.try_with(|left| left.iter().for_each(|place| newer = place.replace(newer)));
        }
    }
}

impl Value {
    /// Hides it if it has a secret of a function that ended at or after the mark `start`.
    pub(crate) fn hide_if_left_since(&mut self, start: Position) {
        let nth = |index: usize| LEFT.try_with(|left| left.get(index)?.get()).ok()?;
        for (secret, _) in (0..).map_while(nth).take_while(|&(_, mark)| mark >= start) {
            let is_secret = match self {
                Self::Text(text) | Self::Bytes(text) | Self::Host(text, _) => text.has(secret),
                Self::Signed(number) => Digest::of_number(number.unsigned_abs()) == secret,
                Self::Unsigned(number) => Digest::of_number(*number) == secret,
                _ => false,
            };
            if is_secret {
                return *self = Self::Hidden(Some(secret));
            }
        }
    }
}
