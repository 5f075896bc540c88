//! A step before which control flow does not settle what came. A look-up weighs the evidence.

use super::{Events, Link, Sighting};
use crate::event::{Event, Moment, Position, STEP};
use crate::memory::{Boxed, boxed};
use crate::names;
use crate::site::{Action, Flags, Origin, Site};
use crate::types::Describe;

/// What is open about the error at a junction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Question {
    /// It came out of untraced code. Is it the one that the step before saw, in that call?
    Passed,
    /// It existed before. Which is it?
    Stored,
    /// It came from a call that left no event. Did the callee have it from earlier?
    Received,
    /// It is made from other values. Is an older error among those?
    Made,
}

#[derive(Clone)]
pub(crate) struct Junction {
    pub(crate) question: Question,
    /// The row that says where the error comes from.
    pub(crate) site: &'static Site,
    pub(crate) types: Describe,
    pub(crate) at: Moment,
    /// The event of the last error that the thread saw before.
    pub(crate) at_hand: Option<Moment>,
    /// The error as it left the step before, if there is one.
    before: Option<Boxed<Sighting>>,
    /// The error as it is here.
    pub(crate) after: Sighting,
    /// No later step has changed the error, so a fingerprint of theirs is its own.
    pub(crate) is_unchanged: bool,
    /// The error was only borrowed here, and may come again.
    pub(crate) is_borrowed: bool,
    /// The error before was not even named, so this one cannot be made from it.
    pub(crate) is_new: bool,
    /// The step stays a guess, whatever the answer is.
    pub(crate) is_doubtful: bool,
}

impl Junction {
    pub(super) fn at(
        events: &impl Events,
        event: &Event,
        link: Link,
        before: &Sighting,
    ) -> Option<Self> {
        let previous = link.previous().and_then(|at| events.get(at));
        // A filter leaves nothing to compare.
        let question = question(events, event, link)
            .filter(|_| previous.is_none_or(|before| !before.is_filtered))?;
        Some(Self {
            question,
            site: event.site.source(),
            types: event.types,
            at: events.moment(event.position),
            at_hand: last_error_before(events, event.position).map(|at| events.moment(at)),
            before: link.previous().map(|_| boxed(*before)),
            after: Sighting {
                error_type: (event.types)().seen().or(event
                    .outgoing()
                    .filter(|_| event.site.origin() == Origin::Macro)),
                ..Sighting::default()
            },
            is_unchanged: true,
            is_borrowed: (event.types)().is_borrowed(),
            is_new: event.site.has(Flags::REPLACED)
                || previous.is_some_and(|before| before.site.has(Flags::IGNORED)),
            is_doubtful: event.site.source().has(Flags::DOUBTFUL)
                || link.is_guess()
                    && (question != Question::Passed
                        || event.site.source().origin() == Origin::Variable
                        || matches!(link, Link::Chosen(..))),
        })
    }

    pub(crate) fn before(&self) -> Sighting {
        self.before.as_deref().copied().unwrap_or_default()
    }

    /// Whether traced code may have raised the error, even if no search finds it: it was stored, or
    /// comes from the function's own closure, or from a call that was given a caught error.
    pub(crate) fn may_be_handed_back(&self) -> bool {
        match self.question {
            Question::Passed | Question::Stored => true,
            Question::Received => self.site.origin() == Origin::Call && self.site.from_body() != 0,
            Question::Made => !self.converts(),
        }
    }

    /// Whether the site has made another value of the error that it got.
    pub(crate) fn converts(&self) -> bool {
        self.site
            .has(Flags::CONVERTED | Flags::REPLACED | Flags::WRAPS)
    }
}

fn question(events: &impl Events, event: &Event, link: Link) -> Option<Question> {
    let (site, types) = (event.site.source(), (event.types)());
    let is_guess = link.is_guess();
    // A variant or a struct can hold an older error, but a small one leaves no evidence.
    let may_hold_older = || {
        let fingerprint = events.fingerprint(event.position);
        fingerprint.map_or(
            event.site.action() != Action::Exit || site.origin() == Origin::Macro,
            |own| own.has_destructor(),
        )
    };
    let follows_escape = || {
        let last = last_error_before(events, event.position).and_then(|at| events.get(at));
        last.is_some_and(|last| last.site.has(Flags::ESCAPES))
    };
    let is_built = site.is_built() || event.is_changed();
    let is_made = match site.has(Flags::OPAQUE) {
        true => is_guess || site.has(Flags::MAYBE_OLDER),
        false if !site.has(Flags::MAYBE_OLDER) => false,
        false if is_built => may_hold_older(),
        false => link.previous().is_none(),
    };
    match link {
        Link::Nothing | Link::Evicted => None,
        Link::Stored => Some(Question::Stored),
        _ if is_made || site.origin() == Origin::Parameter && follows_escape() => {
            Some(Question::Made)
        }
        Link::Received => {
            let is_plain = !site.has(Flags::AWAITED | Flags::CALLBACK)
                && types.callee().is_some_and(names::is_plain_std);
            (!is_plain).then_some(Question::Received)
        }
        _ if !is_guess
            || event.is_changed()
            || site.has(Flags::DOUBTFUL) && site.origin() != Origin::Variable =>
        {
            None
        }
        _ => Some(Question::Passed),
    }
}

/// The newest event before `end` that has an error.
pub(crate) fn last_error_before(events: &impl Events, end: Position) -> Option<Position> {
    let numbers = (events.first() / STEP..end / STEP).rev();
    let mut earlier = numbers.map_while(|number| events.get(number * STEP));
    earlier
        .find(|event| event.site.action() != Action::Wait && !event.site.has(Flags::OPTIONAL))
        .map(|event| event.position)
}
