//! The value that a handler matches.
//!
//! ```text
//! match load() { .. }          let m = mark(); match load() { .. }
//! match (load(), n) { .. }     match (keep(load(), mark, .., &mut held), n) { .. }
//! ```
//!
//! The arms of a `match` on a call take the error themselves, with the mark from before the call,
//! so the value goes through no hook. Where other code may run first, a hook fills a hold.

use super::methods::is_value_macro;
use super::planner::Planner;
use super::scope::Use;
use super::source::{Held, Source, later};
use crate::patterns::{self, element_pattern, wrapped_pattern};
use crate::plan::{Callee, Hook, Step};
use crate::shape::{self, Variant};

use proc_macro2::{Ident, Span};
use smartcatch_protocol::{Action, Flags, Origin};
use syn::{Expr, Pat, Path};

pub(super) enum Scrutinee {
    Value(Box<Value>),
    /// A place. An arm that names `Err` makes its own event from this source.
    Other(Source),
    Tuple(Vec<Scrutinee>),
}

/// A matched value that is no place.
pub(super) struct Value {
    source: Source,
    pub(super) site: usize,
    pub(super) hold: Option<usize>,
    /// Names its type for a filter, if no hook sees it.
    pub(super) type_key: Option<Callee>,
    /// The variable whose error is in the `Ok`.
    pub(super) downcast: Option<usize>,
    /// The `Result` is inside a `Some` or a `Ready`.
    pub(super) is_nested: bool,
    /// The `Ok` or `Err` of the first pattern that has one.
    variant: Option<Path>,
    /// The arms so far leave no `Ok` to later ones.
    pub(super) has_no_ok: bool,
    pub(super) has_no_err: bool,
    pub(super) arms: Arms,
}

/// What the arms so far do with the error.
#[derive(Default)]
pub(super) struct Arms {
    pub(super) is_bound: bool,
    /// A later site or look-up may continue it.
    pub(super) is_followed: bool,
    pub(super) is_printed: bool,
    pub(super) is_examined: bool,
    /// An arm raises another error in its place.
    pub(super) is_replaced: bool,
    /// The first pattern that matches nothing but errors.
    pub(super) caught_at: Option<Span>,
}

impl Value {
    /// The source of an arm's event.
    pub(super) fn arm_source(&self) -> Source {
        match self.hold {
            Some(hold) => Source::held(&Held::variable(hold)),
            None => Source {
                since: self.source.since.clone(),
                callee: later(self.source.callee.clone()),
                previous: Some(self.site),
                ..Source::new(Origin::Variable)
            },
        }
    }

    pub(super) fn note_arm(&mut self, pattern: &Pat) {
        self.has_no_ok |= patterns::covers(pattern, Variant::Ok);
        self.has_no_err |= patterns::covers(pattern, Variant::Err);
    }
}

