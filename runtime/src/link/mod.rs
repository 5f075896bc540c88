//! Linking: from a thread's events, in order, to each event's predecessor. Pure, and never uses
//! the global allocator.
//!
//! Every failing exit of a traced function is an event, so a site that called that function got
//! its latest open exit: that is proof. Anything less is a guess, and is marked as one.

mod callee;
mod history;
pub(crate) mod names;

pub(crate) use history::{History, Step, Wanted};

use crate::memory::{List, list};
use crate::site::{
    Action, CONVERTED, DROPS, Describe, ESCAPES, Function, LOOSE, NOISY, Origin, REPLACED, SKIPPED,
    Site, Types, site,
};
use crate::stack::RawStack;
use callee::{Callee, Fit, Seen};

/// How many open exits a site looks through. Those of unannotated callers stay open for ever.
const SEARCH_LEN: usize = 128;
/// How many events may lie between an exit and a site that guesses it.
const GUESS_DISTANCE: usize = 256;

static RUNTIME: Function = Function {
    marker: || "",
    module: "",
    name: "",
    files: "",
    sites: &[],
};
/// The journal has a new thread from here on.
pub(crate) static THREAD_START: Site = site(
    &RUNTIME,
    (0, 0),
    Action::Discard,
    Origin::Fresh,
    SKIPPED,
    (0, 0, 0, 0, 0, 0),
);
/// Stands for a history from elsewhere, which the event's summary holds.
pub(crate) static IMPORT: Site = site(
    &RUNTIME,
    (1, 0),
    Action::Keep,
    Origin::Fresh,
    SKIPPED,
    (0, 0, 0, 0, 0, 0),
);

#[derive(Clone, Copy)]
pub(crate) struct Event<'a> {
    pub(crate) site: &'static Site,
    pub(crate) types: Types,
    pub(crate) filtered: bool,
    /// A report has shown this event as the end of an error's path.
    pub(crate) reported: bool,
    /// The error's fingerprint.
    pub(crate) value: Option<usize>,
    pub(crate) earlier: Earlier,
    pub(crate) stack: Option<&'a RawStack>,
}

/// The held event, or the first event of a macro.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Earlier {
    Nothing,
    At(usize),
    Evicted,
}

/// Where an event's error came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Raised,
    /// From code that left no event.
    Received,
    /// From a value that was stored or sent; a search of all threads may find it.
    Stored,
    Evicted,
    Proven(usize),
    Guessed(usize),
}

pub(crate) struct Node<'a> {
    seen: Seen,
    pub(crate) link: Link,
    pub(crate) filtered: bool,
    pub(crate) reported: bool,
    /// The fingerprint of the error as it leaves, its own or carried from earlier events.
    value: Option<usize>,
    /// The fingerprint of the error as it arrives.
    incoming_value: Option<usize>,
    /// The event that was guessed to have taken this one's error.
    claimed_by: Option<usize>,
    /// The hash of the path so far, which tells whether two histories would read the same.
    digest: u64,
    depth: usize,
    stack: Option<&'a RawStack>,
    summary: Option<&'a History>,
}

impl Link {
    pub(crate) fn previous(self) -> Option<usize> {
        match self {
            Self::Proven(index) | Self::Guessed(index) => Some(index),
            _ => None,
        }
    }
}

impl Node<'_> {
    pub(crate) fn site(&self) -> &'static Site {
        self.seen.site
    }
}

/// Events with their links.
pub(crate) struct Links<'a> {
    pub(crate) nodes: List<Node<'a>>,
    /// Events whose error no site is proven to have taken, oldest first: open exits and escapes.
    loose: List<usize>,
    /// The first event of the journal's present thread.
    pub(crate) thread_start: usize,
    /// The latest event inside a destructor.
    last_in_drop: usize,
    /// Older events were dropped.
    pub(crate) is_truncated: bool,
}

impl<'a> Links<'a> {
    pub(crate) fn new(is_truncated: bool) -> Self {
        Self {
            nodes: list(),
            loose: list(),
            thread_start: 0,
            last_in_drop: 0,
            is_truncated,
        }
    }

