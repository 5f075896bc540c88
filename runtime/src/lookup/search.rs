//! Finding an error by its type and fingerprint, when control flow does not say which it is.

use crate::event::{Position, STEP};
use crate::fingerprint::{Erased, Likeness};
use crate::journal::{self, Journal};
use crate::link::{Events, History, Sighting, Whence};
use crate::memory::{List, list};
use crate::names;
use crate::retain::{self, Kept, TABLE};
use crate::site::{Action, Flags, Site};
use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

/// More candidates than this would help nobody.
const MOST_CANDIDATES: usize = 8;

/// How many events back a handler is looked for, where the value may be no error at all.
pub(super) const NEAR: usize = 32;

/// What is assumed where a fingerprint is missing, and where even the type is.
const SAME_TYPE: Likeness = Likeness::Partial(Reverse(4));
const ANY_TYPE: Likeness = Likeness::Partial(Reverse(100));

pub(super) struct Search<'a> {
    pub(super) error: Sighting,
    /// For a look-up, the error itself.
    pub(super) value: Option<Erased<'a>>,
    /// For a site's origin, that site and its event.
    pub(super) arrival: Option<(&'static Site, &'static Journal, Position)>,
    pub(super) whence: Whence,
}

pub(super) struct Candidate {
    pub(super) error: Kept,
    rank: Rank,
    /// Another error on the same path fits as well.
    pub(super) has_twins: bool,
}

/// The better rank is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    likeness: Likeness,
    /// It is what this thread saw last, or what its innermost handler has.
    is_at_hand: bool,
    /// A running handler has it.
    is_held: bool,
    is_unclaimed: bool,
    /// It was last seen in the function that now has it.
    is_local: bool,
    time: (u64, Position),
}

/// The outcome of a search.
pub(super) struct Matches {
    /// Histories that read differently, the likeliest first.
    pub(super) candidates: List<Candidate>,
    /// The first is likelier than the rest.
    pub(super) has_favourite: bool,
    pub(super) maybe_evicted: bool,
}

impl Candidate {
    pub(super) fn likeness(&self) -> Likeness {
        self.rank.likeness
    }

    /// Takes note of a less likely error on the same path. If it may be the one after all, the
    /// values in which the two differ are nobody's to show.
    fn meet(&mut self, twin: &Kept, rank: Rank) {
        let own = self.rank;
        // The newest is claimed first, so a claim on a newer one was a guess between the two.
        let is_gone = own.is_unclaimed && !rank.is_unclaimed && rank.time < own.time;
        let is_settled = own.likeness == Likeness::SameAllocation || own.is_held;
        if rank.likeness == own.likeness && !is_gone && !is_settled && !self.error.is(twin) {
            self.has_twins = true;
            self.error.history.keep_only_shared_values(&twin.history);
        }
    }

    /// Notes that a trace is built on this candidate.
    pub(super) fn claim(&self) {
        if let Some(mut window) = self
            .error
            .journal
            .read()
            .filter(|_| self.error.round == u64::MAX)
        {
            window.past.claimed = Some(self.error.position);
        }
        let Some(mut table) = TABLE.lock() else {
            return;
        };
        let last_type = self.error.history.last.error_type;
        let groups = table
            .groups()
            .iter_mut()
            .filter(|group| group.error_type == last_type);
        let mut errors = groups.flat_map(|group| group.errors.iter_mut().rev());
        if let Some(error) = errors.find(|error| {
            error.position == self.error.position && error.journal.is(self.error.journal)
        }) {
            error.is_claimed = true;
        }
    }
}

/// Brings the table up to date with every thread.
pub(crate) fn refresh() {
    if let Some(mut table) = TABLE.lock() {
        table.round += 1;
    }
    for journal in
        journal::all().filter(|journal| journal.indexed.load(Relaxed) + STEP < journal.ring.end())
    {
        if let Some(mut window) = journal.read() {
            retain::refill(&mut window);
            retain::index(&mut window, false);
        }
    }
}

