//! The variables in scope, and which of them are known to have an error.

use super::source::Held;
use crate::plan::{Catch, Plan, Step};
use crate::shape;
use proc_macro2::Ident;
use smartcatch_protocol::Flags;
use std::collections::{HashMap, HashSet};
use syn::Expr;
use syn::ext::IdentExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    /// A `Result`, whose hold is empty if it is `Ok`.
    Result,
    Error,
    /// A field of an error, or a value made from one.
    Derived,
}

/// Ties a variable to the event of its error.
#[derive(Clone)]
pub(super) struct Tracked {
    pub(super) content: Content,
    pub(super) held: Held,
}

/// What the declaration shows of a variable's type.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Holding {
    #[default]
    Unknown,
    Reference,
    Value,
}

/// How an expression is used, which matters if it is a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Move,
    Read,
    Write,
}

#[derive(Default)]
pub(super) struct Variable {
    /// The nesting level of the body that declares it.
    pub(super) level: usize,
    pub(super) tracked: Option<Tracked>,
    /// A hold that is its alone, so that an assignment may replace it.
    pub(super) own_hold: Option<usize>,
    /// For an item of an iterator, the hold of its error.
    pub(super) item_hold: Option<usize>,
    /// The [`Step::Arguments`](crate::plan::Step::Arguments) that has the path of its `None`.
    pub(super) none: Option<usize>,
    pub(super) holding: Holding,
    pub(super) is_mutable: bool,
    pub(super) is_parameter: bool,
    /// It is a reference, or is borrowed anyway, so one more borrow cannot change a future.
    pub(super) is_borrowed: bool,
    /// How its `let` has made its value, unless that was a place's.
    pub(super) made: Option<Flags>,
    /// Its declared type is a number, text or a path, which no error of another type can be in.
    pub(super) is_plain: bool,
    /// For `codes`: it is counted as a new error, and a pattern has taken it out of a caught one.
    pub(super) counts_as_new: bool,
    pub(super) is_part: bool,
    pub(super) may_be_text: bool,
    /// It is made from a value that is named like a secret.
    pub(super) is_secret: bool,
    /// Its declaration shows that what is written to it is printed or logged.
    pub(super) is_stream: bool,
    /// It may not exist: it has a `cfg`, or an unknown macro only named it.
    pub(super) is_suspected: bool,
    pub(super) is_mentioned: bool,
    /// A site, a look-up or another variable uses its hold.
    pub(super) is_relied_on: bool,
    /// It is moved somewhere that the rewriter does not follow.
    pub(super) escapes: bool,
    /// The same for a handler inside a `let` or a raised value. That must not change how sites are numbered.
    pub(super) escapes_in_value: bool,
    /// It may have been given another value unseen.
    pub(super) is_tainted: bool,
    /// The sites that rely on it still having its first value.
    pub(super) dependents: Vec<usize>,
    /// The site to mark if it escapes.
    pub(super) keeper: Option<usize>,
    /// The number of the closure or async block that it is.
    pub(super) body: Option<usize>,
}

#[derive(Default)]
pub(super) struct Scope {
    pub(super) variables: Vec<Variable>,
    /// Each variable's name, as it is declared.
    pub(super) names: Vec<Ident>,
    visible: HashMap<String, Vec<usize>>,
    declared: Vec<(String, usize)>,
}

impl Scope {
    pub(super) fn declare(&mut self, name: &Ident, variable: Variable) -> usize {
        let id = self.variables.len();
        self.variables.push(variable);
        self.names.push(name.clone());
        let name = name.unraw().to_string();
        self.visible.entry(name.clone()).or_default().push(id);
        self.declared.push((name, id));
        id
    }

    pub(super) fn find(&self, name: &(impl ToString + ?Sized)) -> Option<usize> {
        self.visible
            .get(name.to_string().trim_start_matches("r#"))?
            .last()
            .copied()
    }

    /// The variable that `expr` is, if it is just the name of one.
    pub(super) fn named_by(&self, expr: &Expr) -> Option<usize> {
        self.find(shape::as_name(expr)?)
    }

    /// The variable that the place `expr` is a part of.
    pub(super) fn root_of(&self, expr: &Expr) -> Option<usize> {
        self.find(shape::place_root(expr)?)
    }

    pub(super) fn mark(&self) -> usize {
        self.declared.len()
    }

    /// Ends the scope of what was declared since `mark`.
    pub(super) fn close(&mut self, mark: usize) {
        for (name, _) in self.declared.drain(mark..) {
            self.visible.get_mut(&name).and_then(Vec::pop);
        }
    }

    /// Flags the sites that depend on what was learned about a variable after they were planned.
    pub(super) fn settle(&self, plan: &mut Plan) {
        for (id, variable) in self.variables.iter().enumerate() {
            let doubted = variable
                .dependents
                .iter()
                .map(|&site| (site, Flags::DOUBTFUL.when(variable.is_tainted)));
            for (site, flag) in doubted.chain(
                variable
                    .keeper
                    .map(|site| (site, Flags::ESCAPES.when(variable.escapes))),
            ) {
                plan.table.sites[site].row.flags |= flag;
            }
            plan.tainted.extend(variable.is_tainted.then_some(id));
        }
        // A hook that named the unused error of a `let else` would silence the lint.
        let unused = self
            .variables
            .iter()
            .filter(|variable| !variable.is_mentioned);
        let sites: HashSet<usize> = unused.filter_map(|variable| variable.keeper).collect();
        for step in plan.after_statements.values_mut().flatten() {
            if let Step::Catch(Catch { event, error, .. }) = step {
                let is_extracted = plan.table.sites[event.site].row.flags.has(Flags::NAMED);
                error.take_if(|_| sites.contains(&event.site) && !is_extracted);
            }
        }
    }
}
