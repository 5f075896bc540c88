//! All that generated code calls. A hook hands its value back untouched, and on success does
//! nothing else.
//!
//! The methods that generated code calls start with `__`, or a trait of the user's that every type
//! implements could take the call.

pub(crate) mod assertion;
mod detour;
pub(crate) mod entry;
pub(crate) mod exit;
pub(crate) mod filter;
pub(crate) mod frame;
pub(crate) mod handler;
pub(crate) mod logging;
pub(crate) mod look_up;
pub(crate) mod macros;
pub(crate) mod source;
pub(crate) mod traits;
pub(crate) mod values;

use crate::event::Since;
use crate::fingerprint::Fingerprint;
use crate::journal::{self, FILTERED, Record, Tagged};
use crate::record::{self, Appended};
use crate::site::Site;
use crate::types::Describe;
use std::mem::needs_drop;

/// How generated code names a site: `&site`, or `(&site,)` in a generic function.
pub trait Locator: Copy {
    const IS_GENERIC: bool;

    fn site(self) -> &'static Site;
}

impl Locator for &'static Site {
    const IS_GENERIC: bool = false;

    #[inline(always)]
    fn site(self) -> &'static Site {
        self
    }
}

impl Locator for (&'static Site,) {
    const IS_GENERIC: bool = true;

    #[inline(always)]
    fn site(self) -> &'static Site {
        self.0
    }
}

#[inline(always)]
fn tagged(site: &'static Site, is_filtered: bool) -> Tagged {
    Tagged::new(site).with(if is_filtered { FILTERED } else { 0 })
}

/// Appends an event that sees an error of type `E`. `wants_fingerprint` asks for one even if the
/// error is on no heap.
///
/// A large error is costly anyway, and one from formatting is rare, so their sites get the smaller code.
#[inline]
fn append<E, L: Locator>(record: Record, error: Option<&E>, wants_fingerprint: bool) -> Appended {
    let Record { site, types, since } = record;
    let error = error.filter(|_| needs_drop::<E>() || wants_fingerprint);
    if const { needs_drop::<E>() && size_of::<E>() > size_of::<String>() }
        || typeid::of::<E>() == typeid::of::<std::fmt::Error>()
    {
        return match error {
            Some(error) => append_outlined(site, types, since, error),
            None => record::append(site, types, since),
        };
    }
    append_in_place::<L>(record, error.map(Fingerprint::of))
}

#[cold]
#[inline(never)]
extern "C" fn append_outlined<E>(
    site: Tagged,
    types: Describe,
    since: Since,
    error: &E,
) -> Appended {
    record::append_with(Record { site, types, since }, || {
        Some(Fingerprint::of(error))
    })
}

#[inline(always)]
fn append_in_place<L: Locator>(record: Record, fingerprint: Option<Fingerprint>) -> Appended {
    let ring = if L::IS_GENERIC {
        journal::ring::<true>()
    } else {
        journal::ring::<false>()
    };
    // With native stacks on, only an error's first event needs more than writing.
    let is_continued = || (!L::IS_GENERIC).then(|| ring.vacancy_if_continued(record.since))?;
    match ring.quick_vacancy().or_else(is_continued) {
        Some(vacancy) => Appended {
            ring: Some(ring),
            position: vacancy.fill(record, fingerprint, None),
        },
        None => detour::append(record, { fingerprint }.as_ref()),
    }
}

/// Any value. Only called in dead code, so that a call that never returns raises no warning.
pub fn never<T>() -> T {
    unreachable!()
}
