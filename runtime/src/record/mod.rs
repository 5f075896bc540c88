//! Recording: the only code that runs when an error moves. It knows nothing of reports.
//!
//! The outlined functions are `extern "C"` to promise that they never unwind, which spares every
//! site a landing pad. The thread's journal is looked up by the caller, on its cold path: doing so
//! here would make these functions save registers. They return the entry's address, or 0 if the
//! thread records nothing.
#![allow(improper_ctypes_definitions)]

#[cfg(feature = "__profile")]
mod counting;
pub(crate) mod entry;
mod journal;
#[cfg(all(test, loom))]
mod model;
mod replay;
mod reuse;
mod rotate;
mod slot;
mod stacks;
mod sweep;
mod sync;
pub(crate) mod threads;
mod unwinding;

#[cfg(feature = "__profile")]
pub(crate) use counting::RING_LEN;
pub(crate) use journal::{Journal, Record};
pub(crate) use replay::{Effort, Replay};
pub(crate) use slot::Slot;
pub(crate) use threads::Pause;

use crate::hook::value::fingerprint;
use crate::link;
use crate::site::{Describe, Site, Unnamed, describe};
use entry::{HAS_VALUE, Stamp, Stamped, Tagged};
use journal::Miss;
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

/// Appends an event and holds it.
#[inline(always)]
pub(crate) fn hold(
    site: Tagged,
    types: Describe,
    value: Option<usize>,
    earlier: Option<usize>,
) -> Option<&'static Slot> {
    let journal = threads::current();
    if value.is_none() && earlier.is_none() {
        return hold_plain(journal, site, types);
    }
    let record = Record::new(site, types, value, earlier.unwrap_or(0));
    hold_linked(journal, record.site, types, record.value, record.earlier)
}

/// Where the thread's journal stands.
#[inline(always)]
pub(crate) fn clock() -> usize {
    threads::current().clock()
}

/// The address of an entry in this thread's journal that has the held error's history, or 0.
#[inline(always)]
pub(crate) fn locate(slot: &'static Slot) -> usize {
    slot.entry_in(threads::current())
        .unwrap_or_else(|| import(slot))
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

#[cold]
#[inline(never)]
extern "C" fn hold_plain(
    journal: &'static Journal,
    site: Tagged,
    types: Describe,
) -> Option<&'static Slot> {
    // The slot comes first: a vacancy that is asked for must be filled.
    if let Some(slot) = journal.ready_slot()
        && let Ok(vacancy) = journal.quick_vacancy(site)
    {
        slot.take(vacancy.fill(site, types));
        return Some(slot);
    }
    if threads::is_silent(journal) {
        return None;
    }
    hold_linked(journal, site, types, 0, 0)
}

#[cold]
#[inline(never)]
extern "C" fn hold_linked(
    journal: &'static Journal,
    site: Tagged,
    types: Describe,
    value: usize,
    earlier: usize,
) -> Option<&'static Slot> {
    if let Some(slot) = journal.ready_slot().or_else(|| journal.nearby_slot())
        && let Ok(vacancy) = journal.quick_vacancy(site)
    {
        slot.take(vacancy.fill_all(Record {
            site,
            types,
            value,
            earlier,
        }));
        return Some(slot);
    }
    if threads::is_silent(journal) {
        return None;
    }
    hold_slowly(journal, site, types, value, earlier)
}

#[inline(never)]
extern "C" fn hold_slowly(
    journal: &'static Journal,
    site: Tagged,
    types: Describe,
    value: usize,
    earlier: usize,
) -> Option<&'static Slot> {
    let entry = append_slowly(journal, site, types, value, earlier);
    if entry == 0 {
        return None;
    }
    let journal = threads::current();
    let slot = journal
        .ready_slot()
        .or_else(|| journal.nearby_slot())
        .or_else(|| {
            let _pause = Pause::new();
            journal.find_slot()
        })?;
    slot.take(entry);
    Some(slot)
}

/// Takes the first event of a thread or a segment, and any that may need a stack.
#[inline(never)]
extern "C" fn append_slowly(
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

/// Brings a history that was saved, or recorded on another thread, into this thread's journal.
#[cold]
#[inline(never)]
extern "C" fn import(slot: &'static Slot) -> usize {
    let entry = append_marker(&link::IMPORT, 0);
    if entry == 0 {
        return 0;
    }
    let journal = threads::current();
    #[cfg(feature = "__profile")]
    journal.follower.resume(&slot.bookmark);
    let _pause = Pause::new();
    let history = slot.history(Effort::Recent);
    sync::lock(&journal.ledger).summaries.push((entry, history));
    entry
}
