//! What an error value is made from. A short list of forms is proof; for the rest, the runtime weighs evidence.
//!
//! ```text
//! Error::Io(e)              fact: a variant around the caught error
//! wrap(e)                   OPAQUE: fact, unless `wrap` has met another error
//! Error::Gave(last)         MAYBE_OLDER: new, and may hold an older error
//! Fault::graver(older, e)   OPAQUE | MAYBE_OLDER: may be either error, whatever it is called
//! ```

use super::planner::Planner;
use super::scope::{Content, Holding, Tracked};
use crate::known::{self, MacroKind, MethodKind};
use crate::plan::Since;
use crate::shape;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use smartcatch_protocol::Flags;
use std::ops::BitOr;
use syn::Expr;

/// What goes into a value.
#[derive(Clone, Copy, Default)]
struct Inputs {
    /// The caught error, or a part of it.
    error: bool,
    /// A value in which another error may be.
    other: bool,
    /// Such a value that the function was given.
    parameter: bool,
    /// Another error that the function has caught, even if only as text.
    rival: bool,
    /// They pass through code that is not seen here.
    call: bool,
}

impl BitOr for Inputs {
    type Output = Self;

    fn bitor(self, more: Self) -> Self {
        Self {
            error: self.error || more.error,
            other: self.other || more.other,
            parameter: self.parameter || more.parameter,
            rival: self.rival || more.rival,
            call: self.call || more.call,
        }
    }
}

impl Inputs {
    const NONE: Self = Self {
        error: false,
        other: false,
        parameter: false,
        rival: false,
        call: false,
    };
    const OTHER: Self = Self {
        other: true,
        ..Self::NONE
    };
    const CALL: Self = Self {
        call: true,
        ..Self::NONE
    };

    /// Those of text that is made from these. It is new, whatever it tells of.
    fn as_text(self) -> Self {
        Self {
            error: self.error,
            rival: self.rival,
            ..Self::NONE
        }
    }
}

/// Reads one value, after the walk has.
struct Reader<'a> {
    planner: &'a Planner<'a>,
    /// The hold of the caught error.
    own: Option<&'a Since>,
    /// The variables from this one on are declared inside the value.
    first: usize,
}

impl Planner<'_> {
    /// How sure it is that `value` is new, or is made from the error of the hold `own`. The variables
    /// that it declares start at `first`.
    pub(super) fn derivation(&self, value: &Expr, own: Option<&Since>, first: usize) -> Flags {
        let value = result_of(value);
        let jumps = shape::branches(shape::peel(value))
            && shape::has_word(&value.to_token_stream(), &["break"]);
        Reader {
            planner: self,
            own,
            first,
        }
        .flags(value)
            | (Flags::OPAQUE | Flags::MAYBE_OLDER).when(jumps)
    }

    /// Whether a parameter that the function owns goes into `value`.
    pub(super) fn has_parameter(&self, value: &Expr, first: usize) -> bool {
        Reader {
            planner: self,
            own: None,
            first,
        }
        .inputs(result_of(value))
        .parameter
    }

    /// The variable of whose error `value` is a part, as in `&e.source` or `e.downcast_ref()`.
    pub(super) fn part_of(&self, value: &Expr) -> Option<usize> {
        match shape::peel(value) {
            Expr::Field(syn::ExprField { base: whole, .. })
            | Expr::Reference(syn::ExprReference { expr: whole, .. })
            | Expr::Unary(syn::ExprUnary { expr: whole, .. }) => self.part_of(whole),
            Expr::MethodCall(call) if call.args.is_empty() => self.part_of(&call.receiver),
            name => (self.scope.named_by(name)).filter(|&id| {
                self.tracked(id)
                    .is_some_and(|own| own.content != Content::Result)
            }),
        }
    }

    /// Ties the variables from `first` on, which a pattern has taken out of `whole`, to its error.
    pub(super) fn bind_parts(&mut self, first: usize, whole: Option<usize>) {
        let Some(whole) = whole.map(|id| &self.scope.variables[id]) else {
            return;
        };
        let tracked = (whole.tracked.clone()).map(|own| Tracked {
            content: Content::Derived,
            ..own
        });
        let (is_tainted, made) = (whole.is_tainted || whole.is_mutable, whole.made);
        for part in self.scope.variables[first..]
            .iter_mut()
            .filter(|part| !part.is_suspected)
        {
            (part.tracked, part.is_tainted, part.made, part.is_part) =
                (tracked.clone(), is_tainted, made, true);
        }
    }
}

