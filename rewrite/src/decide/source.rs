//! Where the error of an expression comes from, and how a hook will know.

use crate::plan::{Callee, Event, Since, Step};
use proc_macro2::Span;
use smartcatch_protocol::{Flags, Origin};

#[derive(Clone, Default)]
pub(super) struct Source {
    pub(super) origin: Origin,
    pub(super) flags: Flags,
    pub(super) since: Since,
    pub(super) callee: Callee,
    pub(super) callee_name: u32,
    /// A closure or relay whose exit, if it has one, is the origin; 0 for none.
    pub(super) from_body: usize,
    /// What must run before the expression.
    pub(super) setup: Vec<Step>,
    /// The call that fails.
    pub(super) call: Option<Span>,
    /// Where the values of the call's arguments go.
    pub(super) arguments: Option<usize>,
    /// The variable that the error is taken from.
    pub(super) variable: Option<usize>,
    /// For a matched value: the variable whose error it is a part of.
    pub(super) whole: Option<usize>,
    /// For a handler: the site of its scrutinee, if that has no event of its own.
    pub(super) previous: Option<usize>,
    pub(super) follows_handler: bool,
    /// An earlier event may be waiting for a site to take its error.
    pub(super) is_open: bool,
    /// The expression seems to make the error.
    pub(super) is_new: bool,
}

/// How later sites find the event of an error that a variable or a handler has.
#[derive(Clone)]
pub(super) struct Held {
    pub(super) since: Since,
    pub(super) is_handler: bool,
}

impl Held {
    pub(super) fn variable(hold: usize) -> Self {
        Self {
            since: Since::Hold(hold),

            is_handler: false,
        }
    }
}

impl Source {
    pub(super) fn new(origin: Origin) -> Self {
        Self {
            origin,
            is_new: origin == Origin::New,
            is_open: !matches!(
                origin,
                Origin::New | Origin::Variable | Origin::Stored | Origin::Parameter
            ),
            ..Self::default()
        }
    }

    pub(super) fn called(origin: Origin, callee: Callee, setup: Vec<Step>) -> Self {
        match callee {
            Callee::Unknown => Self {
                setup,
                ..Self::new(Origin::Unknown)
            },
            callee => Self {
                callee,
                setup,
                ..Self::new(origin)
            },
        }
    }

    pub(super) fn held(held: &Held) -> Self {
        Self {
            since: held.since.clone(),
            follows_handler: held.is_handler,
            ..Self::new(Origin::Variable)
        }
    }

    pub(super) fn or_from_body(mut self, body: usize) -> Self {
        self.from_body = body;
        self.is_open |= body != 0;
        self
    }

    pub(super) fn with(mut self, flags: Flags) -> Self {
        self.flags |= flags;
        self
    }

    /// For a hook that comes after more of the user's code.
    pub(super) fn delayed(mut self) -> Self {
        self.callee = later(self.callee);
        self
    }

    /// Whether it is a call that has no mark yet.
    pub(super) fn needs_mark(&self) -> bool {
        self.since == Since::None && (self.from_body != 0 || Self::new(self.origin).is_open)
    }

    pub(super) fn event(&self, site: usize) -> Event {
        Event {
            site,
            since: self.since.clone(),
            callee: self.callee.clone(),
        }
    }
}

pub(super) fn later(callee: Callee) -> Callee {
    match callee {
        Callee::Key(key) => Callee::Later(key),
        Callee::Pair(pair) => Callee::Pair(Box::new(pair.map(later))),
        other => other,
    }
}
