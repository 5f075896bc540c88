//! The histories of held errors and open exits, which stay with their journal.

use crate::event::{Event, Position, STEP};
use crate::journal::{HALF, Noisy, Past, Saved, Window};
use crate::link::{Events, History};
use crate::memory::{List, boxed, list};
use crate::site::Origin;

/// How many open events are remembered, in all and for one site. Two of one site make a doubt.
const MOST_OPEN: usize = 128;
const MOST_OPEN_PER_SITE: usize = 2;

/// A path that spans more events is copied at once.
const LONGEST_WAITING: Position = 256 * STEP;

/// Saves the held and open events among `wanted`, which has the newest first.
pub(super) fn save(
    window: &mut Window,
    wanted: &[Event],
    settled_from: Position,
    ends_thread: bool,
) {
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
