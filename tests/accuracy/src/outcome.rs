//! Pairs the outputs of a program's three builds.

use crate::judge::{Verdict, judge};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// One true path, with the report that was given for it.
#[derive(Clone, Debug)]
pub struct Path {
    /// How the report compares with the truth.
    pub verdict: Verdict,
    /// How the error travelled besides direct calls in annotated code.
    pub(crate) routes: BTreeSet<String>,
    /// Earlier in the run, an unannotated destructor overwrote the whole ring while it called the
    /// failing function again.
    pub(crate) follows_overrun: bool,
    pub(crate) run: Run,
    line: String,
    truth: String,
    words: String,
    hops: String,
}

/// One call of an entry point.
#[derive(Clone, Debug, Default)]
pub(crate) struct Run {
    pub(crate) entry: u32,
    pub(crate) input: u32,
    pub(crate) statements: BTreeSet<u32>,
}

/// What came of running a program.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Each distinct pair of truth and report once, so that hot paths do not inflate the rates.
    pub paths: Vec<Path>,
    /// How many reports there were, repeats included.
    pub reports: usize,
    /// How the annotated build failed to compile, or to behave like the plain one.
    pub change: Option<String>,
}

impl Path {
    /// Whether the error stayed in annotated code and was neither stored nor sent.
    pub fn stayed_in_sight(&self) -> bool {
        self.routes.iter().all(|route| route == "dynamic")
    }

    /// Whether it did so by static calls alone, so that its path can be proved.
    pub fn is_provable(&self) -> bool {
        self.routes.is_empty()
    }

    /// Whether the report says that hops were dropped to bound memory.
    pub fn says_evicted(&self) -> bool {
        self.words.contains("evicted")
    }

    /// The entry point that led to this path.
    pub fn entry(&self) -> u32 {
        self.run.entry
    }

    /// How many statements ran under this path's input, as a measure of how hard it is to read.
    pub fn size(&self) -> usize {
        self.run.statements.len()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verdict, line, input) = (self.verdict, &self.line, self.run.input);
        writeln!(out, "{verdict:?} at line {line} on input {input}")?;
        writeln!(out, "truth:  {} {:?}", self.truth, self.routes)?;
        writeln!(out, "report: {} [{}]", self.hops, self.words)
    }
}

impl Outcome {
    pub(crate) fn changed(change: String) -> Self {
        Self {
            change: Some(change),
            ..Self::default()
        }
    }

    pub(crate) fn compare(annotated: &str, oracle: &str) -> Result<Self> {
        let mut traces = annotated.lines().filter_map(|l| l.strip_prefix("trace "));
        let mut distinct: BTreeMap<(&str, &str, bool), Path> = BTreeMap::new();
        let mut reports = 0;
        for output in oracle.split("run ").skip(1) {
            let run = Run::parse(output).context("unreadable output from the oracle")?;
            let mut follows_overrun = false;
            for line in output.lines() {
                follows_overrun |= line == "overrun";
                let Some(truth) = line.strip_prefix("truth ") else {
                    continue;
                };
                let trace = traces.next().context("the oracle made more reports")?;
                reports += 1;
                let known = distinct.get(&(truth, trace, follows_overrun));
                if known.is_none_or(|known| run.statements.len() < known.size()) {
                    let path = Path::parse(truth, trace, &run).context("unreadable report")?;
                    distinct.insert(
                        (truth, trace, follows_overrun),
                        Path {
                            follows_overrun,
                            ..path
                        },
                    );
                }
            }
        }
        ensure!(traces.next().is_none(), "the oracle made fewer reports");
        Ok(Self {
            paths: distinct.into_values().collect(),
            reports,
            change: None,
        })
    }
}

/// The first difference in values, reports or drops between the two builds.
pub(crate) fn first_difference(plain: &str, annotated: &str) -> Option<String> {
    let mut annotated = annotated.lines().filter(|line| !line.starts_with("trace "));
    let mut run = "";
    for expected in plain.lines().map(Some).chain([None]) {
        let actual = annotated.next();
        if actual != expected {
            return Some(format!("{run}: plain {expected:?}, annotated {actual:?}"));
        }
        run = expected.filter(|l| l.starts_with("run ")).unwrap_or(run);
    }
    None
}

impl Run {
    fn parse(output: &str) -> Option<Self> {
        let (entry, input) = output.lines().next()?.split_once(' ')?;
        let statements = output.lines().filter_map(|line| line.strip_prefix("ran "));
        Some(Self {
            entry: entry.parse().ok()?,
            input: input.parse().ok()?,
            statements: statements
                .map(|id| id.parse().ok())
                .collect::<Option<_>>()?,
        })
    }
}

impl Path {
    fn parse(truth: &str, trace: &str, run: &Run) -> Option<Self> {
        let (line, truth) = truth.split_once('|')?;
        let (routes, truth) = truth.split_once('|')?;
        let (words, hops) = trace.split_once('|')?;
        let doubted = words.contains("inferred") || words.contains("ambiguous");
        Some(Self {
            verdict: judge(truth, hops, doubted),
            routes: routes.split_whitespace().map(String::from).collect(),
            follows_overrun: false,
            run: run.clone(),
            line: line.into(),
            truth: truth.into(),
            words: words.into(),
            hops: hops.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::first_difference;

    #[test]
    fn a_changed_drop_order_or_an_extra_line_is_a_difference_but_a_trace_is_not() {
        let plain = "run 1 0\ndrop 1\ndrop 2\n";
        assert!(first_difference(plain, "run 1 0\ndrop 1\ntrace |\ndrop 2\n").is_none());
        assert!(first_difference(plain, "run 1 0\ndrop 2\ndrop 1\n").is_some());
        assert!(first_difference(plain, "run 1 0\ndrop 1\ndrop 2\ndrop 2\n").is_some());
    }
}
