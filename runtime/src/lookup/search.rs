//! Finding an error by its type and fingerprint, when control flow does not say which it is.

use crate::link::{History, Wanted};
use crate::memory::{List, list};
use crate::record::{Journal, Replay, Slot, threads};
use crate::site::{Action, ESCAPES, LOOSE, MUTABLE};
use std::cmp::Reverse;
use std::ptr;

/// More candidates than this would help nobody.
const MAX_CANDIDATES: usize = 8;

/// A place in a journal.
pub(super) type Place = (&'static Journal, Option<usize>);

pub(super) struct Candidate {
    pub(super) history: History,
    pub(super) journal: &'static Journal,
    /// The entry where the error was seen last.
    entry: usize,
    strength: Strength,
    /// Nothing has happened on this thread since.
    is_latest: bool,
    /// An earlier report was about it.
    was_reported: bool,
}

impl Candidate {
    /// Notes that a report is about this candidate.
    pub(super) fn mark_reported(&self) {
        self.journal.mark_reported(self.entry);
    }

    /// Of two events with one heap address, the reported one is likelier to be from before its reuse.
    fn rank(&self) -> (Strength, bool) {
        (self.strength, !self.was_reported)
    }

    /// Whether untraced code may have fetched it from another thread or from storage.
    pub(super) fn is_from_elsewhere(&self, wanted: Wanted) -> bool {
        self.strength == Strength::SameAllocation
            || self.strength == Strength::Elsewhere && !wanted.is_unique()
    }
}

/// How good the evidence is, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// A site has been guessed to have taken it.
    Claimed,
    /// An earlier report was about it.
    Reported,
    /// It fits, and was last seen on another thread.
    Elsewhere,
    /// It fits, and was last seen on this thread.
    Here,
    SameAllocation,
    /// A running handler has it at this very address.
    SameVariable,
}

/// The outcome of a search.
pub(super) struct Matches {
    /// Histories that read differently, the likeliest first.
    pub(super) candidates: List<Candidate>,
    /// The first is likelier than the rest.
    pub(super) has_favourite: bool,
    pub(super) is_proven: bool,
    pub(super) maybe_evicted: bool,
}

pub(super) struct Search {
    pub(super) wanted: Wanted,
    /// For a look-up, where the error lies; running handlers are candidates too.
    pub(super) address: Option<usize>,
    /// For a site's origin, the site's event; only what came before it counts in its journal.
    pub(super) before: Option<Place>,
}

impl Search {
    pub(super) fn run(&self) -> Matches {
        let home = self
            .before
            .map(|(journal, _)| journal)
            .or_else(threads::own);
        let mut candidates = list();
        candidates.extend(self.same_variable(home));
        let mut maybe_evicted = false;
        let is_home = |journal: &Journal| home.is_some_and(|home| ptr::eq(home, journal));
        for journal in home.into_iter().chain(
            threads::all()
                .into_iter()
                .filter(|journal| !is_home(journal)),
        ) {
            if candidates
                .iter()
                .any(|candidate| candidate.strength == Strength::SameVariable)
            {
                break;
            }
            journal.replay(|replay| {
                maybe_evicted |= replay.links.is_truncated;
                self.collect(journal, replay, is_home(journal), &mut candidates);
            });
        }

        let best = candidates.iter().map(|candidate| candidate.strength).max();
        // An error from another thread is as likely as one from here, unless that has just come up.
        let is_fresh = candidates
            .iter()
            .any(|candidate| candidate.is_latest && Some(candidate.strength) == best);
        let least = if best == Some(Strength::Here) && !is_fresh {
            Some(Strength::Elsewhere)
        } else {
            best
        };
        candidates.retain(|candidate| Some(candidate.strength) >= least);
        candidates.truncate(MAX_CANDIDATES);
        let has_favourite = candidates.len() == 1
            || is_fresh && self.address.is_some()
            || best >= Some(Strength::SameAllocation);

        Matches {
            candidates,
            has_favourite,
            is_proven: best == Some(Strength::SameVariable),
            maybe_evicted,
        }
    }

