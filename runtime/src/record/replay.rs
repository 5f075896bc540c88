//! Reading a journal back into linked events.

use super::entry::{Entry, FILTERED, HAS_STACK, HAS_VALUE, REPORTED};
use super::journal::{Journal, Ledger, SEGMENT_LEN, SEGMENTS};
use super::slot::Slot;
use super::sync::lock;
use crate::link::{Earlier, Event, History, Links, Node};
use crate::memory::{List, list};
use crate::site::{Describe, Origin, Site};
use std::sync::atomic::Ordering::{Acquire, Relaxed};

/// How many events before a held one are tried first, when the whole ring would cost too much.
const RECENT_LENS: [usize; 2] = [48, 384];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// Stop at the recent events if they show where the error began.
    Recent,
    Full,
}

/// A stretch of a journal, linked. It borrows the ledger, and so the journal's lock.
pub(crate) struct Replay<'a> {
    pub(crate) links: Links<'a>,
    journal: &'static Journal,
    /// The entry of each linked event.
    entries: List<&'static Entry>,
    layout: Layout,
}

/// Where the ring's entries fall in the order of time.
struct Layout {
    /// The position of each segment's first entry, counted from the oldest entry in the ring.
    starts: [usize; SEGMENTS],
    lengths: [usize; SEGMENTS],
    /// The position of the first linked event.
    first: usize,
    /// The position after the last.
    end: usize,
}

impl Layout {
    fn of(journal: &Journal, ledger: &Ledger) -> Self {
        let mut layout = Self {
            starts: [0; SEGMENTS],
            lengths: ledger.lengths,
            first: 0,
            end: 0,
        };
        layout.lengths[ledger.filled % SEGMENTS] = journal.current_len();
        for segment in ledger.oldest_first() {
            layout.starts[segment] = layout.end;
            layout.end += layout.lengths[segment];
        }
        layout
    }
}

impl Ledger {
    fn oldest_first(&self) -> impl Iterator<Item = usize> + use<> {
        let filled = self.filled;
        (1..=SEGMENTS).map(move |age| filled.wrapping_add(age) % SEGMENTS)
    }
}

impl Entry {
    /// The event, without its stack. `resolve` finds the entry that it points to, by its address.
    pub(super) fn event(&self, resolve: impl FnOnce(usize) -> Earlier) -> Option<Event<'static>> {
        let (tagged, types) = self.read()?;
        let site = tagged.site();
        let points_back = matches!(site.origin(), Origin::Held | Origin::Macro);
        Some(Event {
            site,
            types: types(),
            filtered: tagged.has(FILTERED),
            reported: tagged.has(REPORTED),
            value: tagged.has(HAS_VALUE).then(|| self.value.load(Relaxed)),
            earlier: match points_back.then(|| self.earlier.load(Relaxed)) {
                None | Some(0) => Earlier::Nothing,
                Some(address) => resolve(address),
            },
            stack: None,
        })
    }
}

impl Journal {
    /// The segment and offset of the entry at `address`, if it is one of this journal's.
    pub(super) fn place_of(&self, address: usize) -> Option<(usize, usize)> {
        let index = address.checked_sub(self.ring?.as_ptr().addr())? / size_of::<Entry>();
        (index < SEGMENTS * SEGMENT_LEN).then_some((index / SEGMENT_LEN, index % SEGMENT_LEN))
    }

    pub(super) fn current_len(&self) -> usize {
        let room = self
            .segment_end
            .load(Relaxed)
            .addr()
            .wrapping_sub(self.cursor.load(Acquire).addr());
        SEGMENT_LEN.saturating_sub(room / size_of::<Entry>())
    }

    /// The site and types of the oldest `count` events, oldest first.
    pub(super) fn kinds(
        &self,
        ledger: &Ledger,
        count: usize,
    ) -> impl Iterator<Item = (&'static Site, Describe)> + use<> {
        let (ring, layout) = (self.ring, Layout::of(self, ledger));
        // Cut here, since a `take` would make the loop over a segment much slower.
        let entries = ledger.oldest_first().flat_map(move |at| {
            let len = layout.lengths[at].min(count.saturating_sub(layout.starts[at]));
            ring.map_or(&[][..], |ring| &ring[at][..len])
        });
        entries.filter_map(|entry| entry.read().map(|(tagged, types)| (tagged.site(), types)))
    }

