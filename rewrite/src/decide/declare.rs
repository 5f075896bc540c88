//! Bringing variables into scope, and noting how they are used.

use super::planner::Planner;
use super::scope::{Content, Holding, Tracked, Use, Variable};
use crate::plan::Node;
use crate::{patterns, shape};
use proc_macro2::{Ident, Span, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, FnArg, Macro, Pat, PatIdent, ReceiverKind, Type};

impl Planner<'_> {
    pub(super) fn declare_parameters(&mut self) {
        for input in &self.signature.inputs {
            match input {
                FnArg::Receiver(receiver) => {
                    let is_borrowed = matches!(receiver.kind, ReceiverKind::Reference(..));
                    let holding = if is_borrowed {
                        Holding::Reference
                    } else {
                        Holding::Unknown
                    };
                    // async-trait renames it.
                    for name in ["self", "__self"] {
                        self.scope.declare(
                            &Ident::new(name, Span::call_site()),
                            Variable {
                                is_borrowed,
                                holding,
                                ..Variable::default()
                            },
                        );
                    }
                }
                FnArg::Typed(input) => self.declare_parameter(&input.pat, Some(&input.ty)),
            }
        }
    }

    pub(super) fn declare_parameter(&mut self, pattern: &Pat, ty: Option<&Type>) {
        let (whole, annotation) = patterns::simple_binding(pattern);
        let ty = ty.or(annotation);
        self.suspect_bindings(pattern);
        for name in patterns::irrefutable_bindings(pattern) {
            let variable = self.declare(name);
            variable.is_parameter = true;
            variable.is_borrowed |= ty.is_some_and(shape::is_inert_type);

            if let Some(ty) = ty.filter(|_| whole.is_some()) {
                variable.note_type(ty);
            }
        }
    }

    /// Declares each name that a pattern binds.
    pub(super) fn declare_pattern(&mut self, pattern: &Pat) {
        self.suspect_bindings(pattern);
        for name in patterns::bindings(pattern) {
            self.declare(name);
        }
    }

    /// A macro in a pattern may bind any name that it is given.
    pub(super) fn suspect_bindings(&mut self, pattern: &Pat) {
        struct Finder<'a, 'b>(&'a mut Planner<'b>);
        impl Visit<'_> for Finder<'_, '_> {
            fn visit_macro(&mut self, call: &Macro) {
                shape::any_token(&call.tokens, &mut |_, token, _| {
                    if let TokenTree::Ident(name) = token
                        && shape::is_variable(name)
                    {
                        self.0.scope.declare(
                            name,
                            Variable {
                                level: self.0.level,
                                is_suspected: true,
                                ..Variable::default()
                            },
                        );
                    }
                    false
                });
            }
            fn visit_expr(&mut self, _: &Expr) {}
            fn visit_type(&mut self, _: &Type) {}
        }
        Finder(self).visit_pat(pattern);
    }

    pub(super) fn declare(&mut self, name: &PatIdent) -> &mut Variable {
        let (text, is_mutable) = (name.ident.to_string(), name.mutability.is_some());

        let variable = Variable {
            level: self.level,
            is_mutable,
            is_borrowed: is_mutable
                || name.by_ref.is_some()
                || self.body.survey.borrowed.contains(&text),
            is_secret: self.secret_bindings.contains(&Node::of(name)),
            ..Variable::default()
        };
        let id = self.scope.declare(&name.ident, variable);
        &mut self.scope.variables[id]
    }

    /// What a variable has, if this body can use its hold.
    pub(super) fn tracked(&self, id: usize) -> Option<&Tracked> {
        let variable = &self.scope.variables[id];
        variable
            .tracked
            .as_ref()
            .filter(|_| variable.level == self.level)
    }

    pub(super) fn is_kept_result(&self, expr: &Expr) -> bool {
        self.scope
            .named_by(expr)
            .and_then(|id| self.tracked(id))
            .is_some_and(|tracked| tracked.content == Content::Result)
    }

    /// Notes a use of the variable that `expr` names, if it names one.
    pub(super) fn mention(&mut self, expr: &Expr, usage: Use) {
        if let Some(id) = self.scope.named_by(expr) {
            self.mention_variable(id, usage);
        }
    }

    pub(super) fn mention_variable(&mut self, id: usize, usage: Use) {
        let variable = &mut self.scope.variables[id];
        variable.is_mentioned = true;
        variable.is_borrowed |= usage != Use::Move && variable.tracked.is_some();
        variable.is_tainted |= usage == Use::Write;
        let is_own = variable.level == self.level;
        let is_error = variable
            .tracked
            .as_ref()
            .is_some_and(|tracked| tracked.content != Content::Result);
        match &mut self.raising {
            Some(raising) if is_own && is_error => match id < raising.variables_before {
                true => raising.mentioned.push(id),
                false => variable.escapes_in_value |= usage == Use::Move,
            },
            _ => variable.escapes |= usage == Use::Move || !is_own,
        }
        self.lookalikes
            .extend(variable.body.filter(|_| !is_own && !self.body.can_fail()));
    }

    /// Whether one more borrow of a variable is sure to change nothing.
    pub(super) fn may_borrow(&self, id: usize) -> bool {
        let (variable, body) = (&self.scope.variables[id], &self.body);
        // A future keeps a variable that was ever borrowed, even after it is moved.
        let awaits_later = body.setup.is_async
            && body.survey.awaits > 0
            && (body.awaits.len() < body.survey.awaits || body.is_in_loop());
        self.is_nameable(id) && (variable.is_borrowed || !awaits_later)
    }

    /// Whether the variable exists, and no closure would capture it where it now captures what that points to.
    fn is_nameable(&self, id: usize) -> bool {
        let variable = &self.scope.variables[id];
        let is_captured_whole = || variable.holding == Holding::Value && !self.may_return_closure();
        !variable.is_suspected
            && (variable.level == self.level
                || !self.body.may_outlive_borrows
                || is_captured_whole())
    }

    /// Whether dead code can borrow a variable. A reference that a closure hands out must not come to borrow it.
    pub(super) fn may_name(&self, id: usize) -> bool {
        let variable = &self.scope.variables[id];
        self.is_nameable(id)
            && (variable.level == self.level
                || !self.body.borrows
                || variable.holding == Holding::Value)
    }
}

fn is_plain_type(ty: &Type) -> bool {
    match shape::peel_type(ty) {
        Type::Reference(reference) => is_plain_type(&reference.elem),
        Type::Slice(slice) => is_plain_type(&slice.elem),
        Type::Path(named) => shape::last_name(&named.path)
            .map(ToString::to_string)
            .is_some_and(|name| {
                crate::known::is_primitive(&name) || ["str", "Path", "PathBuf"].contains(&&*name)
            }),
        _ => false,
    }
}

impl Variable {
    pub(super) fn note_type(&mut self, ty: &Type) {
        let text = ty.to_token_stream().to_string();
        let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
        self.may_be_text |= has_any(&["str", "String", "Display", "Arguments"]);
        self.is_stream |= text.split(' ').any(crate::known::is_stream_name);
        self.is_plain = is_plain_type(ty);
        self.holding = match shape::peel_type(ty) {
            Type::Reference(_) => Holding::Reference,
            Type::Path(_) | Type::ImplTrait(_) => Holding::Value,
            _ => Holding::Unknown,
        };
    }
}
