//! The paths that were linked last. A program that asks for many traces mostly asks for the same few.
//!
//! The linker reads nothing but sites, types, marks and whether fingerprints agree. So a run of events
//! that has the shape of an earlier one has its path too.

use crate::event::{Position, STEP};
use crate::link::{Events, History};
use crate::memory::{List, list};
use crate::site::Site;

const MOST_PATHS: usize = 8;
const LONGEST_RUN: Position = 64 * STEP;

pub(super) struct Recent(List<Path>);

struct Path {
    last_site: &'static Site,
    /// How far before the last event the run starts, and the history.
    run: Position,
    start: Position,
    shape: u64,
    history: History,
}

impl Default for Recent {
    fn default() -> Self {
        Self(list())
    }
}

impl Recent {
    /// `shape` hashes the run of a given length.
    #[inline]
    pub(super) fn find(
        &self,
        site: &Site,
        last: Position,
        shape: impl Fn(Position) -> Option<u64>,
    ) -> Option<(&History, Position)> {
        let mut paths = self.0.iter().rev().filter(|path| path.last_site == site);
        let path = paths.find(|path| shape(path.run) == Some(path.shape))?;
        Some((&path.history, last - path.start))
    }

    /// How far before `last` the events start on which `history` rests, if it rests on nothing else.
    pub(super) fn run_of(
        events: &impl Events,
        last: Position,
        history: &History,
    ) -> Option<Position> {
        let is_closed = history.earlier.is_none()
            && history.start.thread == events.thread()
            && !history.steps.is_empty()
            && history
                .steps
                .iter()
                .all(|step| !step.is_inferred && step.values.is_none() && step.junction.is_none());
        let mut positions = Some(history.start.position)
            .filter(|&start| is_closed && last - start <= LONGEST_RUN)?
            ..=last;
        let first =
            positions
                .by_ref()
                .step_by(STEP as usize)
                .try_fold(last, |first, position| {
                    // A saved history may have come from another thread, which the shape does not show.
                    let event = events
                        .get(position)
                        .filter(|_| events.saved(position).is_none())?;
                    Some(first.min(event.mark))
                })?;
        Some(last - first).filter(|&run| run <= LONGEST_RUN)
    }

    pub(super) fn add(
        &mut self,
        last_site: &'static Site,
        last: Position,
        run: Position,
        shape: u64,
        history: &History,
    ) {
        if self.0.len() == MOST_PATHS {
            self.0.remove(0);
        }
        self.0.push(Path {
            last_site,
            run,
            start: last - history.start.position,
            shape,
            history: history.outline(history.start),
        });
    }
}
