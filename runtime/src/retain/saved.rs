//! The histories of held errors and open exits, which stay with their journal.

use crate::event::{Event, Position, STEP};
use crate::journal::{HALF, Noisy, Past, Saved, Window};
use crate::link::History;
use crate::memory::{Boxed, List, boxed, list};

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
                window.past.saved[index].history = Some(copy(window, event))
            }
            _ => {}
        }
    }
    window.past.forgotten.take_if(|exit| *exit >= settled_from);
    let mut has_new_open = false;
    for (index, &event) in wanted.iter().enumerate().rev() {
        let is_open =
            event.site.passes_on() && is_among_newest(&event, wanted[..index].iter().rev());
        if let (true, Err(place)) = (
            event.is_held || is_open,
            window.past.find_saved(event.position),
        ) {
            let history = (ends_thread || !can_wait(window, event)).then(|| copy(window, &event));
            window.past.saved.insert(place, Saved { event, history });
            has_new_open |= is_open;
        }
    }
    // Whatever continues a hold that has ended has just been saved itself.
    let past = &mut *window.past;
    past.saved.retain(|Saved { event, .. }| {
        is_wanted(event) && !is_noise(&past.noisy, event) || event.position >= swept
    });
    if has_new_open && past.saved.len() > MOST_OPEN {
        thin_out_open(past);
    }
}

/// Open exits are many in a program that backtracks, and most are never asked for.
fn copy(window: &Window, event: &Event) -> Boxed<History> {
    let mut history = match event.is_held {
        true => History::of(window, event.position),
        false => History::path(window, event.position),
    };
    history.steps.shrink_to_fit();
    boxed(history)
}

/// Whether an open event is among the newest of its site.
fn is_among_newest<'a>(event: &Event, newer: impl Iterator<Item = &'a Event>) -> bool {
    let is_twin =
        |other: &&Event| other.site == event.site && other.types as usize == event.types as usize;
    newer.filter(is_twin).nth(MOST_OPEN_PER_SITE - 1).is_none()
}

/// Forgets older open events, once there are too many.
fn thin_out_open(past: &mut Past) {
    let is_open = |saved: &&Saved| saved.event.site.passes_on();
    if past.saved.iter().filter(is_open).count() <= MOST_OPEN {
        return;
    }
    let mut kept: List<Event> = list();
    for index in (0..past.saved.len()).rev() {
        let event = past.saved[index].event;
        match (event.site.passes_on(), is_among_newest(&event, kept.iter())) {
            (false, _) => {}
            (true, true) if kept.len() < MOST_OPEN / 2 => kept.push(event),
            (true, is_missed) => {
                past.forgotten = past.forgotten.max(is_missed.then_some(event.position));
                past.saved.remove(index);
            }
        }
    }
}

/// Whether the error's whole path lies after the last sweep. The next can then still copy it, and
/// by that time most errors are over.
fn can_wait(window: &Window, event: Event) -> bool {
    let oldest = event.position.saturating_sub(LONGEST_WAITING);
    window.rests_on_nothing_before(event.position, oldest.max(window.journal.ring.swept()))
}

/// Ends the hold of an event, from any thread.
pub(crate) fn release(window: &mut Window, position: Position) {
    if position >= window.journal.ring.swept() {
        window.journal.ring.release(position);
    } else if let Ok(index) = window.past.find_saved(position) {
        window.past.saved[index].event.is_held = false;
    }
}
