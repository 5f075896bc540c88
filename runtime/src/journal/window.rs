//! A locked view of one journal, for the linker.

use super::Journal;
use super::noisy::Noisy;
use super::recent::Recent;
use super::ring::HALF;
use crate::event::{Event, Position, STEP};
use crate::fingerprint::Fingerprint;
use crate::link::{Events, History, unsettled};
use crate::lock::Guard;
use crate::memory::{Boxed, List, boxed, list};
use crate::notes::Notes;
use crate::stack::RawStack;
use crate::value::{Argument, Readers};

/// What a journal remembers beside its ring.
pub(crate) struct Past {
    /// The position of the present thread's first event.
    pub(crate) first: Position,
    /// The histories of events that were held or open at a sweep, by position.
    pub(crate) saved: List<Saved>,
    /// The newest open exit for which `saved` had no room.
    pub(crate) forgotten: Option<Position>,
    /// For each place in the ring, the position of its event and that event's notes.
    notes: List<Option<(Position, Boxed<Notes>)>>,
    /// The paths that were looked up last.
    recent: Recent,
    /// How much more copying the sweeps may do for errors that may have been stored.
    pub(crate) allowance: u32,
    pub(crate) noisy: Noisy,
}

pub(crate) struct Saved {
    pub(crate) event: Event,
    /// `None` until the next sweep, if the ring has all of it for that long.
    pub(crate) history: Option<Boxed<History>>,
}

impl Default for Past {
    fn default() -> Self {
        Self {
            first: 0,
            saved: list(),
            forgotten: None,
            notes: list(),
            recent: Recent::default(),

            allowance: 0,
            noisy: Noisy::default(),
        }
    }
}

impl Past {
    #[inline]
    pub(crate) fn find_saved(&self, position: Position) -> Result<usize, usize> {
        match self.saved.last() {
            Some(newest) if newest.event.position >= position => self
                .saved
                .binary_search_by_key(&position, |saved| saved.event.position),
            _ => Err(self.saved.len()),
        }
    }
}

pub(crate) struct Window {
    pub(crate) journal: &'static Journal,
    pub(crate) past: Guard<'static, Past>,
    /// The readable positions.
    start: Position,
    end: Position,
}

impl Window {
    #[inline]
    pub(super) fn new(journal: &'static Journal, past: Guard<'static, Past>) -> Self {
        Self {
            journal,
            past,
            start: journal.ring.swept().saturating_sub(HALF),
            end: journal.ring.end(),
        }
    }

    pub(crate) fn end(&self) -> Position {
        self.end
    }

    /// The present thread's events that are still in the ring, newest first.
    pub(crate) fn events(&self) -> impl Iterator<Item = Event> {
        let numbers = self.start.max(self.past.first) / STEP..self.end / STEP;
        numbers.rev().filter_map(|number| self.get(number * STEP))
    }

    /// The start of the recent events before `end` that have left no error open, held or stored, but at noisy sites.
    pub(crate) fn skip_ended(&self, end: Position) -> Position {
        // SAFETY: the window has the lock.
        unsafe {
            self.journal
                .ring
                .skip_ended(end.min(self.end), &self.past.noisy)
        }
    }

    /// Whether the event at `last`, and all that it refers to, lie at `oldest` or later.
    pub(crate) fn rests_on_nothing_before(&self, last: Position, oldest: Position) -> bool {
        // SAFETY: the window has the lock, and has both ends.
        self.has(last)
            && self.has(oldest)
            && unsafe { self.journal.ring.first_reference(last, oldest) } >= oldest
    }

    /// Whether some of the present thread's events have been overwritten.
    pub(crate) fn has_wrapped(&self) -> bool {
        self.start > self.past.first
    }

    /// The events whose error a variable or a running handler has, newest first. It looks through
    /// at most `reach` recent events.
    pub(crate) fn held(&self, reach: usize) -> impl Iterator<Item = Event> {
        let recent = unsettled(self, self.journal.ring.swept(), self.end).take(reach);
        let older = self.past.saved.iter().rev().map(|saved| saved.event);
        recent.chain(older).filter(|event| event.is_held)
    }

    /// The history of an earlier error that took the same path as the one at `last`, and where this one starts.
    #[inline]
    pub(crate) fn known_path(&self, last: Position) -> Option<(&History, Position)> {
        self.past
            .recent
            .find(self.get(last)?.site, last, |run| self.shape(last, run))
    }

