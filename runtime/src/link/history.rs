//! One error's path, copied out of the events so that it can outlive them.

use super::{
    Earlier, Events, Junction, Link, Question, Sighting, differ, is_filtered, link, macro_exit,
};
use crate::counts::paths::Followed;
use crate::event::{Event, Moment, Position};
use crate::memory::{Boxed, List, boxed, list};
use crate::names;
use crate::notes::Values;
use crate::site::{Action, Flags, Origin, Site};
use crate::stack::RawStack;
use crate::trace::{Gap, HopKind};
use crate::value::{Argument, Value};
use std::ops::Range;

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
    pub(crate) junction: Option<Boxed<Junction>>,
}

impl Step {
    /// Whether the error existed before, and a search has yet to say where.
    pub(super) fn is_arrival(&self) -> bool {
        self.junction
            .as_ref()
            .is_some_and(|junction| junction.question == Question::Stored)
    }
}

#[derive(Clone)]
pub(crate) struct History {
    pub(crate) steps: List<Step>,
    /// The first event.
    pub(crate) start: Moment,
    /// The error as it left the last step.
    pub(crate) last: Sighting,
    /// Its type at the last step that knew one.
    pub(crate) known_type: Option<&'static str>,
    /// The crate of the untraced callee that the error came back through last.
    pub(crate) untraced_crate: Option<&'static str>,
    pub(crate) stack: Option<Boxed<RawStack>>,
    pub(crate) earlier: Option<Boxed<Earlier>>,
    pub(crate) followed: Followed,
    /// The last junction still takes the fingerprints of later events.
    has_open_junction: bool,
    /// The error has left the call that raised it.
    has_left: bool,
}

impl Default for History {
    fn default() -> Self {
        Self {
            steps: list(),
            start: Moment::default(),
            last: Sighting::default(),
            known_type: None,
            untraced_crate: None,
            stack: None,
            earlier: None,
            followed: Followed::Nothing,
            has_open_junction: false,
            has_left: false,
        }
    }
}

impl History {
    /// The history of the error at the event `last`. It has no steps if that event is lost.
    pub(crate) fn of(events: &impl Events, last: Position) -> Self {
        Self::read(events, last, true)
    }

    /// The same without a look for earlier errors, which can take far longer.
    pub(crate) fn path(events: &impl Events, last: Position) -> Self {
        Self::read(events, last, false)
    }

    fn read(events: &impl Events, last: Position, wants_earlier: bool) -> Self {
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
        history.steps.reserve_exact(path.len() + 1);
        for (event, link) in path.iter().rev().filter(|(_, link)| *link != Link::Nothing) {
            if history.steps.is_empty() {
                // It has taken over an `Err` that is an ordinary answer.
                if link.previous().is_some()
                    && matches!(event.site.action(), Action::Catch | Action::Discard)
                {
                    continue;
                }

                history.start = events.moment(event.position);
            }
            if wants_earlier && event.mark < event.position {
                history.note_call(events, event.mark..event.position, link.previous());
            }
            history.add_event(events, event, *link);
        }
        history.shorten();
        history
    }

    /// Notes what else happened in a `call`, which the error has left by the event `exit` or else unseen.
    pub(crate) fn note_call(
        &mut self,
        events: &impl Events,
        call: Range<Position>,
        exit: Option<Position>,
    ) {
        let left = exit.and_then(|exit| events.get(exit));
        let is_innermost = !self.has_left;
        self.has_left |= left.is_some_and(|exit| {
            exit.site.action() == Action::Exit && !exit.site.has(Flags::LEAVES_MACRO)
        });
        let is_here = self.start.thread == events.thread();
        let has_others = left.is_none_or(|exit| call.start < exit.start());
        if !has_others || !is_here || self.start.position <= call.start {
            return;
        }
        let mut earlier = self
            .earlier
            .take()
            .unwrap_or_else(|| boxed(Earlier::default()));
        if is_innermost {
            earlier.add_awaits(events, call.start..self.start.position);
        }
        let function = left.map(|exit| exit.site).filter(|_| !is_innermost);
        let end = left.map_or(call.end, |exit| exit.start());
        earlier.add_errors(events, call.start..end, self.start, function);
        self.earlier = (!earlier.is_empty()).then_some(earlier);
    }

