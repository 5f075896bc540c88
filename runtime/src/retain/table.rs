//! The histories of errors that left traced code, and may come back.

use crate::event::Position;
use crate::journal::Journal;
use crate::link::History;
use crate::lock::Lock;
use crate::memory::{List, list};
use crate::site::Site;

/// Beyond this many bytes, the site with the most loses its older half.
const MOST_BYTES: usize = 4 << 20;

pub(crate) static TABLE: Lock<Table> = Lock::new(Table {
    groups: list(),
    bytes: 0,
    round: 0,
});

pub(crate) struct Table {
    groups: List<Group>,
    bytes: usize,
    /// Counts the times that errors were added, which orders those of different threads.
    pub(crate) round: u64,
}

/// The errors of one type that were seen last at one site, oldest first. A site that loses a
/// million errors thus displaces only its own.
pub(crate) struct Group {
    pub(crate) site: &'static Site,
    pub(crate) error_type: Option<&'static str>,
    pub(crate) errors: List<Kept>,
    bytes: usize,
    /// Some were dropped, or never added.
    pub(crate) has_lost: bool,
}

#[derive(Clone)]
pub(crate) struct Kept {
    pub(crate) history: History,
    pub(crate) journal: &'static Journal,
    /// Of the last event.
    pub(crate) position: Position,
    pub(crate) round: u64,
    /// It is the last thing that its thread did.
    pub(crate) ends_thread: bool,
    /// A trace has been built on it.
    pub(crate) is_claimed: bool,
}

impl Kept {
    /// Whether both are sightings of one error.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.journal.is(other.journal) && self.history.start == other.history.start
    }
}

impl Table {
    pub(crate) fn groups(&mut self) -> &mut [Group] {
        &mut self.groups
    }

    fn group(&mut self, site: &'static Site, error_type: Option<&'static str>) -> &mut Group {
        let known = self
            .groups
            .iter()
            .position(|group| group.site == site && group.error_type == error_type);
        let index = known.unwrap_or_else(|| {
            self.groups.push(Group {
                site,
                error_type,
                errors: list(),
                bytes: 0,
                has_lost: false,
            });
            self.groups.len() - 1
        });
        &mut self.groups[index]
    }

    pub(super) fn add(&mut self, site: &'static Site, mut error: Kept) {
        error.history.steps.shrink_to_fit();
        let bytes = error.history.weight();
        let group = self.group(site, error.history.last.error_type);
        group.errors.push(error);
        group.bytes += bytes;
        self.bytes += bytes;
        while self.bytes > MOST_BYTES {
            let Some(largest) = self.groups.iter_mut().max_by_key(|group| group.bytes) else {
                return;
            };
            let older_half = largest.errors.drain(..largest.errors.len().div_ceil(2));
            let freed: usize = older_half.map(|error| error.history.weight()).sum();
            largest.errors.shrink_to_fit();
            (largest.bytes, largest.has_lost) = (largest.bytes - freed, true);
            self.bytes -= freed;
        }
    }

    pub(super) fn leave_out(&mut self, site: &'static Site, error_type: Option<&'static str>) {
        self.group(site, error_type).has_lost = true;
    }
}
