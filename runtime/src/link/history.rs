//! One error's path, copied out of the events so that it can outlive them.

use super::{Events, Link, is_filtered, link};
use crate::counts::paths::Followed;
use crate::event::{Event, Position};
use crate::fingerprint::Fingerprint;
use crate::memory::{Boxed, List, boxed, list};
use crate::names;
use crate::notes::Values;
use crate::site::{Action, Flags, Origin, Site};
use crate::stack::RawStack;
use crate::trace::{Gap, HopKind};

/// A longer history keeps this many of its first and last steps, and states the gap.
const FIRST_STEPS: usize = 128;
const LAST_STEPS: usize = 384;

#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) site: &'static Site,
    pub(crate) kind: HopKind,
    /// The link from the step before is a guess.
    pub(crate) is_inferred: bool,
    /// A filter or `skip` leaves it out.
    pub(crate) is_hidden: bool,
    pub(crate) gap: Gap,
    pub(crate) values: Option<Boxed<Values>>,
}

/// An error as one event saw it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sighting {
    pub(crate) error_type: Option<&'static str>,
    pub(crate) fingerprint: Option<Fingerprint>,
}

/// Where an error may have been seen before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Whence {
    /// It came from storage or from a carrier.
    Anywhere,
    /// It came from a call that may as well have made it.
    OtherThread,
    /// In a handler of the function that has it now.
    OwnHandler,
}

/// The start of a history whose error may have existed before.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(crate) error: Sighting,
    pub(crate) whence: Whence,
    /// If it is not found there, it may be made from an error of any type that its function caught.
    pub(crate) may_wrap_caught: bool,
    /// No later step has changed the error, so a fingerprint of theirs is its own.
    pub(crate) is_unchanged: bool,
}

#[derive(Clone)]
pub(crate) struct History {
    pub(crate) steps: List<Step>,
    /// The position of the first event.
    pub(crate) start: Position,
    pub(crate) arrival: Option<Arrival>,
    /// The error as it left the last step.
    pub(crate) last: Sighting,
    /// Its type at the last step that knew one.
    pub(crate) known_type: Option<&'static str>,
    /// The crate of the untraced callee that the error came back through last.
    pub(crate) untraced_crate: Option<&'static str>,
    pub(crate) stack: Option<Boxed<RawStack>>,
    pub(crate) followed: Followed,
}

impl Default for History {
    fn default() -> Self {
        Self {
            steps: list(),
            start: 0,
            arrival: None,
            last: Sighting::default(),
            known_type: None,
            untraced_crate: None,
            stack: None,
            followed: Followed::Nothing,
        }
    }
}

impl History {
    /// The history of the error at the event `last`. It has no steps if that event is lost.
    pub(crate) fn of(events: &impl Events, last: Position) -> Self {
        let mut path: List<(Event, Link)> = list();
        path.reserve(12);
        let (mut history, mut next) = (Self::default(), Some(last));
        while let Some(position) = next.take() {
            if let Some(saved) = events.saved(position) {
                history = saved.clone();
            } else if let Some(event) = events.get(position) {
                let link = link(events, &event);
                path.push((event, link));
                next = link.previous().filter(|&previous| previous < position);
            } else if let Some((_, link)) = path.last_mut() {
                *link = Link::Evicted;
            }
        }
        history.steps.reserve(path.len() + 1);
        for (event, link) in path.iter().rev().filter(|(_, link)| *link != Link::Nothing) {
            history.add_event(events, event, *link);
        }
        history.shorten();
        history
    }

    fn add_event(&mut self, events: &impl Events, event: &Event, link: Link) {
        let (site, types) = (event.site, (event.types)());
        let seen = types.seen();
        let outgoing = event.outgoing_of(seen, types.declared());
        let is_changed = event.is_changed();
        let first_kind = match link {
            Link::Raised => Some(HopKind::Raised),
            Link::Evicted => None,
            Link::Stored if site.has(Flags::MAYBE_NEW) => Some(HopKind::Raised),
            _ if link.bypasses_handler(event) => Some(HopKind::Propagated),
            // What it continues was a handler with no error.
            Link::Proven(_) | Link::Guessed(_) => self.steps.is_empty().then_some(HopKind::Raised),
            _ => Some(HopKind::Received),
        };
        if self.steps.is_empty() {
            self.begin(event, link, seen.filter(|_| !is_changed));
        }
        if matches!(link, Link::Guessed(_) | Link::Received) && !site.source().has(Flags::WRAPS) {
            let callee = types.callee().map(names::crate_of);
            let is_dependency = |name: &&str| {
                !["", "std", "core", "alloc", site.function().crate_name()].contains(name)
            };
            self.untraced_crate = callee.filter(is_dependency).or(self.untraced_crate);
        }
        let changes_type = differ(seen, outgoing);
        let keeps_type = [site, site.source()]
            .iter()
            .any(|site| site.has(Flags::DOUBTFUL_IF_SAME_TYPE))
            && !differ(self.last.error_type, seen);
        let notes = events.notes(event.position);
        let mut step = Step {
            site,
            kind: HopKind::Propagated,
            is_inferred: matches!(link, Link::Guessed(_)) || keeps_type && !self.steps.is_empty(),
            is_hidden: is_filtered(events, event),
            gap: if link == Link::Evicted {
                Gap::Unknown
            } else {
                Gap::None
            },
            values: Values::of(events.arguments(event.position), notes),
        };
        self.add_sites(&mut step, site, first_kind, changes_type);
        self.see(events.fingerprint(event.position), is_changed);
        if changes_type || seen.is_some() && outgoing.is_none() {
            self.see(None, true);
        }
        self.last.error_type = outgoing.or(self
            .last
            .error_type
            .filter(|_| !is_changed && seen.is_none()));
        self.known_type = outgoing.or(seen).or(self.known_type);
        if let Some(notes) = notes {
            self.followed = notes.followed;
        }
        if self.stack.is_none() {
            self.stack = events.stack(event.position).map(|stack| boxed(*stack));
        }
    }