    fn add_event(&mut self, events: &impl Events, event: &Event, link: Link) {
        let (source, types) = (event.site.source(), (event.types)());
        let (seen, is_first) = (types.seen(), self.steps.is_empty());
        let outgoing = event.outgoing_of(seen, types.declared());
        if (link.is_guess() || link == Link::Received) && !source.has(Flags::WRAPS) {
            let is_dependency = |name: &&str| {
                !["", "std", "core", "alloc", source.function().crate_name()].contains(name)
            };
            let callee = types.callee().map(names::crate_of);
            self.untraced_crate = callee.filter(is_dependency).or(self.untraced_crate);
        }
        if let Link::Chosen(_, rival) = link {
            self.keep_only_shared_values(&Self::path(events, rival));
        }
        // What the row guesses from a macro's input is needless once its body has told.
        let is_use = source.origin() == Origin::Macro && macro_exit(events, event).is_some();
        let mut junction = Junction::at(events, event, link, &self.last).filter(|_| !is_use);
        let may_be_other = match is_first {
            _ if is_use => false,
            // Nothing but the word `raised` can be in doubt.
            true => link == Link::Raised && source.has(Flags::DOUBTFUL),
            false => {
                source.has(Flags::OPAQUE)
                    && (source.has(Flags::MAYBE_OLDER) || seen.is_some_and(names::is_primitive))
            }
        };
        // The methods were `Option`'s or `Poll`'s, so the call with these arguments may have succeeded.
        let is_misread =
            source.has(Flags::ADAPTED) && (source.has(Flags::NESTED) || types.function.is_nested);
        let arguments = if is_misread {
            &[]
        } else {
            events.arguments(event.position)
        };
        let (notes, is_hidden) = (events.notes(event.position), is_filtered(events, event));
        let mut parts = arguments.split(|argument| matches!(argument.value, Value::NoneAt(..)));
        let (own, nones) = arguments.split_at(parts.next().map_or(0, <[_]>::len));
        if is_first && !nones.is_empty() {
            self.add_nones(nones, is_hidden);
            junction.take_if(|junction| junction.question == Question::Received);
        }
        let has_junction = junction.is_some();
        let is_only_site = source == event.site;
        let changes_type = differ(seen, outgoing);
        self.push(Step {
            site: source,
            kind: match is_use {
                true if differ(self.known_type, outgoing) => HopKind::Converted,
                true => HopKind::Propagated,
                false => self.kind_at(source, first_kind(event, link, is_first), changes_type),
            },
            is_inferred: link.is_guess() || may_be_other,
            is_hidden: is_hidden || source.has(Flags::SKIPPED),
            gap: if link == Link::Evicted {
                Gap::Unknown
            } else {
                Gap::None
            },
            values: Values::of(own, notes),
            junction: junction.map(boxed),
        });
        if event.is_changed() && !is_use {
            self.convert();
        }
        self.has_open_junction |= has_junction;
        if !is_only_site {
            self.push(Step {
                site: event.site,
                kind: self.kind_at(event.site, None, false),
                is_inferred: event.site.has(Flags::DOUBTFUL),
                is_hidden: is_hidden || event.site.has(Flags::SKIPPED),
                gap: Gap::None,
                values: None,
                junction: None,
            });
        }
        self.see(events, event, seen);
        if changes_type || seen.is_some() && outgoing.is_none() {
            self.convert();
            self.last.error_type = outgoing;
        }
        self.last.error_type = outgoing.or(self.last.error_type);
        self.known_type = outgoing.or(seen).or(self.known_type);
        if let Some(notes) = notes {
            self.followed = notes.followed;
        }
        if self.stack.is_none() {
            self.stack = events.stack(event.position).map(|stack| boxed(*stack));
        }
    }

    /// Adds the path of the `None` that the next step unwraps or makes into an error.
    #[cold]
    fn add_nones(&mut self, path: &[Argument], is_hidden: bool) {
        for hop in path.chunk_by(|_, next| !matches!(next.value, Value::NoneAt(..))) {
            let Value::NoneAt(site, skipped) = hop[0].value else {
                continue;
            };
            let mut values = Values::of(&hop[1..], None).unwrap_or_else(Values::empty);
            values.is_none = true;
            self.steps.push(Step {
                site,
                kind: if site.origin() == Origin::New {
                    HopKind::Raised
                } else {
                    HopKind::Propagated
                },
                is_inferred: false,
                is_hidden: is_hidden || site.has(Flags::SKIPPED),
                gap: if skipped > 0 {
                    Gap::Hops(skipped)
                } else {
                    Gap::None
                },
                values: Some(values),
                junction: None,
            });
        }
    }

