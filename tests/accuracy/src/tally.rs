//! Counts verdicts, overall and by how the error travelled.

use crate::judge::Verdict;
use crate::outcome::{Outcome, Path};
use crate::program::Build;
use std::collections::BTreeMap;
use std::fmt;

type Group = (&'static str, fn(&Path) -> bool);

const GROUPS: [Group; 7] = [
    ("All", |_| true),
    ("In annotated code, not stored", Path::stayed_in_sight),
    ("… by static calls only", Path::is_provable),
    ("From or through unannotated code", |path| {
        path.routes.contains("unannotated")
    }),
    ("Stored or swapped", |path| path.routes.contains("stored")),
    ("Sent between threads", |path| path.routes.contains("sent")),
    ("After a destructor overran the ring", |path| {
        path.follows_overrun
    }),
];

/// How many paths had each verdict.
type Counts = [usize; 5];

/// The verdicts so far. `Display` prints them as Markdown tables.
#[derive(Debug, Default)]
pub struct Tally {
    groups: [Counts; GROUPS.len()],
    /// The paths that have one form besides static calls.
    forms: BTreeMap<String, Counts>,
    with_values: Counts,
    reports: usize,
    values: usize,
    programs: usize,
    changed: usize,
}

impl Tally {
    /// Counts one program's outcome.
    pub fn add(&mut self, outcome: &Outcome) {
        self.programs += 1;
        self.reports += outcome.reports;
        self.values += outcome.values;
        self.changed += usize::from(outcome.change.is_some());
        for path in &outcome.paths {
            let verdict = path.verdict as usize;
            if path.build == Build::Values {
                self.with_values[verdict] += 1;
                continue;
            }
            for ((_, includes), counts) in GROUPS.iter().zip(&mut self.groups) {
                counts[verdict] += usize::from(includes(path));
            }
            if let Some(form) = path.only_form() {
                self.forms.entry(form.to_owned()).or_default()[verdict] += 1;
            }
        }
    }

    /// The number of distinct paths.
    pub fn paths(&self) -> usize {
        self.groups[0].iter().sum()
    }

    /// The number of values that were shown as fact.
    pub fn values(&self) -> usize {
        self.values
    }

    /// Whether every program behaved as before and no false hop or value was shown as fact.
    pub fn is_sound(&self) -> bool {
        let wrong = Verdict::Wrong as usize;
        self.changed + self.groups[0][wrong] + self.with_values[wrong] == 0
    }
}

fn write_table<'a>(
    out: &mut fmt::Formatter<'_>,
    heading: &str,
    rows: impl Iterator<Item = (&'a str, &'a Counts)>,
) -> fmt::Result {
    writeln!(
        out,
        "| {heading} | Paths | Exact | Inferred | Partial | Flagged | Wrong |"
    )?;
    writeln!(out, "|---|--:|--:|--:|--:|--:|--:|")?;
    for (name, counts) in rows {
        let total: usize = counts.iter().sum();
        write!(out, "| {name} | {total} |")?;
        for &count in &counts[..Verdict::Wrong as usize] {
            write!(out, " {:.2}% |", 100.0 * count as f64 / total.max(1) as f64)?;
        }
        // A count, so that rounding cannot hide one.
        writeln!(out, " {} |", counts[Verdict::Wrong as usize])?;
    }
    writeln!(out)
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = GROUPS.iter().map(|(name, _)| *name).zip(&self.groups);
        write_table(
            out,
            "Errors",
            groups.chain([("All, with values", &self.with_values)]),
        )?;
        let forms = self.forms.iter().map(|(form, counts)| (&**form, counts));
        write_table(out, "Static calls and", forms)?;
        let Self {
            programs,
            reports,
            values,
            changed,
            ..
        } = self;
        write!(
            out,
            "{programs} programs, {reports} reports, {values} values shown as fact; \
             {changed} programs behaved differently"
        )
    }
}
