//! When the callee's latest open exit is no proof.
//!
//! A destructor or a conversion runs while an error is on its way out. If it is not traced, it can
//! call the same function again and drop that error, and then an older exit is the true one.

use super::callee::Seen;
use super::{Links, Node};
use crate::site::{Action, DROPS, NOISY, Origin, Site, WATCHED};
use std::iter::successors;

/// This many open exits of one body may have pushed the true one out of the ring unread.
const FLOOD_LEN: usize = 128;
/// How many of a caller's events are looked through for a sign that it ran.
const LOOK_BACK: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Time {
    Past(u64),
    Linked(usize),
}

/// An event's predecessors in its own function, on its own thread.
#[derive(Clone, Copy, Default)]
pub(super) struct Siblings {
    previous: Option<usize>,
    /// The latest exit that no site had taken by then.
    open: Option<usize>,
}

impl Links<'_> {
    /// Notes that the next event is at `site`, and returns what came before it there.
    pub(super) fn siblings_of_next(&mut self, site: &Site) -> Siblings {
        let (function, index) = (std::ptr::from_ref(site.function).addr(), self.nodes.len());
        let previous = match self
            .latest_in
            .binary_search_by_key(&function, |&(function, _)| function)
        {
            Ok(at) => Some(std::mem::replace(&mut self.latest_in[at].1, index)),
            Err(at) => {
                self.latest_in.insert(at, (function, index));
                None
            }
        };
        let previous = previous.filter(|&previous| previous >= self.thread_start);
        let open = self.open_exits(previous, index).next();
        Siblings { previous, open }
    }

    /// The exits of one function, from the event `newest` back, that were open after the event `now`.
    fn open_exits(&self, newest: Option<usize>, now: usize) -> impl Iterator<Item = usize> {
        successors(newest, |&index| self.nodes[index].siblings.open).filter(move |&index| {
            let node = &self.nodes[index];
            let end = node.taken_by.or(node.abandoned_at);
            node.site().passes_on() && end.is_none_or(|end| end > now)
        })
    }

    /// Whether the first of `onward`, the rest of an error's path, may have taken the wrong exit.
    ///
    /// The functions on that path were waiting for the call. If one of them ran between the two
    /// exits, the older exit belongs to an earlier call.
    pub(super) fn is_contested(&self, onward: impl Iterator<Item = usize> + Clone) -> bool {
        let Some((taker, latest)) = onward.clone().next().and_then(|taker| {
            let latest = self.nodes[taker].link.previous()?;
            (self.nodes[latest].taken_by == Some(taker)).then_some((taker, latest))
        }) else {
            return false;
        };
        let linked = self.linked_rival(taker, latest).map(Time::Linked);
        let Some(rival) = linked.or_else(|| self.past_rival(taker, latest)) else {
            return false;
        };
        // The second call runs the callee too, and a noisy site's function runs while it waits.
        let (callee, site) = (self.nodes[latest].site(), self.nodes[taker].site());
        let runs_anyway = |other: &Site| {
            other.shares_function(callee) || site.has(NOISY) && other.shares_function(site)
        };
        let callers = onward.map(|index| &self.nodes[index]);
        let mut callers = callers.filter(|caller| !runs_anyway(caller.site()));
        // A second call that went through other traced code would leave its exit claimed.
        self.nodes[latest].is_claimed_before(taker)
            || !callers.any(|caller| self.ran_between(caller, rival, latest))
    }

    /// Whether the function of `caller` has an event after `start` and before the event `end`.
    /// An error that went on to untraced code does not count: that code may be the destructor.
    fn ran_between(&self, caller: &Node<'_>, start: Time, end: usize) -> bool {
        let is_same = |other: &Seen| !other.is_other_instance_of(&caller.seen);
        let mut linked = successors(caller.siblings.previous, |&index| {
            self.nodes[index].siblings.previous
        })
        .take_while(|&index| Time::Linked(index) > start)
        .take(LOOK_BACK);
        let mut past = self.past.iter().flat_map(|past| past.near(caller.site()));
        linked.any(|index| {
            index < end && is_same(&self.nodes[index].seen) && !self.is_lost_before(index, end)
        }) || past.any(|sighting| {
            Time::Past(sighting.last) > start
                && sighting.last > sighting.last_open
                && is_same(&sighting.seen())
        })
    }

    /// Whether the event's error is passed on to an exit that no site takes before the event `end`.
    fn is_lost_before(&self, index: usize, end: usize) -> bool {
        let taker = |&index: &usize| self.nodes[index].taken_by.filter(|&taker| taker < end);
        let last = successors(Some(index), taker).last().unwrap_or(index);
        self.nodes[last].site().passes_on()
    }

    /// The newest linked exit that `taker` could have taken instead of `latest`.
    fn linked_rival(&self, taker: usize, latest: usize) -> Option<usize> {
        let (call, exit) = (&self.nodes[taker], &self.nodes[latest]);
        let others = self
            .open_exits(exit.siblings.open, taker)
            .filter(|&older| call.seen.confuses(&exit.seen, &self.nodes[older].seen));
        let mut oldest = None;
        for (count, older) in others.enumerate() {
            let node = &self.nodes[older];
            if node.seen.may_wait_for(&call.seen)
                && node.digest != exit.digest
                && !node.differs_from(&call.seen, call.own_value)
            {
                return Some(older);
            }
            oldest = (count >= FLOOD_LEN).then_some(older);
        }
        let may_drop = || {
            let mut sites = exit.site().function.sites.iter();
            call.site().has(NOISY) || sites.any(|site| site.has(DROPS))
        };
        oldest.filter(|_| self.is_truncated && may_drop())
    }

    /// The same among the events before the linked ones.
    fn past_rival(&self, taker: usize, latest: usize) -> Option<Time> {
        let (call, exit) = (&self.nodes[taker].seen, &self.nodes[latest].seen);
        if !self.is_truncated || self.starts_thread_before(latest) {
            return None;
        }
        let Some(past) = &self.past else {
            return Some(Time::Past(u64::MAX));
        };
        let rivals = past.near(exit.site).filter(|sighting| {
            let site = sighting.kind.0;
            let reads_the_same = std::ptr::eq(site, exit.site) && site.origin() == Origin::Fresh;
            sighting.last_open != 0 && !reads_the_same && {
                let older = sighting.seen();
                call.confuses(exit, &older) && older.may_wait_for(call)
            }
        });
        rivals.map(|rival| Time::Past(rival.last_open)).max()
    }

    pub(super) fn starts_thread_before(&self, index: usize) -> bool {
        self.first_thread_start.is_some_and(|start| start < index)
    }
}

impl Seen {
    /// Whether other code can run between this exit and the site that takes it.
    pub(super) fn may_wait_for(&self, call: &Self) -> bool {
        let converts_unseen = self.witnessed != self.outgoing && !self.site.has(WATCHED);
        call.site.has(NOISY) || self.site.has(DROPS) || converts_unseen
    }

    /// Whether this call cannot tell two exits of one function apart. Its closures share a name.
    fn confuses(&self, exit: &Self, other: &Self) -> bool {
        let is_closure = |seen: &Self| seen.site.body != 0 && seen.site.action() == Action::Exit;
        let goes_by_name = self.site.from_body == 0 && is_closure(exit) && is_closure(other);
        exit.owner == other.owner && (exit.site.body == other.site.body || goes_by_name)
    }

    /// Whether two events of one generic function show different type arguments.
    fn is_other_instance_of(&self, other: &Self) -> bool {
        std::ptr::eq(self.site, other.site)
            && (self.callee, self.owner) != (other.callee, other.owner)
    }
}
