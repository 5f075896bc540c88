//! Whether a value is made from a caught error, or may be another error that only mentions it.
//!
//! `Error::Io(e)` is made from `e`. `e.max(worst)` may be `worst`, and so may `pick(e, worst)`.

use super::planner::Planner;
use super::scope::{Content, Holding};
use crate::{known, shape};
use quote::ToTokens;
use smartcatch_protocol::Flags;
use syn::{Expr, ExprCall, ExprMethodCall};

impl Planner<'_> {
    /// The doubt that `value` is made from the error of the `variables`.
    pub(super) fn doubt_about(&self, value: &Expr, variables: &[usize]) -> Flags {
        // A branch may have bound one of the names anew.
        let is_rebound = |&id: &usize| self.scope.names[id + 1..].contains(&self.scope.names[id]);
        let mut doubt =
            Flags::DOUBTFUL.when(has_branches(value) && variables.iter().any(is_rebound));
        shape::for_each_leaf(result_of(value), &mut |leaf| {
            doubt |= self.doubt_about_leaf(leaf, variables)
        });
        doubt
    }

    fn doubt_about_leaf(&self, leaf: &Expr, variables: &[usize]) -> Flags {
        let mentions = |expr: &Expr| self.mentions(expr, variables);
        let inside = |expr| self.doubt_about(expr, variables);
        let of_call = |name: &str, operands: Vec<&Expr>| {
            // With nothing but the error itself to go on, it has no other error to give.
            let is_sole = |operand: &&Expr| {
                is_literal(operand) || mentions(operand) && !matches!(operand, Expr::Reference(_))
            };
            let has_other = operands
                .iter()
                .any(|operand| !mentions(operand) && self.may_be_kept(operand))
                || !operands.first().is_some_and(|first| mentions(first));
            let own = Flags::DOUBTFUL.when(known::may_fetch(name) && has_other)
                | Flags::DOUBTFUL_IF_SAME_TYPE.when(!operands.iter().all(is_sole));
            operands
                .into_iter()
                .filter(|operand| mentions(operand))
                .fold(own, |doubt, operand| {
                    doubt | self.doubt_about(operand, variables)
                })
        };
        let of_parts = |parts: &mut dyn Iterator<Item = &Expr>| {
            let parts = parts.filter(|part| mentions(part));
            let doubt = parts.fold(Flags::NONE, |doubt, part| {
                doubt | self.doubt_about(part, variables)
            });
            doubt.without(Flags::DOUBTFUL_IF_SAME_TYPE)
        };
        match leaf {
            _ if shape::diverges(leaf) => Flags::NONE,
            _ if !mentions(leaf) => {
                Flags::DOUBTFUL.when(self.may_be_kept(leaf))
                    | Flags::DOUBTFUL_IF_SAME_TYPE.when(is_opaque_call(leaf))
            }
            Expr::Path(_) | Expr::Macro(_) => Flags::NONE,
            Expr::Struct(literal) => of_parts(&mut literal.fields.iter().map(|field| &field.expr)),
            Expr::Tuple(tuple) => of_parts(&mut tuple.elems.iter()),
            Expr::Call(call) if is_constructor(call) => of_parts(&mut call.args.iter()),
            Expr::Call(call) => of_call(
                &shape::called_name(call).unwrap_or_default(),
                call.args.iter().collect(),
            ),
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let wraps = known::kind_of(call) == known::MethodKind::Wraps;
                if wraps {
                    inside(&call.receiver)
                } else {
                    of_call(
                        &name,
                        [&*call.receiver].into_iter().chain(&call.args).collect(),
                    )
                }
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Reference(syn::ExprReference { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. })
            | Expr::Cast(syn::ExprCast { expr: inner, .. }) => inside(inner),
            Expr::Await(future) => inside(&future.base),
            _ => Flags::DOUBTFUL,
        }
    }

    /// Whether the tokens of `expr` name one of the `variables`, be it in a format string.
    pub(super) fn mentions(&self, expr: &Expr, variables: &[usize]) -> bool {
        shape::any_variable_name(&expr.to_token_stream(), &mut |name| {
            variables.iter().any(|&id| self.scope.names[id] == name)
        })
    }

    /// Whether `value` may be an error that existed before.
    pub(super) fn may_be_kept(&self, value: &Expr) -> bool {
        let mut may_be_kept = false;
        shape::for_each_leaf(result_of(value), &mut |leaf| {
            may_be_kept |= match leaf {
                // The name may be that of a variable whose scope has ended.
                Expr::Path(_) if has_branches(value) => !shape::is_constant(leaf),
                Expr::Path(_) => match self
                    .scope
                    .named_by(leaf)
                    .map(|id| &self.scope.variables[id])
                {
                    Some(variable) => {
                        !variable.is_fresh || variable.is_mutable || variable.may_be_kept
                    }
                    None => !shape::is_constant(leaf),
                },
                Expr::MethodCall(call) if self.converts_reference(call) => false,
                Expr::MethodCall(call) if call.method == "clone" || call.method == "into" => {
                    self.may_be_kept(&call.receiver)
                }
                Expr::MethodCall(call) => {
                    let name = call.method.to_string();
                    known::may_fetch(&name)
                        || self.names_error(&call.receiver) && self.may_be_kept(&call.receiver)
                        || !known::is_harmless(&name)
                            && call.args.iter().any(|given| self.may_give_error(given))
                }
                Expr::Call(call)
                    if call.args.len() == 1
                        && shape::called_name(call)
                            .is_some_and(|name| name == "from" || name == "clone") =>
                {
                    self.may_be_kept(&call.args[0])
                }
                Expr::Call(call) => {
                    fetches(call)
                        || !is_constructor(call)
                            && call.args.iter().any(|given| self.may_give_error(given))
                }
                Expr::Reference(reference) => self.may_be_kept(&reference.expr),
                Expr::Try(_) | Expr::Await(_) | Expr::Loop(_) => true,
                Expr::Macro(_) => false,
                other => shape::is_place(other),
            };
        });
        may_be_kept
    }

    /// Whether `call` makes an error from a borrowed parameter that is none, as in `name.into()`.
    pub(super) fn converts_reference(&self, call: &ExprMethodCall) -> bool {
        let variable = (self.scope.named_by(&call.receiver)).map(|id| &self.scope.variables[id]);
        call.method == "into"
            && variable.is_some_and(|variable| {
                variable.is_parameter
                    && variable.holding == Holding::Reference
                    && !variable.may_be_error
            })
    }

    /// Whether an argument may hand its function an older error, which that could give back.
    fn may_give_error(&self, argument: &Expr) -> bool {
        let is_error = match shape::peel(argument) {
            Expr::Reference(reference) => return self.may_give_error(&reference.expr),
            Expr::MethodCall(_) | Expr::Call(_) => true,
            other => self.names_error(other),
        };
        is_error && self.may_be_kept(argument)
    }

    /// Whether a place, or what is fetched from one, seems to be an error that no hold is about.
    fn names_error(&self, expr: &Expr) -> bool {
        match shape::peel(expr) {
            Expr::MethodCall(call) => self.names_error(&call.receiver),
            Expr::Index(index) => self.names_error(&index.expr),
            Expr::Unary(unary) => self.names_error(&unary.expr),
            Expr::Field(field) => known::is_error_name(&field.member.to_token_stream().to_string()),
            name => self.scope.named_by(name).is_some_and(|id| {
                let variable = &self.scope.variables[id];
                let is_outer_error = variable
                    .tracked
                    .as_ref()
                    .is_some_and(|tracked| tracked.content == Content::Error);
                match self.tracked(id).map(|tracked| tracked.content) {
                    None if variable.seems_error || is_outer_error => true,
                    // An `Option` that is unwrapped is taken for a `Result`.
                    None | Some(Content::Result) => self.has_older(&variable.carried),
                    Some(_) => false,
                }
            }),
        }
    }

    /// The `e` in `Error::Io(e)`, `Box::new(e)` or `GaveUp { last: last.unwrap() }`, if it may be a kept error.
    pub(super) fn wrapped_error<'e>(&self, value: &'e Expr) -> Option<&'e Expr> {
        let parts: Vec<&Expr> = match shape::peel(value) {
            Expr::Call(call) if is_constructor(call) => call.args.iter().collect(),
            Expr::Struct(literal) => {
                let fields = literal.fields.iter().filter(|field| field.attrs.is_empty());
                fields.map(|field| &field.expr).collect()
            }
            Expr::MethodCall(call) if call.method == "into" => {
                return self.wrapped_error(&call.receiver);
            }
            Expr::MethodCall(call)
                if known::kind_of(call) == known::MethodKind::Wraps
                    && !shape::is_place(&call.receiver) =>
            {
                vec![&call.receiver]
            }
            _ => return None,
        };
        parts.into_iter().find_map(
            |part| match self.names_error(part) && self.may_be_kept(part) {
                true => Some(part),
                false => self.wrapped_error(part),
            },
        )
    }
}

/// The value of `ok_or_else`'s closure, or else `value`.
pub(super) fn result_of(value: &Expr) -> &Expr {
    if let Expr::Closure(closure) = value {
        &closure.body
    } else {
        value
    }
}

fn has_branches(value: &Expr) -> bool {
    shape::branches(shape::peel(result_of(value)))
}

fn is_literal(expr: &Expr) -> bool {
    matches!(expr, Expr::Lit(_) | Expr::Macro(_)) || shape::is_constant(expr)
}

/// A variant, a tuple struct, or a function such as `Error::new`.
pub(super) fn is_constructor(call: &ExprCall) -> bool {
    let Expr::Path(path) = &*call.func else {
        return false;
    };
    let is_type = |segment: &syn::PathSegment| !shape::is_variable(&segment.ident);
    path.path.segments.iter().rev().take(2).any(is_type) && !fetches(call)
}

pub(super) fn fetches(call: &ExprCall) -> bool {
    shape::called_name(call).is_some_and(|name| known::may_fetch(&name))
}

/// Whether `expr` calls code that could have any error at hand.
fn is_opaque_call(expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => !is_constructor(call),
        Expr::MethodCall(call) => !known::is_harmless(&call.method.to_string()),
        _ => false,
    }
}
