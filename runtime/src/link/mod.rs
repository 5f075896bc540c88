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

mod history;
mod rules;
#[cfg(test)]
mod tests;

pub(crate) use history::{History, Sighting, Whence};

use crate::event::{Event, Position, STEP};
use crate::fingerprint::Fingerprint;
use crate::names;
use crate::notes::Notes;
use crate::site::{Action, Flags, Origin, own_site};
use crate::stack::RawStack;
use crate::value::Argument;
use rules::Fit;

/// One thread's events, as far as they are still known.
pub(crate) trait Events {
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
}

/// Where an event's error came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    /// The site may have run with no error, and nothing says that there was one.
    Nothing,
    Raised,
    /// From a call that left no event.
    Received,
    /// From a value that was stored or sent; a search of all threads may find it.
    Stored,
    Evicted,
    Proven(Position),
    Guessed(Position),
}

impl Link {
    pub(crate) fn previous(self) -> Option<Position> {
        match self {
            Self::Proven(position) | Self::Guessed(position) => Some(position),
            _ => None,
        }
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
        Some(event).filter(|event| event.position >= start)
    })
}

pub(crate) fn link(events: &impl Events, event: &Event) -> Link {
    let source = event.site.source();
    let link = match source.origin() {
        _ if source.has(Flags::MAYBE_KEPT) => Link::Stored,
        Origin::New => cause_of_none(events, event).map_or(Link::Raised, Link::Guessed),
        Origin::Variable => match event.held.event() {
            Some(held) => Link::Proven(held)
                .doubted(event.held.is_doubtful() || !rules::has_std_receiver(event)),
            None if source.has(Flags::REPLACED) => Link::Raised,
            None if source.has(Flags::CALLBACK) => {
                just_passed(events, event).map_or(Link::Stored, Link::Guessed)
            }
            // A filter leaves a hold empty.
            None => barrier_before(events, event).map_or(Link::Stored, Link::Guessed),
        },
        Origin::Parameter => just_passed(events, event).map_or(Link::Stored, Link::Guessed),
        _ => in_call(events, event),
    };
    link.doubted(source.has(Flags::DOUBTFUL))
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

fn in_call(events: &impl Events, call: &Event) -> Link {
    let site = call.site.source();
    let mut chosen: Option<(Event, Fit)> = None;
    let (mut guess, mut exits, mut has_rival) = (None, 0, false);
    for open in unsettled(events, call.mark, call.position) {
        if !open.site.passes_on() {
            // After a barrier, the callee may have been left again with a filtered error.
            has_rival |= open.is_filtered && chosen.is_none();
            continue;
        }
        let is_exit = open.site.action() == Action::Exit;
        exits += usize::from(is_exit);
        let fit = rules::fit(call, &open);
        if fit == Fit::No && (chosen.is_some() || guess.is_some() || !is_exit)
            || is_other_error(events, call, &open)
        {
            continue;
        }
        match &chosen {
            None if fit == Fit::No => {
                guess = rules::may_pass_through(call, &open).then_some(open.position)
            }
            None => chosen = Some((open, fit)),
            // A destructor or a conversion may have made the same call again.
            Some((newer, _)) => has_rival |= newer.site.action() == open.site.action(),
        }
    }
    let is_incomplete = events.may_have_forgotten(call);
    // A handler that also runs on success proves nothing, whereas a later use of a variable does.
    let may_be_ok = call.site.has(Flags::MAYBE_OK)
        && matches!(call.site.action(), Action::Catch | Action::Discard);
    if let Some((open, fit)) = chosen {
        let is_proven =
            fit == Fit::Callee || fit == Fit::IfAlone && exits == 1 && !site.has(Flags::STALE_MARK);
        return Link::Proven(open.position)
            .doubted(!is_proven || has_rival || is_incomplete || may_be_ok);
    }
    // The site's own closure would have left an exit, but for a filter.
    let barrier = || barrier_before(events, call).filter(|_| has_rival && site.from_body() != 0);
    match (guess.or_else(barrier), site.origin()) {
        _ if may_be_ok => Link::Nothing,
        (Some(guess), _) => Link::Guessed(guess),
        _ if is_incomplete => Link::Evicted,
        (None, Origin::Macro) => match call.held.event() {
            Some(held) => Link::Proven(held).doubted(call.held.is_doubtful()),
            None => match lost_error(events, call.held.mark(call.position), call) {
                Some(lost) => Link::Guessed(lost),
                // Its input is one call, whose error it may only have passed on.
                None if site.has(Flags::CALLBACK) && site.callee_name() != 0 => Link::Received,
                None => Link::Raised,
            },
        },
        (None, Origin::Stored) => Link::Stored,
        _ if site.has(Flags::WRAPS) => match (call.types)().callee().map(names::peel_references) {
            Some(receiver) if receiver.starts_with(names::OPTION) => {
                lost_error(events, call.mark, call).map_or(Link::Raised, Link::Guessed)
            }
            Some(receiver) if receiver.starts_with(names::RESULT) => Link::Stored,
            _ => Link::Received,
        },
        _ => cause_of_none(events, call)
            .or_else(|| in_receiver(events, call))
            .map_or(Link::Received, Link::Guessed),
    }
}

/// Whether the fingerprints show that the error of `open` is not the one that `call` saw.
fn is_other_error(events: &impl Events, call: &Event, open: &Event) -> bool {
    let both = events
        .fingerprint(call.position)
        .zip(events.fingerprint(open.position));
    both.is_some_and(|(new, old)| {
        let arrived = call.incoming();
        arrived.is_some()
            && [(open.types)().seen(), open.outgoing()] == [arrived; 2]
            && new.differs_from(old)
    })
}

/// The error that has just been turned into the `None` which this site turns into a failure.
fn cause_of_none(events: &impl Events, event: &Event) -> Option<Position> {
    let takes_none = event.site.source().origin() == Origin::New
        || event.site.action() == Action::Unwrap && event.incoming().is_none();
    lost_error(events, event.mark, event).filter(|_| takes_none)
}

/// The last error between `mark` and `event`, if it became a `None`.
fn lost_error(events: &impl Events, mark: Position, event: &Event) -> Option<Position> {
    let last = unsettled(events, mark, event.position).next()?;
    (last.site.action() == Action::Discard && last.site.has(Flags::NESTED)).then_some(last.position)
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

/// The error that was on its way when the function began.
fn just_passed(events: &impl Events, event: &Event) -> Option<Position> {
    let last = unsettled(events, 0, event.position).next()?;
    let is_loose = last.site.action() == Action::Exit || last.site.has(Flags::ESCAPES);
    // A `From` impl gets the error that a `?` saw.
    let has_type = event.incoming().is_none_or(|arrived| {
        last.outgoing().is_none_or(|left| left == arrived) || (last.types)().seen() == Some(arrived)
    });
    // What this site received on an earlier turn is seldom what it receives now.
    let is_own = last.site.shares_function(event.site) && last.site.body() == event.site.body();
    (is_loose && has_type && !is_own && !is_other_error(events, event, &last))
        .then_some(last.position)
}