impl Search<'_> {
    /// A search for whatever the same function has caught and moved out of its handler.
    pub(super) fn among_own_handlers(self) -> Self {
        Self {
            error: Sighting::default(),
            value: None,
            whence: Whence::OwnHandler,
            ..self
        }
    }

    /// Recording must be paused.
    pub(super) fn run(&self) -> Matches {
        refresh();
        let mut found = list();
        let own = journal::own();
        own.inspect(|own| self.among_newest(own, true, &mut found));
        let has_lost = self.among_kept(&mut found);
        let is_settled = |best: &Candidate| {
            best.rank.likeness == Likeness::SameAllocation && !best.error.is_claimed
        };
        if !found.first().is_some_and(is_settled) {
            let others = journal::all().filter(|other| own.is_none_or(|own| !own.is(other)));
            others
                .filter(|other| other.indexed.load(Relaxed) < other.ring.end())
                .for_each(|other| self.among_newest(other, false, &mut found));
        }
        let Some(best) = found.first().map(|best| best.rank) else {
            return Matches {
                candidates: found,
                has_favourite: false,
                maybe_evicted: has_lost,
            };
        };
        let is_sure = best.likeness == Likeness::SameAllocation;
        let tier = |rank: Rank| (rank.likeness, rank.is_unclaimed, rank.is_local);
        found.retain(|other| other.rank == best || !is_sure && tier(other.rank) == tier(best));
        Matches {
            has_favourite: found.len() == 1 || best.is_at_hand,
            maybe_evicted: has_lost && !is_sure && !best.is_at_hand,
            candidates: found,
        }
    }

    /// Looks at the events of a journal that are not in the table: the newest, and on the calling
    /// thread those of running handlers.
    fn among_newest(&self, journal: &'static Journal, is_own: bool, found: &mut List<Candidate>) {
        let Some(window) = journal.read() else { return };
        let newest = window
            .events()
            .next()
            .filter(|event| event.site.action() == Action::Exit || event.site.has(Flags::ESCAPES))
            .filter(|event| self.may_come_from(event.site));
        let handlers =
            window
                .held(if is_own { NEAR } else { 0 })
                .take(if is_own && self.arrival.is_none() {
                    MOST_CANDIDATES
                } else {
                    0
                });
        let mut is_at_hand = is_own && self.arrival.is_none();
        for event in newest.into_iter().chain(handlers) {
            // Most threads' newest events are about other errors, and a history is slow to build.
            let seen = Sighting {
                error_type: (event.types)().seen(),
                fingerprint: window.fingerprint(event.position).copied(),
            };
            let is_converted = event.outgoing() != seen.error_type;
            let outgoing = if is_converted {
                Sighting {
                    error_type: event.outgoing(),
                    fingerprint: None,
                }
            } else {
                seen
            };
            // The `From` impl that a `?` calls has the error as the `?` saw it.
            let in_conversion = (is_at_hand && is_converted && seen.error_type.is_some())
                .then(|| self.likeness(&seen, false));
            let in_conversion = in_conversion.unwrap_or(Likeness::None);
            if self.likeness(&outgoing, event.is_held).max(in_conversion) == Likeness::None {
                continue;
            }
            let history = History::of(&window, event.position);
            let error = Kept {
                history,
                journal,
                position: event.position,
                round: u64::MAX,
                ends_thread: false,
                is_claimed: false,
            };
            let likeness = self
                .likeness(&error.history.last, event.is_held)
                .max(in_conversion);
            if self.consider(&error, likeness, (is_at_hand, event.is_held), found) {
                is_at_hand = false;
            }
        }
    }

    /// Returns whether the table has lost errors that might have fitted.
    fn among_kept(&self, found: &mut List<Candidate>) -> bool {
        let Some(mut table) = TABLE.lock() else {
            return true;
        };
        let mut has_lost = false;
        for group in table.groups() {
            let has_type = group
                .error_type
                .zip(self.error.error_type)
                .is_none_or(|(kept, wanted)| kept == wanted);
            if !has_type && !self.is_object() || !self.may_come_from(group.site) {
                continue;
            }
            has_lost |= group.has_lost && has_type;
            for error in group.errors.iter().rev() {
                let likeness = self.likeness(&error.history.last, false);
                // The allocator reuses addresses, so older errors with this one are gone.
                if self.consider(error, likeness, (false, false), found)
                    && likeness == Likeness::SameAllocation
                {
                    break;
                }
            }
        }
        has_lost
    }

    fn may_come_from(&self, last: &Site) -> bool {
        let is_own_handler =
            |(site, ..): (&Site, _, _)| last.has(Flags::ESCAPES) && site.shares_function(last);
        self.whence != Whence::OwnHandler || self.arrival.is_some_and(is_own_handler)
    }

    fn is_object(&self) -> bool {
        self.error
            .error_type
            .is_some_and(|name| name.starts_with("dyn "))
    }

    fn likeness(&self, seen: &Sighting, is_held: bool) -> Likeness {
        let Some((wanted, seen_type)) = self.error.error_type.zip(seen.error_type) else {
            return ANY_TYPE;
        };
        if wanted == seen_type {
            let own = |seen: &_| {
                self.error
                    .fingerprint
                    .or_else(|| crate::fingerprint::Fingerprint::take_like(seen, self.value?))
            };
            return seen
                .fingerprint
                .and_then(|seen| Some(seen.likeness(&own(&seen)?)))
                .unwrap_or(SAME_TYPE);
        }
        // The wanted value may be what is inside a box, or have been downcast from one.
        let is_inside = self.is_object() || names::is_catch_all(seen_type);
        let points_to_it = seen
            .fingerprint
            .zip(self.value)
            .is_some_and(|(seen, value)| seen.points_to(value.target()));
        match (is_inside, points_to_it) {
            (true, true) => Likeness::SameAllocation,
            (true, false) if is_held => ANY_TYPE,
            _ => Likeness::None,
        }
    }

    /// Adds `error` to `found` at its rank, if it may be the one. Returns whether it may.
    fn consider(
        &self,
        error: &Kept,
        likeness: Likeness,
        (is_at_hand, is_held): (bool, bool),
        found: &mut List<Candidate>,
    ) -> bool {
        let is_sure = likeness == Likeness::SameAllocation;
        let may_precede = self.arrival.is_none_or(|(site, journal, start)| {
            let is_here = error.journal.is(journal);
            let fits_thread = match self.whence {
                Whence::Anywhere => true,
                Whence::OtherThread => is_sure && !is_here,
                Whence::OwnHandler => is_here || site.has(Flags::ASYNC),
            };
            // What this site received on an earlier turn is seldom what it receives now.
            !(is_here && error.position >= start)
                && fits_thread
                && !error.history.sites().any(|passed| passed == site)
        });
        if likeness == Likeness::None || !may_precede || error.history.steps.is_empty() {
            return false;
        }
        let last = error.history.sites().last();
        let rank = Rank {
            likeness,
            is_at_hand,
            is_held: is_held && is_at_hand,
            is_unclaimed: is_sure || !error.is_claimed,
            is_local: !is_sure
                && self
                    .arrival
                    .zip(last)
                    .is_some_and(|((site, ..), last)| site.shares_function(last)),
            time: (error.round, error.position),
        };
        // One error can be seen last in two places, and errors with one path read the same but for their values.
        let is_same = |other: &Candidate| {
            other.error.is(error) || other.error.history.has_path_of(&error.history)
        };
        let place = found.partition_point(|other| other.rank >= rank);
        if let Some(likelier) = found[..place].iter_mut().find(|other| is_same(other)) {
            likelier.meet(error, rank);
        } else if place < MOST_CANDIDATES {
            let mut new = Candidate {
                error: error.clone(),
                rank,
                has_twins: false,
            };
            found.retain(|other| {
                is_same(other)
                    .then(|| new.meet(&other.error, other.rank))
                    .is_none()
            });
            found.insert(place, new);
            found.truncate(MOST_CANDIDATES);
        }
        true
    }
}
