//! One error's path, cut out of the linked events so that it can outlive them.

use super::{Link, Links, Node, names};
use crate::memory::{Boxed, List, boxed, list};
use crate::site::{Action, CONVERTED, Origin, REPLACED, SKIPPED, Site};
use crate::stack::RawStack;
use crate::trace::{Gap, HopKind};

/// A longer history keeps this many of its first and last steps, and states the gap.
const FIRST_STEPS: usize = 128;
const LAST_STEPS: usize = 384;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) site: &'static Site,
    pub(crate) kind: HopKind,
    /// The link from the step before is a guess.
    pub(crate) inferred: bool,
    /// A filter or `skip` leaves it out.
    pub(crate) hidden: bool,
    pub(crate) gap: Gap,
}

#[derive(Clone)]
pub(crate) struct History {
    pub(crate) steps: List<Step>,
    /// What the first step received, if a search by value might find its earlier history.
    pub(crate) unresolved: Option<Wanted>,
    /// The first step took the error from a variable or field, not from a call.
    pub(crate) was_stored: bool,
    /// The index of the first step's event, while the replay that made the history lasts.
    pub(crate) first_event: Option<usize>,
    /// The first step received the error from code whose events may have been evicted.
    pub(crate) maybe_evicted: bool,
    /// The error as it left the last step.
    pub(crate) last: Wanted,
    pub(crate) stack: Option<Boxed<RawStack>>,
}

/// An error known only by its type and fingerprint.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub(crate) error_type: Option<&'static str>,
    pub(crate) value: Option<usize>,
}

impl Wanted {
    /// Whether the fingerprint is a heap address, which two live errors cannot share.
    pub(crate) fn is_unique(&self) -> bool {
        let is_heap =
            |name: &str| name.starts_with("dyn ") || crate::hook::value::is_heap_type(name);
        self.value.is_some() && self.error_type.is_some_and(is_heap)
    }

    /// Whether `other` could be this error.
    pub(crate) fn could_be(&self, other: &Self) -> bool {
        let same_value = self.value.zip(other.value).map(|(own, other)| own == other);
        match self.error_type.zip(other.error_type) {
            Some((own, other)) if own == other => same_value != Some(false),
            // The same allocation behind another pointer type.
            Some(_) if self.is_unique() && other.is_unique() => same_value == Some(true),
            // A trait object hides its type.
            Some((own, _)) => own.starts_with("dyn "),
            None => true,
        }
    }

    pub(super) fn admits(&self, node: &Node<'_>) -> bool {
        node.site().action() != Action::Relay && self.could_be(&node.outgoing())
    }

    /// Whether the event saw the very allocation that the error has.
    pub(crate) fn singles_out(&self, node: &Node<'_>) -> bool {
        self.is_unique() && node.value == self.value
    }
}

impl Node<'_> {
    pub(crate) fn outgoing(&self) -> Wanted {
        Wanted {
            error_type: self.seen.outgoing,
            value: self.value,
        }
    }

    /// Whether a site was guessed to have taken this event's error before the event `end`.
    pub(crate) fn is_claimed_before(&self, end: usize) -> bool {
        self.claimed_by.is_some_and(|claimant| claimant < end)
    }

    fn kind(&self, is_first: bool) -> HopKind {
        let site = self.site();
        let changes_type = self
            .seen
            .incoming
            .zip(self.seen.outgoing)
            .is_some_and(|(old, new)| old != new);
        match site.action() {
            _ if self.link == Link::Raised => HopKind::Raised,
            _ if is_first && site.action() != Action::Unwrap && self.link != Link::Evicted => {
                HopKind::Received
            }
            Action::Keep | Action::Catch => HopKind::Caught,
            Action::Discard => HopKind::Discarded,
            Action::Unwrap => HopKind::Unwrapped,
            _ if site.has(REPLACED) => HopKind::RaisedWhileHandling,
            _ if site.has(CONVERTED) || changes_type => HopKind::Converted,
            _ if site.handler().is_some() => HopKind::Reraised,
            _ => HopKind::Propagated,
        }
    }
}

impl Default for History {
    fn default() -> Self {
        Self {
            steps: list(),
            unresolved: None,
            was_stored: false,
            first_event: None,
            maybe_evicted: false,
            last: Wanted::default(),
            stack: None,
        }
    }
}

impl History {
    pub(crate) fn evicted() -> Self {
        Self {
            maybe_evicted: true,
            ..Self::default()
        }
    }

    /// Whether older events could add nothing.
    pub(crate) fn is_whole(&self) -> bool {
        !self.maybe_evicted
            && self.unresolved.is_none()
            && self
                .steps
                .first()
                .is_some_and(|first| first.gap == Gap::None)
    }

    /// Lends the search for the earlier history the fingerprint of `error`, if no step changed it.
    pub(crate) fn of_value(mut self, error: Wanted) -> Self {
        let changes =
            |step: &Step| step.site.has(CONVERTED | REPLACED) || step.kind == HopKind::Converted;
        if let Some(earlier) = &mut self.unresolved
            && earlier.error_type == error.error_type
            && error.is_unique()
            && !self.steps.iter().any(changes)
        {
            earlier.value = earlier.value.or(error.value);
        }
        self
    }

    /// Notes that `handler` took the error. It replaces the step that only matched the `Result`.
    pub(crate) fn caught_by(&mut self, handler: &'static Site) {
        if self
            .steps
            .last()
            .is_some_and(|last| std::ptr::eq(last.site, handler))
        {
            return;
        }
        let hidden = self
            .steps
            .last()
            .is_some_and(|last| last.hidden && last.site.shares_function(handler));
        let hidden = hidden || handler.has(SKIPPED);
        self.push(Step {
            site: handler,
            kind: HopKind::Caught,
            inferred: false,
            hidden,
            gap: Gap::None,
        });
    }

