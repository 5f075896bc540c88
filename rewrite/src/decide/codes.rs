//! Which sites have a code, and in which order they are counted.
//!
//! A code is made from a site's number in its function, and users store codes. So the rules here are
//! fixed, however odd, and nothing but numbering may rest on them. A new kind of site is counted
//! after all the others.

use super::planner::{Planner, Sink};
use super::scope::Holding;
use super::scrutinee::Arms;
use super::source::Source;
use crate::patterns::returned_local;
use crate::shape::{self, Variant};
use crate::table::Numbering;
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags};
use syn::{Expr, ExprMethodCall, Stmt};

impl Planner<'_> {
    /// Whether the `error` of an `Err(error)` is counted as one that existed before.
    pub(super) fn counts_as_stored(&self, error: &Expr) -> bool {
        let variable = |place: &Expr| {
            self.scope
                .root_of(place)
                .map(|id| &self.scope.variables[id])
        };
        match shape::peel(error) {
            Expr::MethodCall(call) if is_fetch(&call.method.to_string()) => true,
            Expr::MethodCall(call) if call.method == "clone" => {
                self.counts_as_stored(&call.receiver)
            }
            Expr::MethodCall(call) if call.method == "into" => {
                let name =
                    variable(&call.receiver).filter(|_| shape::as_name(&call.receiver).is_some());
                !name.is_some_and(|name| name.is_parameter && name.holding == Holding::Reference)
                    && self.counts_as_stored(&call.receiver)
            }
            Expr::Call(call) => matches!(
                shape::called_name(call).as_deref(),
                Some("take" | "replace")
            ),
            Expr::Macro(_) => false,
            name @ Expr::Path(_) => {
                variable(name).is_some_and(|name| !name.counts_as_new || name.is_mutable)
            }
            other => shape::is_place(other),
        }
    }

    pub(super) fn number_in_order(&mut self, site: usize) {
        self.site(site).numbering = self.numbering;
    }

    pub(super) fn number_if_hop(&mut self, site: usize, is_hop: bool) {
        self.site(site).numbering = if is_hop {
            Numbering::Later
        } else {
            Numbering::None
        };
    }

    /// A matched value that nothing follows has its code at the first `Err` pattern, if there is one.
    pub(super) fn number_scrutinee(
        &mut self,
        site: usize,
        arms: &Arms,
        source: &Source,
        is_nested: bool,
        has_hold: bool,
    ) {
        let is_hop = arms.is_followed || arms.is_printed;
        match arms.caught_at.filter(|_| !arms.is_followed) {
            _ if is_nested || !arms.is_followed && !source.is_open => {
                self.number_if_hop(site, is_hop)
            }
            Some(pattern) => {
                self.number_if_hop(site, is_hop);
                let is_counted = self.numbering == Numbering::First;
                self.plan
                    .table
                    .reserved
                    .extend(is_counted.then_some(pattern));
            }
            None => self.flag(
                site,
                Flags::UNLISTED.when(!is_hop && (arms.is_bound || !has_hold)),
            ),
        }
    }

    /// The receiver of `or_else` and its like takes up a number if it `is_counted`, even with no `site`.
    pub(super) fn number_receiver(
        &mut self,
        call: &ExprMethodCall,
        site: Option<usize>,
        is_counted: bool,
    ) {
        match site {
            Some(site) if !is_counted => self.site(site).numbering = Numbering::None,
            None if is_counted => self.plan.table.reserved.push(call.method.span()),
            _ => {}
        }
    }

    /// Counts the sites from `first` on, those of `let result = ..; result` at the end of `statements`,
    /// if each value there is an `Ok` or an `Err`. The variable has one number for each `Err`.
    pub(super) fn number_returned_local(
        &mut self,
        statements: &[Stmt],
        sink: Option<Sink>,
        first: usize,
    ) {
        let Some((local, value, name)) =
            returned_local(statements).filter(|_| matches!(sink, Some(Sink::Exit)))
        else {
            return;
        };
        let (mut is_built, mut errors) = (true, 0);
        shape::for_each_leaf(value, &mut |leaf| {
            errors += usize::from(shape::is_variant(leaf, Variant::Err));
            is_built &= shape::is_variant(leaf, Variant::Ok)
                || shape::is_variant(leaf, Variant::Err)
                || shape::diverges(leaf);
        });
        let has_break = || shape::has_word(&local.to_token_stream(), &["break"]);
        if !is_built || !local.attrs.is_empty() || !self.can_keep(value) || has_break() {
            return;
        }
        let [inner @ .., kept, returned] = &mut self.plan.table.sites[first..] else {
            return;
        };
        let relay = kept.row.from_body;
        let leaves = inner
            .iter_mut()
            .filter(|site| site.row.action == Action::Relay && site.row.body == relay);
        leaves.for_each(|leaf| leaf.numbering = self.numbering);
        if errors == 0 || shape::branches(shape::inside(value)) {
            kept.numbering = Numbering::Last;
        }
        if errors == 0 {
            returned.numbering = Numbering::Last;
        }
        let more = (1..errors).filter(|_| self.numbering == Numbering::First);
        self.plan.table.reserved.extend(more.map(|_| name.span()));
    }
}

/// Whether the receiver of `map_err` and its like is counted as the place where its error is made.
pub(super) fn counts_as_raise(call: &ExprMethodCall, received: &Source, is_followed: bool) -> bool {
    is_followed && received.is_new && !shape::is_place(&call.receiver)
}

/// Whether a variable that starts with `value` is counted as a new error.
pub(super) fn counts_as_new(value: &Expr) -> bool {
    match shape::peel(value) {
        Expr::MethodCall(call) => !is_fetch(&call.method.to_string()),
        name @ Expr::Path(_) => shape::as_name(name).is_none_or(|name| !shape::is_variable(name)),
        other => matches!(
            other,
            Expr::Call(_) | Expr::Struct(_) | Expr::Macro(_) | Expr::Lit(_)
        ),
    }
}

fn is_fetch(method: &str) -> bool {
    const FETCHES: &str = "take pop pop_front pop_back remove swap_remove replace unwrap expect err unwrap_err into_inner get";
    FETCHES.split(' ').any(|fetch| fetch == method)
}
