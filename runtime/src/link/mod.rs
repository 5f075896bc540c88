//! From an event to the event that its error came from. Pure, and never uses the global allocator.
//!
//! ```text
//! fn outer() { let _ = a(); b()?; }        0  exit of a
//!                                          1  discard in outer   mark 0
//!                                          2  exit of b
//!                                          3  `?` in outer       mark 2
//! ```
//!
//! The events from a site's mark up to its own happened during its call. An exit among them that
//! no inner site has taken is *open*, and only an open exit can be the origin. `rules` says when
//! that is proof.

mod earlier;
mod history;
mod junction;
mod rules;
mod sighting;
#[cfg(test)]
mod tests;

pub(crate) use earlier::Earlier;
pub(crate) use history::History;
pub(crate) use junction::{Junction, Question, last_error_before};
pub(crate) use sighting::Sighting;

use crate::event::{Event, Moment, Position, STEP};
use crate::fingerprint::{Fingerprint, Likeness};
use crate::names;
use crate::notes::Notes;
use crate::site::{Action, Flags, Origin, own_site};
use crate::stack::RawStack;
use crate::value::Argument;
use rules::Fit;

/// One thread's events, as far as they are still known.
pub(crate) trait Events {
    /// A number that no other thread's events have.
    fn thread(&self) -> usize;
    /// `None` if it has been overwritten.
    fn get(&self, position: Position) -> Option<Event>;
    /// The position of the thread's first event.
    fn first(&self) -> Position;
    /// The newest event before `end` that was open when it was overwritten.
    fn overwritten_open(&self, end: Position) -> Option<Event>;
    /// Whether an open exit between the mark of `event` and `event` may have been forgotten.
    fn may_have_forgotten(&self, event: &Event) -> bool;
    /// The history up to an event, if it was saved.
    fn saved(&self, position: Position) -> Option<&History>;
    /// The error's fingerprint as the event saw it.
    fn fingerprint(&self, position: Position) -> Option<&Fingerprint>;
    fn stack(&self, position: Position) -> Option<&RawStack>;
    /// Those of the call that failed.
    fn arguments(&self, position: Position) -> &[Argument];
    fn notes(&self, position: Position) -> Option<&Notes>;

    fn moment(&self, position: Position) -> Moment {
        Moment {
            thread: self.thread(),
            position,
        }
    }
}

/// Where an event's error came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// There is no error: the site may have run without one, or its `Err` is an ordinary answer.
    Nothing,
    Raised,
    /// From a call that left no event.
    Received,
    /// From a value that was stored or sent; a search of all threads may find it.
    Stored,
    Evicted,
    Proven(Position),
    Guessed(Position),
    /// A guess, and a rival that fits as well.
    Chosen(Position, Position),
}

impl Link {
    pub(crate) fn previous(self) -> Option<Position> {
        match self {
            Self::Proven(position) | Self::Guessed(position) | Self::Chosen(position, _) => {
                Some(position)
            }
            _ => None,
        }
    }

    pub(crate) fn is_guess(self) -> bool {
        matches!(self, Self::Guessed(_) | Self::Chosen(..))
    }

    /// Whether a macro in a handler passed on the error of a call, and so raised none of its own.
    pub(crate) fn bypasses_handler(self, event: &Event) -> bool {
        event.site.origin() == Origin::Macro
            && event.site.has(Flags::REPLACED)
            && self
                .previous()
                .is_some_and(|previous| Some(previous) != event.held.event())
    }

    fn doubted(self, is_doubtful: bool) -> Self {
        match self {
            Self::Proven(position) if is_doubtful => Self::Guessed(position),
            link => link,
        }
    }
}

/// The events in `start..end` that no later one has settled, newest first. Of those that were
/// overwritten, it gives the open ones.
pub(crate) fn unsettled(
    events: &impl Events,
    start: Position,
    mut end: Position,
) -> impl Iterator<Item = Event> {
    let start = start.max(events.first());
    std::iter::from_fn(move || {
        let newest = Some(end).filter(|&end| end > start)? - STEP;
        let event = events
            .get(newest)
            .or_else(|| events.overwritten_open(end))?;
        end = event.start();
        // The event of a macro may have no mark that reaches back to its body's exit.
        if end == event.position && event.site.origin() == Origin::Macro {
            end = macro_exit(events, &event).map_or(end, |exit| exit.start());
        }
        Some(event).filter(|event| event.position >= start)
    })
}

/// The exit from a macro's body that has handed its error to `event`, where the macro is used.
#[inline]
pub(crate) fn macro_exit(events: &impl Events, event: &Event) -> Option<Event> {
    matches!(
        event.site.source().origin(),
        Origin::Macro | Origin::Unknown
    )
    .then(|| events.get(event.position.checked_sub(STEP)?))?
    .filter(|last| rules::has_left_macro(event, last))
}