    /// The handler that has the error at this very address, if just one has. A server may have
    /// thousands of others, whose histories need not be read then.
    fn same_variable(&self, home: Option<&'static Journal>) -> Option<Candidate> {
        let address = self.address?;
        let only_in = |journal: &'static Journal| {
            let is_there = |slot: &&Slot| slot.handler().is_some_and(|(_, at)| at == address);
            let mut slots = journal.held().filter(is_there);
            let slot = slots.next().filter(|_| slots.next().is_none())?;
            let (_, found) =
                journal.replay(|replay| self.handler(journal, replay, slot, address, false))?;
            Some(found).filter(|found| found.strength == Strength::SameVariable)
        };
        let is_other = |journal: &&Journal| home.is_none_or(|home| !ptr::eq(home, *journal));
        let others = || {
            threads::all()
                .into_iter()
                .filter(is_other)
                .find_map(only_in)
        };
        home.and_then(only_in).or_else(others)
    }

    fn collect(
        &self,
        journal: &'static Journal,
        replay: &Replay<'_>,
        is_home: bool,
        found: &mut List<Candidate>,
    ) {
        let links = &replay.links;
        let end = self
            .before
            .filter(|_| is_home)
            .and_then(|(_, end)| end)
            .unwrap_or(links.nodes.len());
        let locality = |index: usize| {
            if is_home && index >= links.thread_start {
                Strength::Here
            } else {
                Strength::Elsewhere
            }
        };

        let mut handlers = list();
        if let Some(address) = self.address {
            handlers.extend(
                journal
                    .held()
                    .filter_map(|slot| self.handler(journal, replay, slot, address, is_home)),
            );
            handlers.sort_unstable_by_key(|(index, _)| Reverse(*index));
        }
        // The innermost running handler beats all that came before it.
        let innermost = handlers
            .first()
            .filter(|_| is_home)
            .map(|(index, _)| index.unwrap_or(0));
        let mut handlers = handlers.into_iter().map(|(_, handler)| handler);
        let mut innermost_handler = handlers.next();

        let mut is_newest = true;
        for (index, node) in links.candidates(self.wanted, end) {
            let is_latest = is_home
                && is_newest
                && (index + 1 == end
                    || node.site().action() == Action::Exit && innermost.is_some());
            let strength = match () {
                () if self.wanted.singles_out(node) => Strength::SameAllocation,
                () if node.is_claimed_before(end)
                    || innermost.is_some_and(|handler| index <= handler) =>
                {
                    Strength::Claimed
                }
                // The same error is often looked up twice in a row.
                () if node.reported && !is_latest => Strength::Reported,
                () => locality(index),
            };
            if admits(found, strength) {
                let entry = replay.entry(index).address();
                add(
                    found,
                    Candidate {
                        history: links.history(index),
                        journal,
                        entry,
                        strength,
                        is_latest,
                        was_reported: node.reported && strength != Strength::Here,
                    },
                );
            }
            is_newest = false;
            // The allocator reuses addresses, so older events with this one saw other errors.
            if strength == Strength::SameAllocation {
                break;
            }
        }
        if let Some(handler) = &mut innermost_handler {
            handler.is_latest = is_home;
        }
        for handler in innermost_handler.into_iter().chain(handlers) {
            if handler.strength >= Strength::SameAllocation {
                // It knows the same allocation's history better than the event where it escaped.
                found.retain(|other| {
                    other.strength > handler.strength || !ptr::eq(other.journal, journal)
                });
            }
            add(found, handler);
        }
    }

    /// A running handler that may have the error, with the index of its event.
    fn handler(
        &self,
        journal: &'static Journal,
        replay: &Replay<'_>,
        slot: &Slot,
        address: usize,
        is_home: bool,
    ) -> Option<(Option<usize>, Candidate)> {
        let (site, variable) = slot.handler()?;
        let is_same_place = variable == address;
        if !is_home && !is_same_place {
            return None;
        }
        let mut history = replay.history_of(slot);
        let could_be = self.wanted.could_be(&history.last);
        let may_hold = |name| hides_its_type(name) && Some(name) != self.wanted.error_type;
        if !could_be && !history.last.error_type.is_some_and(may_hold) {
            return None;
        }
        let is_same_type = history.last.error_type == self.wanted.error_type
            || self
                .wanted
                .error_type
                .is_some_and(|name| name.starts_with("dyn "));
        let strength = if is_same_place && is_same_type && !site.has(ESCAPES | LOOSE | MUTABLE) {
            Strength::SameVariable
        } else if self.wanted.is_unique() && history.last.value == self.wanted.value {
            Strength::SameAllocation
        } else if could_be {
            Strength::Here
        } else {
            Strength::Claimed
        };
        history.caught_by(site);
        Some((
            replay.index_of_held(slot),
            Candidate {
                history,
                journal,
                entry: 0,
                strength,
                is_latest: false,
                was_reported: false,
            },
        ))
    }
}

/// Whether a look-up may be about a value that was downcast from an error of this type.
fn hides_its_type(name: &str) -> bool {
    name.starts_with("alloc::boxed::Box<dyn ") || crate::hook::value::is_catch_all(name)
}

fn admits(found: &[Candidate], strength: Strength) -> bool {
    found
        .iter()
        .filter(|other| other.strength >= strength)
        .count()
        < MAX_CANDIDATES
}

fn add(found: &mut List<Candidate>, candidate: Candidate) {
    let reads_the_same = |other: &Candidate| {
        let (new, old) = (&candidate.history.steps, &other.history.steps);
        new.len() == old.len()
            && new
                .iter()
                .zip(old)
                .all(|(new, old)| ptr::eq(new.site, old.site))
    };
    if !found
        .iter()
        .any(|other| other.rank() >= candidate.rank() && reads_the_same(other))
    {
        found.retain(|other| !reads_the_same(other));
        let at = found.partition_point(|other| other.rank() >= candidate.rank());
        found.insert(at, candidate);
    }
}
