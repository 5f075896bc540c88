//! Finding an error among those that left traced code, when control flow does not say which it is.

use super::wanted::Wanted;
use crate::event::{Moment, Position};
use crate::fingerprint::Likeness;
use crate::journal;
use crate::link::{Events, History, Sighting};
use crate::lock::Lock;
use crate::memory::{List, list};
use crate::retain::{self, Claim, Group, Kept, TABLE};
use crate::site::{Action, Flags};
use std::sync::atomic::Ordering::Relaxed;

/// More candidates than this would help nobody.
const MOST_CANDIDATES: usize = 8;
/// So many of a site's newest errors are compared, and so many more of those with the wanted key.
const MOST_COMPARED: usize = 32;
/// How many events back a handler is looked for, where the value may be no error at all.
pub(super) const NEAR: usize = 32;

/// The outcome of a search.
#[derive(Default)]
pub(super) struct Matches {
    /// The history that fits better than all others.
    pub(super) favourite: Option<History>,
    /// It is the error's own.
    pub(super) is_proven: bool,
    /// Where it and the errors began that fit as well, if there are any.
    pub(super) twins: Vec<Moment>,
    /// The histories of those that read differently, without their values.
    pub(super) others: Vec<History>,
    /// An error of the wanted type is stored, whether it fits or not.
    pub(super) has_rival: bool,
    pub(super) maybe_evicted: bool,
}

/// The better rank is the greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// An earlier search for the same event has taken it.
    is_taken_here: bool,
    likeness: Likeness,
    /// It is what the thread saw last, or what one of its handlers has.
    is_at_hand: bool,
    is_unclaimed: bool,
    /// It was last seen in the function that now has it.
    is_local: bool,
    time: (u64, Position),
}

#[derive(Clone, Copy)]
struct Candidate {
    rank: Rank,
    group: usize,
    index: usize,
}

/// Brings the table up to date with every thread.
pub(crate) fn refresh() {
    // One at a time, or rounds would not tell the order of errors.
    static TURN: Lock<()> = Lock::new(());
    let _turn = TURN.lock();
    if let Some(mut table) = TABLE.lock() {
        table.round += 1;
    }
    let has_news =
        journal::all().filter(|journal| journal.indexed.load(Relaxed) < journal.ring.end());
    for mut window in has_news.filter_map(|journal| journal.read()) {
        let end = window.end();
        retain::refill(&mut window);
        retain::index(&mut window, end);
    }
}

/// Recording must be paused.
pub(super) fn search(wanted: &Wanted<'_>) -> Matches {
    refresh();
    if let Some(matches) = among_handlers(wanted) {
        return matches;
    }
    let Some(mut table) = TABLE.lock() else {
        return Matches {
            maybe_evicted: true,
            ..Matches::default()
        };
    };
    let (mut matches, mut candidates) = (Matches::default(), list());
    for (number, group) in table.groups().iter().enumerate() {
        if wanted.may_be_in(group) {
            let has_type = group.error_type == wanted.error.error_type;
            matches.maybe_evicted |= group.has_lost
                && (has_type || group.error_type.is_none() || wanted.error.error_type.is_none());
            matches.has_rival |=
                has_type && newest(group).any(|index| wanted.is_rival(&group.errors[index]));
            rank_all(wanted, group, number, &mut candidates);
        }
    }
    drop_freed(wanted, table.groups(), &mut candidates);
    // An error that was looked at has most likely been dropped since, if another has just come loose.
    if candidates
        .iter()
        .any(|fresh| fresh.rank.is_at_hand && fresh.rank.is_unclaimed)
    {
        candidates.retain(|other| other.rank.is_unclaimed || other.rank.is_taken_here);
    }
    candidates.sort_unstable_by_key(|candidate| std::cmp::Reverse(candidate.rank));
    if let Some((&best, rest)) = candidates.split_first() {
        choose(wanted, table.groups(), best, rest, &mut matches);
    }
    matches
}

/// Drops the candidates whose memory has since gone to the wanted error, before that was wrapped.
fn drop_freed(wanted: &Wanted<'_>, groups: &[Group], candidates: &mut List<Candidate>) {
    let Some((junction, start)) = wanted.junction.zip(wanted.start) else {
        return;
    };
    let all = groups.iter().flat_map(|group| &group.errors[newest(group)]);
    // An error that has not been wrapped may be a clone of the same `Arc`.
    let is_own = |kept: &&Kept| {
        kept.history.start == start && junction.before().has_other_type(&kept.history.last)
    };
    for own in all.filter(is_own) {
        candidates.retain(|other| {
            let other = &groups[other.group].errors[other.index];
            let is_older = other.at.thread == own.at.thread && other.at.position < own.at.position;
            !is_older || own.history.last.likeness(&other.history.last) != Likeness::SameAllocation
        });
    }
}

