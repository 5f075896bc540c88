//! Pairs the outputs of a program's builds.

use crate::judge::{Doubt, Verdict, judge};
use crate::program::Build;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

/// One true path, with the report that was given for it.
#[derive(Clone, Debug)]
pub struct Path {
    /// How the report compares with the truth.
    pub verdict: Verdict,
    pub(crate) build: Build,
    /// How the error travelled besides direct calls in annotated code.
    pub(crate) routes: BTreeSet<String>,
    /// Earlier in the run, an unannotated destructor overwrote the whole ring while it called the
    /// failing function again.
    pub(crate) follows_overrun: bool,
    pub(crate) run: Rc<Run>,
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
    /// How many reports each build made, repeats included.
    pub reports: usize,
    /// How many values were shown as fact, and so had to be true.
    pub values: usize,
    /// How the annotated build failed to compile, or to behave like the plain one.
    pub change: Option<String>,
}

impl Path {
    /// Whether the error stayed in annotated code and was neither stored nor sent.
    pub fn stayed_in_sight(&self) -> bool {
        let mut unseen = ["unannotated", "stored", "sent"].into_iter();
        unseen.all(|route| !self.routes.contains(route))
    }

    /// Whether it did so by static calls alone, so that its path can be proved.
    pub fn is_provable(&self) -> bool {
        self.routes.is_empty()
    }

    /// The one form that it went through besides static calls, if it stayed in sight.
    pub fn only_form(&self) -> Option<&str> {
        let form = self.routes.first().map(String::as_str);
        form.filter(|_| self.routes.len() == 1 && self.stayed_in_sight())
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
        let build = self.build.name();
        writeln!(
            out,
            "{verdict:?} at line {line} of the {build} build on input {input}"
        )?;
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

    /// Adds the paths of one traced build.
    pub(crate) fn compare(&mut self, build: Build, traced: &str, oracle: &str) -> Result<()> {
        let mut traces = traced.lines().filter_map(|l| l.strip_prefix("trace "));
        let mut distinct = BTreeMap::<_, Path>::new();
        self.reports = 0;
        for output in oracle.split("run ").skip(1) {
            let run = Rc::new(Run::parse(output).context("unreadable output from the oracle")?);
            let mut follows_overrun = false;
            for line in output.lines() {
                follows_overrun |= line == "overrun";
                let Some(truth) = line.strip_prefix("truth ") else {
                    continue;
                };
                let trace = traces.next().context("the oracle made more reports")?;
                let path = Path::parse(build, truth, trace, &run).context("unreadable report")?;
                let path = Path {
                    follows_overrun,
                    ..path
                };
                self.reports += 1;
                if Doubt::of(&path.words) == Doubt::None {
                    self.values += path.hops.matches('=').count();
                }
                let key = (
                    [truth, trace].map(without_values),
                    path.verdict,
                    follows_overrun,
                );
                if distinct
                    .get(&key)
                    .is_none_or(|known| path.size() < known.size())
                {
                    distinct.insert(key, path);
                }
            }
        }
        ensure!(traces.next().is_none(), "the oracle made fewer reports");
        self.paths.extend(distinct.into_values());
        Ok(())
    }
}

/// Values differ from call to call, and make no new path.
fn without_values(steps: &str) -> String {
    let steps = steps.split(' ').filter_map(|step| step.split('=').next());
    Vec::from_iter(steps).join(" ")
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
    fn parse(build: Build, truth: &str, trace: &str, run: &Rc<Run>) -> Option<Self> {
        let (line, truth) = truth.split_once('|')?;
        let (routes, truth) = truth.split_once('|')?;
        let (words, hops) = trace.split_once('|')?;
        Some(Self {
            verdict: judge(truth, hops, Doubt::of(words)),
            build,
            routes: routes.split_terminator(',').map(String::from).collect(),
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