    /// Links all that the ring holds and hands it to `read`, which must not use the global
    /// allocator: its lock may be held by a thread that is waiting for this journal's.
    pub(crate) fn replay<T>(&'static self, read: impl FnOnce(&Replay<'_>) -> T) -> T {
        lock(&self.ledger).replay(self, read)
    }

    /// Notes that a report has ended at the entry at `address`, if this journal has one there.
    pub(crate) fn mark_reported(&self, address: usize) {
        let mut ledger = lock(&self.ledger);
        if let Some((ring, (segment, offset))) = self.ring.zip(self.place_of(address))
            && address != self.clock()
        {
            ring[segment][offset].mark_reported();
            ledger.reuse.mark_reported(address);
        }
    }

    /// The slots in use.
    pub(crate) fn held(&self) -> impl Iterator<Item = &'static Slot> + use<> {
        self.slots.all().filter(|slot| slot.entry().is_some())
    }
}

impl<'a> Replay<'a> {
    pub(super) fn all(journal: &'static Journal, ledger: &'a Ledger) -> Self {
        Self::before(journal, ledger, None, usize::MAX)
    }

    /// Links at most `count` events, ending with the entry at `last` or else with the newest.
    pub(super) fn before(
        journal: &'static Journal,
        ledger: &'a Ledger,
        last: Option<usize>,
        count: usize,
    ) -> Self {
        let mut replay = Self::unlinked(journal, ledger, last, count);
        let Layout { first, end, .. } = replay.layout;
        replay.links.nodes.reserve_exact(end - first);
        replay.link_rest(ledger);
        if first == 0 {
            replay.recall(ledger);
        }
        for (entry, summary) in &ledger.summaries {
            replay.summarize(*entry, summary);
        }
        replay
    }

    /// The same stretch, with no event linked yet.
    pub(super) fn unlinked(
        journal: &'static Journal,
        ledger: &Ledger,
        last: Option<usize>,
        count: usize,
    ) -> Self {
        let mut layout = Layout::of(journal, ledger);
        if let Some((segment, offset)) = last.and_then(|last| journal.place_of(last)) {
            layout.end = layout.end.min(layout.starts[segment] + offset + 1);
        }
        layout.first = layout.end.saturating_sub(count);
        Self {
            links: Links::new(ledger.filled >= SEGMENTS || layout.first > 0),
            journal,
            entries: list(),
            layout,
        }
    }

    /// Tells the links what came before the first linked event.
    pub(super) fn recall(&mut self, ledger: &Ledger) {
        let skipped = self.journal.kinds(ledger, self.layout.first + 1);
        self.links.past = Some(ledger.evicted.before(skipped));
    }

    /// Extends a replay of the whole ring. The segment must not have changed since it was made.
    pub(super) fn link_to_newest(&mut self, ledger: &Ledger) {
        self.layout = Layout::of(self.journal, ledger);
        self.link_rest(ledger);
    }

    fn link_rest(&mut self, ledger: &Ledger) {
        let from = self.layout.first + self.entries.len();
        for segment in ledger.oldest_first() {
            self.link_segment(segment, from);
        }
    }

    pub(super) fn summarize(&mut self, entry: usize, summary: &'a History) {
        if let Some(index) = self.index_of(entry) {
            self.links.summarize(index, summary);
        }
    }