/// Whether the program may still have an error like this one, other than that which began at `start`.
pub(super) fn has_equal(error: &Sighting, start: Moment) -> bool {
    refresh();
    TABLE
        .lock()
        .is_none_or(|mut table| any_equal(table.groups(), error, start))
}

fn any_equal(groups: &[Group], error: &Sighting, start: Moment) -> bool {
    let mut of_type = groups
        .iter()
        .filter(|group| group.error_type == error.error_type);
    of_type.any(|group| {
        // What a future gave to untraced code has ended where it came back.
        let may_live = |kept: &Kept| {
            kept.claim == Claim::None || kept.claim != Claim::Moved && !group.site.has(Flags::ASYNC)
        };
        let is_equal = |kept: &Kept| {
            kept.history.start != start && error.likeness(&kept.history.last) >= Likeness::SAME_TYPE
        };
        group.errors[newest(group)]
            .iter()
            .any(|kept| may_live(kept) && is_equal(kept))
    })
}

/// For a value with no event: a copy or a part of what a running handler of this thread has.
fn among_handlers(wanted: &Wanted<'_>) -> Option<Matches> {
    let window = journal::own()
        .filter(|_| wanted.junction.is_none())?
        .read()?;
    let held = window
        .held(NEAR)
        .take(MOST_CANDIDATES)
        .filter(|event| !event.site.has(Flags::ESCAPES))
        // The hold of a matched value outlives it.
        .filter(|event| event.site.action() != Action::Keep || event.site.has(Flags::NAMED));
    let mut of_type = held.filter(|event| wanted.may_have_type(event.outgoing()));
    let handler = of_type.find(|event| {
        let seen = History::path(&window, event.position).last;
        let likeness = wanted.likeness(&wanted.error.with_value(wanted.value, &seen), &seen, true);
        // Anything less is weighed only if no other error has been seen since.
        likeness >= wanted.least.max(Likeness::SHARED_ADDRESS)
            || likeness >= wanted.least && Some(window.moment(event.position)) == wanted.at_hand
    })?;
    Some(Matches {
        favourite: Some(History::of(&window, handler.position)),
        ..Matches::default()
    })
}

fn newest(group: &Group) -> std::ops::Range<usize> {
    group.errors.len().saturating_sub(MOST_COMPARED)..group.errors.len()
}

/// The wanted error, with a fingerprint that compares with those of `group`.
fn comparable(wanted: &Wanted<'_>, group: &Group) -> Sighting {
    let sample = group.errors.last().map(|error| &error.history.last);
    let mut error = sample.map_or(wanted.error, |sample| {
        wanted.error.with_value(wanted.value, sample)
    });
    let declared = wanted.value.and_then((group.types)().function.fingerprint);
    declared.inspect(|own| error.see(own));
    error
}

fn rank_all(wanted: &Wanted<'_>, group: &Group, number: usize, candidates: &mut List<Candidate>) {
    let (error, recent) = (comparable(wanted, group), newest(group));
    let mut indices = list();
    indices.extend(recent.clone());
    let own_keys = error
        .fingerprint
        .iter()
        .flat_map(|own| own.addresses().skip(1).chain([own.key()]));
    for key in own_keys.chain(wanted.value.map(|value| value.target())) {
        let older = group.keys[..recent.start].iter().enumerate().rev();
        let equal = older
            .filter(|&(_, &other)| other == key)
            .map(|(index, _)| index);
        indices.extend(equal.take(MOST_COMPARED));
    }
    for index in indices {
        let kept = &group.errors[index];
        let Some(likeness) = wanted.fit(&error, kept) else {
            continue;
        };
        let rank = Rank {
            is_taken_here: wanted
                .junction
                .is_some_and(|junction| kept.claim == Claim::Taken(junction.at)),
            likeness,
            is_at_hand: Some(kept.at) == wanted.at_hand,
            is_unclaimed: kept.claim == Claim::None,
            is_local: wanted
                .junction
                .is_some_and(|junction| junction.site.shares_function(group.site)),
            time: (kept.round, kept.at.position),
        };
        candidates.push(Candidate {
            rank,
            group: number,
            index,
        });
    }
}

