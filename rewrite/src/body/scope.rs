//! The variables in scope, and which of them are known to have an error.

use crate::shape;
use crate::table::{Flag, Table};
use proc_macro2::Ident;
use std::collections::HashMap;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Expr, Pat};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    /// A `Result`, whose hold is empty if it is `Ok`.
    Result,
    Error,
    /// A field of an error, or a value made from one.
    Derived,
}

/// Ties a variable to the hold that keeps its error's history.
#[derive(Clone)]
pub(super) struct Tracked {
    pub(super) content: Content,
    pub(super) hold: Ident,
    /// The site of the handler that bound it.
    pub(super) handler: Option<usize>,
}

#[derive(Default)]
pub(super) struct Variable {
    /// The nesting level of the body that declares it.
    pub(super) level: usize,
    pub(super) tracked: Option<Tracked>,
    /// The hold is its alone, so an assignment may replace it.
    pub(super) owns_hold: bool,
    pub(super) is_mutable: bool,
    pub(super) is_parameter: bool,
    /// It is a parameter that may have a destructor.
    pub(super) is_owned_parameter: bool,
    pub(super) is_reference: bool,
    /// It is a reference, or is borrowed anyway, so one more borrow cannot change a future.
    pub(super) is_borrowed: bool,
    /// It was just built from a constructor, a literal or a macro.
    pub(super) is_fresh: bool,
    /// It may have a destructor.
    pub(super) drops: bool,
    /// It may have one even without `drops`, since a pattern or a macro binds it.
    pub(super) may_drop: bool,
    /// It may not exist: it has a `cfg`, or an unknown macro only named it.
    pub(super) is_suspected: bool,
    pub(super) is_mentioned: bool,
    /// Another variable shares its hold.
    pub(super) is_aliased: bool,
    /// It is moved somewhere that the rewriter does not follow.
    pub(super) escapes: bool,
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
    visible: HashMap<String, Vec<usize>>,
    declared: Vec<(String, usize)>,
    /// How many visible variables may have destructors.
    pub(super) dropping: usize,
    /// The number of the closure or async block that was rewritten last.
    pub(super) latest_body: usize,
}

impl Scope {
    pub(super) fn declare(&mut self, name: &Ident, variable: Variable) -> usize {
        let id = self.variables.len();
        self.dropping += usize::from(variable.drops);
        self.variables.push(variable);
        let name = name.unraw().to_string();
        self.visible.entry(name.clone()).or_default().push(id);
        self.declared.push((name, id));
        id
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let name = name.trim_start_matches("r#");
        self.visible.get(name)?.last().copied()
    }

    /// The variable that `expr` is, if it is just the name of one.
    pub(super) fn named_by(&self, expr: &Expr) -> Option<usize> {
        self.find(&shape::as_name(expr)?.to_string())
    }

    /// Notes a `let`, just rewritten, that names a closure or async block. With no declared type
    /// to coerce to, the variable can never be any other.
    pub(super) fn tie_to_body(&mut self, pattern: &Pat, value: &Expr) {
        if let (Pat::Ident(name), Expr::Closure(_) | Expr::Async(_)) = (pattern, shape::peel(value))
            && let Some(id) = self.find(&name.ident.to_string())
        {
            self.variables[id].body = Some(self.latest_body);
        }
    }

    /// The number of the closure or async block that `expr` names; 0 for none.
    pub(super) fn body_of(&self, expr: &Expr) -> usize {
        self.named_by(expr)
            .map(|id| &self.variables[id])
            .filter(|variable| !variable.is_suspected)
            .and_then(|variable| variable.body)
            .unwrap_or(0)
    }

    /// Whether the variable's scope has not ended yet.
    pub(super) fn is_visible(&self, id: usize) -> bool {
        self.declared
            .binary_search_by_key(&id, |(_, declared)| *declared)
            .is_ok()
    }

    pub(super) fn mark(&self) -> usize {
        self.declared.len()
    }

    /// Ends the scope of what was declared since `mark`.
    pub(super) fn close(&mut self, mark: usize) {
        for (name, id) in self.declared.drain(mark..) {
            self.visible.get_mut(&name).and_then(Vec::pop);
            self.dropping -= usize::from(self.variables[id].drops);
        }
    }

    /// Flags the sites that depend on what was learned about a variable after they were written.
    pub(super) fn settle(&self, table: &mut Table) {
        for variable in &self.variables {
            if variable.is_tainted {
                variable
                    .dependents
                    .iter()
                    .for_each(|&site| table.sites[site].flag(Flag::Loose));
            }
            if let Some(keeper) = variable.keeper.filter(|_| variable.escapes) {
                table.sites[keeper].flag(Flag::Escapes);
            }
        }
    }
}

/// The names that a pattern binds, leaving out its guard.
pub(super) fn bindings(pattern: &Pat) -> Vec<&syn::PatIdent> {
    let mut names = irrefutable_bindings(pattern);
    names.retain(|name| shape::is_variable(&name.ident) || name.mutability.is_some());
    names
}

/// The same where the pattern cannot fail, so that a name with a capital is no constant or variant.
pub(super) fn irrefutable_bindings(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct Names<'a>(Vec<&'a syn::PatIdent>);

    impl<'a> Visit<'a> for Names<'a> {
        fn visit_pat_ident(&mut self, name: &'a syn::PatIdent) {
            self.0.push(name);
            syn::visit::visit_pat_ident(self, name);
        }

        fn visit_expr(&mut self, _: &'a Expr) {}
    }

    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}
