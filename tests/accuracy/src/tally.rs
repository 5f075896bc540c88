//! Counts verdicts, overall and by how the error travelled.

use crate::judge::Verdict;
use crate::outcome::{Outcome, Path};
use std::fmt;

type Group = (&'static str, fn(&Path) -> bool);

const GROUPS: [Group; 8] = [
    ("All", |_| true),
    ("In annotated code, not stored", Path::stayed_in_sight),
    ("… by static calls only", Path::is_provable),
    ("… through `dyn` or a function pointer", |path| {
        path.stayed_in_sight() && !path.is_provable()
    }),
    ("From or through unannotated code", |path| {
        path.routes.contains("unannotated")
    }),
    ("Stored or swapped", |path| path.routes.contains("stored")),
    ("Sent between threads", |path| path.routes.contains("sent")),
    ("After a destructor overran the ring", |path| {
        path.follows_overrun
    }),
];

/// The verdicts so far. `Display` prints them as a Markdown table.
#[derive(Debug, Default)]
pub struct Tally {
    counts: [[usize; 5]; GROUPS.len()],
    reports: usize,
    programs: usize,
    changed: usize,
}

impl Tally {
    /// Counts one program's outcome.
    pub fn add(&mut self, outcome: &Outcome) {
        self.programs += 1;
        self.reports += outcome.reports;
        self.changed += usize::from(outcome.change.is_some());
        for ((_, includes), counts) in GROUPS.iter().zip(&mut self.counts) {
            for path in outcome.paths.iter().filter(|path| includes(path)) {
                counts[path.verdict as usize] += 1;
            }
        }
    }

    /// The number of distinct paths.
    pub fn paths(&self) -> usize {
        self.counts[0].iter().sum()
    }

    /// Whether every program behaved as before and no false hop was shown as fact.
    pub fn is_sound(&self) -> bool {
        self.changed == 0 && self.counts[0][Verdict::Wrong as usize] == 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "| Errors | Paths | Exact | Inferred | Partial | Flagged | Wrong |"
        )?;
        writeln!(out, "|---|--:|--:|--:|--:|--:|--:|")?;
        for ((name, _), counts) in GROUPS.iter().zip(&self.counts) {
            let total: usize = counts.iter().sum();
            write!(out, "| {name} | {total} |")?;
            for &count in &counts[..Verdict::Wrong as usize] {
                write!(out, " {:.2}% |", 100.0 * count as f64 / total.max(1) as f64)?;
            }
            // A count, so that rounding cannot hide one.
            writeln!(out, " {} |", counts[Verdict::Wrong as usize])?;
        }
        let Self {
            programs,
            reports,
            changed,
            ..
        } = self;
        write!(
            out,
            "\n{programs} programs, {reports} reports; {changed} programs behaved differently"
        )
    }
}
