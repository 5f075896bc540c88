//! One sighting of an error, as the linker reads it.

use crate::names;
use crate::site::{Action, Flags, Site};
use crate::types::Describe;

/// A place in one journal. It only grows, by [`STEP`] for each event.
pub(crate) type Position = u64;

pub(crate) const STEP: Position = 32;

/// An event among those of all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Moment {
    /// The address of its journal.
    pub(crate) thread: usize,
    pub(crate) position: Position,
}

/// What generated code hands to a hook, to say where the error comes from: a mark, which is the
/// position before the call, or the position of an event that a variable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Since(pub(crate) u64);

impl Since {
    const HELD: u64 = 1;
    const DOUBTFUL: u64 = 2;

    /// Neither a mark nor an event.
    pub const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    pub(crate) fn held(event: Position) -> Self {
        Self(event | Self::HELD)
    }

    #[inline(always)]
    pub(crate) fn doubted(self, is_doubtful: bool) -> Self {
        Self(self.0 | if is_doubtful { Self::DOUBTFUL } else { 0 })
    }

    #[inline]
    pub(crate) fn is_doubtful(self) -> bool {
        self != Self::NONE && self.0 & Self::DOUBTFUL != 0
    }

    #[inline]
    pub(crate) fn event(self) -> Option<Position> {
        (self != Self::NONE && self.0 & Self::HELD != 0).then_some(self.0 & !(STEP - 1))
    }

    /// Whether it is a held event, or a mark that events have followed up to `end`.
    #[inline(always)]
    pub(crate) fn is_before(self, end: Position) -> bool {
        self.0 < end
    }

    /// Where the call began for an event at `position`.
    #[inline]
    pub(crate) fn mark(self, position: Position) -> Position {
        if self.0 & Self::HELD == 0 {
            self.0.min(position)
        } else {
            position
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub(crate) position: Position,
    pub(crate) site: &'static Site,
    pub(crate) types: Describe,
    /// The events from here on happened during the call that the site takes its error from.
    pub(crate) mark: Position,
    /// The event that the site's variable or handler holds.
    pub(crate) held: Since,
    pub(crate) is_filtered: bool,
    /// A variable or a running handler still has the error.
    pub(crate) is_held: bool,
}

impl Event {
    /// One that is in no ring, for the rules that ask only where it is and what it has seen.
    pub(crate) fn at(site: &'static Site, types: Describe) -> Self {
        Self {
            position: 0,
            site,
            types,
            mark: 0,
            held: Since::NONE,
            is_filtered: false,
            is_held: false,
        }
    }

    /// The first of the events that this one settles: nothing later can take an error from those.
    #[inline]
    pub(crate) fn start(&self) -> Position {
        if self.site.has(Flags::STALE_MARK) {
            self.position
        } else {
            self.mark
        }
    }

    /// Whether the error is another value here than it was at the event before.
    #[inline]
    pub(crate) fn is_changed(&self) -> bool {
        self.site
            .source()
            .has(Flags::CONVERTED | Flags::REPLACED | Flags::WRAPS)
    }

    /// The error's type as it left the event before, if that is known.
    pub(crate) fn incoming(&self) -> Option<&'static str> {
        (self.types)().seen().filter(|_| !self.is_changed())
    }

    /// The error's type as it goes on, after any conversion by `?`.
    pub(crate) fn outgoing(&self) -> Option<&'static str> {
        let types = (self.types)();
        self.outgoing_of(types.seen(), types.declared())
    }

    #[inline]
    pub(crate) fn outgoing_of(
        &self,
        seen: Option<&'static str>,
        declared: Option<&'static str>,
    ) -> Option<&'static str> {
        match self.site.action() {
            Action::Exit => declared.or(seen.filter(|_| !self.site.has(Flags::QUESTION))),
            _ => seen,
        }
    }

    /// Whether the site called untraced code that hands out `Result`s which it was given, as a
    /// `Receiver<Result<..>>` does.
    pub(crate) fn calls_carrier(&self) -> bool {
        (self.types)().callee().is_some_and(|callee| {
            callee.contains(names::RESULT)
                && self.incoming().is_none_or(|error| callee.contains(error))
        })
    }
}
