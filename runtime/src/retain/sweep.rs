//! Saving what is still wanted of the events that a ring is about to overwrite.

use super::loose::{add_to_table, index, may_be_stored, note_end, take_exit};
use super::saved::save;
use crate::event::{Event, STEP};
use crate::journal::Window;
use crate::link::{Events, unsettled};
use crate::memory::list;
use crate::site::Flags;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    /// An error with a destructor has been moved out of a handler since the last sweep.
    static HAS_ESCAPE: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn note_escape() {
    let _ = HAS_ESCAPE.try_with(|flag| flag.set(true));
}

/// Saves the histories that later events or searches may need. Only the journal's thread does this.
///
/// It looks only at unsettled events, which are few: what is inside a failed call is over.
pub(crate) fn sweep(window: &mut Window, ends_thread: bool) {
    let (mut wanted, mut settled_from) = (list(), window.end());
    let swept = window.journal.ring.swept();
    // The newest event of the last sweep may have been on its way then.
    let indexed = window.journal.indexed.load(Relaxed);
    let (start, mut end) = (swept.saturating_sub(STEP).min(indexed), window.end());
    loop {
        // The newest exit may be about to be taken, however noisy its site.
        let ended = if end == window.end() {
            end
        } else {
            window.skip_ended(end)
        };
        settled_from = if ended < end { ended } else { settled_from };
        let Some(event) = unsettled(window, start, ended).next() else {
            break;
        };
        if event.position >= swept {
            settled_from = event.start();
        }
        if event.is_held || event.site.passes_on() || event.site.has(Flags::ESCAPES) {
            wanted.push(event);
        }
        end = event.start();
    }
    // The newest event may still be on its way.
    let range = indexed..window.end().saturating_sub(STEP);
    if ends_thread {
        index(window, window.end());
        note_end(window);
    } else if HAS_ESCAPE.try_with(Cell::take).unwrap_or(true) {
        index(window, range.end);
    } else {
        window
            .get(indexed)
            .and_then(|first| take_exit(window, &first));
        let is_quiet = |event: &Event| !window.past.noisy.contains(event.site);
        let mut loose = list();
        loose.extend(wanted.iter().copied().filter(|event| {
            range.contains(&event.position) && may_be_stored(event) && is_quiet(event)
        }));
        if !loose.is_empty() {
            add_to_table(window, &loose);
        }
        window
            .journal
            .indexed
            .store(range.end.max(indexed), Relaxed);
    }
    wanted.retain(|event| event.position >= swept);
    save(window, &wanted, settled_from, ends_thread);
    if window.past.noisy.has_any {
        window.past.forgotten = Some(window.end());
    }
}
