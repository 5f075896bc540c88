//! Appending an event.
//!
//! The outlined functions are `extern "C"` to promise that they never unwind, which spares every
//! site a landing pad. The thread's journal is looked up by the caller, on its cold path: doing so
//! here would make these functions save registers. They return the entry's address, or 0 if the
//! thread records nothing.

use super::entry::{HAS_VALUE, Stamp, Stamped, Tagged};
use super::journal::{Journal, Miss, Record};
use super::threads::{self, Pause};
use crate::hook::value::fingerprint;
use crate::link;
use crate::site::{Describe, Site, Unnamed, describe};
use std::sync::atomic::Ordering::Relaxed;

/// Appends an event through the shortest function that can write it.
#[inline(always)]
pub(crate) fn append(site: Tagged, types: Describe, value: Option<usize>, earlier: Option<usize>) {
    let journal = threads::current();
    match (value, earlier) {
        (None, None) => append_plain(journal, site, types),
        (Some(value), None) => append_valued(journal, site.with(HAS_VALUE), types, value),
        (_, Some(earlier)) => {
            let record = Record::new(site, types, value, earlier);
            append_linked(journal, record.site, types, record.value, earlier)
        }
    };
}

/// Appends an event with no call, unless it needs more than writing.
#[inline(always)]
pub(crate) fn append_stamp(stamp: &'static Stamp, value: Option<usize>) {
    let stamp = stamp.with(if value.is_some() { HAS_VALUE } else { 0 });
    match (threads::current().vacancy_before_limit(), value) {
        (Some(vacancy), None) => vacancy.fill_stamp(stamp),
        (Some(vacancy), Some(value)) => {
            vacancy.entry().value.store(value, Relaxed);
            vacancy.fill_stamp(stamp);
        }
        (None, None) => unpack_plain(stamp),
        (None, Some(value)) => unpack_valued(stamp, value),
    }
}

#[cold]
#[inline(never)]
extern "C" fn unpack_plain(stamp: Stamped) {
    let (site, types) = stamp.unpack();
    append_plain(threads::current(), site, types);
}

#[cold]
#[inline(never)]
extern "C" fn unpack_valued(stamp: Stamped, value: usize) {
    let (site, types) = stamp.unpack();
    append_valued(threads::current(), site, types, value);
}

/// Appends a plain event, with less code at the site and more time in the call.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn append_seldom(site: Tagged, types: Describe) {
    append_plain(threads::current(), site, types);
}

/// Appends an event with the fingerprint of an error that lies in memory.
///
/// Whatever a caller needs after a call, it keeps in registers that it must save even on success.
/// Here it needs nothing but the memory.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn append_borrowed<E>(
    journal: &'static Journal,
    site: Tagged,
    types: Describe,
    error: &E,
) -> usize {
    append_fingerprinted(journal, site, types, fingerprint(error).unwrap_or(0))
}

/// Where the thread's journal stands.
#[inline(always)]
pub(crate) fn clock() -> usize {
    threads::current().clock()
}

/// Like the clock, but it never comes round again. 0 if the thread records nothing.
#[inline(always)]
pub(crate) fn time() -> usize {
    threads::current().time()
}

/// Appends a marker that points at the event just before `time`, if the thread had any by then.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn append_resumption(time: usize) {
    let earlier = match time {
        0 => 0,
        _ => threads::current().entry_before(time),
    };
    append_marker(&link::RESUMPTION, earlier);
}

#[cold]
#[inline(never)]
extern "C" fn append_plain(journal: &'static Journal, site: Tagged, types: Describe) -> usize {
    match journal.quick_vacancy(site) {
        Ok(vacancy) => vacancy.fill(site, types),
        Err(Miss::Silent) => 0,
        Err(Miss::NeedsMore) => append_slowly(journal, site, types, 0, 0),
    }
}

#[cold]
#[inline(never)]
extern "C" fn append_valued(
    journal: &'static Journal,
    site: Tagged,
    types: Describe,
    value: usize,
) -> usize {
    append_fingerprinted(journal, site, types, value)
}

#[inline(always)]
fn append_fingerprinted(
    journal: &'static Journal,
    site: Tagged,
    types: Describe,
    value: usize,
) -> usize {
    match journal.quick_vacancy(site) {
        Ok(vacancy) => {
            vacancy.entry().value.store(value, Relaxed);
            vacancy.fill(site, types)
        }
        Err(Miss::Silent) => 0,
        Err(Miss::NeedsMore) => append_slowly(journal, site, types, value, 0),
    }
}

#[cold]
#[inline(never)]
extern "C" fn append_linked(
    journal: &'static Journal,
    site: Tagged,
    types: Describe,
    value: usize,
    earlier: usize,
) -> usize {
    match journal.quick_vacancy(site) {
        Ok(vacancy) => vacancy.fill_all(Record {
            site,
            types,
            value,
            earlier,
        }),
        Err(Miss::Silent) => 0,
        Err(Miss::NeedsMore) => append_slowly(journal, site, types, value, earlier),
    }
}

/// Takes the first event of a thread or a segment, and any that may need a stack.
#[inline(never)]
pub(super) extern "C" fn append_slowly(
    mut journal: &'static Journal,
    site: Tagged,
    types: Describe,
    value: usize,
    earlier: usize,
) -> usize {
    let record = Record {
        site,
        types,
        value,
        earlier,
    };
    loop {
        let entry = journal.vacancy().and_then(|vacancy| match journal.stacks {
            Some(stacks) => stacks.append(vacancy, record),
            None => Some(vacancy.fill_all(record)),
        });
        if let Some(entry) = entry {
            return entry;
        }
        match make_room(journal) {
            Some(roomy) => journal = roomy,
            None => return 0,
        }
    }
}

#[cold]
#[inline(never)]
fn make_room(journal: &'static Journal) -> Option<&'static Journal> {
    if journal.ring.is_some() {
        let _pause = Pause::new();
        journal.rotate();
        return Some(journal);
    }
    if threads::attach() {
        append_marker(&link::THREAD_START, 0);
    }
    Some(threads::current()).filter(|journal| journal.ring.is_some())
}

/// Appends an event that sees no error value. Returns its entry's address, or 0.
#[inline]
pub(crate) fn append_marker(marker: &'static Site, earlier: usize) -> usize {
    let types = describe::<Unnamed, Unnamed, Unnamed, Unnamed, ()>;
    append_linked(threads::current(), Tagged::new(marker), types, 0, earlier)
}