impl Reader<'_> {
    fn flags(&self, value: &Expr) -> Flags {
        let mut flags = Flags::NONE;
        shape::for_each_leaf(value, &mut |leaf| flags |= self.flags_of_leaf(leaf));
        flags
    }

    fn flags_of_leaf(&self, leaf: &Expr) -> Flags {
        let inputs = self.inputs(leaf);
        match parts_of(leaf) {
            // It tells of another error than the one that it replaces.
            _ if inputs.rival && !inputs.error && !inputs.other && self.own.is_some() => {
                Flags::DOUBTFUL
            }

            // One part that surely has the error is enough.
            Some(parts) if inputs.error => (parts.into_iter())
                .filter(|part| self.inputs(part).error)
                .map(|part| self.flags(part))
                .min_by_key(|flags| flags.names().count())
                .unwrap_or_default(),
            Some(_) => Flags::MAYBE_OLDER.when(inputs.other),
            None if inputs.other => Flags::OPAQUE | Flags::MAYBE_OLDER,
            None => Flags::OPAQUE.when(inputs.error && inputs.call),
        }
    }

    fn all<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Inputs {
        let each = operands.into_iter().map(|operand| self.inputs(operand));
        each.fold(Inputs::NONE, BitOr::bitor)
    }

    fn inputs(&self, value: &Expr) -> Inputs {
        let value = shape::peel(value);
        if let Some(parts) = parts_of(value) {
            return self.all(parts);
        }
        match value {
            _ if shape::diverges(value) => Inputs::NONE,
            Expr::Lit(_) => Inputs::NONE,
            Expr::Path(_) => {
                shape::as_name(value).map_or(Inputs::NONE, |name| self.of_name(&name.to_string()))
            }
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Cast(syn::ExprCast { expr: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Reference(syn::ExprReference { expr: inner, .. })
            | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => self.inputs(inner),
            Expr::Binary(binary) => self.all([&*binary.left, &binary.right]),
            // With nothing to go on, it may hand out what a static has kept.
            Expr::Call(call) if call.args.is_empty() => Inputs::OTHER,
            Expr::Call(call) => self.all(&call.args) | self.inputs(&call.func) | Inputs::CALL,
            Expr::MethodCall(call) if call.method == "to_string" => {
                self.inputs(&call.receiver).as_text()
            }
            Expr::MethodCall(call) if is_static(&call.receiver) => Inputs::OTHER,
            Expr::MethodCall(call) if known::kind_of(call) == MethodKind::Extracts => {
                let result = self.inputs(&call.receiver) | Inputs::CALL;
                Inputs {
                    other: result.other || !result.error,
                    ..result
                }
            }
            Expr::MethodCall(call) => {
                self.all(&call.args) | self.inputs(&call.receiver) | Inputs::CALL
            }
            Expr::Macro(call) if formats(&call.mac) => self.of_tokens(&call.mac.tokens).as_text(),
            Expr::Macro(call) => self.of_tokens(&call.mac.tokens) | Inputs::CALL,
            // Its parameters come from the other operands of the call that it is given to.
            Expr::Closure(closure) => {
                self.of_tokens_except(
                    &closure.body.to_token_stream(),
                    &closure.inputs.to_token_stream(),
                ) | Inputs::CALL
            }
            Expr::If(_) | Expr::Match(_) | Expr::Block(_) | Expr::Unsafe(_) => {
                let mut inputs = Inputs::NONE;
                shape::for_each_leaf(value, &mut |leaf| inputs = inputs | self.inputs(leaf));
                inputs
            }
            other => self.of_tokens(&other.to_token_stream()) | Inputs::OTHER,
        }
    }

    fn of_tokens(&self, tokens: &TokenStream) -> Inputs {
        self.of_tokens_except(tokens, &TokenStream::new())
    }

    fn of_tokens_except(&self, tokens: &TokenStream, bound: &TokenStream) -> Inputs {
        let mut inputs = Inputs::NONE;
        shape::any_variable_name(tokens, &mut |name| {
            if !shape::has_word(bound, &[&name]) {
                inputs = inputs | self.of_name(&name);
            }
            false
        });
        inputs
    }

    /// The scopes inside the value have ended, so the name may be that of any of their variables.
    fn of_name(&self, name: &str) -> Inputs {
        let scope = &self.planner.scope;
        let inner = (self.first..scope.names.len()).filter(|&id| scope.names[id] == name);
        let each = inner.chain(scope.find(name)).map(|id| self.of_variable(id));
        each.fold(Inputs::NONE, BitOr::bitor)
    }

    fn of_variable(&self, id: usize) -> Inputs {
        let variable = &self.planner.scope.variables[id];
        let is_own =
            |own: &Tracked| own.content != Content::Result && Some(&own.held.since) == self.own;
        let made = variable.made.unwrap_or_default();
        if variable.tracked.as_ref().is_some_and(is_own) {
            return Inputs {
                error: true,
                other: made.has(Flags::MAYBE_OLDER) || variable.is_tainted,
                call: made.has(Flags::OPAQUE),
                ..Inputs::NONE
            };
        }
        let is_new = variable.made == Some(Flags::NONE)
            && !variable.is_mutable
            && variable.tracked.is_none();
        let other = !is_new && !variable.is_plain;
        Inputs {
            other,
            parameter: other && variable.is_parameter && variable.holding != Holding::Reference,
            rival: variable
                .tracked
                .as_ref()
                .is_some_and(|own| own.content != Content::Result),
            ..Inputs::NONE
        }
    }
}

/// The value of `ok_or_else`'s closure, or else `value`.
pub(super) fn result_of(value: &Expr) -> &Expr {
    match value {
        Expr::Closure(closure) => &closure.body,
        other => other,
    }
}

/// What a variant, a struct, a tuple or an array is built from.
fn parts_of(value: &Expr) -> Option<Vec<&Expr>> {
    Some(match shape::peel(value) {
        Expr::Call(call) if shape::is_constructor(call) => call.args.iter().collect(),
        Expr::Struct(literal) => (literal.fields.iter().map(|field| &field.expr))
            .chain(literal.rest.as_deref())
            .collect(),
        Expr::Tuple(tuple) => tuple.elems.iter().collect(),
        Expr::Array(array) => array.elems.iter().collect(),
        _ => return None,
    })
}

/// Whether a known macro starts with a format string.
fn formats(call: &syn::Macro) -> bool {
    let kind = known::macro_kind(&known::macro_name(call));
    kind == MacroKind::Inert
        || matches!(kind, MacroKind::Expressions)
            && matches!(
                call.tokens.clone().into_iter().next(),
                Some(TokenTree::Literal(_))
            )
}

fn is_static(value: &Expr) -> bool {
    shape::as_name(value).is_some_and(|name| !name.to_string().contains(char::is_lowercase))
}
