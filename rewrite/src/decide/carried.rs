//! Which caught errors a value may contain, after they have left their handler's variable.
//!
//! An error is known by the hold of its handler. This only decides where to doubt a link, and where to
//! search for an earlier history, so it may take in too much.

use super::kinship::{fetches, is_constructor};
use super::planner::Planner;
use super::scope::Content;
use crate::known::{self, MethodKind};
use crate::plan::Since;
use crate::shape;
use proc_macro2::TokenStream;
use smartcatch_protocol::Flags;
use std::collections::HashMap;
use syn::visit::Visit;
use syn::{Expr, ExprBreak, ExprClosure};

/// An error that no handler of this function has caught.
pub(super) const UNCAUGHT: Since = Since::None;

impl Planner<'_> {
    /// The errors in `value`, which has been read. The variables that it declares start at `first`.
    pub(super) fn carried_by(&self, value: &Expr, first: usize) -> Vec<Since> {
        let names = self.scope.names[first..].iter().map(ToString::to_string);
        let inner: HashMap<String, usize> = names.zip(first..).collect();
        let (mut errors, mut parts) = (Vec::new(), vec![value]);
        while let Some(part) = parts.pop() {
            shape::for_each_leaf(part, &mut |leaf| {
                for name in names_in(leaf) {
                    let id = inner.get(&name).copied().or_else(|| self.scope.find(&name));
                    errors.extend(id.into_iter().flat_map(|id| self.errors_in(id)).cloned());
                }
                if matches!(leaf, Expr::MethodCall(call) if known::kind_of(call) == MethodKind::Extracts)
                {
                    errors.push(UNCAUGHT);
                }
                parts.extend(parts_of(leaf));
            });
        }
        errors
    }

    fn errors_in(&self, id: usize) -> &[Since] {
        let variable = &self.scope.variables[id];
        match &variable.tracked {
            Some(own) if own.content != Content::Result => std::slice::from_ref(&own.held.since),
            _ => &variable.carried,
        }
    }

    /// Notes that the variables from `first` on are bound to parts of a value with these errors.
    pub(super) fn carry(&mut self, first: usize, errors: &[Since]) {
        for variable in &mut self.scope.variables[first..] {
            variable.take_in(errors);
        }
    }

    /// Notes that `place` is given `value`, whose variables start at `first`.
    pub(super) fn note_storing(&mut self, place: &Expr, value: &Expr, first: usize) {
        if let Some(id) = self.scope.named_by(place) {
            let errors = self.carried_by(value, first);
            self.scope.variables[id].take_in(&errors);
        }
    }

    /// Whether one of the `errors` is not that of a handler which is still running.
    pub(super) fn has_older(&self, errors: &[Since]) -> bool {
        let is_handled =
            |error: &Since| (self.body.handlers.iter()).any(|own| own.held.since == *error);
        !errors.iter().all(is_handled)
    }

    /// Notes of a value with these errors whether one was caught by a handler that has ended.
    pub(super) fn caught_earlier(&self, mut errors: Vec<Since>) -> Flags {
        errors.retain(|error| *error != UNCAUGHT);
        Flags::CAUGHT_EARLIER.when(self.has_older(&errors))
    }

    /// The errors in the variables that a macro is given.
    pub(super) fn carried_by_input(&self, input: &TokenStream) -> Vec<Since> {
        let names = names_in_input(input);
        let variables = names.iter().filter_map(|name| self.scope.find(name));
        variables
            .flat_map(|id| self.errors_in(id))
            .cloned()
            .collect()
    }

    /// The doubt that `value`, which follows the error `own`, is not about another.
    pub(super) fn doubt_about_rivals(
        &self,
        value: &Expr,
        first: usize,
        own: Option<&Since>,
    ) -> Flags {
        let errors = self.carried_by(value, first);
        Flags::DOUBTFUL.when(errors.iter().any(|error| Some(error) != own))
    }
}

/// The variable that `leaf` is, or those that its macro is given.
fn names_in(leaf: &Expr) -> Vec<String> {
    match leaf {
        Expr::Macro(call)
            if known::macro_kind(&known::macro_name(&call.mac))
                == known::MacroKind::Expressions =>
        {
            names_in_input(&call.mac.tokens)
        }
        _ => Vec::from_iter(shape::as_name(leaf).map(ToString::to_string)),
    }
}

fn names_in_input(input: &TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    shape::any_variable_name(input, &mut |name| {
        names.push(name);
        false
    });
    names
}

/// The expressions whose values may be inside that of `leaf`.
fn parts_of(leaf: &Expr) -> Vec<&Expr> {
    match leaf {
        Expr::Call(call) if is_constructor(call) || fetches(call) => call.args.iter().collect(),
        Expr::MethodCall(call)
            if call.method == "to_string"
                || !known::returns_no_result(&call.method.to_string()) =>
        {
            [&*call.receiver].into_iter().chain(&call.args).collect()
        }
        Expr::Struct(literal) => literal.fields.iter().map(|field| &field.expr).collect(),
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => vec![inner],
        Expr::Loop(repeat) => {
            let mut breaks = Breaks(Vec::new());
            breaks.visit_block(&repeat.body);
            breaks.0
        }
        _ => Vec::new(),
    }
}

struct Breaks<'a>(Vec<&'a Expr>);

impl<'a> Visit<'a> for Breaks<'a> {
    fn visit_expr_break(&mut self, exit: &'a ExprBreak) {
        self.0.extend(exit.expr.as_deref());
    }

    fn visit_expr_closure(&mut self, _: &ExprClosure) {}
}