pub(crate) fn link(events: &impl Events, event: &Event) -> Link {
    let source = event.site.source();
    if let Some(exit) = macro_exit(events, event) {
        return Link::Proven(exit.position);
    }
    let link = match source.origin() {
        _ if source.action() == Action::Wait => Link::Nothing,
        Origin::Variable => match event.held.event() {
            Some(held) => from_hold(events, event, held).doubted(!rules::has_std_receiver(event)),
            None if source.has(Flags::REPLACED) => Link::Raised,
            // A filter leaves a hold empty.
            None => barrier_before(events, event).map_or(Link::Stored, Link::Guessed),
        },
        _ => in_call(events, event),
    };
    link.doubted(source.has(Flags::DOUBTFUL))
}

/// Whether all that `call` can have failed with has left the function of `exit`.
pub(crate) fn is_exit_of_callee(call: &Event, exit: &Event) -> bool {
    !call.site.has(Flags::FORWARDS) && rules::fit(call, exit) == Fit::Callee
}

/// The link to the event that a variable or a handler holds.
fn from_hold(events: &impl Events, event: &Event, held: Position) -> Link {
    let is_swapped = || {
        let mut since = unsettled(events, held + STEP, event.position);
        events.get(held).is_none() || since.any(|other| is_loose(&other))
    };
    Link::Proven(held)
        .doubted(event.held.is_doubtful() || event.site.source().has(Flags::OPAQUE) && is_swapped())
}

/// Whether code may still have the error of an unsettled event, and give it in place of another.
fn is_loose(event: &Event) -> bool {
    event.site.action() == Action::Exit || event.site.has(Flags::ESCAPES)
}

/// Whether a filter hides the event's error. A handler that does not name its error cannot ask, but
/// the site that filled its hold has.
pub(crate) fn is_filtered(events: &impl Events, event: &Event) -> bool {
    let is_held_filtered = || {
        let held = event.held.event().and_then(|held| events.get(held));
        held.is_some_and(|held| held.is_filtered)
    };
    event.is_filtered
        || !event.site.passes_on() && is_held_filtered() && (event.types)().seen().is_none()
}

fn barrier_before(events: &impl Events, event: &Event) -> Option<Position> {
    let last = unsettled(events, 0, event.position).next()?;
    (last.is_filtered && last.site == own_site()).then_some(last.position)
}

/// What the unsettled events of a call say about the error that came out of it.
#[derive(Default)]
struct Exits {
    /// The newest exit that fits the callee.
    fitting: Option<(Event, Fit)>,
    /// Failing that, the likeliest whose error may have come through untraced code.
    guess: Option<Event>,
    /// Another that fits as well as the one that is taken.
    rival: Option<Position>,
    count: usize,
    /// Another error came loose after the one that is taken.
    is_followed: bool,
}

impl Exits {
    fn of(events: &impl Events, call: &Event) -> Self {
        let (mut exits, mut other_guess) = (Self::default(), None);
        for open in unsettled(events, call.mark, call.position) {
            let is_newer = exits.fitting.is_none();
            if !open.site.passes_on() {
                // After a barrier, the callee may have been left again with a filtered error.
                exits.rival = exits
                    .rival
                    .or((is_newer && open.is_filtered).then_some(open.position));
                exits.is_followed |= is_newer && is_loose(&open);
                continue;
            }
            let is_exit = open.site.action() == Action::Exit;
            exits.count += usize::from(is_exit);
            match (rules::fit(call, &open), &exits.fitting) {
                (Fit::No, Some(_)) => {}
                _ if is_other_error(events, call, &open) => exits.is_followed |= is_newer,
                (Fit::No, None) => {
                    exits.is_followed |= is_exit;
                    if is_exit && may_pass_through(events, call, &open) {
                        other_guess = other_guess.or(exits.prefer(events, call, open));
                    }
                }
                (fit, None) => exits.fitting = Some((open, fit)),
                // A destructor or a conversion may have made the same call again.
                (_, Some((newer, _))) if newer.site.action() == open.site.action() => {
                    exits.rival = exits.rival.or(Some(open.position));
                }
                _ => {}
            }
        }
        if exits.fitting.is_none() && exits.guess.is_some() {
            exits.rival = other_guess.or(exits.rival);
        }
        exits
    }

    /// Takes `older` for the guess if it is likelier than the one so far. Returns the loser.
    fn prefer(&mut self, events: &impl Events, call: &Event, older: Event) -> Option<Position> {
        let Some(newer) = self.guess else {
            self.guess = Some(older);
            return None;
        };
        let takes_first = call.site.source().has(Flags::CONSUMES);
        let is_sure = |exit: &Event| exit.site.is_confirmed() || macro_exit(events, exit).is_some();
        let is_likelier = is_sure(&older) && (takes_first || !is_sure(&newer));
        let (winner, loser) = if is_likelier {
            (older, newer)
        } else {
            (newer, older)
        };
        self.guess = Some(winner);
        Some(loser.position)
    }
}