impl Planner<'_> {
    /// Reads a matched expression. `is_late` says that other code may run before its arm does.
    pub(super) fn scrutinee(&mut self, expr: &Expr, patterns: &[&Pat], is_late: bool) -> Scrutinee {
        let shapes: Vec<&Pat> = patterns
            .iter()
            .flat_map(|pattern| shape::alternatives(pattern))
            .collect();
        let mut names = patterns
            .iter()
            .flat_map(|pattern| patterns::bindings(pattern));
        let writes = names.any(|name| name.by_ref.is_some() && name.mutability.is_some());
        let is_result = patterns
            .iter()
            .any(|pattern| shape::matches_result(pattern));
        let is_nested = !is_result
            && shapes
                .iter()
                .any(|pattern| wrapped_pattern(pattern).is_some_and(shape::matches_result));
        let has_item = !is_result
            && !is_nested
            && self.is_plain_call(expr)
            && shapes.iter().any(|pattern| self.item_in(pattern).is_some());
        let (is_nested, is_late) = (is_nested || has_item, is_late || has_item);
        match expr {
            Expr::Paren(inner) => self.scrutinee(&inner.expr, patterns, is_late),
            Expr::Reference(reference) if reference.mutability.is_none() => {
                self.scrutinee(&reference.expr, patterns, true)
            }
            Expr::Tuple(tuple) => {
                let count = tuple.elems.len();
                let elements = tuple.elems.iter().enumerate().map(|(index, element)| {
                    let patterns: Vec<&Pat> = shapes
                        .iter()
                        .filter_map(|pattern| element_pattern(pattern, index, count))
                        .collect();
                    if patterns
                        .iter()
                        .any(|pattern| shape::matches_result(pattern))
                    {
                        return self.scrutinee(element, &patterns, true);
                    }
                    self.value(element);
                    Scrutinee::Other(Source::new(Origin::Stored))
                });
                Scrutinee::Tuple(elements.collect())
            }
            _ if is_result && shape::as_name(expr).is_some() => {
                self.mention(expr, if writes { Use::Write } else { Use::Read });
                Scrutinee::Other(self.variable_source(expr))
            }
            _ if shape::is_place(expr) && !is_value_macro(expr)
                || !is_result && !is_nested
                || matches!(expr, Expr::Reference(_)) =>
            {
                self.optional_scrutinee(expr, if writes { Use::Write } else { Use::Move });
                Scrutinee::Other(Source {
                    whole: self.part_of(expr),
                    ..Source::new(Origin::Stored)
                })
            }
            _ => {
                let mut source = self
                    .source(shape::inside(expr))
                    .with(Flags::NESTED.when(is_nested));
                if source.variable.is_some()
                    && !source.is_open
                    && source.flags.without(Flags::ADAPTED) == Flags::NONE
                {
                    return Scrutinee::Other(source);
                }
                // Without a mark, or with a mark that an `.await` in a guard would move, only a hook can tell.
                let needs_hook = is_late
                    || self.has_values()
                    || !source.is_open
                    || source.origin == Origin::Variable;
                // Under a hook, a constant would not be promoted to `'static`.
                let is_constant = source.setup.is_empty()
                    && source.origin != Origin::Variable
                    && !self.is_computed(shape::inside(expr))
                    && !is_value_macro(expr);
                let needs_hook = needs_hook && !is_constant;
                let type_key =
                    (!needs_hook && !is_constant && self.context.hides_a_type()).then(|| {
                        let (key, setup) = self.tag(shape::inside(expr));
                        source.setup.extend(setup);
                        later(key)
                    });
                Scrutinee::Value(Box::new(Value {
                    type_key,
                    downcast: self.part_of(expr).filter(|_| is_downcast(expr)),
                    site: self.add_site(shape::start(expr), Action::Keep, 0, &source),
                    hold: needs_hook.then(|| self.new_hold()),
                    variant: shapes.iter().copied().find_map(result_variant).cloned(),
                    source,
                    is_nested,
                    has_no_ok: false,
                    has_no_err: false,
                    arms: Arms::default(),
                }))
            }
        }
    }

    /// The `item` of `Some(item)`, if it is used as a `Result`.
    pub(super) fn item_in<'p>(&self, pattern: &'p Pat) -> Option<&'p Ident> {
        wrapped_pattern(pattern)
            .and_then(patterns::whole_binding)
            .filter(|name| self.body.survey.results.contains(&name.to_string()))
    }

    /// Finishes a matched expression, now that its arms are known. Returns the steps that must come
    /// before the whole `match` or `if`.
    pub(super) fn close_scrutinee(&mut self, expr: &Expr, scrutinee: Scrutinee) -> Vec<Step> {
        match (expr, scrutinee) {
            (Expr::Paren(inner), scrutinee) => self.close_scrutinee(&inner.expr, scrutinee),
            (Expr::Reference(inner), scrutinee) => self.close_scrutinee(&inner.expr, scrutinee),
            (Expr::Tuple(tuple), Scrutinee::Tuple(scrutinees)) => tuple
                .elems
                .iter()
                .zip(scrutinees)
                .flat_map(|(element, scrutinee)| self.close_scrutinee(element, scrutinee))
                .collect(),
            (_, Scrutinee::Value(value)) => self.close_value(shape::inside(expr), *value),
            (_, Scrutinee::Other(source)) => {
                self.set_up(shape::inside(expr), source);
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn close_value(&mut self, expr: &Expr, value: Value) -> Vec<Step> {
        let Value {
            mut source,
            site,
            hold,
            is_nested,
            variant,
            arms,
            ..
        } = value;
        self.number_scrutinee(site, &arms, &source, is_nested, hold.is_some());
        match hold {
            None => return source.setup,
            Some(hold) if arms.is_bound => {
                let hook = self.keeping(source.event(site), hold);
                self.hook_operand(expr, hook);
                if self.has_values() && arms.is_replaced && !arms.is_examined && !is_nested {
                    self.note_text(expr, &mut source, site, variant);
                }
            }
            Some(_) if source.is_open && !is_nested => {
                self.site(site).row.action = Action::Discard;
                let hook = Hook::Take(source.event(site), self.filters());
                self.hook_operand(expr, hook);
            }
            Some(_) => {}
        }
        self.set_up(expr, source);
        Vec::new()
    }
}

fn is_downcast(value: &Expr) -> bool {
    matches!(shape::peel(value), Expr::MethodCall(call) if call.method == "downcast")
}

pub(super) fn result_variant(pattern: &Pat) -> Option<&Path> {
    match pattern {
        Pat::TupleStruct(tuple) if shape::matches_result(pattern) => Some(&tuple.path),
        _ => None,
    }
}

impl Scrutinee {
    pub(super) fn at(&mut self, path: &[usize]) -> &mut Self {
        match (self, path) {
            (Self::Tuple(elements), [index, rest @ ..]) => elements[*index].at(rest),
            (scrutinee, _) => scrutinee,
        }
    }
}
