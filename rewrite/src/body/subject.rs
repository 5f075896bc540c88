//! The value that a handler matches, and the one hook that it goes through.

use super::Rewriter;
use super::departure::has_constant;
use super::methods::is_value_macro;
use super::scope::{self};
use super::shortcut::Pace;
use super::source::Source;
use super::statement::declare_hold;
use super::walk::Use;
use crate::emit;
use crate::patterns::{element_pattern, wrapped_pattern};
use crate::shape::{self};
use crate::table::{self, Action, Flag, Origin};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Expr, Pat, Path};

/// What is matched.
pub(super) enum Subject {
    /// A value that will go through a hook.
    Value {
        source: Source,
        span: Span,
        hold: Ident,
        needs_hold: bool,
        /// A later event continues the hook's.
        is_followed: bool,
        /// That of the handler that is being entered.
        pace: Pace,
        is_caught: bool,
        escaping: Vec<usize>,
        caught_at: Option<Span>,
        /// The `Ok` or `Err` of the first pattern that has one.
        variant: Option<Path>,
    },
    /// Anything else. An arm that names `Err` makes its own event from this source.
    Other(Source),
    Tuple(Vec<Subject>),
}

impl Rewriter<'_> {
    /// Rewrites a matched expression, all but its hook.
    pub(super) fn subject(&mut self, expr: &mut Expr, patterns: &[&Pat]) -> Subject {
        let shapes: Vec<&Pat> = patterns
            .iter()
            .flat_map(|pattern| shape::alternatives(pattern))
            .collect();
        let usage = if patterns.iter().any(|pattern| {
            scope::bindings(pattern)
                .iter()
                .any(|name| name.by_ref.is_some() && name.mutability.is_some())
        }) {
            Use::Write
        } else {
            Use::Read
        };
        let is_result = patterns
            .iter()
            .any(|pattern| shape::matches_result(pattern));
        let is_wrapped = shapes
            .iter()
            .any(|pattern| wrapped_pattern(pattern).is_some_and(shape::matches_result));
        self.body.temporaries.unlikely += usize::from(has_constant(expr));
        match expr {
            Expr::Paren(inner) => self.subject(&mut inner.expr, patterns),
            Expr::Reference(reference) if reference.mutability.is_none() => {
                self.subject(&mut reference.expr, patterns)
            }
            Expr::Tuple(tuple) => {
                let count = tuple.elems.len();
                let elements = tuple.elems.iter_mut().enumerate().map(|(index, element)| {
                    let patterns: Vec<&Pat> = shapes
                        .iter()
                        .filter_map(|pattern| element_pattern(pattern, index, count))
                        .collect();
                    if patterns
                        .iter()
                        .any(|pattern| shape::matches_result(pattern))
                    {
                        return self.subject(element, &patterns);
                    }
                    self.value(element);
                    Subject::Other(Source::stored())
                });
                Subject::Tuple(elements.collect())
            }
            _ if is_result && shape::as_name(expr).is_some() => {
                self.mention(expr, usage);
                Subject::Other(self.variable_source(expr))
            }
            _ if shape::is_place(expr) && !is_value_macro(expr)
                || !is_result && !is_wrapped
                || matches!(expr, Expr::Reference(_)) =>
            {
                self.place(
                    expr,
                    if usage == Use::Write {
                        usage
                    } else {
                        Use::Move
                    },
                );
                Subject::Other(Source::stored())
            }
            _ => {
                let span = shape::start(expr);
                let source = self.source(shape::peel_mut(expr));
                // What no pattern takes of it is dropped after the arm.
                self.body.temporaries.likely += 1;
                if source.from.origin == Origin::Held && source.from.flags.is_empty() || !is_result
                {
                    return Subject::Other(if is_result {
                        source
                    } else {
                        source.delayed().without_detour().with(Flag::Nested)
                    });
                }
                let hold = self.new_local("held");
                Subject::Value {
                    source,
                    span,
                    hold,
                    needs_hold: false,
                    is_followed: false,
                    pace: Pace::Late,
                    is_caught: false,
                    escaping: Vec::new(),
                    caught_at: None,
                    variant: shapes.iter().copied().find_map(result_variant).cloned(),
                }
            }
        }
    }

    /// Puts the hook on a matched expression, now that its arms are known.
    pub(super) fn hook_subject(
        &mut self,
        expr: &mut Expr,
        subject: Subject,
        declarations: &mut Vec<TokenStream>,
    ) {
        match (expr, subject) {
            (Expr::Paren(inner), subject) => {
                self.hook_subject(&mut inner.expr, subject, declarations)
            }
            (Expr::Reference(inner), subject) => {
                self.hook_subject(&mut inner.expr, subject, declarations)
            }
            (Expr::Tuple(tuple), Subject::Tuple(subjects)) => {
                for (element, subject) in tuple.elems.iter_mut().zip(subjects) {
                    self.hook_subject(element, subject, declarations);
                }
            }
            (
                expr,
                Subject::Value {
                    source,
                    span,
                    hold,
                    needs_hold,
                    is_followed,
                    is_caught,
                    escaping,
                    caught_at,
                    variant,
                    ..
                },
            ) => {
                let expr = shape::peel_mut(expr);
                if needs_hold || is_followed {
                    let site = self.add_site(span, Action::Keep, 0, &source);
                    escaping
                        .into_iter()
                        .for_each(|id| self.scope.variables[id].keeper = Some(site));
                    let frame = self.matching_frame(expr, &source, variant.as_ref(), declarations);
                    let mut arguments = vec![source.argument(), frame];
                    if needs_hold {
                        arguments.extend([table::reference(site), quote!(&mut #hold)]);
                        declarations.push(declare_hold(&hold));
                    } else {
                        arguments.push(self.locator(site));
                    }
                    let hook = &self.hook_name(if needs_hold { "keep" } else { "matched" });
                    emit::operand_hook(expr, hook, self.user_span(expr), &arguments);
                } else {
                    let action = if is_caught {
                        Action::Catch
                    } else {
                        Action::Discard
                    };
                    self.drop_source(expr, caught_at.unwrap_or(span), action, &source);
                }
                emit::precede(expr, source.confined);
            }
            _ => {}
        }
    }

    /// The frame for a value whose type is known by now, or that is matched against `variant`. The hook
    /// must reach the error if there are filters, or if only its fingerprint can tell where it came from.
    pub(super) fn matching_frame(
        &mut self,
        expr: &mut Expr,
        source: &Source,
        variant: Option<&Path>,
        declarations: &mut Vec<TokenStream>,
    ) -> TokenStream {
        let frame = self.filters();
        if self.context.filters.is_empty() && !source.may_be_sent() {
            return frame;
        }
        let matched = self.new_local("matched");
        declarations.push(quote!(let #matched = __sc::Returns::NEW;));
        emit::call(
            expr,
            "matching",
            self.user_span(expr),
            &[quote!(&#matched)],
            &[],
        );
        // The pattern may be the first thing to say what the type is, and it comes after the hook.
        let inference = variant.map(|variant| quote!(if false {
            match __sc::matching(&#matched, __sc::never()) { #variant { .. } => loop {}, _ => loop {} }
        }));
        quote!(__sc::viewing(#frame, { #inference #matched.__frame::<__sc::Unnamed, _>(()) }))
    }
}

fn result_variant(pattern: &Pat) -> Option<&Path> {
    match pattern {
        Pat::TupleStruct(tuple) if shape::matches_result(pattern) => Some(&tuple.path),
        _ => None,
    }
}

impl Subject {
    /// A tuple's values stay late, since their hooks come between each other.
    pub(super) fn set_pace(&mut self, next: Pace) {
        if let Self::Value { pace, .. } = self {
            *pace = next;
        }
    }

    pub(super) fn at(&mut self, path: &[usize]) -> &mut Self {
        match (self, path) {
            (Self::Tuple(elements), [index, rest @ ..]) => elements[*index].at(rest),
            (subject, _) => subject,
        }
    }

    /// Keeps a loop condition's keys inside it: one that lived across rounds would prolong borrows.
    pub(super) fn confine(&mut self, expr: &mut Expr, keys: Vec<TokenStream>) {
        match self {
            Self::Value { source, .. } => source.confined = keys,
            _ if keys.is_empty() => {}
            _ => {
                // The arms cannot reach the keys, so they must do without.
                *self = Self::Other(Source::unknown().with(Flag::Nested));
                emit::precede(shape::peel_mut(expr), keys);
            }
        }
    }
}
