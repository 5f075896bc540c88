//! Copying to the table the errors that no site has taken, and that may have been stored or sent.

use super::table::{Claim, Kept, TABLE};
use crate::event::{Event, Position};
use crate::journal::{Noisy, Window};
use crate::link::{Events, History, last_error_before, link};
use crate::memory::{List, boxed, list};
use crate::site::{Action, Flags, Origin, Site};
use std::sync::atomic::Ordering::Relaxed;

/// Copying a history costs far more than recording it, so a program that loses errors all the time
/// must not do it for each. A thread may copy this many of its errors that have a destructor, or a
/// sixteenth as many that have none or that come with earlier errors, before anyone searches the table.
const ALLOWANCE: u32 = 1 << 14;
const HIGHER_COST: u32 = 16;
/// Beyond that, each sweep copies this many for each site, unless the site has become noisy.
const ALWAYS_PER_SITE: usize = 2;

pub(crate) fn refill(window: &mut Window) {
    window.past.allowance = ALLOWANCE;
    window.past.noisy = Noisy::default();
}

pub(super) fn may_be_stored(event: &Event) -> bool {
    !event.is_filtered && (event.site.action() == Action::Exit || event.site.has(Flags::ESCAPES))
}

/// Adds to the table each error before `end` that no site has taken since the last time, looking at every event.
pub(crate) fn index(window: &mut Window, end: Position) {
    let start = window.journal.indexed.load(Relaxed);
    let (mut loose, mut taken) = (list(), list::<Position>());
    for event in window.events().take_while(|event| event.position >= start) {
        let is_taken = taken.last() == Some(&event.position);
        while taken.last().is_some_and(|&exit| exit >= event.position) {
            taken.pop();
        }
        if event.position < end && may_be_stored(&event) && !is_taken {
            loose.push(event);
        }
        if let Some(exit) = take_exit(window, &event) {
            taken.insert(taken.partition_point(|&other| other < exit), exit);
        }
    }
    add_to_table(window, &loose);
    window.journal.indexed.store(end.max(start), Relaxed);
}

/// The exit whose error `event` has taken. If that was on its way when it went to the table, it is taken there too.
pub(super) fn take_exit(window: &Window, event: &Event) -> Option<Position> {
    let may_take = event.mark < event.position || event.site.origin() == Origin::Macro;
    let position = may_take.then(|| link(window, event).previous())??;
    let exit = window
        .get(position)
        .filter(|exit| exit.site.action() == Action::Exit)?;
    if position < window.journal.indexed.load(Relaxed) {
        TABLE
            .lock()?
            .find(exit.site, window.moment(position))?
            .claim = Claim::Moved;
    }
    Some(position)
}

/// Notes that the thread has ended with the error of its last event, if that is an open exit.
pub(super) fn note_end(window: &Window) -> Option<()> {
    let last = window.get(last_error_before(window, window.end())?)?;
    let mut table = TABLE
        .lock()
        .filter(|_| last.site.action() == Action::Exit)?;
    table
        .find(last.site, window.moment(last.position))?
        .ends_thread = true;
    Some(())
}

/// `loose` has the newest first.
pub(super) fn add_to_table(window: &mut Window, loose: &[Event]) {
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
        let history = match window.past.allowance {
            0 => History::path(window, event.position),
            _ => History::of(window, event.position),
        };
        let has_destructor = history
            .last
            .fingerprint
            .is_some_and(|error| error.has_destructor());
        let cost = if has_destructor && history.earlier.is_none() {
            1
        } else {
            HIGHER_COST
        };
        let may_be_noise =
            window.past.allowance == 0 && !has_destructor && !event.site.has(Flags::STALE_MARK);
        if may_be_noise && window.past.noisy.count(event.site) {
            left_out.push(*event);
        }
        window.past.allowance = window.past.allowance.saturating_sub(cost);
        copies.extend((!history.steps.is_empty()).then(|| (event, boxed(history))));
    }
    let Some(mut table) = (!loose.is_empty()).then(|| TABLE.lock()).flatten() else {
        return;
    };
    for (event, history) in copies.into_iter().rev() {
        table.add(
            event,
            Kept::new(history, window.journal, window.moment(event.position)),
        );
    }
    for event in left_out {
        table.leave_out(&event);
    }
}
