//! Moving on to the next segment, and saving what must outlive the one that it overwrites.

use super::journal::{Journal, Ledger, Ring, SEGMENTS};
use super::replay::Replay;
use super::slot::NEVER_FREE;
use super::sweep::sweep;
use super::sync::lock;
use std::sync::atomic::Ordering::Relaxed;

/// With more old holds than this, linking the whole ring once is quicker than a stretch for each.
const QUICK_SAVES: usize = 16;
/// This many free slots stay on the watch list, so that nested handlers can take them at once.
const READY_SLOTS: usize = 16;
/// How many of the latest events show whether one error is climbing through them all.
/// The short sample is quick; a backtracking parser can pass it by chance.
const SAMPLE_LENS: [usize; 2] = [48, 256];

impl Journal {
    /// Recording must be paused.
    pub(super) fn rotate(&'static self) {
        sweep();
        let mut ledger = lock(&self.ledger);
        ledger.reuse.forget();
        let current = ledger.filled % SEGMENTS;
        self.save_old_holds(&ledger, current);
        self.save_climbing_error(&mut ledger);

        let next = (current + 1) % SEGMENTS;
        if ledger.evicted.is_reading() {
            let leaving = self.kinds(&ledger, ledger.lengths[next] + 1);
            ledger.evicted.add(leaving);
        }
        ledger.lengths[current] = self.current_len();
        ledger.filled = ledger.filled.wrapping_add(1);
        ledger.summaries.retain(|(entry, _)| {
            self.place_of(*entry)
                .is_some_and(|(segment, _)| segment != next)
        });
        if next == 0 {
            let lapped = self.lapped.load(Relaxed).wrapping_add(size_of::<Ring>());
            self.lapped.store(lapped, Relaxed);
        }
        self.start_segment(next);
    }

    /// Holds from before the segment just filled are saved now, while two more lie behind them.
    fn save_old_holds(&'static self, ledger: &Ledger, current: usize) {
        let (mut replay, mut quick_tries) = (None, 0..QUICK_SAVES);
        self.slot.store(NEVER_FREE, Relaxed);
        self.slots.review(READY_SLOTS, |slot, entry| {
            let is_recent = self
                .place_of(entry)
                .is_some_and(|(segment, _)| segment == current);
            if !is_recent {
                let quick = quick_tries
                    .next()
                    .and_then(|_| Replay::recent_history(self, ledger, entry));
                slot.save(quick.unwrap_or_else(|| {
                    replay
                        .get_or_insert_with(|| Replay::all(self, ledger))
                        .history_at(entry)
                }));
            }
            is_recent
        });
    }

    /// An error that climbs through more frames than the ring has room for keeps its raise site in
    /// a summary. Linking is slow, so it is tried only while the stack unwinds steadily.
    fn save_climbing_error(&'static self, ledger: &mut Ledger) {
        let on_stack = (&raw const ledger).addr();
        if !ledger.unwinding.is_steady(on_stack) {
            return;
        }
        let spans = |count| {
            Replay::before(self, ledger, None, count)
                .links
                .spans_all_events()
        };
        if !SAMPLE_LENS.into_iter().all(spans) {
            return ledger.unwinding.was_false_alarm();
        }
        let summary = {
            let replay = Replay::all(self, ledger);
            let end = replay.links.longest_among_latest(SAMPLE_LENS[0]);
            end.map(|end| (replay.entry(end).address(), replay.links.history(end)))
        };
        ledger.summaries.extend(summary);
    }
}
