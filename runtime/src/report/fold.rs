//! Finds the repeats that recursion leaves in a list of hops.

use crate::trace::{Gap, Hop};

const LONGEST_CYCLE: usize = 64;
/// A cycle of several hops is easier to follow spelled out, until it has this many rounds.
const FEWEST_ROUNDS: usize = 4;

/// Hops that the error passed `rounds` times in a row.
pub(super) struct Run<'a> {
    pub(super) cycle: &'a [Hop],
    pub(super) rounds: usize,
}

/// The run at the start of `hops` that covers most of them, in its shortest spelling.
pub(super) fn first_run(hops: &[Hop]) -> Option<Run<'_>> {
    let mut best = Run {
        cycle: hops.get(..1)?,
        rounds: 1,
    };
    for length in 1..=LONGEST_CYCLE.min(hops.len() / 2) {
        let cycle = &hops[..length];
        // An eviction happened once, so it is never shown as part of a repeat.
        if cycle[length - 1].gap != Gap::None {
            break;
        }
        let rounds = hops.chunks(length).take_while(|round| *round == cycle);
        let run = Run {
            cycle,
            rounds: rounds.count(),
        };
        if run.covered() > best.covered() && (length == 1 || run.rounds >= FEWEST_ROUNDS) {
            best = run;
        }
    }
    Some(best)
}

impl Run<'_> {
    pub(super) fn covered(&self) -> usize {
        self.cycle.len() * self.rounds
    }
}