    /// The history of the error at `last`, for a report. It may lack the fingerprint.
    #[inline]
    pub(crate) fn path_to(&mut self, last: Position) -> History {
        if let Some((known, start)) = self.known_path(last) {
            return known.outline(self.moment(start));
        }
        let site = self.get(last).map(|event| event.site);
        let history = History::of(self, last);
        let run = Recent::run_of(self, last, &history);
        if let Some(((site, run), shape)) =
            site.zip(run).zip(run.and_then(|run| self.shape(last, run)))
        {
            self.past.recent.add(site, last, run, shape, &history);
        }
        history
    }

    /// A hash of the events from `run` before `last` up to it. `None` if one has details of its own.
    #[inline]
    fn shape(&self, last: Position, run: Position) -> Option<u64> {
        let first = last
            .checked_sub(run)
            .filter(|&first| self.has(first) && self.has(last) && first >= self.past.first)?;
        let has_details =
            |position| self.notes(position).is_some() || !self.arguments(position).is_empty();
        let may_have_details = !self.past.notes.is_empty() || Readers::if_made().is_some();
        if may_have_details && (first..=last).step_by(STEP as usize).any(has_details) {
            return None;
        }
        // SAFETY: as in `get`.
        unsafe { self.journal.ring.shape(first, last) }
    }

    /// The error's fingerprint at an event that is held.
    pub(crate) fn fingerprint_of_held(&self, position: Position) -> Option<&Fingerprint> {
        self.fingerprint(position)
            .or_else(|| self.saved(position)?.last.current())
    }

    pub(crate) fn notes_mut(&mut self, position: Position) -> &mut Notes {
        let places = &mut self.past.notes;
        if places.is_empty() {
            places.resize_with((2 * HALF / STEP) as usize, || None);
        }
        let place = &mut places[(position % (2 * HALF) / STEP) as usize];
        let (owner, notes) = place.get_or_insert_with(|| (position, boxed(Notes::default())));
        if std::mem::replace(owner, position) != position {
            **notes = Notes::default();
        }
        notes
    }

    #[inline(always)]
    fn has(&self, position: Position) -> bool {
        (self.start..self.end).contains(&position) && position.is_multiple_of(STEP)
    }
}

impl Events for Window {
    #[inline]
    fn thread(&self) -> usize {
        std::ptr::from_ref(self.journal).addr()
    }

    #[inline(always)]
    fn get(&self, position: Position) -> Option<Event> {
        // SAFETY: the window has the lock, and its range is the readable one.
        self.has(position)
            .then(|| unsafe { self.journal.ring.event(position) })
    }

    #[inline]
    fn first(&self) -> Position {
        self.past.first
    }

    fn overwritten_open(&self, end: Position) -> Option<Event> {
        let mut saved = self.past.saved.iter().map(|saved| saved.event);
        saved.rfind(|event| event.position < end && event.site.passes_on())
    }

    #[inline]
    fn may_have_forgotten(&self, event: &Event) -> bool {
        // A sweep drops the open events that a later event has settled.
        let was_settled = event.position < self.journal.ring.swept();
        event.mark.max(self.past.first) < self.start
            && (was_settled || self.past.forgotten.is_some_and(|exit| exit >= event.mark))
    }

    #[inline]
    fn saved(&self, position: Position) -> Option<&History> {
        self.past.saved[self.past.find_saved(position).ok()?]
            .history
            .as_deref()
    }

    #[inline]
    fn fingerprint(&self, position: Position) -> Option<&Fingerprint> {
        self.has(position).then_some(())?;
        // SAFETY: as in `get`, and the reference borrows the window.
        unsafe { self.journal.ring.fingerprint(position) }
    }

    #[inline]
    fn stack(&self, position: Position) -> Option<&RawStack> {
        self.has(position).then_some(())?;
        // SAFETY: as in `fingerprint`.
        unsafe { self.journal.ring.stack(position) }
    }

    #[inline]
    fn arguments(&self, position: Position) -> &[Argument] {
        match self.has(position) {
            // SAFETY: as in `fingerprint`.
            true => unsafe { self.journal.ring.arguments(position) },
            false => &[],
        }
    }

    #[inline]
    fn notes(&self, position: Position) -> Option<&Notes> {
        let (owner, notes) = self
            .past
            .notes
            .get((position % (2 * HALF) / STEP) as usize)?
            .as_ref()?;
        (*owner == position).then_some(notes)
    }
}
