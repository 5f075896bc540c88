//! Loom runs the recording code through its interleavings and reorderings. See `.ci/loom`.

pub(super) mod shim;

use super::entry::Tagged;
use super::journal::{SEGMENT_LEN, SEGMENTS};
use super::{Effort, Journal, Slot, append, append_marker, hold, locate, threads};
use crate::link::History;
use crate::site::{Action, Function, Origin, Site, Types, site};
use loom::thread::{self, JoinHandle};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

const RING_LEN: usize = SEGMENTS * SEGMENT_LEN;

static FUNCTION: Function = Function {
    marker: || "",
    module: "model",
    name: "run",
    files: "",
    sites: &SITES,
};

const fn row(line: u32, action: Action, origin: Origin) -> Site {
    site(&FUNCTION, (line, 0), action, origin, 0, (0, 0, 0, 0, 0, 0))
}

static SITES: [Site; 5] = [
    row(0, Action::Discard, Origin::Fresh),
    row(1, Action::Discard, Origin::Fresh),
    row(2, Action::Discard, Origin::Fresh),
    row(3, Action::Keep, Origin::Held),
    row(4, Action::Exit, Origin::Held),
];
/// Events take turns among this many sites, so that none has the site of the one that it overwrites.
const TURNS: usize = 3;
const KEEP: usize = 3;
const EXIT: usize = 4;

fn check(model: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(2);
    builder.max_branches = 20_000;
    builder.check(move || {
        shim::reset();
        spawn(model).join().unwrap();
    });
}

/// Linking needs more stack than loom gives by default.
fn spawn(work: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let builder = thread::Builder::new().stack_size(1 << 15);
    builder.spawn(work).unwrap()
}

fn record(numbers: std::ops::Range<usize>) {
    for number in numbers {
        let site = Tagged::new(&SITES[number % TURNS]);
        append(site, Types::default, Some(number), None);
    }
}

/// Raises an error at one of the first sites, and holds it.
fn held_error(origin: usize) -> &'static Slot {
    let raised = append_marker(&SITES[origin], 0);
    let kept = Tagged::new(&SITES[KEEP]);
    hold(kept, Types::default, None, Some(raised)).unwrap()
}

fn lines(history: &History) -> Vec<usize> {
    let line = |step: &crate::link::Step| step.site.line() as usize;
    history.steps.iter().map(line).collect()
}

/// The number of the newest event, after checking that all are whole and none is missing.
fn newest(journal: &'static Journal) -> usize {
    journal.replay(|replay| {
        let nodes = replay.links.nodes.iter().enumerate();
        let mut last = None;
        for (index, node) in nodes.filter(|(_, node)| !node.site().is_marker()) {
            let number = replay.entry(index).value.load(Relaxed);
            assert!(ptr::eq(node.site(), &SITES[number % TURNS]), "a torn entry");
            assert!(last.is_none_or(|last| number == last + 1), "a stale entry");
            last = Some(number);
        }
        last.unwrap()
    })
}

#[test]
fn a_reader_sees_whole_entries_in_order_across_a_change_of_segment() {
    check(|| {
        record(0..RING_LEN);
        let journal = threads::current();
        let reader = spawn(move || {
            let (first, second) = (newest(journal), newest(journal));
            assert!(RING_LEN - 1 <= first && first <= second);
        });
        record(RING_LEN..RING_LEN + SEGMENT_LEN + 1);
        reader.join().unwrap();
        assert_eq!(newest(journal), RING_LEN + SEGMENT_LEN);
    });
}

#[test]
fn a_hold_keeps_its_history_on_another_thread_while_it_is_saved_and_overwritten() {
    check(|| {
        let slot = held_error(1);
        let task = spawn(move || {
            let exit = Tagged::new(&SITES[EXIT]);
            let onward = hold(exit, Types::default, None, Some(locate(slot))).unwrap();
            slot.free();
            assert_eq!(lines(&onward.history(Effort::Full)), [1, EXIT]);
        });
        record(0..RING_LEN);
        task.join().unwrap();
    });
}

#[test]
fn a_slot_that_another_thread_frees_gives_its_next_error_only_its_own_history() {
    check(|| {
        let first = held_error(1);
        record(0..SEGMENT_LEN);
        let task = spawn(move || {
            assert_eq!(lines(&first.history(Effort::Full)), [1, KEEP]);
            first.free();
        });
        record(0..SEGMENT_LEN);
        let second = held_error(2);
        assert_eq!(lines(&second.history(Effort::Full)), [2, KEEP]);
        task.join().unwrap();
        record(0..RING_LEN);
        assert_eq!(lines(&second.history(Effort::Full)), [2, KEEP]);
    });
}

#[test]
fn a_sweep_on_another_thread_spares_the_next_history_of_a_freed_slot() {
    check(|| {
        let first = held_error(1);
        record(0..2 * SEGMENT_LEN);
        first.free();
        let sweeper = spawn(super::sweep::sweep);
        let second = held_error(2);
        record(0..RING_LEN);
        sweeper.join().unwrap();
        assert!(ptr::eq(first, second));
        assert_eq!(lines(&second.history(Effort::Full)), [2, KEEP]);
    });
}

#[test]
fn a_walk_finds_every_older_hold_once_while_slots_are_added() {
    check(|| {
        let older = [held_error(0), held_error(1)];
        let journal = threads::current();
        let reader = spawn(move || {
            let held = Vec::from_iter(journal.held());
            for slot in older {
                assert_eq!(held.iter().filter(|&&seen| ptr::eq(seen, slot)).count(), 1);
            }
        });
        for _ in 0..2 {
            hold(Tagged::new(&SITES[2]), Types::default, None, None);
        }
        reader.join().unwrap();
    });
}

/// A look-up takes a handler at its error's address for proof.
#[test]
fn a_handler_is_never_seen_with_the_address_of_the_one_before() {
    check(|| {
        let slot = held_error(0);
        slot.set_handler(&SITES[0], 100);
        slot.free();
        let journal = threads::current();
        let reader = spawn(move || {
            for (site, address) in journal.held().filter_map(Slot::handler) {
                assert_eq!((site.line(), address), (1, 200));
            }
        });
        let again = held_error(1);
        assert!(ptr::eq(again, slot));
        again.set_handler(&SITES[1], 200);
        reader.join().unwrap();
    });
}
