//! Copying to the table the errors that no site has taken, and that may have been stored or sent.

use super::table::{Kept, TABLE};
use crate::event::{Event, STEP};
use crate::journal::{Noisy, Window};
use crate::link::History;
use crate::memory::{List, list};
use crate::site::{Action, Flags, Site};
use std::sync::atomic::Ordering::Relaxed;

/// Copying a history costs far more than recording it, so a program that loses errors all the time
/// must not do it for each. A thread may copy this many of its errors that have a destructor, or a
/// sixteenth as many others, before anyone searches the table.
const ALLOWANCE: u32 = 1 << 14;
const COST_WITHOUT_DESTRUCTOR: u32 = 16;
/// Beyond that, each sweep copies this many for each site, unless the site has become noisy.
const ALWAYS_PER_SITE: usize = 2;

pub(crate) fn refill(window: &mut Window) {
    window.past.allowance = ALLOWANCE;
    window.past.noisy = Noisy::default();
}

pub(super) fn may_be_stored(event: &Event) -> bool {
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
pub(super) fn add_to_table(window: &mut Window, loose: &[Event], ends_thread: bool) {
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
