//! Saving what is still wanted of the events that a ring is about to overwrite.

use super::table::{Kept, TABLE};
use crate::event::{Event, Position, STEP};
use crate::journal::{HALF, Noisy, Past, Saved, Window};
use crate::link::{Events, History, unsettled};
use crate::memory::{List, boxed, list};
use crate::site::{Action, Flags, Origin, Site};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// How many open events are remembered, in all and for one site. Two of one site make a doubt.
const MOST_OPEN: usize = 128;
const MOST_OPEN_PER_SITE: usize = 2;

/// A path that spans more events is copied at once.
const LONGEST_WAITING: Position = 256 * STEP;

/// Copying a history costs far more than recording it, so a program that loses errors all the time
/// must not do it for each. A thread may copy this many of its errors that have a destructor, or a
/// sixteenth as many others, before anyone searches the table.
const ALLOWANCE: u32 = 1 << 14;
const COST_WITHOUT_DESTRUCTOR: u32 = 16;
/// Beyond that, each sweep copies this many for each site, unless the site has become noisy.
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
    window.past.noisy = Noisy::default();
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
    if ends_thread || HAS_ESCAPE.try_with(Cell::take).unwrap_or(true) {
        index(window, ends_thread);
    } else {
        let range = indexed..window.end().saturating_sub(STEP);
        let is_quiet = |event: &Event| !window.past.noisy.contains(event.site);
        let loose = wanted.iter().filter(|event| {
            range.contains(&event.position) && may_be_stored(event) && is_quiet(event)
        });
        let loose = loose.copied().fold(list(), pushed);
        if !loose.is_empty() {
            add_to_table(window, &loose, false);
        }
        window
            .journal
            .indexed
            .store(range.end.max(indexed), Relaxed);
    }
    wanted
        .retain(|event| event.position >= swept && window.past.find_saved(event.position).is_err());
    save(window, &wanted, settled_from, ends_thread);
    if window.past.noisy.has_any {
        window.past.forgotten = Some(window.end());
    }
}

fn pushed<T>(mut all: List<T>, one: T) -> List<T> {
    all.push(one);
    all
}

/// Saves the held and open events among `wanted`, which has the newest first.
fn save(window: &mut Window, wanted: &[Event], settled_from: Position, ends_thread: bool) {
    let is_wanted =
        |event: &Event| event.is_held || event.site.passes_on() && event.position < settled_from;
    let is_noise =
        |noisy: &Noisy, event: &Event| event.site.passes_on() && noisy.contains(event.site);
    let (swept, older) = (window.journal.ring.swept(), window.past.saved.len());
    // Those that have waited since the last sweep are among the newest.
    for index in (0..older).rev() {
        match &window.past.saved[index] {
            Saved { event, .. } if event.position + HALF < swept => break,
            Saved {
                event,
                history: None,
            } if is_wanted(event) && !is_noise(&window.past.noisy, event) => {
                window.past.saved[index].history = Some(boxed(History::of(window, event.position)))
            }
            _ => {}
        }
    }
    window.past.forgotten.take_if(|exit| *exit >= settled_from);
    let (mut new, mut open) = (list(), list());
    for &event in wanted
        .iter()
        .filter(|event| event.is_held || event.site.passes_on() && admits(&mut open, event))
    {
        let history = (ends_thread || !can_wait(window, event))
            .then(|| boxed(History::of(window, event.position)));
        new.push(Saved { event, history });
    }
    // Whatever continues a hold that has ended has just been saved itself.
    let past = &mut *window.past;
    past.saved.retain(|Saved { event, .. }| {
        is_wanted(event) && !is_noise(&past.noisy, event) || event.position >= swept
    });
    past.saved.extend(new.into_iter().rev());
    past.saved
        .sort_unstable_by_key(|saved| saved.event.position);
    if !open.is_empty() {
        thin_out_open(past);
    }
}

/// Whether an open event is among the newest of its site. `open` has those that were admitted before.
fn admits(open: &mut List<Event>, event: &Event) -> bool {
    let is_twin =
        |other: &&Event| other.site == event.site && other.types as usize == event.types as usize;
    let has_room = open.iter().filter(is_twin).count() < MOST_OPEN_PER_SITE;
    open.extend(has_room.then_some(*event));
    has_room
}

/// Forgets older open events, once there are too many.
fn thin_out_open(past: &mut Past) {
    if past
        .saved
        .iter()
        .filter(|saved| saved.event.site.passes_on())
        .count()
        <= MOST_OPEN
    {
        return;
    }
    let mut open = list();
    for index in (0..past.saved.len()).rev() {
        let event = past.saved[index].event;
        if !event.site.passes_on() {
            continue;
        }
        let is_admitted = admits(&mut open, &event);
        if !is_admitted || open.len() > MOST_OPEN / 2 {
            past.forgotten = past.forgotten.max(is_admitted.then_some(event.position));
            past.saved.remove(index);
        }
    }
}

/// Whether the error's whole path lies after the last sweep. The next can then still copy it, and
/// by that time most errors are over.
fn can_wait(window: &Window, event: Event) -> bool {
    let oldest = window
        .journal
        .ring
        .swept()
        .max(event.position.saturating_sub(LONGEST_WAITING));
    let (mut start, mut next) = (event.position, event.position + STEP);
    while start >= oldest && next > start {
        next -= STEP;
        match window
            .get(next)
            .filter(|event| event.site.source().origin() != Origin::Parameter)
        {
            Some(event) => {
                start = start
                    .min(event.mark)
                    .min(event.held.event().unwrap_or(next))
            }
            None => return false,
        }
    }
    start >= oldest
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
        let may_be_noise =
            window.past.allowance == 0 && !has_destructor && !event.site.has(Flags::STALE_MARK);
        if may_be_noise && window.past.noisy.count(event.site) {
            left_out.push(*event);
        }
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
