//! Finding the event that an event's error came from.

use super::callee::{self, Fit, Seen};
use super::{Earlier, Event, Kind, Link, Links, Node, Wanted};
use crate::site::{ADJACENT, Action, NESTED, Origin, REPLACED};

/// How many events may lie between an exit and a site that guesses it.
const GUESS_DISTANCE: usize = 256;

impl Links<'_> {
    pub(super) fn find_origin(&mut self, kind: &Kind, event: &Event<'_>) -> Link {
        let (seen, site) = (&kind.seen, event.site);
        if std::ptr::eq(site, &super::RESUMPTION) {
            return self.link_without_exit(event.earlier);
        }
        if site.origin() == Origin::Macro {
            return self.macro_origin(seen, event.earlier);
        }
        // In `first.and(second)`, the relay of the second counts only if the first holds no error.
        let is_held = site.origin() == Origin::Held && event.earlier != Earlier::Nothing;
        if site.from_body != 0
            && let Some(link) =
                self.take_exit(seen, None, |links, exit| links.fit_of_body(kind, exit))
            && !is_held
        {
            return link;
        }
        match (site.origin(), event.earlier) {
            (Origin::Fresh, _) => Link::Raised,
            (Origin::Held, _) if site.has(ADJACENT) => match self.nodes.last() {
                Some(held) if held.site().shares_function(site) => {
                    Link::Proven(self.nodes.len() - 1)
                }
                _ => Link::Evicted,
            },
            (Origin::Held, Earlier::At(held)) if held < self.nodes.len() => Link::Proven(held),
            (Origin::Held, Earlier::Nothing) if site.has(REPLACED) => Link::Raised,
            (Origin::Held, Earlier::At(_) | Earlier::Evicted) => Link::Evicted,
            (Origin::Held | Origin::Stored | Origin::Argument, _) => {
                self.stored_origin(seen, event.value)
            }
            _ if self.has_lost_exit() && !seen.is_closed => Link::Evicted,
            _ => {
                let since = self.nodes.len().saturating_sub(GUESS_DISTANCE);
                self.take_exit(seen, event.value, |links, exit| links.fit(kind, exit))
                    .or_else(|| self.guess_exit(seen, event.value, since))
                    .unwrap_or(Link::Received)
            }
        }
    }

    /// A macro passes on the error of a call inside it, or else raises its own. In a handler, the
    /// macro's first event relays the error that is being handled.
    fn macro_origin(&mut self, seen: &Seen, clock: Earlier) -> Link {
        let start = match clock {
            Earlier::At(start) => start,
            Earlier::Nothing | Earlier::Evicted => self.thread_start,
        };
        let site = seen.site;
        let is_relay = |node: &Node<'_>| {
            node.site().shares_function(site) && node.site().body == site.from_body
        };
        let handled = self
            .nodes
            .get(start)
            .filter(|node| site.from_body != 0 && is_relay(node));
        let handled = handled.map(|_| Link::Proven(start));
        let called = site
            .has(crate::site::CALLBACK)
            .then(|| self.guess_exit(seen, None, start))
            .flatten();
        called.or(handled).unwrap_or(Link::Raised)
    }

    fn fit(&self, call: &Kind, exit: &Node<'_>) -> Fit {
        if !call.callee.has_name_of(&exit.seen) {
            return Fit::No;
        }
        let fit = || call.callee.fit(&call.seen, &exit.seen);
        self.fits.get_or([call.number, exit.kind], fit)
    }

    /// How an exit fits a site that names the closure or relay that it takes errors from.
    fn fit_of_body(&self, call: &Kind, exit: &Node<'_>) -> Fit {
        let (site, source) = (call.seen.site, exit.site());
        if !source.shares_function(site) || source.body != site.from_body {
            return Fit::No;
        }
        let is_other = source.action() == Action::Exit
            && (site.has(NESTED)
                || site.origin() == Origin::Call && self.fit(call, exit) == Fit::No);
        if is_other { Fit::No } else { Fit::Exact }
    }

    /// Takes the latest open exit that fits, and whose error may have the fingerprint `value`.
    fn take_exit(
        &mut self,
        call: &Seen,
        value: Option<usize>,
        fit: impl Fn(&Self, &Node<'_>) -> Fit,
    ) -> Option<Link> {
        let (at, index, fit) = self
            .recent()
            .filter(|(.., node)| node.site().passes_on() && node.abandoned_at.is_none())
            .filter(|(.., node)| !node.differs_from(call, value))
            .map(|(at, index, node)| (at, index, fit(self, node)))
            .find(|&(.., fit)| fit != Fit::No)?;
        self.loose.remove(at);
        let taker = self.nodes.len();
        let exit = &mut self.nodes[index];
        exit.taken_by = Some(taker);
        // If nothing could have made the events in between, an untraced namesake was called.
        let is_stale = call.site.origin() == Origin::Method
            && index + 1 != taker
            && !exit.seen.may_wait_for(call);
        Some(if fit == Fit::Exact && !is_stale {
            Link::Proven(index)
        } else {
            Link::Guessed(index)
        })
    }

    /// Guesses that untraced code passed on the latest open exit. The exit stays open to a proof.
    fn guess_exit(&mut self, call: &Seen, value: Option<usize>, since: usize) -> Option<Link> {
        let (_, index, _) = self
            .recent()
            .take_while(|&(_, index, _)| index >= since)
            .find(|&(_, index, node)| {
                let differs = node.seen.outgoing == call.incoming
                    && node.value.zip(value).is_some_and(|(old, new)| old != new);
                let is_adjacent = index + 1 == self.nodes.len();
                node.claimed_by.is_none()
                    && node.abandoned_at.is_none()
                    && !node.reported
                    && !differs
                    && callee::may_reach(&node.seen, call, is_adjacent)
            })?;
        Some(self.claim(index))
    }

    /// Guesses where a stored error came from, if this thread offers just one history for it.
    fn stored_origin(&mut self, seen: &Seen, value: Option<usize>) -> Link {
        let wanted = Wanted {
            error_type: seen.incoming,
            value: seen.incoming.and(value),
        };
        // What this site received on an earlier turn is seldom what it receives now.
        let is_own = |node: &Node<'_>| {
            let before = node.link.previous().map(|before| &self.nodes[before]);
            [Some(node), before]
                .into_iter()
                .flatten()
                .any(|node| std::ptr::eq(node.site(), seen.site))
        };
        let mut fitting = self
            .recent()
            .filter(|(.., node)| node.claimed_by.is_none() && wanted.admits(node) && !is_own(node));
        let choice = fitting.next().filter(|&(_, index, latest)| {
            let was_just_passed =
                seen.site.origin() == Origin::Argument && index + 1 == self.nodes.len();
            was_just_passed
                || wanted.singles_out(latest)
                || !wanted.is_unique() && fitting.all(|(.., node)| node.digest == latest.digest)
        });
        let choice = choice.map(|(_, index, _)| index);
        drop(fitting);
        choice.map_or(Link::Stored, |index| self.claim(index))
    }

    fn claim(&mut self, index: usize) -> Link {
        let next = self.nodes.len();
        self.nodes[index].claimed_by.get_or_insert(next);
        Link::Guessed(index)
    }
}
