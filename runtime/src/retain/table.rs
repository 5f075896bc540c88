//! The histories of errors that left traced code, and may come back.

use crate::event::{Event, Moment};
use crate::journal::Journal;
use crate::link::History;
use crate::lock::Lock;
use crate::memory::{Boxed, List, list};
use crate::site::Site;
use crate::types::Describe;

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
    /// Counts the times that all threads were read. Errors that are two rounds apart happened in that order.
    pub(crate) round: u64,
}

/// The errors of one type that were seen last at one site, oldest first. A site that loses a
/// million errors thus displaces only its own.
pub(crate) struct Group {
    pub(crate) site: &'static Site,
    pub(crate) error_type: Option<&'static str>,
    /// Those of its first event.
    pub(crate) types: Describe,
    pub(crate) errors: List<Kept>,
    /// The key of each error's fingerprint, where a search can read them quickly.
    pub(crate) keys: List<usize>,
    bytes: usize,
    /// Some that nobody had taken were dropped, or never added.
    pub(crate) has_lost: bool,
}

#[derive(Clone)]
pub(crate) struct Kept {
    pub(crate) history: Boxed<History>,
    pub(crate) journal: &'static Journal,
    /// The last event.
    pub(crate) at: Moment,
    pub(crate) round: u64,
    /// It is the last thing that its thread did.
    pub(crate) ends_thread: bool,
    pub(crate) claim: Claim,
    /// An earlier search may have taken another error for this one.
    pub(crate) is_confused: bool,
    /// About how many bytes it took when it was added.
    weight: usize,
}

/// What searches have made of an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Claim {
    None,
    /// The program has looked at it, and may still have it.
    Seen,
    /// It has come back at this event.
    Taken(Moment),
    /// It was only on its way to its caller.
    Moved,
}

impl Kept {
    pub(crate) fn new(history: Boxed<History>, journal: &'static Journal, at: Moment) -> Self {
        Self {
            weight: history.weight(),
            history,
            journal,
            at,
            round: 0,
            ends_thread: false,
            claim: Claim::None,
            is_confused: false,
        }
    }
}

impl Table {
    pub(crate) fn groups(&mut self) -> &mut [Group] {
        &mut self.groups
    }

    fn group(&mut self, last: &Event, error_type: Option<&'static str>) -> &mut Group {
        let Event { site, types, .. } = *last;
        let known = self
            .groups
            .iter()
            .position(|group| group.site == site && group.error_type == error_type);
        let index = known.unwrap_or_else(|| {
            self.groups.push(Group {
                site,
                error_type,
                types,
                errors: list(),
                keys: list(),
                bytes: 0,
                has_lost: false,
            });
            self.groups.len() - 1
        });
        &mut self.groups[index]
    }

    /// The error whose last event is `at`, among the newest of its site.
    pub(super) fn find(&mut self, site: &Site, at: Moment) -> Option<&mut Kept> {
        let groups = self.groups.iter_mut().filter(|group| group.site == site);
        let mut newest = groups.flat_map(|group| group.errors.iter_mut().rev().take(64));
        newest.find(|error| error.at == at)
    }

    pub(super) fn add(&mut self, last: &Event, mut error: Kept) {
        error.history.steps.shrink_to_fit();
        error.round = self.round;
        let bytes = error.weight;
        let group = self.group(last, error.history.last.error_type);
        group
            .keys
            .push(error.history.last.fingerprint.map_or(0, |own| own.key()));
        group.errors.push(error);
        group.bytes += bytes;
        self.bytes += bytes;
        while self.bytes > MOST_BYTES {
            let Some(largest) = self.groups.iter_mut().max_by_key(|group| group.bytes) else {
                return;
            };
            let half = largest.errors.len().div_ceil(2);
            let mut freed = 0;
            for error in largest.errors.drain(..half) {
                freed += error.weight;
                largest.has_lost |= error.claim == Claim::None;
            }
            largest.keys.drain(..half);
            largest.errors.shrink_to_fit();

            largest.bytes -= freed;
            self.bytes -= freed;
        }
    }

    pub(super) fn leave_out(&mut self, last: &Event) {
        self.group(last, last.outgoing()).has_lost = true;
    }
}