    fn begin(&mut self, event: &Event, link: Link, error_type: Option<&'static str>) {
        self.start = event.position;
        let source = event.site.source();
        let is_open_ended = source.origin() == Origin::Unknown || source.has(Flags::AWAITED);
        let is_std = || (event.types)().callee().is_some_and(names::is_plain_std);
        let may_wrap_caught = source.has(Flags::CAUGHT_EARLIER);
        let whence = match link {
            Link::Stored => Whence::Anywhere,
            Link::Received if event.calls_carrier() => Whence::Anywhere,
            Link::Received if is_open_ended || !is_std() => Whence::OtherThread,
            Link::Received | Link::Raised if may_wrap_caught => Whence::OwnHandler,
            _ => return,
        };
        self.arrival = Some(Arrival {
            error: Sighting {
                error_type,
                fingerprint: None,
            },
            whence,
            may_wrap_caught,
            is_unchanged: !event.is_changed(),
        });
    }

    /// Carries the fingerprint forward to the last step, and back to the first.
    #[inline]
    fn see(&mut self, fingerprint: Option<&Fingerprint>, is_changed: bool) {
        if is_changed || fingerprint.is_some() {
            self.last.fingerprint = fingerprint.copied();
        }
        if let Some(arrival) = &mut self.arrival {
            arrival.is_unchanged &= !is_changed;
            if arrival.is_unchanged && arrival.error.fingerprint.is_none() {
                arrival.error.fingerprint = fingerprint.copied();
            }
        }
    }

    /// Adds the steps of one event: those of the sites before `site` that have no event, and its own.
    /// The first of them takes the doubt, the gap and the values of `event`.
    fn add_sites(
        &mut self,
        event: &mut Step,
        site: &'static Site,
        mut first_kind: Option<HopKind>,
        changes_type: bool,
    ) {
        let before = site.before();
        if let Some(before) = before {
            self.add_sites(event, before, first_kind.take(), false);
        }
        let last = self
            .steps
            .last()
            .filter(|last| last.site.shares_function(site));
        let is_after = |action, kind| {
            last.is_some_and(|last| last.site.action() == action && last.kind == kind)
        };
        let is_after_handler = || last.is_some_and(|last| last.site.action() == Action::Catch);
        let kind = match (first_kind, site.action()) {
            (Some(HopKind::Received), Action::Unwrap) | (None, Action::Unwrap) => {
                HopKind::Unwrapped
            }
            (Some(kind), _) => kind,
            _ if site.has(Flags::REPLACED) || site.origin() == Origin::New => {
                HopKind::RaisedWhileHandling
            }
            (_, Action::Catch) => HopKind::Caught,
            (_, Action::Discard) => HopKind::Discarded,
            // The closure of `map_err` has said so already.
            (_, Action::Keep) if is_after(Action::Relay, HopKind::Converted) => HopKind::Propagated,
            _ if site.has(Flags::CONVERTED | Flags::WRAPS) || changes_type => HopKind::Converted,
            (_, Action::Exit) if site.origin() == Origin::Variable && is_after_handler() => {
                HopKind::Reraised
            }
            _ => HopKind::Propagated,
        };
        // A filter that matches the new error says nothing about the one that was handled.
        let is_other_error =
            site != event.site && event.site.has(Flags::CONVERTED | Flags::REPLACED);
        self.push(Step {
            site,
            kind,
            is_inferred: std::mem::take(&mut event.is_inferred)
                || before.is_some()
                    && site.origin() == Origin::Variable
                    && site.has(Flags::DOUBTFUL),
            is_hidden: event.is_hidden && !is_other_error || site.has(Flags::SKIPPED),
            gap: std::mem::take(&mut event.gap),
            values: event.values.take(),
        });
    }

