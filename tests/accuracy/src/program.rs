//! A generated program, and its source text for each build.
//!
//! Lines are templates. Text in `«…»` is only for the oracle, text in `‹…›` is for the other
//! builds, and `@` is the line's number, which is the same in all.

use std::collections::{BTreeMap, BTreeSet};

pub(crate) const ATTRIBUTE: &str = "#[smartcatch]";

const PRELUDE: &str = r#"#![allow(warnings)]
mod common;
‹mod errors; use errors::*;›
use {build::*, common::*, std::task::Poll};
macro_rules! bail { ($e:expr) => { return Err($e) }; }
macro_rules! ensure { ($holds:expr, $e:expr) => { if !$holds { return Err($e); } }; }
macro_rules! tri { ($r:expr) => { match $r { Ok(x) => x, Err(e) => return Err(e) } }; }
macro_rules! info { ($r:expr) => { $r? }; }
macro_rules! pass { ($r:expr) => { $r }; }
macro_rules! ignore { ($r:expr) => { let _ = $r; }; }
macro_rules! replace { ($r:expr, $e:expr) => { match $r { Ok(x) => Ok(x), Err(_) => Err($e) } }; }
macro_rules! latter { ($a:expr, $b:expr) => {{ let _ = $a; $b }}; }
macro_rules! former { ($a:expr, $b:expr) => {{ let kept = $a; let _ = $b; kept }}; }
#[smartcatch]
fn transact<E>(work: impl FnOnce() -> Outcome<E>) -> Outcome<E> «where Outcome<E>: Track» {
    work()«.hop(@)»
}
#[smartcatch]
fn proceed<E>(result: Outcome<E>, next: impl FnOnce(u32) -> Outcome<E>) -> Outcome<E> «where Outcome<E>: Track» {
    result.and_then(next)«.hop(@)»
}
#[smartcatch]
fn apply<E«: Track», O: Operation<E>>(operation: &O, n: u32) -> Result<u32, E> ‹{›«where Result<u32, E>: Track {»
    operation.perform(n)«.given(n).hop(@)»
}
#[smartcatch]
fn miss() -> Result<u32, Unit> { Err(‹Unit›«FRESH») }
#[smartcatch]
fn flood() { «flooding();»for _ in 0..5000 { if let Err(_) = miss() {} } }
fn describe<E>(line: u32, error: &E) «where E: Copy + Into<Tracked>» {
    report(line, ‹trace_of(error)›«(*error).into().via("unannotated")»);
}"#;

/// One of the ways to compile a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Build {
    Plain,
    Annotated,
    Values,
    Oracle,
}

impl Build {
    pub(crate) const ALL: [Self; 4] = [Self::Plain, Self::Annotated, Self::Values, Self::Oracle];

    pub(crate) fn is_traced(self) -> bool {
        matches!(self, Self::Annotated | Self::Values)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Annotated => "annotated",
            Self::Values => "values",
            Self::Oracle => "oracle",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) template: String,
    /// The statements that this line is part of. Each can be deleted by itself.
    pub(crate) statements: Vec<u32>,
}

/// A random program with several independent entry points.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Item 7 is called `f7` or `T7`.
    pub(crate) items: BTreeMap<u32, Vec<Line>>,
    pub(crate) entries: Vec<u32>,
}

impl Program {
    pub(crate) fn statements(&self) -> BTreeSet<u32> {
        let lines = self.items.values().flatten();
        lines.flat_map(|line| &line.statements).copied().collect()
    }

    /// What `entry` can still reach once the `deleted` statements are gone.
    pub(crate) fn slice(&self, entry: u32, deleted: &BTreeSet<u32>) -> Self {
        let mut items = BTreeMap::new();
        let mut wanted = vec![entry];
        while let Some(item) = wanted.pop() {
            items.entry(item).or_insert_with(|| {
                let mut lines = self.items[&item].clone();
                lines.retain(|line| !line.statements.iter().any(|id| deleted.contains(id)));
                wanted.extend(lines.iter().flat_map(|line| items_named(&line.template)));
                lines
            });
        }
        let entries = vec![entry];
        Self { items, entries }
    }

    pub(crate) fn source(&self, build: Build) -> String {
        let entries = self.entries.iter().map(|id| format!("({id}, f{id}),"));
        let entries: String = entries.collect();
        let main = format!("fn main() {{ drive(&[{entries}]); }}");
        let module = if build.is_traced() {
            Build::Annotated
        } else {
            build
        };
        let module = format!("#[path = \"{}.rs\"] mod build;", module.name());
        let body = self.items.values().flatten().map(|line| &*line.template);
        let templates = PRELUDE.lines().chain(body).chain([&*main, &*module]);
        let lines = templates.zip(1..);
        lines.map(|(text, n)| expand(text, n, build)).collect()
    }
}

fn items_named(template: &str) -> impl Iterator<Item = u32> {
    let words = template.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter_map(|word| word.strip_prefix(['f', 'T'])?.parse().ok())
}

fn expand(template: &str, number: u32, build: Build) -> String {
    match (template.trim(), build) {
        (ATTRIBUTE, Build::Plain | Build::Oracle) => return "\n".into(),
        (ATTRIBUTE, Build::Values) => return "#[smartcatch(values)]\n".into(),
        _ => {}
    }
    let mut line = String::new();
    let mut shown = true;
    for character in template.chars() {
        match character {
            '«' => shown = build == Build::Oracle,
            '‹' => shown = build != Build::Oracle,
            '»' | '›' => shown = true,
            _ if !shown => {}
            '@' => line.push_str(&number.to_string()),
            _ => line.push(character),
        }
    }
    line + "\n"
}
