//! What else happened in the calls that an error left: other errors, and cancelled work.
//!
//! ```text
//! for path in paths {                                 earlier: io::Error from line 2 (3 times)
//!     if let Ok(text) = read(path) { return .. }      raised at line 4
//! }
//! Err(NoConfig)
//! ```
//!
//! These are facts, and claim no cause.

use super::{Events, History, unsettled};
use crate::event::{Event, Moment, Position, STEP};
use crate::memory::{Boxed, List, list};
use crate::notes::Values;
use crate::site::{Action, Flags, Site};
use crate::trace::HopKind;
use crate::value::Value;
use std::ops::Range;

const MOST_PATHS: usize = 3;
const MOST_AWAITS: usize = 4;
/// No more events than this are read for one error, so the counts may be too low.
const MOST_EVENTS: usize = 256;

#[derive(Clone)]
pub(crate) struct Earlier {
    /// The newest first.
    pub(crate) paths: List<EarlierPath>,
    /// Where the errors on further paths began.
    pub(crate) rest: List<Moment>,
    /// Where the work was waiting that was dropped just before the error, innermost first.
    pub(crate) awaits: List<&'static Site>,
    events_read: usize,
}

/// The errors that took one path.
#[derive(Clone)]
pub(crate) struct EarlierPath {
    pub(crate) error_type: Option<&'static str>,
    pub(crate) origin: &'static Site,
    pub(crate) kind: HopKind,
    /// Those that all of them have.
    pub(crate) values: Option<Boxed<Values>>,

    hash: u64,
    /// Where the errors began.
    pub(crate) starts: List<Moment>,
}

impl Default for Earlier {
    fn default() -> Self {
        Self {
            paths: list(),
            rest: list(),
            awaits: list(),
            events_read: 0,
        }
    }
}