    /// Links the next event.
    pub(crate) fn push(&mut self, event: Event<'a>) {
        let index = self.nodes.len();
        let seen = Seen::new(event.site, event.types);
        if std::ptr::eq(event.site, &THREAD_START) {
            self.thread_start = index;
        }
        let link = match self.find_origin(&seen, &event) {
            Link::Proven(previous) if event.site.has(LOOSE) => Link::Guessed(previous),
            link => link,
        };
        if callee::function_name(event.site) == "drop" {
            self.last_in_drop = index;
        }

        let previous = link.previous().map(|previous| &self.nodes[previous]);
        let unchanged = previous.filter(|previous| {
            !event.site.has(CONVERTED | REPLACED)
                && seen
                    .incoming
                    .is_none_or(|_| previous.seen.outgoing == seen.incoming)
        });
        let witnessed_value = event
            .value
            .or(unchanged.and_then(|previous| previous.value));
        let mut seen = seen;
        if seen.witnessed.is_none() && event.site.action() != Action::Exit {
            seen.outgoing = unchanged.and_then(|previous| previous.seen.outgoing);
        }
        let (digest, depth) = previous.map_or((0, 0), |previous| (previous.digest, previous.depth));
        let step = std::ptr::from_ref(event.site).addr() as u64 + u64::from(event.filtered);
        self.nodes.push(Node {
            seen,
            link,
            filtered: event.filtered,
            reported: event.reported,
            value: witnessed_value
                .filter(|_| seen.witnessed.is_none() || seen.outgoing == seen.witnessed),
            incoming_value: witnessed_value.filter(|_| seen.incoming.is_some()),
            claimed_by: None,
            digest: (digest.rotate_left(23) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            depth: depth + 1,
            stack: event.stack,
            summary: None,
        });
        if event.site.passes_on() || event.site.has(ESCAPES) {
            self.loose.push(index);
        }
    }

    /// Declares that `summary` is the whole history up to and including an event.
    pub(crate) fn summarize(&mut self, index: usize, summary: &'a History) {
        if let Some(node) = self.nodes.get_mut(index) {
            node.summary = Some(summary);
        }
    }

    fn find_origin(&mut self, seen: &Seen, event: &Event<'_>) -> Link {
        let site = seen.site;
        if site.origin() == Origin::Macro {
            return self.macro_origin(seen, event.earlier);
        }
        if site.from_body != 0
            && let Some(link) = self.take_exit(site, |exit| {
                let is_source = exit.site.shares_function(site) && exit.site.body == site.from_body;
                if is_source { Fit::Exact } else { Fit::No }
            })
        {
            return link;
        }
        match (site.origin(), event.earlier) {
            (Origin::Fresh, _) => Link::Raised,
            (Origin::Held, Earlier::At(held)) if held < self.nodes.len() => Link::Proven(held),
            (Origin::Held, Earlier::Nothing) if site.has(REPLACED) => Link::Raised,
            (Origin::Held, Earlier::At(_) | Earlier::Evicted) => Link::Evicted,
            (Origin::Held | Origin::Stored | Origin::Argument, _) => {
                self.stored_origin(seen, event.value)
            }
            _ => {
                let callee = Callee::of(seen);
                let since = self.nodes.len().saturating_sub(GUESS_DISTANCE);
                self.take_exit(site, |exit| callee.fit(seen, exit))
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

    /// The loose events of this thread, newest first, each with its place in the list.
    fn recent(&self) -> impl Iterator<Item = (usize, usize, &Node<'a>)> {
        let loose = self.loose.iter().enumerate().rev().take(SEARCH_LEN);
        loose
            .take_while(|&(_, &index)| index >= self.thread_start)
            .map(|(at, &index)| (at, index, &self.nodes[index]))
    }

    /// Takes the latest open exit that fits.
    fn take_exit(&mut self, taker: &Site, fit: impl Fn(&Seen) -> Fit) -> Option<Link> {
        let mut fitting = self
            .recent()
            .filter(|(.., node)| node.site().passes_on())
            .filter_map(|(at, index, node)| {
                Some((at, index, node, fit(&node.seen))).filter(|(.., fit)| *fit != Fit::No)
            });
        let (at, index, latest, fit) = fitting.next()?;
        // An older open exit is the true one if untraced code, run in between, called the same
        // function again and dropped that error. Nothing in the journal rules this out.
        let rival = fitting.find(|&(_, older, node, _)| {
            let had_time = node.site().has(DROPS)
                || node.seen.witnessed != node.seen.outgoing
                || taker.has(NOISY);
            let is_free = node.claimed_by.is_none() || older < self.last_in_drop;
            had_time && is_free && !node.reported && node.digest != latest.digest
        });
        let rival = rival.map(|(_, older, ..)| older);
        drop(fitting);
        self.loose.remove(at);
        if let Some(rival) = rival {
            self.claim(rival);
        }
        Some(if fit == Fit::Exact && rival.is_none() {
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
        let mut fitting = self
            .recent()
            .filter(|(.., node)| node.claimed_by.is_none() && wanted.admits(node));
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

    /// The events before `end` where the `wanted` error may have been seen last, newest first.
    pub(crate) fn candidates(
        &self,
        wanted: Wanted,
        end: usize,
    ) -> impl Iterator<Item = (usize, &Node<'a>)> {
        let loose = self
            .loose
            .iter()
            .rev()
            .map(|&index| (index, &self.nodes[index]));
        loose.filter(move |&(index, node)| index < end && wanted.admits(node))
    }

    /// The last event of the longest path that ends among the latest `count` events.
    pub(crate) fn longest_among_latest(&self, count: usize) -> Option<usize> {
        (self.nodes.len().saturating_sub(count)..self.nodes.len())
            .max_by_key(|&index| self.nodes[index].depth)
    }

    /// Whether one path runs from the first events to the last.
    pub(crate) fn spans_all_events(&self) -> bool {
        let margin = self.nodes.len() / 4;
        let path = std::iter::successors(self.longest_among_latest(margin), |&index| {
            self.nodes[index].link.previous()
        });
        path.last().is_some_and(|first| first < margin)
    }
}

/// Whether the second event can be the next step of the first one's error.
pub(crate) fn may_follow(exit: (&'static Site, Describe), next: (&'static Site, Describe)) -> bool {
    let (exit, next) = (Seen::new(exit.0, exit.1()), Seen::new(next.0, next.1()));
    let is_relayed = next.site.from_body != 0 && exit.site.shares_function(next.site);
    exit.site.passes_on() && (is_relayed || callee::may_reach(&exit, &next, false))
}
