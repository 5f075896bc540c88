//! Exits whose destructors are still running: marking where those end, and keeping the exit's
//! history if they outlast the ring.

use super::append::{append, append_marker, time};
use super::entry::{Entry, FILTERED, HAS_VALUE, Tagged};
use super::journal::{Journal, Ledger};
use super::replay::Replay;
use super::sync::lock;
use super::threads::{self, Pause};
use crate::link::{self, History};
use crate::site::{Describe, Site};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// How many exits, each inside a destructor of the one before, can be saved.
const MOST_SAVED: usize = 8;

thread_local! {
    /// The sum of the times of those exits, which takes one instruction to keep up. It only says
    /// what to save, so a wrong sum can cost a history but cannot falsify one.
    static PENDING: Cell<usize> = const { Cell::new(0) };
}

/// An exit that the ring may no longer have.
pub(super) struct SavedExit {
    time: usize,
    site: &'static Site,
    tags: usize,
    types: Describe,
    value: Option<usize>,
    history: History,
}

/// The latest event is an exit, and destructors may follow. Returns the time, or 0.
#[inline(always)]
pub(crate) fn begin_departure() -> usize {
    let start = time();
    let _ = PENDING.try_with(|sum| sum.set(sum.get().wrapping_add(start)));
    start
}

#[inline(always)]
pub(crate) fn end_departure(start: usize) {
    let _ = PENDING.try_with(|sum| sum.set(sum.get().wrapping_sub(start)));
}

/// If there are events since `start`, appends a marker that points at the one before them.
#[inline(always)]
pub(crate) fn resume(start: usize) {
    if start != time() {
        append_resumption(start);
    }
}

#[cold]
#[inline(never)]
extern "C" fn append_resumption(start: usize) {
    let journal = threads::current();
    // A thread that had no journal had no events. Any address outside the ring reads as evicted.
    let earlier = match start {
        0 => 0,
        _ => journal.entry_before(start).unwrap_or(usize::MAX),
    };
    let Some(exit) = journal.take_saved_exit(start) else {
        append_marker(&link::RESUMPTION, earlier);
        return;
    };
    // Even if the ring still has the exit, it may not by the time that the trace is read.
    append_marker(&link::WITHDRAWAL, earlier);
    let site = Tagged::new(exit.site).with(exit.tags);
    append(site, exit.types, exit.value, Some(0));
    let _pause = Pause::new();
    let summary = journal.entry_before(journal.time()).zip(Some(exit.history));
    lock(&journal.ledger).summaries.extend(summary);
}

impl Journal {
    fn take_saved_exit(&self, time: usize) -> Option<SavedExit> {
        // Nothing is saved within a segment, and then the lock is not worth taking.
        if self.ring.is_none() || self.is_in_current_segment(time) {
            return None;
        }
        let _pause = Pause::new();
        let saved = &mut lock(&self.ledger).saved_exits;
        let at = saved.iter().position(|exit| exit.time == time)?;
        Some(saved.swap_remove(at))
    }

    fn is_in_current_segment(&self, time: usize) -> bool {
        self.time().wrapping_sub(time) < self.current_len() * size_of::<Entry>()
    }

    /// Saves the pending exit if it is from before the segment just filled. Where two are unsaved,
    /// their sum is no time, and both are lost.
    pub(super) fn save_old_departure(&'static self, ledger: &mut Ledger) {
        let pending = PENDING.try_with(Cell::get).unwrap_or(0);
        if pending == 0 {
            return ledger.saved_exits.clear();
        }
        let saved = ledger.saved_exits.iter();
        let time = saved.fold(pending, |rest, exit| rest.wrapping_sub(exit.time));
        if !self.is_in_current_segment(time) && ledger.saved_exits.len() < MOST_SAVED {
            let exit = self.exit_before(time, ledger);
            ledger.saved_exits.extend(exit);
        }
    }

    fn exit_before(&'static self, time: usize, ledger: &Ledger) -> Option<SavedExit> {
        let address = self.entry_before(time)?;
        let (segment, offset) = self.place_of(address)?;
        let entry = &self.ring?[segment][offset];
        let (tagged, types) = entry.read()?;
        let history = Replay::recent_history(self, ledger, address)
            .unwrap_or_else(|| Replay::all(self, ledger).history_at(address));
        Some(SavedExit {
            time,
            site: tagged.site(),
            tags: tagged.address() & FILTERED,
            types,
            value: tagged.has(HAS_VALUE).then(|| entry.value.load(Relaxed)),
            history,
        })
        .filter(|exit| exit.site.passes_on())
    }
}