fn in_call(events: &impl Events, call: &Event) -> Link {
    let (site, exits) = (call.site.source(), Exits::of(events, call));
    let is_incomplete = events.may_have_forgotten(call);
    // A handler that also runs on success proves nothing, whereas a later use of a variable does.
    let may_be_ok = call.site.has(Flags::MAYBE_OK)
        && matches!(call.site.action(), Action::Catch | Action::Discard);
    let linked = |exit: Event, is_proven: bool| match exits.rival {
        Some(rival) => Link::Chosen(exit.position, rival),
        None if is_incomplete => Link::Chosen(exit.position, exit.position),
        None => Link::Proven(exit.position).doubted(!is_proven),
    };
    if let Some((exit, fit)) = exits.fitting {
        let is_callee = fit == Fit::Callee
            || fit == Fit::IfAlone && exits.count == 1 && !site.has(Flags::STALE_MARK);
        // A function that was given the error may give back another, which it has just met.
        let may_be_swapped = site.has(Flags::OPAQUE) && exits.is_followed;
        return linked(exit, is_callee && !may_be_ok && !may_be_swapped);
    }
    // The site's own closure would have left an exit, but for a filter.
    let barrier =
        || barrier_before(events, call).filter(|_| exits.rival.is_some() && site.from_body() != 0);
    match (exits.guess, barrier()) {
        _ if may_be_ok => Link::Nothing,
        (Some(exit), _) => linked(exit, false),
        (None, Some(barrier)) => Link::Guessed(barrier),
        _ if is_incomplete => Link::Evicted,
        _ => without_exit(events, call),
    }
}

/// The link of a site whose call has left no exit.
fn without_exit(events: &impl Events, call: &Event) -> Link {
    let site = call.site.source();
    let receiver = || (call.types)().callee().map(names::peel_references);
    match site.origin() {
        Origin::New | Origin::Parameter => Link::Raised,
        Origin::Macro => {
            (call.held.event()).map_or(Link::Raised, |held| from_hold(events, call, held))
        }
        Origin::Stored => Link::Stored,
        _ if site.has(Flags::WRAPS) => match receiver() {
            Some(receiver) if receiver.starts_with(names::OPTION) => Link::Raised,
            Some(receiver) if receiver.starts_with(names::RESULT) => Link::Stored,
            _ => Link::Received,
        },
        _ if is_answer(call) => Link::Nothing,
        _ => in_receiver(events, call).map_or(Link::Received, Link::Guessed),
    }
}

/// Whether a handler has an `Err` that is no failure. std fails with types of its own, so a bare
/// number from it is an answer, as that of `binary_search` or `compare_exchange` is.
fn is_answer(call: &Event) -> bool {
    let is_std = |callee: &str| {
        let callee = names::peel_pointers(callee);
        names::is_std(callee) || callee.starts_with('[')
    };
    let is_number = |error: &str| names::is_primitive(error) && !["str", "()"].contains(&error);
    !call.site.passes_on()
        && call.site.action() != Action::Unwrap
        && call.incoming().is_some_and(|error| {
            error == "usize"
                || is_number(error)
                    && !call.calls_carrier()
                    && (call.types)().callee().is_some_and(is_std)
        })
}

fn sighting(events: &impl Events, event: &Event, error_type: Option<&'static str>) -> Sighting {
    Sighting {
        error_type,
        fingerprint: events.fingerprint(event.position).copied(),
        is_converted: error_type != (event.types)().seen(),
    }
}

/// Whether the fingerprints show that the error of `exit` is not the one that `call` saw.
fn is_other_error(events: &impl Events, call: &Event, exit: &Event) -> bool {
    let has_both = events
        .fingerprint(call.position)
        .and(events.fingerprint(exit.position))
        .is_some();
    has_both && {
        let (new, old) = (
            sighting(events, call, call.incoming()),
            sighting(events, exit, exit.outgoing()),
        );
        new.error_type.is_some()
            && new.error_type == old.error_type
            && new.likeness(&old) == Likeness::None
    }
}

/// Whether the error of `exit` could have reached `call` by way of untraced code.
fn may_pass_through(events: &impl Events, call: &Event, exit: &Event) -> bool {
    let is_wrapped = || {
        let new = sighting(events, call, (call.types)().seen());
        new.holds(&sighting(events, exit, exit.outgoing()))
            .is_some()
    };
    rules::may_call_back(call, exit) && (rules::may_convert(call, exit) || is_wrapped())
}

/// In a method of an extension trait, the error that was on its way in the `Result` that is `self`.
fn in_receiver(events: &impl Events, call: &Event) -> Option<Position> {
    let receiver = (call.types)()
        .callee()
        .filter(|_| call.site.source().origin() == Origin::Method)?;
    let error = names::error_of_result(names::peel_references(receiver))?;
    let last = unsettled(events, 0, call.position).next()?;
    (last.site.action() == Action::Exit && last.outgoing() == Some(error)).then_some(last.position)
}

/// Whether both types are known, and are not the same.
#[inline]
fn differ(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other)
        .is_some_and(|(one, other)| !std::ptr::eq(one, other) && one != other)
}
