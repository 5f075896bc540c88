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
use std::ops::Range;

const MOST_PATHS: usize = 3;
const MOST_AWAITS: usize = 4;
/// No more events than this are read for one error, so the counts may be too low.
const MOST_EVENTS: usize = 256;

#[derive(Clone)]
pub(crate) struct Earlier {
    /// The newest first.
    pub(crate) paths: List<EarlierPath>,
    /// The errors on further paths.
    pub(crate) rest: u32,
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
    pub(crate) count: u32,
    hash: u64,
    newest: Moment,
}

impl Default for Earlier {
    fn default() -> Self {
        Self {
            paths: list(),
            rest: 0,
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
        (self.paths, self.rest, self.events_read) = (list(), 0, 0);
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
        let mut starts: List<Moment> = list();
        let unread = MOST_EVENTS.saturating_sub(self.events_read);
        for event in unsettled(events, span.start, span.end).take(unread) {
            self.events_read += 1;
            let is_wanted = event.site.action() != Action::Wait
                && (event.site.is_confirmed() || super::macro_exit(events, &event).is_some())
                && wants_event(&event);
            let other = is_wanted.then(|| History::path(events, event.position));
            if let Some(other) =
                other.filter(|other| wants_error(other) && !starts.contains(&other.start))
            {
                starts.push(other.start);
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
        let steps = &mut error.steps[facts];
        let is_hop = |site: &Site| !site.has(Flags::UNLISTED);
        let Some((origin, kind)) = steps
            .iter()
            .find(|step| is_hop(step.site))
            .filter(|step| !step.is_hidden)
            .map(|step| (step.site, step.kind))
        else {
            return;
        };
        let mut values = steps[0].values.take();
        if let Some(dropped) = steps
            .iter_mut()
            .find_map(|step| step.values.as_mut()?.dropped.take())
        {
            values.get_or_insert_with(Values::empty).dropped = Some(dropped);
        }
        let hash = error.path_hash();
        if let Some(known) = self.paths.iter_mut().find(|known| known.hash == hash) {
            known.count += 1;
            (known.values.iter_mut()).for_each(|known| known.keep_only_shared(values.as_deref()));
            return;
        }
        self.push(EarlierPath {
            error_type,
            origin,
            kind,
            values,
            count: 1,
            hash,
            newest: error.start,
        });
    }

    fn push(&mut self, path: EarlierPath) {
        match self.paths.len() < MOST_PATHS {
            true => self.paths.push(path),
            false => self.rest += path.count,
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

    /// Adds what was noted after the error that began at `origin` had come back.
    pub(super) fn append(&mut self, later: Self, origin: Moment) {
        self.rest += later.rest;
        self.events_read = self.events_read.max(later.events_read);
        for mut path in later.paths {
            path.count -= u32::from(path.newest == origin);
            if path.count > 0 && self.paths.iter().all(|known| known.hash != path.hash) {
                self.push(path);
            }
        }
    }
}