/// Takes `best` if the `rest` leave no doubt about its path, and claims it.
fn choose(
    wanted: &Wanted<'_>,
    groups: &mut [Group],
    best: Candidate,
    rest: &[Candidate],
    matches: &mut Matches,
) {
    let error = comparable(wanted, &groups[best.group]);
    let mut chosen = groups[best.group].errors[best.index].clone();
    let mut twins = list();
    for other in rest
        .iter()
        .take_while(|other| !best.rank.is_taken_here && other.rank.likeness == best.rank.likeness)
    {
        let twin = &groups[other.group].errors[other.index];
        if !is_twin(wanted, (&chosen, best.rank), (twin, other.rank)) {
            continue;
        }
        twins.push(*other);
        // What another thread has just seen is most often on its way to its own caller.
        let is_as_likely = other.rank.is_local >= best.rank.is_local
            && !(best.rank.is_at_hand && twin.at.thread != chosen.at.thread);
        let is_new_path = !twin.history.has_path_of(&chosen.history)
            && !matches
                .others
                .iter()
                .any(|known| known.has_path_of(&twin.history));
        if is_as_likely && is_new_path && matches.others.len() < MOST_CANDIDATES - 1 {
            matches.others.push(without_values(&twin.history));
        }
    }
    matches.maybe_evicted &=
        best.rank.likeness != Likeness::SameAllocation && !best.rank.is_at_hand;
    if !matches.others.is_empty() && !best.rank.is_at_hand {
        for candidate in twins.iter().chain([&best]) {
            groups[candidate.group].errors[candidate.index].is_confused = true;
        }
        return matches.others.insert(0, without_values(&chosen.history));
    }
    // Whichever of them this is, a later search for another must not show this one's values.
    let own = chosen.history.clone();
    for twin in &twins {
        let twin = &mut groups[twin.group].errors[twin.index];
        chosen.history.keep_only_shared_values(&twin.history);
        twin.history.keep_only_shared_values(&own);
        twin.is_confused = true;
    }
    chosen.is_confused |= !twins.is_empty();
    if matches.maybe_evicted || wanted.may_be_plain_value(&error, &chosen, best.rank.likeness) {
        *chosen.history = without_values(&chosen.history);
    }
    let histories = twins
        .iter()
        .map(|twin| &groups[twin.group].errors[twin.index].history);
    let starts = histories
        .filter(|twin| twin.has_path_of(&chosen.history))
        .map(|twin| twin.start);
    matches.twins.extend(
        chosen
            .is_confused
            .then_some(chosen.history.start)
            .into_iter()
            .chain(starts),
    );
    matches.is_proven = best.rank.is_at_hand
        && !chosen.is_confused
        && groups[best.group].site.action() == Action::Exit
        && (wanted.junction.is_none() || groups[best.group].site.has(Flags::ASYNC))
        && wanted.is_as_it_came()
        && error.is_copy_of(&chosen.history.last)
        && chosen.history.is_own_type(error.error_type)
        && !any_equal(groups, &error, chosen.history.start);
    matches.favourite = Some(History::clone(&chosen.history));
    chosen.claim = wanted.claim(chosen.claim);
    if let Some(fingerprint) = error
        .current()
        .filter(|_| wanted.is_as_it_came() && chosen.history.last.is_vague())
    {
        chosen.history.last.see(fingerprint);
    }
    groups[best.group].errors[best.index] = chosen;
}

/// Whether `other`, which is as like the wanted error as `best` is, may be that error after all.
fn is_twin(
    wanted: &Wanted<'_>,
    (best, rank): (&Kept, Rank),
    (other, other_rank): (&Kept, Rank),
) -> bool {
    let is_older = match other.at.thread == best.at.thread {
        true => other.at.position < best.at.position,
        false => other.round + 2 <= best.round,
    };
    // Two live errors cannot own the same memory, and the wanted one lives unless it has been changed.
    let is_gone = is_older
        && rank.likeness == Likeness::SameAllocation
        && wanted.junction.is_none_or(|junction| junction.is_unchanged);
    other.history.start != best.history.start
        && !is_gone
        && (other_rank.is_unclaimed || !rank.is_unclaimed && !rank.is_at_hand)
}

fn without_values(history: &History) -> History {
    let mut bare = history.clone();
    bare.keep_only_shared_values(&History::default());
    bare
}