impl Earlier {
    pub(crate) fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.awaits.is_empty()
    }

    pub(super) fn forget_errors(&mut self) {
        (self.paths, self.rest, self.events_read) = (list(), list(), 0);
    }

    /// Whether there may be more errors than were counted.
    pub(crate) fn is_partial(&self) -> bool {
        self.events_read >= MOST_EVENTS
    }

    /// Adds the errors of `call` that were seen before `origin`: all, or only those that `function` itself saw.
    pub(super) fn add_errors(
        &mut self,
        events: &impl Events,
        call: Range<Position>,
        origin: Moment,
        function: Option<&Site>,
    ) {
        let is_before = |event: &Event| {
            (origin.thread != events.thread() || event.position < origin.position)
                && function.is_none_or(|function| function.shares_function(event.site))
        };
        self.add_chosen(events, call, is_before, |other| other.start != origin);
    }

    /// Adds the errors of `span` whose last event and whose history are wanted.
    pub(crate) fn add_chosen(
        &mut self,
        events: &impl Events,
        span: Range<Position>,
        wants_event: impl Fn(&Event) -> bool,
        wants_error: impl Fn(&History) -> bool,
    ) {
        let unread = MOST_EVENTS.saturating_sub(self.events_read);
        for event in unsettled(events, span.start, span.end).take(unread) {
            self.events_read += 1;
            let is_wanted = event.site.action() != Action::Wait
                && (event.site.is_confirmed() || super::macro_exit(events, &event).is_some())
                && wants_event(&event);
            let other = is_wanted.then(|| History::path(events, event.position));
            if let Some(other) = other.filter(|other| wants_error(other) && !self.has(other.start))
            {
                let first = Some(other.start).filter(|first| {
                    first.thread == events.thread() && span.contains(&first.position)
                });
                self.add(other, first.and_then(|first| events.get(first.position)));
            }
        }
    }

    /// `start` is the error's first event, if that lies in the call.
    fn add(&mut self, mut error: History, start: Option<Event>) {
        // An error begins where it is raised, and not where the `None` did that it stands for.
        if !error.sites().any(|site| site.has(Flags::OPTIONAL)) {
            (error.steps).retain(|step| !step.values.as_ref().is_some_and(|values| values.is_none));
        }
        // What lies on the two sides of a guess may be two errors. Where both are the call's, the
        // first tells more.
        let mut guesses = (0..error.steps.len()).filter(|&index| error.steps[index].is_inferred);
        let (facts, error_type) = match (guesses.clone().next(), start) {
            (Some(guess @ 1..), Some(start)) => (0..guess, start.outgoing()),
            _ => (
                guesses.next_back().unwrap_or(0)..error.steps.len(),
                error.known_type,
            ),
        };
        let (steps, later) = error.steps[facts.start..].split_at_mut(facts.len());
        let Some(first) = steps
            .iter()
            .find(|step| !step.site.has(Flags::UNLISTED))
            .filter(|step| !step.is_hidden)
        else {
            return;
        };
        let is_origin =
            facts.start == 0 && (!first.is_arrival() || first.site.has(Flags::OPTIONAL));
        let (origin, kind) = match first.kind {
            _ if !is_origin => (first.site, HopKind::Propagated),
            HopKind::Raised => (first.site, HopKind::Raised),
            _ => (first.site, HopKind::Received),
        };
        let mut values = steps.iter_mut().find_map(|step| step.values.take());
        if let Some(values) = &mut values {
            // A later hop may know by its name that one of these is a secret.
            let others = steps.iter().chain(&*later).flat_map(|step| &step.values);
            let arguments = others.flat_map(|values| &values.arguments);
            (values.arguments).extend(
                arguments
                    .filter(|argument| matches!(argument.value, Value::Hidden(_)))
                    .cloned(),
            );
        }
        if let Some(dropped) = steps
            .iter_mut()
            .find_map(|step| step.values.as_mut()?.dropped.take())
        {
            values.get_or_insert_with(Values::empty).dropped = Some(dropped);
        }
        let hash = error.path_hash();
        if let Some(known) = self.paths.iter_mut().find(|known| known.hash == hash) {
            return known.join(&[error.start], values.as_deref());
        }
        let mut starts = list();
        starts.push(error.start);
        self.push(EarlierPath {
            error_type,
            origin,
            kind,
            values,
            hash,
            starts,
        });
    }

    fn has(&self, start: Moment) -> bool {
        self.rest.contains(&start) || self.paths.iter().any(|path| path.starts.contains(&start))
    }

    /// About how many bytes it takes.
    pub(super) fn weight(&self) -> usize {
        let path = |path: &EarlierPath| {
            size_of::<EarlierPath>()
                + size_of_val(&path.starts[..])
                + path.values.as_deref().map_or(0, Values::weight)
        };
        size_of_val(&self.rest[..]) + self.paths.iter().map(path).sum::<usize>()
    }

    fn push(&mut self, path: EarlierPath) {
        match self.paths.len() < MOST_PATHS {
            true => self.paths.push(path),
            false => self.rest.extend(path.starts),
        }
    }

    /// Adds the `.await`s that were cancelled in `span`, just before its end.
    pub(super) fn add_awaits(&mut self, events: &impl Events, span: Range<Position>) {
        let numbers = (span.start / STEP..span.end / STEP).rev();
        let newest_first = numbers.map_while(|number| events.get(number * STEP));
        let awaits = newest_first
            .map(|event| event.site)
            .take_while(|site| site.action() == Action::Wait);
        for site in awaits.filter(|site| !site.has(Flags::SKIPPED)) {
            if !self.awaits.contains(&site) {
                self.awaits.insert(0, site);
                self.awaits.truncate(MOST_AWAITS);
            }
        }
    }

    /// Adds what was noted where the error that began at `origin` came back, as far as it came before that.
    pub(super) fn append(&mut self, mut later: Self, origin: Moment) {
        self.events_read = self.events_read.max(later.events_read);
        let is_new = |own: &Self, start: Moment| {
            start.thread == origin.thread && start.position < origin.position && !own.has(start)
        };
        later.rest.retain(|&start| is_new(self, start));
        self.rest.append(&mut later.rest);
        for mut path in later.paths {
            path.starts.retain(|&start| is_new(self, start));
            match self.paths.iter_mut().find(|known| known.hash == path.hash) {
                _ if path.starts.is_empty() => {}
                Some(known) => known.join(&path.starts, path.values.as_deref()),
                None => self.push(path),
            }
        }
    }
}

impl EarlierPath {
    fn join(&mut self, starts: &[Moment], values: Option<&Values>) {
        self.starts.extend_from_slice(starts);
        self.values
            .iter_mut()
            .for_each(|own| own.keep_only_shared(values));
    }
}
