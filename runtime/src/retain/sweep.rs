//! Saving what is still wanted of the events that a ring is about to overwrite.

use super::table::{Kept, TABLE};
use crate::event::{Event, Position, STEP};
use crate::journal::{Saved, Window};
use crate::link::{History, unsettled};
use crate::memory::{List, boxed, list};
use crate::site::{Action, Flags, Site};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// How many open events are remembered, in all and for one site. Two of one site make a doubt.
const MOST_OPEN: usize = 64;
const MOST_OPEN_PER_SITE: usize = 2;

/// Copying a history costs far more than recording it, so a program that loses errors all the time
/// must not do it for each. A thread may copy this many of its errors that have a destructor, or a
/// sixteenth as many others, before anyone searches the table.
const ALLOWANCE: u32 = 1 << 14;
const COST_WITHOUT_DESTRUCTOR: u32 = 16;
/// Beyond that, each sweep copies this many for each site.
const ALWAYS_PER_SITE: usize = 2;

thread_local! {
    /// An error with a destructor has been moved out of a handler since the last sweep.
    static HAS_ESCAPE: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn note_escape() {
    let _ = HAS_ESCAPE.try_with(|flag| flag.set(true));
}

pub(crate) fn refill(window: &mut Window) {
    window.past.allowance = ALLOWANCE;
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
        let ended = window.skip_ended(end);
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
    if ends_thread || HAS_ESCAPE.try_with(Cell::take).unwrap_or(true) {
        index(window, ends_thread);
    } else {
        let range = indexed..window.end().saturating_sub(STEP);
        let loose = wanted
            .iter()
            .filter(|event| range.contains(&event.position) && may_be_stored(event));
        add_to_table(window, &loose.copied().fold(list(), pushed), false);
        window
            .journal
            .indexed
            .store(range.end.max(indexed), Relaxed);
    }
    // The newest exit is about to be taken. If all its path is recent, the next sweep can still save it.
    let is_recent = |event: &Event| {
        event.mark >= swept
            && event.held.event().is_none()
            && window.past.saved.iter().all(|saved| saved.event.is_held)
    };
    let can_wait =
        |event: &Event| event.position + STEP == window.end() && !event.is_held && is_recent(event);
    wanted.retain(|event| {
        event.position + STEP >= swept
            && window.past.find_saved(event.position).is_err()
            && !can_wait(event)
    });
    save(window, &wanted, settled_from);
}

fn pushed<T>(mut all: List<T>, one: T) -> List<T> {
    all.push(one);
    all
}

/// Saves the held and open events among `wanted`, which has the newest first.
fn save(window: &mut Window, wanted: &[Event], settled_from: Position) {
    let older = window
        .past
        .open
        .iter()
        .rev()
        .filter(|event| event.position < settled_from);
    let (mut open, mut forgotten): (List<Event>, _) = (
        list(),
        window.past.forgotten.filter(|&exit| exit < settled_from),
    );
    for event in wanted
        .iter()
        .filter(|event| event.site.passes_on())
        .chain(older)
    {
        let same_site = open.iter().filter(|other| {
            other.site == event.site && other.types as usize == event.types as usize
        });
        if same_site.count() >= MOST_OPEN_PER_SITE {
            continue;
        }
        match open.len() < MOST_OPEN {
            true => open.push(*event),
            false => forgotten = forgotten.max(Some(event.position)),
        }
    }
    open.reverse();
    let is_open = |position| open.iter().any(|event| event.position == position);
    let new = wanted
        .iter()
        .rev()
        .filter(|event| event.is_held || is_open(event.position));
    let new = new
        .map(|&event| Saved {
            event,
            history: boxed(History::of(window, event.position)),
        })
        .fold(list(), pushed);
    let (swept, past) = (window.journal.ring.swept(), &mut *window.past);
    // Whatever continues a hold that has ended has just been saved itself.
    past.saved.retain(|Saved { event, .. }| {
        event.is_held || event.position >= swept || is_open(event.position)
    });
    past.saved.extend(new);
    past.saved
        .sort_unstable_by_key(|saved| saved.event.position);
    (past.open, past.forgotten) = (open, forgotten);
}

/// Ends the hold of an event, from any thread.
pub(crate) fn release(window: &mut Window, position: Position) {
    if position >= window.journal.ring.swept() {
        window.journal.ring.release(position);
    } else if let Ok(index) = window.past.find_saved(position) {
        window.past.saved[index].event.is_held = false;
    }
}

fn may_be_stored(event: &Event) -> bool {
    !event.is_filtered && (event.site.action() == Action::Exit || event.site.has(Flags::ESCAPES))
}

/// Adds to the table each error that no site has taken since the last time, looking at every event.
/// The newest event may still be on its way, so it waits, unless it `ends_thread`.
pub(crate) fn index(window: &mut Window, ends_thread: bool) {
    let start = window.journal.indexed.load(Relaxed);
    let end = window
        .end()
        .saturating_sub(if ends_thread { 0 } else { STEP });
    let (mut loose, mut next): (_, Option<Event>) = (list(), None);
    for event in window.events().take_while(|event| event.position >= start) {
        let is_taken = event.site.passes_on() && next.is_some_and(|next| takes(&next, &event));
        if event.position < end && may_be_stored(&event) && !is_taken {
            loose.push(event);
        }
        next = Some(event);
    }
    add_to_table(window, &loose, ends_thread);
    window.journal.indexed.store(end.max(start), Relaxed);
}

/// Whether `next`, the event after `exit`, took its error, as nearly every such event does.
fn takes(next: &Event, exit: &Event) -> bool {
    next.mark <= exit.position
        && (next.types)()
            .seen()
            .zip(exit.outgoing())
            .is_none_or(|(seen, left)| seen == left || next.is_changed())
}

/// `loose` has the newest first.
fn add_to_table(window: &mut Window, loose: &[Event], ends_thread: bool) {
    let (mut copies, mut left_out) = (list(), list());
    let mut beyond_allowance: List<(&'static Site, usize)> = list();
    for event in loose {
        if window.past.allowance == 0 {
            let known = beyond_allowance
                .iter()
                .position(|(site, _)| *site == event.site);
            let index = known.unwrap_or_else(|| {
                beyond_allowance.push((event.site, 0));
                beyond_allowance.len() - 1
            });
            let count = &mut beyond_allowance[index].1;
            *count += 1;
            if *count > ALWAYS_PER_SITE {
                left_out.extend((*count == ALWAYS_PER_SITE + 1).then_some(*event));
                continue;
            }
        }
        let history = History::of(window, event.position);
        let has_destructor = history
            .last
            .fingerprint
            .is_some_and(|error| error.has_destructor());
        let cost = if has_destructor {
            1
        } else {
            COST_WITHOUT_DESTRUCTOR
        };
        window.past.allowance = window.past.allowance.saturating_sub(cost);
        copies.extend((!history.steps.is_empty()).then_some((event, history)));
    }
    let Some(mut table) = (!loose.is_empty()).then(|| TABLE.lock()).flatten() else {
        return;
    };
    let round = table.round;
    for (event, history) in copies.into_iter().rev() {
        let ends_thread = ends_thread
            && event.position + STEP == window.end()
            && event.site.action() == Action::Exit;
        let (journal, position) = (window.journal, event.position);
        table.add(
            event.site,
            Kept {
                history,
                journal,
                position,
                round,
                ends_thread,
                is_claimed: window.past.claimed == Some(position),
            },
        );
    }
    for event in left_out {
        table.leave_out(event.site, event.outgoing());
    }
}