    /// Adds a step. The one before is dropped if it only stood in for this one, unless it alone is hidden.
    fn push(&mut self, mut step: Step) {
        if let Some(last) = self.steps.last_mut()
            && matches!(last.site.action(), Action::Keep | Action::Relay)
            && last.site.shares_function(step.site)
            && (step.is_hidden || !last.is_hidden)
        {
            let is_origin = matches!(last.kind, HopKind::Raised | HopKind::Received);
            let says_more = is_origin || last.kind != HopKind::Propagated;
            let is_listed = !last.site.has(Flags::UNLISTED);
            if is_listed
                && (is_origin || last.site.has(Flags::NAMED) || says_more && !step.site.passes_on())
            {
                last.is_hidden |= step.is_hidden;
            } else if let Some(last) = self.steps.pop() {
                let takes_kind = is_origin && step.kind != HopKind::Unwrapped
                    || says_more && step.kind == HopKind::Propagated;
                step.kind = if takes_kind { last.kind } else { step.kind };
                step.is_inferred |= last.is_inferred;
                step.gap = last.gap;
                step.values = merged(last.values, step.values);
            }
        }
        self.steps.push(step);
    }

    /// Puts `earlier`, found by a search, in front.
    pub(crate) fn prepend(&mut self, mut earlier: Self) {
        let mut later = std::mem::replace(&mut self.steps, list()).into_iter();
        if let Some(mut first) = later.next() {
            first.is_inferred = true;
            if matches!(first.kind, HopKind::Received | HopKind::Raised) {
                first.kind = match first.site.action() {
                    _ if first.kind == HopKind::Raised
                        && first.site.has(Flags::CONVERTED | Flags::CAUGHT_EARLIER) =>
                    {
                        HopKind::Converted
                    }
                    Action::Catch => HopKind::Caught,
                    Action::Discard => HopKind::Discarded,
                    _ => HopKind::Propagated,
                };
            }
            earlier.steps.push(first);
        }
        earlier.steps.extend(later);
        earlier.shorten();
        *self = Self {
            last: self.last,
            known_type: self.known_type.or(earlier.known_type),
            untraced_crate: earlier.untraced_crate,
            stack: earlier.stack.take().or(self.stack.take()),
            ..earlier
        };
    }

    /// The same path for another error, whose first event is at `start`.
    #[inline]
    pub(crate) fn outline(&self, start: Position) -> Self {
        let mut steps = list();
        steps.reserve_exact(self.steps.len());
        self.steps.iter().for_each(|step| {
            steps.push(Step {
                values: None,
                ..*step
            })
        });
        let last = Sighting {
            error_type: self.last.error_type,
            fingerprint: None,
        };
        Self {
            steps,
            start,
            last,
            known_type: self.known_type,
            untraced_crate: self.untraced_crate,
            ..Self::default()
        }
    }

    /// Whether two histories would read the same.
    pub(crate) fn has_path_of(&self, other: &Self) -> bool {
        let sites = |history| Self::sites(history).map(std::ptr::from_ref);
        sites(self).eq(sites(other))
    }

    /// `twin` has the same path.
    pub(crate) fn keep_only_shared_values(&mut self, twin: &Self) {
        for (own, other) in self.steps.iter_mut().zip(&twin.steps) {
            if let Some(values) = &mut own.values {
                values.keep_only_shared(other.values.as_deref());
            }
        }
    }

    pub(crate) fn sites(&self) -> impl Iterator<Item = &'static Site> {
        self.steps.iter().map(|step| step.site)
    }

    /// About how many bytes it takes.
    pub(crate) fn weight(&self) -> usize {
        let values = self.steps.iter().filter_map(|step| step.values.as_deref());
        let values = values.map(|values| size_of_val(values) + size_of_val(&values.arguments[..]));
        let stack = self.stack.as_deref().map_or(0, size_of_val);
        size_of::<Self>()
            + self.steps.capacity() * size_of::<Step>()
            + values.sum::<usize>()
            + stack
    }

    #[inline]
    fn shorten(&mut self) {
        let end = self.steps.len().saturating_sub(LAST_STEPS);
        if end <= FIRST_STEPS {
            return;
        }
        let (mut gap, mut is_inferred) = (self.steps[end].gap, false);
        for dropped in self.steps.drain(FIRST_STEPS..end) {
            is_inferred |= dropped.is_inferred;
            let total = gap.count().zip(dropped.gap.count());
            gap = total.map_or(Gap::Unknown, |(so_far, more)| {
                Gap::Hops(so_far.saturating_add(more).saturating_add(1))
            });
        }
        self.steps[FIRST_STEPS].gap = gap;
        self.steps[FIRST_STEPS].is_inferred |= is_inferred;
        self.steps.shrink_to_fit();
    }
}

/// Whether both types are known, and are not the same.
#[inline]
fn differ(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other)
        .is_some_and(|(one, other)| !std::ptr::eq(one, other) && one != other)
}

fn merged(earlier: Option<Boxed<Values>>, later: Option<Boxed<Values>>) -> Option<Boxed<Values>> {
    match (earlier, later) {
        (Some(mut earlier), Some(mut later)) => {
            earlier.arguments.append(&mut later.arguments);
            earlier.dropped = earlier.dropped.take().or(later.dropped.take());
            Some(earlier)
        }
        (earlier, later) => earlier.or(later),
    }
}