    /// Adds a step. The one before is dropped if it only stood in for this one.
    fn push(&mut self, mut step: Step) {
        if let Some(last) = self.steps.last_mut()
            && matches!(last.site.action(), Action::Keep | Action::Relay)
            && last.site.shares_function(step.site)
        {
            let is_origin = matches!(last.kind, HopKind::Raised | HopKind::Received);
            if is_origin && (last.kind == HopKind::Raised || last.site.action() == Action::Keep) {
                last.hidden |= step.hidden;
            } else {
                step.inferred |= last.inferred;
                step.gap = last.gap;
                let says_more = is_origin
                    || matches!(last.kind, HopKind::Converted | HopKind::RaisedWhileHandling);
                if says_more && (step.site.passes_on() || is_origin) {
                    step.kind = last.kind;
                }
                if !says_more || step.kind == last.kind {
                    self.steps.pop();
                }
            }
        }
        self.steps.push(step);
    }

    /// Puts `earlier`, found by a search, in front.
    pub(crate) fn prepend(&mut self, mut earlier: Self) {
        if let Some(first) = self.steps.first_mut() {
            first.inferred = true;
            if first.kind == HopKind::Received {
                first.kind = if first.site.passes_on() {
                    HopKind::Propagated
                } else {
                    HopKind::Caught
                };
            }
        }
        earlier.steps.extend_from_slice(&self.steps);
        *self = Self {
            last: self.last,
            stack: earlier.stack.take().or(self.stack.take()),
            ..earlier
        };
    }

    fn shorten(&mut self) {
        let Some(end) = self
            .steps
            .len()
            .checked_sub(LAST_STEPS)
            .filter(|&end| end > FIRST_STEPS)
        else {
            return;
        };
        let mut gap = self.steps[end].gap;
        let mut inferred = false;
        for dropped in self.steps.drain(FIRST_STEPS..end) {
            inferred |= dropped.inferred;
            let count = |gap| match gap {
                Gap::None => Some(0),
                Gap::Hops(count) => Some(count),
                Gap::Unknown => None,
            };
            let total = count(gap)
                .zip(count(dropped.gap))
                .map(|(so_far, more)| so_far.saturating_add(more).saturating_add(1));
            gap = total.map_or(Gap::Unknown, Gap::Hops);
        }
        self.steps[FIRST_STEPS].gap = gap;
        self.steps[FIRST_STEPS].inferred |= inferred;
        self.steps.shrink_to_fit();
    }
}

impl Links<'_> {
    /// The history of the error at event `last`.
    pub(crate) fn history(&self, last: usize) -> History {
        let earlier = |&index: &usize| {
            self.nodes[index]
                .link
                .previous()
                .filter(|_| self.nodes[index].summary.is_none())
        };
        let mut path = list();
        path.extend(std::iter::successors(Some(last), earlier));
        let first = path.last().copied().unwrap_or(last);

        let mut history = match self.nodes[first].summary {
            Some(summary) => {
                path.pop();
                History {
                    first_event: None,
                    ..summary.clone()
                }
            }
            None => self.beginning(first, last),
        };
        path.retain(|&index| !self.nodes[index].is_copy);
        for (place, &index) in path.iter().enumerate().rev() {
            let node = &self.nodes[index];
            let hidden = node.filtered || node.site().has(SKIPPED);
            if let Some(handler) = node.site().handler().filter(|_| index != first) {
                history.caught_by(handler);
                if let Some(caught) = history.steps.last_mut() {
                    caught.hidden |= node.filtered && !node.site().has(CONVERTED | REPLACED);
                }
            }
            history.push(Step {
                site: node.site(),
                kind: node.kind(index == first),
                inferred: matches!(node.link, Link::Guessed(_))
                    || self.is_contested(path[..=place].iter().rev().copied()),
                hidden,
                gap: if node.link == Link::Evicted {
                    Gap::Unknown
                } else {
                    Gap::None
                },
            });
            history.steps.extend(node.site().fused().map(|site| Step {
                site,
                kind: HopKind::Propagated,
                inferred: false,
                hidden,
                gap: Gap::None,
            }));
            if history.stack.is_none() {
                history.stack = node.stack.map(|stack| boxed(*stack));
            }
        }
        if !path.is_empty() {
            history.last = self.nodes[last].outgoing();
        }
        history.shorten();
        history
    }

    /// An empty history that says what is not known about the time before event `first`.
    fn beginning(&self, first: usize, last: usize) -> History {
        let node = &self.nodes[first];
        let site = node.site();
        let wanted = Wanted {
            error_type: node.seen.incoming,
            value: node.incoming_value,
        };
        let is_open_call = node.link == Link::Received && !node.seen.is_closed;
        let may_be_sent = wanted.is_unique()
            || site.origin() == Origin::Unknown
            || site.has(crate::site::AWAITED);
        let is_searchable = !site.has(CONVERTED) && wanted.error_type.is_some();
        let callee_crate = node.seen.callee.map(names::crate_of);
        let is_traced =
            |other: &Node<'_>| other.site().function.module.split(':').next() == callee_crate;
        let may_have_had_events = node.link == Link::Stored
            || is_open_call
                && !self.starts_thread_before(first)
                && (callee_crate.is_none()
                    || self.nodes[..=last].iter().rev().take(64).any(is_traced));
        History {
            unresolved: Some(wanted).filter(|_| {
                is_searchable && (node.link == Link::Stored || is_open_call && may_be_sent)
            }),
            first_event: Some(first),
            maybe_evicted: self.is_truncated && may_have_had_events,
            was_stored: node.link == Link::Stored,
            ..History::default()
        }
    }
}
