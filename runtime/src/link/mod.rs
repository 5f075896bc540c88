//! Linking: from a thread's events, in order, to each event's predecessor. Pure, and never uses
//! the global allocator.
//!
//! Every failing exit of a traced function is an event, so a site that called that function got
//! its latest open exit: that is proof. Anything less is a guess, and is marked as one.

mod callee;
mod history;
mod memo;
pub(crate) mod names;
mod origin;
mod past;
mod resume;
mod rival;

pub(crate) use history::{History, Step, Wanted};
pub(crate) use past::Evicted;

use crate::memory::{List, list};
use crate::site::{
    Action, CONVERTED, Describe, ESCAPES, Function, LOOSE, Origin, REPLACED, SKIPPED, Site, Types,
    site,
};
use crate::stack::RawStack;
use callee::{Callee, Fit, Seen};
use memo::Memo;
use past::Past;
use rival::Siblings;

/// How many open exits a site looks through. Those of unannotated callers stay open for ever.
const SEARCH_LEN: usize = 128;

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
/// The destructors or conversions that followed the event that it points at have ended.
pub(crate) static RESUMPTION: Site = site(
    &RUNTIME,
    (2, 0),
    Action::Discard,
    Origin::Held,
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
    /// Events with the same number have the same site and types.
    kind: usize,
    pub(crate) link: Link,
    pub(crate) filtered: bool,
    pub(crate) reported: bool,
    /// The fingerprint of the error as it leaves, its own or carried from earlier events.
    value: Option<usize>,
    /// The fingerprint that this very event saw.
    own_value: Option<usize>,
    /// The fingerprint of the error as it arrives.
    incoming_value: Option<usize>,
    /// The event that was guessed to have taken this one's error.
    claimed_by: Option<usize>,
    /// The event that took this exit as that of its callee.
    taken_by: Option<usize>,
    /// The event by which this exit's caller had returned without taking it.
    abandoned_at: Option<usize>,
    /// It repeats the exit that it links to, and is no hop of its own.
    is_copy: bool,
    siblings: Siblings,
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

    /// Whether the fingerprints show that this exit's error is not the one that `call` saw.
    fn differs_from(&self, call: &Seen, value: Option<usize>) -> bool {
        let types = [self.seen.witnessed, self.seen.outgoing];
        self.own_value
            .zip(value)
            .is_some_and(|(old, new)| old != new)
            && call.incoming.is_some()
            && types == [call.incoming; 2]
    }
}

#[derive(Clone, Copy)]
struct Kind {
    number: usize,
    seen: Seen,
    callee: Callee,
}

/// Events with their links.
pub(crate) struct Links<'a> {
    pub(crate) nodes: List<Node<'a>>,
    /// Events whose error no site is proven to have taken, oldest first: open exits and escapes.
    loose: List<usize>,
    /// The first event of the journal's present thread.
    pub(crate) thread_start: usize,
    /// What a site and its types come to, by their addresses.
    kinds: Memo<9, Kind>,
    /// How an exit fits a call, by the numbers of their kinds.
    fits: Memo<2, Fit>,
    /// The latest event of each function, sorted by the function's address.
    latest_in: List<(usize, usize)>,
    /// Older events were dropped.
    pub(crate) is_truncated: bool,
    /// What is known of them. Without it, any of them may have been a rival.
    pub(crate) past: Option<Past>,
    first_thread_start: Option<usize>,
}

impl<'a> Links<'a> {
    pub(crate) fn new(is_truncated: bool) -> Self {
        Self {
            nodes: list(),
            loose: list(),
            thread_start: 0,
            kinds: Memo::new(256),
            fits: Memo::new(1024),
            latest_in: list(),
            is_truncated,
            past: None,
            first_thread_start: None,
        }
    }

    /// Links the next event.
    pub(crate) fn push(&mut self, event: Event<'a>) {
        if std::ptr::eq(event.site, &RESUMPTION) && self.resume(&event) {
            return;
        }
        let index = self.nodes.len();
        let kind = self.kind_of(&event);
        let seen = kind.seen;
        if std::ptr::eq(event.site, &THREAD_START) {
            self.thread_start = index;
            self.first_thread_start.get_or_insert(index);
        }
        let link = match self.find_origin(&kind, &event) {
            Link::Proven(previous) if event.site.has(LOOSE) => Link::Guessed(previous),
            link => link,
        };
        let siblings = self.siblings_of_next(event.site);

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
        // An imported history is not known yet, so it may differ from any other.
        let is_import = std::ptr::eq(event.site, &IMPORT);
        let digest = if is_import { index as u64 } else { digest };
        self.nodes.push(Node {
            seen,
            kind: kind.number,
            link,
            filtered: event.filtered,
            reported: event.reported,
            value: witnessed_value
                .filter(|_| seen.witnessed.is_none() || seen.outgoing == seen.witnessed),
            incoming_value: witnessed_value.filter(|_| seen.incoming.is_some()),
            own_value: event.value,
            claimed_by: None,
            taken_by: None,
            abandoned_at: None,
            is_copy: false,
            siblings,
            digest: (digest.rotate_left(23) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            depth: depth + 1,
            stack: event.stack,
            summary: None,
        });
        if event.site.passes_on() || event.site.has(ESCAPES) {
            self.loose.push(index);
        }
    }

    fn kind_of(&self, event: &Event<'_>) -> Kind {
        let Types {
            owner,
            declared,
            callee,
            error,
            ..
        } = event.types;
        let mut key = [std::ptr::from_ref(event.site).addr(); 9];
        for (words, name) in key
            .chunks_exact_mut(2)
            .zip([owner, declared, callee, error])
        {
            words.copy_from_slice(&[name.as_ptr().addr(), name.len()]);
        }
        self.kinds.get_or(key, || {
            let seen = Seen::new(event.site, event.types);
            Kind {
                number: self.nodes.len(),
                seen,
                callee: Callee::of(&seen),
            }
        })
    }

    /// Declares that `summary` is the whole history up to and including an event.
    pub(crate) fn summarize(&mut self, index: usize, summary: &'a History) {
        if let Some(node) = self.nodes.get_mut(index) {
            node.summary = Some(summary);
        }
    }

    /// The loose events of this thread, newest first, each with its place in the list.
    fn recent(&self) -> impl Iterator<Item = (usize, usize, &Node<'a>)> {
        let loose = self.loose.iter().enumerate().rev().take(SEARCH_LEN);
        loose
            .take_while(|&(_, &index)| index >= self.thread_start)
            .map(|(at, &index)| (at, index, &self.nodes[index]))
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
