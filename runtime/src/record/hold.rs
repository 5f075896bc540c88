//! Appending an event that a slot holds, and finding it again. It is outlined as `append` is.

use super::append::{append_marker, append_slowly};
use super::entry::Tagged;
use super::journal::{Journal, Record};
use super::threads::{self, Pause};
use super::{Effort, Slot, sync};
use crate::link;
use crate::site::Describe;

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

/// The address of an entry in this thread's journal that has the held error's history, or 0.
#[inline(always)]
pub(crate) fn locate(slot: &'static Slot) -> usize {
    slot.entry_in(threads::current())
        .unwrap_or_else(|| import(slot))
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
