//! Adds the paths up by where they begin and where they end.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use smartcatch::__private::profile::{Counts, Ending, Fate, Place};

use super::handover::settle;

/// Each list has its largest count first.
pub struct Summary {
    pub all: Tally,
    pub filtered: u64,
    pub lost: u64,
    pub origins: Vec<Row>,
    pub ends: Vec<Row>,
    pub paths: Vec<Ending>,
    /// Stored or sent errors that may be among `all`, and where they ended.
    pub unmatched: Tally,
    pub unmatched_ends: Vec<Row>,
    /// Exits through a macro that may not have been errors.
    pub unconfirmed: u64,
}

/// The errors that began, or ended, at one site.
pub struct Row {
    pub place: Place,
    pub tally: Tally,
    /// Their types where they began.
    pub error_types: BTreeSet<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    by_fate: [u64; Fate::ALL.len()],
    /// How many of them have a guessed link on their path.
    pub inferred: u64,
}

impl Tally {
    fn over(paths: &[Ending]) -> Self {
        let mut tally = Self::default();
        paths.iter().for_each(|path| tally.add(path));
        tally
    }

    fn add(&mut self, path: &Ending) {
        self.by_fate[path.fate as usize] += path.count;
        self.inferred += if path.inferred { path.count } else { 0 };
    }

    pub fn of(&self, fate: Fate) -> u64 {
        self.by_fate[fate as usize]
    }

    pub fn total(&self) -> u64 {
        self.by_fate.iter().sum()
    }
}

impl Summary {
    pub fn new(counts: Counts) -> Self {
        let settled = settle(merged(counts.endings));
        let paths = merged(settled.paths);
        Self {
            all: Tally::over(&paths),
            unmatched: Tally::over(&settled.unmatched),
            unmatched_ends: rows(&settled.unmatched, <[Place]>::last),
            unconfirmed: settled.unconfirmed,
            filtered: counts.filtered,
            lost: counts.lost,
            origins: rows(&paths, <[Place]>::first),
            ends: rows(&paths, <[Place]>::last),
            paths,
        }
    }
}

fn merged(mut paths: Vec<Ending>) -> Vec<Ending> {
    fn key(path: &Ending) -> impl Ord + '_ {
        (
            &path.places,
            path.fate,
            &path.error_type,
            path.inferred,
            path.shortened,
            path.unconfirmed,
            &path.left_as,
            &path.fetched_as,
        )
    }
    paths.sort_by(|one, other| key(one).cmp(&key(other)));
    paths.dedup_by(|later, kept| {
        let is_same = key(later) == key(kept);
        kept.count += if is_same { later.count } else { 0 };
        is_same
    });
    paths.sort_by_key(|path| Reverse(path.count));
    paths
}

fn rows(paths: &[Ending], pick: fn(&[Place]) -> Option<&Place>) -> Vec<Row> {
    let mut rows = BTreeMap::new();
    for path in paths {
        let Some(place) = pick(&path.places) else {
            continue;
        };
        let row = rows.entry(place).or_insert_with(|| Row {
            place: place.clone(),
            tally: Tally::default(),
            error_types: BTreeSet::new(),
        });
        row.tally.add(path);
        if !path.error_type.is_empty() {
            row.error_types.insert(path.error_type.clone());
        }
    }
    let mut rows: Vec<Row> = rows.into_values().collect();
    rows.sort_by_key(|row| Reverse(row.tally.total()));
    rows
}

pub fn fate_name(fate: Fate) -> &'static str {
    match fate {
        Fate::Caught => "caught",
        Fate::Discarded => "discarded",
        Fate::Uncaught => "uncaught",
        Fate::Untraced => "untraced",
    }
}

/// A file's name may hold anything.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
