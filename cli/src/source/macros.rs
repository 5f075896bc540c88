//! What a crate's own `macro_rules!` do with the tokens that they are given.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::Group;

use super::level::Level;

/// Other crates' macros that are known to pass items through.
const HOLD_ITEMS: &[&str] = &["cfg_if", "cfg_match", "cfg_select", "match_cfg"];

/// The fragment specifier of each metavariable.
pub type Fragments = BTreeMap<String, String>;

/// One `(matcher) => { body }`.
pub struct Rule {
    pub matcher: Level,
    pub body: Level,
}

impl Rule {
    pub fn all_in(rules: &Group) -> Vec<Self> {
        let level = Level::inside(rules);
        let rule = |index: usize| {
            let matcher = level
                .group(index)
                .filter(|_| level.is_punct(index + 1, '=') && level.is_punct(index + 2, '>'))?;
            Some(Self {
                matcher: Level::inside(matcher),
                body: Level::inside(level.group(index + 3)?),
            })
        };
        (0..level.len()).filter_map(rule).collect()
    }

    pub fn fragments(&self) -> Fragments {
        let mut fragments = Fragments::new();
        self.matcher.walk(&mut |level, index| {
            if level.is_punct(index, '$') && level.is_punct(index + 2, ':') {
                fragments.extend(level.word(index + 1).zip(level.word(index + 3)));
            }
        });
        fragments
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Definition {
    takes_items: bool,
    /// It matches on the parts or attributes of an item, quotes it, or hands its tokens to another macro.
    inspects_items: bool,
    /// What the rewriter is told, if it has the name of a macro that that knows, and behaves otherwise.
    pub namesake: BTreeSet<String>,
    /// The files that it declares as modules.
    pub modules: BTreeSet<String>,
    /// It also declares modules that its arguments name.
    pub names_modules: bool,
    /// One of its rules does so itself.
    meets_errors: bool,
    /// The macros that it calls, and those of them that are a whole statement.
    callees: BTreeSet<String>,
    statements: BTreeSet<String>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Macros(BTreeMap<String, Definition>);

impl Macros {
    /// Definitions of the same name are merged, so that the doubts about each count.
    pub fn define(&mut self, name: String, rules: &[Rule]) {
        let definition = self.0.entry(name.clone()).or_default();
        for rule in rules {
            let body = rule.body.trees.iter().cloned().collect();
            (definition.namesake).extend(smartcatch_rewrite::namesake(&name, &body));
            definition.meets_errors |= rule.meets_errors();
            definition.callees.extend(rule.callees());
            definition.statements.extend(rule.statements());
            let fragments = rule.fragments();
            let has = |kind: &str| fragments.values().any(|fragment| fragment == kind);
            definition.takes_items |= has("item") || has("tt");
            rule.matcher.walk(&mut |level, index| {
                definition.inspects_items |= ["fn", "impl", "trait"]
                    .iter()
                    .any(|word| level.is_word(index, word));
                definition.inspects_items |= (level.outer_attribute(index))
                    .is_some_and(|attribute| !Level::inside(attribute).is_punct(0, '$'));
            });
            rule.body.walk(&mut |level, index| {
                if let Some(callee) = level.group(index).and_then(|_| level.macro_name(index)) {
                    definition.inspects_items |= callee == "stringify"
                        || (has("tt") && !has("item") && !HOLD_ITEMS.contains(&callee.as_str()));
                } else if level.is_word(index, "mod") {
                    definition.modules.extend(
                        level
                            .word(index + 1)
                            .filter(|_| level.is_punct(index + 2, ';')),
                    );
                    definition.names_modules |=
                        level.is_punct(index + 1, '$') && level.is_punct(index + 3, ';');
                }
            });
        }
    }

    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.0.get(name)
    }

    /// `name`, and all macros that `next` leads to from there.
    fn closure<'a, I: Iterator<Item = &'a String>>(
        name: &'a str,
        next: impl Fn(&str) -> I,
    ) -> BTreeSet<String> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![name]);
        while let Some(name) = pending.pop() {
            if found.insert(name.to_owned()) {
                pending.extend(next(name).map(String::as_str));
            }
        }
        found
    }

    /// `name`, and the macros that its expansion may call.
    fn expanded(&self, name: &str) -> BTreeSet<String> {
        Self::closure(name, |name| {
            self.get(name).into_iter().flat_map(|own| &own.callees)
        })
    }

    pub fn reaches(&self, from: &str, to: &str) -> bool {
        self.expanded(from).contains(to)
    }

    pub fn meets_errors(&self, name: &str) -> bool {
        let names = self.expanded(name);
        (names.iter().filter_map(|name| self.get(name))).any(|own| own.meets_errors)
    }

    /// `name`, and the macros that have a call of one of these as a statement.
    pub fn aliases(&self, name: &str) -> BTreeSet<String> {
        Self::closure(name, |name| {
            let callers = self
                .0
                .iter()
                .filter(|(_, own)| own.statements.contains(name));
            Vec::from_iter(callers.map(|(caller, _)| caller)).into_iter()
        })
    }

    /// Those of the macros called in `level` that the rewriter must not take for the usual ones.
    pub fn namesakes_in(&self, level: &Level) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        if self.0.values().any(|own| !own.namesake.is_empty()) {
            level.walk(&mut |level, index| {
                let name = level.group(index).and_then(|_| level.macro_name(index));
                let own = name.and_then(|name| self.get(&name));
                names.extend(own.iter().flat_map(|own| own.namesake.clone()));
            });
        }
        names
    }

    /// Whether an item among the arguments of `name!` may be given an attribute.
    pub fn holds_items(&self, name: &str) -> bool {
        HOLD_ITEMS.contains(&name)
            || self
                .get(name)
                .is_some_and(|definition| definition.takes_items && !definition.inspects_items)
    }
}