    pub(super) fn node_at(&mut self, entry: usize) -> Option<&mut Node<'a>> {
        let index = self.index_of(entry)?;
        self.links.nodes.get_mut(index)
    }

    /// The history up to `entry`, if the events just before it show where the error began, and
    /// enough before that to raise any doubt.
    pub(super) fn recent_history(
        journal: &'static Journal,
        ledger: &'a Ledger,
        entry: usize,
    ) -> Option<History> {
        RECENT_LENS.into_iter().find_map(|count| {
            let mut replay = Self::before(journal, ledger, Some(entry), count);
            let mut history = replay.history_at(entry);
            if history.is_whole() && history.steps.iter().any(|step| step.inferred) {
                replay.recall(ledger);
                history = replay.history_at(entry);
            }
            let has_margin = history.first_event.is_none_or(|first| first >= count / 2);
            (has_margin && history.is_whole()).then_some(history)
        })
    }

    /// Links the segment's events from the position `from` on.
    fn link_segment(&mut self, segment: usize, from: usize) {
        let Some(ring) = self.journal.ring else {
            return;
        };
        let (start, end) = (self.layout.starts[segment], self.layout.end);
        let entries = &ring[segment][..self.layout.lengths[segment].min(end.saturating_sub(start))];
        let (skipped, linked) = entries.split_at(from.saturating_sub(start).min(entries.len()));
        if linked.is_empty() {
            return;
        }
        let has_stack = |entry: &&Entry| entry.read().is_some_and(|(site, _)| site.has(HAS_STACK));
        let mut stacks_seen = self
            .journal
            .stacks
            .map_or(0, |_| skipped.iter().filter(has_stack).count());
        for entry in linked {
            let Some(event) = entry.event(|address| self.earlier(address)) else {
                continue;
            };
            let stacks = self.journal.stacks.filter(|_| has_stack(&entry));
            let stack = stacks.and_then(|stacks| stacks.get(segment, stacks_seen));
            self.links.push(Event { stack, ..event });
            self.entries.push(entry);
            stacks_seen += usize::from(stacks.is_some());
        }
    }

    /// Resolves an address found in the entry that is about to be linked.
    fn earlier(&self, address: usize) -> Earlier {
        // A clock read at the very end of the ring stands for its start.
        let ring = self.journal.ring.map(|ring| ring.as_ptr_range());
        let address = ring
            .filter(|ring| ring.end.addr() == address)
            .map_or(address, |ring| ring.start.addr());
        // An address that now comes later than the entry was overwritten in between.
        self.index_of(address)
            .filter(|&index| index <= self.entries.len())
            .map_or(Earlier::Evicted, Earlier::At)
    }

    fn index_of(&self, address: usize) -> Option<usize> {
        let (segment, offset) = self.journal.place_of(address)?;
        (self.layout.starts[segment] + offset).checked_sub(self.layout.first)
    }

    pub(crate) fn entry(&self, index: usize) -> &'static Entry {
        self.entries[index]
    }

    pub(super) fn history_at(&self, address: usize) -> History {
        let index = self
            .index_of(address)
            .filter(|&index| index < self.entries.len());
        index.map_or_else(History::evicted, |index| self.links.history(index))
    }

    /// The index of a slot's event, unless its history is saved.
    pub(crate) fn index_of_held(&self, slot: &Slot) -> Option<usize> {
        self.index_of(slot.entry_in(self.journal)?)
            .filter(|&index| index < self.entries.len())
    }

    /// The history of one of this journal's slots.
    pub(crate) fn history_of(&self, slot: &Slot) -> History {
        slot.entry_in(self.journal)
            .map_or_else(|| slot.saved_history(), |entry| self.history_at(entry))
    }
}

impl Slot {
    /// The held error's history, from any thread. Recording must be paused.
    pub(crate) fn history(&self, effort: Effort) -> History {
        let Some(journal) = self.home else {
            return History::evicted();
        };
        let mut ledger = lock(&journal.ledger);
        if effort == Effort::Full {
            ledger.evicted.renew();
        }
        let Some(entry) = self.entry_in(journal) else {
            return self.saved_history();
        };
        let recent = (effort == Effort::Recent && !ledger.reuse.has_links())
            .then(|| Replay::recent_history(journal, &ledger, entry));
        recent
            .flatten()
            .unwrap_or_else(|| ledger.replay(journal, |replay| replay.history_at(entry)))
    }

    pub(crate) fn journal(&self) -> Option<&'static Journal> {
        self.home
    }

    fn saved_history(&self) -> History {
        lock(&self.saved)
            .as_deref()
            .map_or_else(History::evicted, History::clone)
    }
}
