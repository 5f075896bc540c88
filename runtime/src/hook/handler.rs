//! The hooks of sites that take an error: handlers, variables, discards and `unwrap`.

use super::frame::Frame;
use super::source::{Callee, Hold, mark};
use super::{append_whole, failing, is_outlined};
use crate::event::Since;
use crate::fingerprint::{self, Fingerprint};
use crate::journal::{self, HELD, NoRoom, Record, Tagged};
use crate::record::{self, Appended};
use crate::site::{Action, Flags, Site};
use crate::types::{Describe, Unnamed, describe};
use crate::{announce, retain};
use std::mem::needs_drop;

/// The types of an event that sees a whole `Result`, and leaves no function.
#[inline(always)]
fn whole<C: ?Sized, R>() -> Describe {
    describe::<(), C, R, true>
}

/// A value that is dropped, or handed to the next site.
#[inline]
pub fn take<R, C: ?Sized, F: Frame>(
    result: R,
    since: Since,
    _: Callee<C>,
    frame: F,
    site: &'static Site,
) -> R {
    see_taken(&result, since, describe::<(), C, R, true>, &frame, site);
    result
}

inlined!(
    extern "C" fn see_taken<R, F: Frame>(
        result: &R,
        since: Since,
        types: Describe,
        frame: &F,
        site: &'static Site,
    ) {
        if has_failed(result, since, site) {
            failing();
            let is_followed = matches!(site.action(), Action::Relay | Action::Keep);
            let site = Tagged::new(site);
            append_whole::<R>(Record { site, types, since }, frame, is_followed);
        }
    }
);

/// A `Result` inside another value shows only by the events of its call.
#[inline]
fn has_failed<R>(result: &R, since: Since, site: &'static Site) -> bool {
    fingerprint::is_err(result)
        || !fingerprint::is_result::<R>()
            && site.has(Flags::NESTED)
            && site.action() != Action::Discard
            && has_events(since)
}

/// Whether `since` names a held event, or a mark that events have followed.
#[inline]
pub fn has_events(since: Since) -> bool {
    since != Since::NONE && since != mark()
}

/// A value that is bound or matched. `held` gets its error's history, if it has an error.
#[inline]
pub fn keep<R, C: ?Sized, F: Frame, const IN_FUTURE: bool>(
    result: R,
    since: Since,
    _: Callee<C>,
    frame: F,
    site: &'static Site,
    held: &mut Hold<IN_FUTURE>,
) -> R {
    let types = describe::<(), C, R, true>;
    see_kept(&result, since, types, &frame, site, held);
    result
}

inlined!(
    extern "C" fn see_kept<R, F: Frame, const IN_FUTURE: bool>(
        result: &R,
        since: Since,
        types: Describe,
        frame: &F,
        site: &'static Site,
        held: &mut Hold<IN_FUTURE>,
    ) {
        *held = if has_failed(result, since, site) {
            let site = Tagged::new(site).with(HELD);
            Hold(match frame.hides_error_of::<R>() {
                Some(hidden) => hidden.append(Record { site, types, since }),
                None => record::append(site, types, since),
            })
        } else {
            Hold::EMPTY
        };
    }
);

/// A site that gets the error of a variable, and does not look at its value. The hold is for a
/// variable that takes it over.
#[inline]
pub fn follow<const IN_FUTURE: bool>(since: Since, site: &'static Site) -> Hold<IN_FUTURE> {
    let types = describe::<(), Unnamed, Unnamed, false>;
    match since == Since::NONE {
        true => Hold::EMPTY,
        false => Hold(append_taken(Tagged::new(site).with(HELD), types, since)),
    }
}

/// What [`catch`] gets when the handler does not name the error.
pub const UNNAMED: Option<&Unnamed> = None;

#[inline(always)]
pub fn named<E>(error: &E) -> Option<&E> {
    Some(error)
}

inlined!(
    /// The start of a handler.
    pub fn catch<E, C: ?Sized, F: Frame, const IN_FUTURE: bool>(
        error: Option<&E>,
        since: Since,
        _: Callee<C>,
        frame: F,
        site: &'static Site,
    ) -> Hold<IN_FUTURE> {
        let record = Record {
            site: Tagged::new(site).with(HELD),
            types: describe::<(), C, E, false>,
            since,
        };
        failing();
        let Some(error) = error else {
            return Hold(append_whole::<E>(record, &frame, false));
        };
        if let Some(hidden) = frame.hides(error, false) {
            return Hold(hidden.append(record));
        }
        if needs_drop::<E>() && site.has(Flags::ESCAPES) {
            retain::note_escape();
        }
        Hold(
            match const { !is_outlined::<E>() }.then(|| journal::ring().vacancy(since)) {
                Some(Ok(vacancy)) => Appended {
                    ring: Some(vacancy.ring),
                    position: vacancy.fill(record, Some(Fingerprint::in_place(error)), None),
                },
                Some(Err(NoRoom::Ever)) => Appended::NOWHERE,
                _ => catch_outlined(record.site, record.types, since, error),
            },
        )
    }
);

#[cold]
#[inline(never)]
extern "C" fn catch_outlined<E>(
    site: Tagged,
    types: Describe,
    since: Since,
    error: &E,
) -> Appended {
    record::append_with(Record { site, types, since }, || {
        Some(Fingerprint::in_place(error))
    })
}

/// Whether a variable that takes a whole value has an error.
#[inline(always)]
pub fn is_err<R>(result: &R) -> bool {
    fingerprint::is_err(result)
}

/// In a closure or a loop's body: the event of `site`, if that has just handed it an error.
#[inline]
pub fn given(site: &'static Site) -> Since {
    let newest = journal::ring().newest();
    newest
        .filter(|&(_, newest)| newest == site)
        .map_or(Since::NONE, |(position, _)| Since::held(position))
}

/// The items of a `for` loop, whose errors are handed to its body.
#[inline]
pub fn items<I: IntoIterator>(items: I, site: &'static Site) -> Items<I::IntoIter> {
    Items(items.into_iter(), site)
}

pub struct Items<I>(I, &'static Site);

impl<I: Iterator> Iterator for Items<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        let since = mark();
        let item = self.0.next();
        if item.as_ref().is_some_and(fingerprint::is_err) {
            record::append(Tagged::new(self.1), whole::<I, I::Item>(), since);
        }
        item
    }
}

/// The receiver of `unwrap` or `expect`.
#[inline]
pub fn unwrap<R, C: ?Sized>(result: R, since: Since, callee: Callee<C>, site: &'static Site) -> R {
    unwrap_place(&result, since, callee, site);
    result
}

/// The same, for a receiver that must stay where it is.
#[inline]
pub extern "C" fn unwrap_place<R, C: ?Sized>(
    result: &R,
    since: Since,
    _: Callee<C>,
    site: &'static Site,
) {
    if fingerprint::is_err(result) {
        append_taken(Tagged::new(site), whole::<C, R>(), since);
    }
}

/// Appends an event, and for an `unwrap` readies the report of its panic.
#[cold]
#[inline(never)]
extern "C" fn append_taken(site: Tagged, types: Describe, since: Since) -> Appended {
    let (event, site) = (record::append(site, types, since), site.site());
    if site.action() == Action::Unwrap && event.ring.is_some() && !site.has(Flags::SKIPPED) {
        record::aside(|| announce::expect_panic(event.position, "unwrapped"));
    }
    event
}
