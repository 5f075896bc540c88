//! All that generated code calls. A hook hands its value back untouched, and on success does
//! nothing else.
//!
//! The methods that generated code calls start with `__`, or a trait of the user's that every type
//! implements could take the call.

/// Forces a function into its sites, where it makes an error cheaper. In a debug build that would only
/// make more code. One runtime serves all builds of `cargo smartcatch`, so there the optimizer decides.
macro_rules! inlined {
    ($function:item) => {
        #[cfg_attr(not(any(debug_assertions, smartcatch_command)), inline(always))]
        #[cfg_attr(any(debug_assertions, smartcatch_command), inline)]
        #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
        $function
    };
}

pub(crate) mod arguments;
pub(crate) mod assertion;

pub(crate) mod dropping;
pub(crate) mod entry;
pub(crate) mod exit;
pub(crate) mod filter;
pub(crate) mod frame;
pub(crate) mod handler;
mod hidden;
pub(crate) mod logging;
pub(crate) mod look_up;
pub(crate) mod macros;
pub(crate) mod none;
pub(crate) mod source;
pub(crate) mod traits;

use self::frame::Frame;
use crate::event::Since;
use crate::fingerprint::Fingerprint;
use crate::journal::{self, NoRoom, Record, Tagged};
use crate::record::{self, Appended};
use crate::types::{Describe, Unnamed};
use std::mem::{ManuallyDrop, needs_drop};

inlined!(
    /// Appends an event that sees an error of type `E`, or a `Result` that `IS_WHOLE`. `wants_fingerprint`
    /// asks for one even if the error is on no heap.
    fn append<E, const IS_WHOLE: bool>(
        record: Record,
        error: Option<&E>,
        wants_fingerprint: bool,
    ) -> Appended {
        let Record { site, types, since } = record;
        let error = if const { needs_drop::<E>() } || wants_fingerprint {
            error
        } else {
            None
        };
        if const { is_outlined::<E>() }
            || !IS_WHOLE && typeid::of::<E>() == typeid::of::<std::fmt::Error>()
        {
            return match error {
                Some(error) => {
                    // With its address known to a call, the whole `Result` would be copied on success too.
                    // SAFETY: the copy is never dropped, and only its bytes are read.
                    let copy = ManuallyDrop::new(unsafe { std::ptr::read(error) });
                    append_outlined::<E, IS_WHOLE>(site, types, since, &copy)
                }
                None => record::append(site, types, since),
            };
        }
        // The optimizer inlines no `map` into rare code.
        match error {
            Some(error) => {
                append_in_place(record, Some(Fingerprint::of_seen::<E, IS_WHOLE>(error)))
            }
            None => append_in_place(record, None),
        }
    }
);

inlined!(
    /// The same for an event that sees a whole `Result`, whose type is `R`. Its error `is_followed`
    /// if it may go on as another.
    fn append_whole<R>(record: Record, frame: &impl Frame, is_followed: bool) -> Appended {
        match frame.hides_error_of::<R>() {
            Some(hidden) => hidden.followed_if(is_followed).append(record),
            None => append::<Unnamed, true>(record, None, false),
        }
    }
);

/// A large error is costly anyway, so its sites get a call in place of the code that appends.
const fn is_outlined<E>() -> bool {
    needs_drop::<E>() && size_of::<E>() > size_of::<String>()
}

/// Says that a site has an error. The optimizer would inline nothing after `rarely`, unless it is forced to.
#[cfg_attr(not(smartcatch_command), cold)]
#[inline]
fn failing() {}

#[cold]
#[inline(never)]
extern "C" fn append_outlined<E, const IS_WHOLE: bool>(
    site: Tagged,
    types: Describe,
    since: Since,
    error: &E,
) -> Appended {
    record::append_with(Record { site, types, since }, || {
        Some(Fingerprint::of_seen::<E, IS_WHOLE>(error))
    })
}

#[inline(always)]
fn append_in_place(record: Record, fingerprint: Option<Fingerprint>) -> Appended {
    match journal::ring().vacancy(record.since) {
        Ok(vacancy) => Appended {
            ring: Some(vacancy.ring),
            position: vacancy.fill(record, fingerprint, None),
        },
        Err(NoRoom::Here) => record::append_fingerprinted(
            record.site,
            record.types,
            record.since,
            { fingerprint }.as_ref(),
        ),
        Err(NoRoom::Ever) => Appended::NOWHERE,
    }
}

/// Any value. Only called in dead code, so that a call that never returns raises no warning.
pub fn never<T>() -> T {
    unreachable!()
}
