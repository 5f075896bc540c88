//! When the callee's latest open exit is no proof.
//!
//! A destructor or a conversion runs while an error is on its way out. If it is not traced, it can
//! call the same function again and drop that error, and then an older exit is the true one.

use super::{Links, Node};
use crate::site::{DROPS, NOISY, Site};
use std::iter::successors;

/// This many open exits of one body may have pushed the true one out of the ring.
const FLOOD_LEN: usize = 128;
/// How many of a caller's events are looked through for a sign that it ran.
const LOOK_BACK: usize = 128;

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
            node.site().passes_on() && node.taken_by.is_none_or(|taker| taker > now)
        })
    }

    /// Whether the first of `onward`, the rest of an error's path, may have taken the wrong exit.
    ///
    /// The functions on that path were waiting for the call. If one of them ran between the two
    /// exits, the older exit belongs to an earlier call.
    pub(super) fn is_contested(&self, onward: impl Iterator<Item = usize> + Clone) -> bool {
        let Some((rival, latest)) = onward.clone().next().and_then(|taker| self.rival(taker))
        else {
            return false;
        };
        // The callee is left out, because the second call runs it too.
        let callee = self.nodes[latest].site();
        let callers = onward.map(|index| &self.nodes[index]);
        let mut callers = callers.filter(|caller| !caller.site().shares_function(callee));
        !callers.any(|caller| {
            successors(caller.siblings.previous, |&index| {
                self.nodes[index].siblings.previous
            })
            .take_while(|&index| index > rival)
            .take(LOOK_BACK)
            .any(|index| index < latest && !self.nodes[index].is_other_instance_of(caller))
        })
    }

    /// The newest exit that `taker` could have taken instead, and the one that it took.
    fn rival(&self, taker: usize) -> Option<(usize, usize)> {
        let latest = self.nodes[taker].link.previous()?;
        let exit = Some(&self.nodes[latest]).filter(|exit| exit.taken_by == Some(taker))?;
        let is_noisy = self.nodes[taker].site().has(NOISY);
        let others = self.open_exits(exit.siblings.open, taker).filter(|&older| {
            let (own, other) = (&exit.seen, &self.nodes[older].seen);
            own.site.body == other.site.body && own.owner == other.owner
        });
        let mut oldest = None;
        for (count, older) in others.enumerate() {
            let node = &self.nodes[older];
            let had_time =
                is_noisy || node.site().has(DROPS) || node.seen.witnessed != node.seen.outgoing;
            if had_time && node.digest != exit.digest {
                return Some((older, latest));
            }
            oldest = (count >= FLOOD_LEN).then_some(older);
        }
        let may_drop = || {
            is_noisy
                || exit
                    .site()
                    .function
                    .sites
                    .iter()
                    .any(|site| site.has(DROPS))
        };
        Some((oldest.filter(|_| self.is_truncated && may_drop())?, latest))
    }
}

impl Node<'_> {
    /// Whether two events of one generic function show different type arguments.
    fn is_other_instance_of(&self, other: &Self) -> bool {
        let (own, other) = (&self.seen, &other.seen);
        std::ptr::eq(own.site, other.site) && (own.callee, own.owner) != (other.callee, other.owner)
    }
}
