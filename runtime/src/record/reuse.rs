//! Keeping a journal's links from one look-up to the next, so that each links only the new events.
//!
//! They are dropped at each change of segment, when the oldest events go. Until then they are just
//! what linking the whole ring would give.

use super::journal::{Journal, Ledger, SEGMENT_LEN, SEGMENTS};
use super::replay::Replay;
use super::sync::{AtomicUsize, IS_MODEL};
use crate::link::History;
use crate::memory::{Boxed, List, boxed, list};
use std::sync::atomic::Ordering::Relaxed;

/// One report reads a journal a few times, which is no reason to keep a megabyte of links.
const READS_BEFORE_KEEPING: u8 = if IS_MODEL { 1 } else { 4 };
/// How many more journals may keep their links.
static PERMITS: AtomicUsize = AtomicUsize::new(64);

/// What a journal remembers of the look-ups in its current segment.
pub(super) struct Reuse {
    reads: u8,
    kept: Option<Boxed<Kept>>,
}

struct Kept {
    /// It points into `summaries`, so it is dropped first.
    replay: Replay<'static>,
    /// Copies of the ledger's first summaries, which stay in place while that list grows.
    summaries: List<Boxed<History>>,
}

impl Kept {
    fn new(journal: &'static Journal, ledger: &Ledger) -> Option<Boxed<Self>> {
        let take = |permits: usize| permits.checked_sub(1);
        PERMITS.fetch_update(Relaxed, Relaxed, take).ok()?;
        let mut replay = Replay::unlinked(journal, ledger, None, usize::MAX);
        replay.recall(ledger);
        let room = (ledger.filled.saturating_add(1)).min(SEGMENTS) * SEGMENT_LEN;
        replay.links.nodes.reserve_exact(room);
        let summaries = list();
        Some(boxed(Self { replay, summaries }))
    }

    fn catch_up(&mut self, ledger: &Ledger) {
        self.replay.link_to_newest(ledger);
        for (entry, summary) in &ledger.summaries[self.summaries.len()..] {
            let summary = boxed(summary.clone());
            let place = &raw const *summary;
            self.summaries.push(summary);
            // SAFETY: the box is never changed, and outlives the replay, which is only lent out
            // for the length of a borrow.
            self.replay.summarize(*entry, unsafe { &*place });
        }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        PERMITS.fetch_add(1, Relaxed);
    }
}

impl Reuse {
    pub(super) const fn new() -> Self {
        Self {
            reads: 0,
            kept: None,
        }
    }

    pub(super) fn has_links(&self) -> bool {
        self.kept.is_some()
    }

    /// Drops the links. If there were any, the next look-up keeps its own.
    pub(super) fn forget(&mut self) {
        self.reads = self.kept.take().map_or(0, |_| READS_BEFORE_KEEPING);
    }

    /// The entry at `address` has been marked as reported.
    pub(super) fn mark_reported(&mut self, address: usize) {
        let replay = self.kept.as_mut().map(|kept| &mut kept.replay);
        let Some(node) = replay.and_then(|replay| replay.node_at(address)) else {
            return;
        };
        // The mark would have kept a later site from guessing this event.
        let changes_links = !node.reported && node.is_claimed_before(usize::MAX);
        node.reported = true;
        if changes_links {
            self.forget();
        }
    }
}

impl Ledger {
    /// Hands `read` all of the journal's events, linked.
    pub(super) fn replay<T>(
        &mut self,
        journal: &'static Journal,
        read: impl FnOnce(&Replay<'_>) -> T,
    ) -> T {
        self.evicted.renew();
        let is_worth_keeping = self.reuse.reads >= READS_BEFORE_KEEPING;
        self.reuse.reads = self.reuse.reads.saturating_add(1);
        let kept = self.reuse.kept.take();
        let Some(mut kept) = kept.or_else(|| is_worth_keeping.then(|| Kept::new(journal, self))?)
        else {
            return read(&Replay::all(journal, self));
        };
        kept.catch_up(self);
        read(&self.reuse.kept.insert(kept).replay)
    }
}