    /// The junction of the last step that has one, if the error is still as it was there.
    fn open_junction(&mut self) -> Option<&mut Junction> {
        let steps = self.has_open_junction.then_some(&mut self.steps)?;
        steps
            .iter_mut()
            .rev()
            .take(LAST_STEPS)
            .find_map(|step| step.junction.as_deref_mut())
    }

    /// Carries the event's fingerprint forward to the last step, and back to the open junction.
    #[inline]
    fn see(&mut self, events: &impl Events, event: &Event, seen: Option<&'static str>) {
        let fingerprint = events.fingerprint(event.position);
        fingerprint.inspect(|fingerprint| self.last.see(fingerprint));
        if let Some(junction) = self.open_junction() {
            junction.after.error_type = junction.after.error_type.or(seen);
            fingerprint.inspect(|fingerprint| junction.after.see(fingerprint));
        }
    }

    /// The error becomes another value.
    #[inline]
    fn convert(&mut self) {
        (self.last.error_type, self.last.is_converted) = (None, true);
        if let Some(junction) = self.open_junction() {
            junction.is_unchanged = false;
        }
        self.has_open_junction = false;
    }

    /// What happens at `site`, which is about to become the last step.
    fn kind_at(&self, site: &Site, first_kind: Option<HopKind>, changes_type: bool) -> HopKind {
        let last = self
            .steps
            .last()
            .filter(|last| last.site.shares_function(site));
        let follows = |action: Action| last.is_some_and(|last| last.site.action() == action);
        match (first_kind, site.action()) {
            (Some(HopKind::Received) | None, Action::Unwrap) => HopKind::Unwrapped,
            (Some(kind), _) => kind,
            _ if site.has(Flags::REPLACED) => HopKind::RaisedWhileHandling,
            (_, Action::Catch) => HopKind::Caught,
            (_, Action::Discard) => HopKind::Discarded,
            // The closure of `map_err` has said so already.
            (_, Action::Keep)
                if follows(Action::Relay)
                    && last.is_some_and(|last| last.kind == HopKind::Converted) =>
            {
                HopKind::Propagated
            }
            _ if site.has(Flags::CONVERTED | Flags::WRAPS) || changes_type => HopKind::Converted,
            // `Err(e) => return Err(e)` is how a macro spells `?`.
            _ if site.has(Flags::LEAVES_MACRO) => HopKind::Propagated,
            (_, Action::Exit) if site.origin() == Origin::Variable && follows(Action::Catch) => {
                HopKind::Reraised
            }
            _ => HopKind::Propagated,
        }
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
            let is_hop = is_listed
                && (is_origin
                    || last.site.has(Flags::NAMED)
                    || says_more && !step.site.passes_on());
            // A step has room for one junction.
            if is_hop || last.junction.is_some() && step.junction.is_some() {
                last.is_hidden |= step.is_hidden;
                if !is_listed && is_origin {
                    step.kind = last.kind;
                }
            } else if let Some(mut last) = self.steps.pop() {
                let takes_kind = is_origin && step.kind != HopKind::Unwrapped
                    || says_more && step.kind == HopKind::Propagated;
                step.kind = if takes_kind { last.kind } else { step.kind };
                // The answer to a junction's question clears only its own doubt.
                if let Some(junction) = step.junction.as_mut().filter(|_| last.is_inferred) {
                    junction.is_doubtful = true;
                }
                if let Some(junction) = last.junction.as_mut().filter(|_| step.is_inferred) {
                    junction.is_doubtful = true;
                }
                step.is_inferred |= last.is_inferred;
                step.gap = last.gap;
                step.values = merged(last.values, step.values);
                step.junction = step.junction.or(last.junction);
            }
        }
        self.steps.push(step);
    }

    /// Puts `before`, which a search has found, in place of the steps before `index`. Returns where that step is then.
    pub(crate) fn splice(&mut self, index: usize, mut before: Self, is_inferred: bool) -> usize {
        let first = &mut self.steps[index];
        first.is_inferred = is_inferred;
        first.kind = match first.site.action() {
            Action::Catch => HopKind::Caught,
            Action::Discard => HopKind::Discarded,
            Action::Unwrap => HopKind::Unwrapped,
            _ if differ(before.last.error_type, self.known_type)
                && first.kind != HopKind::Received =>
            {
                HopKind::Converted
            }
            _ if first.site.has(Flags::CONVERTED | Flags::WRAPS) => HopKind::Converted,
            _ => HopKind::Propagated,
        };
        if let Some(later) = self.earlier.take() {
            let earlier = before
                .earlier
                .get_or_insert_with(|| boxed(Earlier::default()));
            earlier.append(Boxed::into_inner(later), before.start);
        }
        let place = before.steps.len();
        before.steps.extend(self.steps.drain(index..));
        *self = Self {
            last: self.last,
            known_type: self.known_type.or(before.known_type),
            stack: before.stack.take().or(self.stack.take()),
            has_open_junction: false,
            ..before
        };
        place
    }

    /// Drops the steps before `index`, which are another error's.
    pub(crate) fn cut(&mut self, index: usize, start: Moment) {
        self.steps.drain(..index);
        (self.start, self.stack, self.earlier, self.has_open_junction) = (start, None, None, false);
        let first = &mut self.steps[0];
        first.is_inferred = false;
        // Those of a variable came with the error that it had first.
        first
            .values
            .take_if(|_| first.site.origin() == Origin::Variable);

        if first.kind != HopKind::Unwrapped {
            first.kind = HopKind::Received;
        }
    }

    /// The same path for another error, whose first event is at `start`.
    #[inline]
    pub(crate) fn outline(&self, start: Moment) -> Self {
        let mut steps = list();
        steps.reserve_exact(self.steps.len());
        self.steps.iter().for_each(|step| {
            steps.push(Step {
                values: None,
                junction: None,
                ..*step
            })
        });
        let last = Sighting {
            error_type: self.last.error_type,
            ..Sighting::default()
        };
        Self {
            steps,
            start,
            last,
            known_type: self.known_type,
            untraced_crate: self.untraced_crate,
            has_left: self.has_left,
            ..Self::default()
        }
    }

    /// Whether two histories would read the same.
    pub(crate) fn has_path_of(&self, other: &Self) -> bool {
        self.sites().eq(other.sites())
    }

    /// Whether the error's type is of a wholly traced crate on its path. No dependency can name that.
    pub(crate) fn is_own_type(&self, error_type: Option<&str>) -> bool {
        let home = error_type.map(names::crate_of);
        (self.sites())
            .any(|site| site.has(Flags::WHOLE_CRATE) && Some(site.function().crate_name()) == home)
    }

    pub(crate) fn path_hash(&self) -> u64 {
        self.sites().fold(0, Site::add_to_hash)
    }

    /// Gives up the values that `rival`, which may as well be this error, does not have too.
    pub(crate) fn keep_only_shared_values(&mut self, rival: &Self) {
        let mut others = rival.steps.iter();
        for step in &mut self.steps {
            let other = others.next().filter(|other| other.site == step.site);
            if let Some(values) = &mut step.values {
                values.keep_only_shared(other.and_then(|other| other.values.as_deref()));
            }
        }
        if let Some(earlier) = self.earlier.as_mut().filter(|_| rival.start != self.start) {
            earlier.forget_errors();
        }
    }

    /// Gives up the values of the steps that may be another error's.
    pub(crate) fn forget_values_before(&mut self, index: usize) {
        for values in self.steps[..index]
            .iter_mut()
            .flat_map(|step| &mut step.values)
        {
            values.keep_only_shared(None);
        }
    }

    pub(crate) fn sites(&self) -> impl Iterator<Item = &'static Site> {
        self.steps.iter().map(|step| step.site)
    }

    /// About how many bytes it takes.
    pub(crate) fn weight(&self) -> usize {
        let values = self.steps.iter().filter_map(|step| step.values.as_deref());
        let values = values.map(Values::weight);
        let junctions = self.steps.iter().filter(|step| step.junction.is_some());
        let stack = self.stack.as_deref().map_or(0, size_of_val);
        size_of::<Self>()
            + junctions.count() * size_of::<Junction>()
            + self.earlier.as_deref().map_or(0, Earlier::weight)
            + self.steps.capacity() * size_of::<Step>()
            + values.sum::<usize>()
            + stack
    }

    #[inline]
    pub(crate) fn shorten(&mut self) {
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

/// What the link alone says of the hop.
fn first_kind(event: &Event, link: Link, is_first: bool) -> Option<HopKind> {
    let source = event.site.source();
    match link {
        Link::Raised => Some(HopKind::Raised),
        Link::Evicted => None,
        // That is an `Err(..)` of traced code.
        Link::Stored if source.has(Flags::MAYBE_OLDER) && !event.is_changed() => {
            Some(HopKind::Raised)
        }
        _ if link.bypasses_handler(event) => Some(HopKind::Propagated),
        // What it continues was a handler with no error.
        _ if link.previous().is_some() => is_first.then_some(HopKind::Raised),
        _ => Some(HopKind::Received),
    }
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
