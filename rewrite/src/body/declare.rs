//! Bringing parameters and the names in patterns into scope.

use super::Rewriter;
use super::scope::{self, Variable};
use crate::shape;
use proc_macro2::TokenTree;
use syn::visit::Visit;
use syn::{Expr, Macro, Pat, Type};

impl Rewriter<'_> {
    pub(super) fn declare_parameter(&mut self, pattern: &Pat, ty: Option<&Type>) {
        let ty = ty.or(match pattern {
            Pat::Type(typed) => Some(&typed.ty),
            _ => None,
        });
        let drops = !ty.is_some_and(shape::is_inert_type);
        // A parameter that binds no name is dropped on exit all the same.
        self.body.parameters_drop |= drops;
        self.suspect_bindings(pattern);
        for name in scope::irrefutable_bindings(pattern) {
            let id = self.declare(name, false);
            let variable = &mut self.scope.variables[id];
            variable.is_parameter = true;
            variable.is_owned_parameter = drops;
            variable.is_borrowed |= !drops;
            variable.is_reference = matches!(
                (pattern, ty.map(shape::peel_type)),
                (Pat::Ident(_), Some(Type::Reference(_)))
            );
        }
    }

    /// Declares each name that a pattern binds.
    pub(super) fn declare_pattern(&mut self, pattern: &Pat, drops: bool) {
        self.suspect_bindings(pattern);
        for name in scope::bindings(pattern) {
            let id = self.declare(name, drops);
            self.scope.variables[id].may_drop = true;
        }
    }

    /// A macro in a pattern may bind any name that it is given.
    pub(super) fn suspect_bindings(&mut self, pattern: &Pat) {
        struct Finder<'a, 'b>(&'a mut Rewriter<'b>);

        impl Visit<'_> for Finder<'_, '_> {
            fn visit_macro(&mut self, call: &Macro) {
                shape::any_token(&call.tokens, &mut |_, token, _| {
                    if let TokenTree::Ident(name) = token
                        && shape::is_variable(name)
                    {
                        let variable = Variable {
                            level: self.0.level,
                            is_suspected: true,
                            may_drop: true,
                            ..Variable::default()
                        };
                        self.0.scope.declare(name, variable);
                    }
                    false
                });
            }

            fn visit_expr(&mut self, _: &Expr) {}

            fn visit_type(&mut self, _: &Type) {}
        }

        Finder(self).visit_pat(pattern);
    }

    pub(super) fn declare(&mut self, name: &syn::PatIdent, drops: bool) -> usize {
        let is_mutable = name.mutability.is_some();
        let is_borrowed = is_mutable
            || name.by_ref.is_some()
            || self.body.survey.borrowed.contains(&name.ident.to_string());
        self.scope.declare(
            &name.ident,
            Variable {
                level: self.level,
                is_mutable,
                is_borrowed,
                drops,
                ..Variable::default()
            },
        )
    }
}
