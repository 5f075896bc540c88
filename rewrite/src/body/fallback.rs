//! Closures that are given an error, as by `map_err`, `or_else` and `unwrap_or_else`.
//!
//! They capture nothing new: each takes the error from the relay that comes just before it.

use super::Rewriter;
use super::claim::Arm;
use super::methods::Role;
use super::source::Source;
use super::subject::Subject;
use crate::table::{self, Action, Flag};
use quote::quote;
use syn::spanned::Spanned;
use syn::{ExprClosure, Pat};

impl Rewriter<'_> {
    /// Rewrites a closure that is given the error from `source`. Returns whether it has an event for it.
    pub(super) fn handler_closure(
        &mut self,
        closure: &mut ExprClosure,
        source: Source,
        role: Role,
    ) -> bool {
        let (number, can_fail) = match role {
            Role::Fallback { body } => (body, true),
            Role::Conversion { .. } | Role::End => (self.next_number(), false),
        };
        let parameter = closure.inputs[0].clone();
        let mut has_event = false;
        // A closure that gives a `Result` for another reason must still hook all its exits or none.
        let can_fail = if can_fail {
            Some(true)
        } else {
            matches!(role, Role::Conversion { .. }).then_some(false)
        };
        self.closure_with(closure, number, can_fail, |this, body, sink| {
            let span = parameter.span();
            let mut caught: Pat = syn::parse_quote_spanned!(span=> Err(_));
            if let Pat::TupleStruct(caught) = &mut caught {
                caught.elems[0] = parameter;
            }
            let mut subject = Subject::Other(source);
            let arm = this.enter(&caught, &mut subject);
            let (site, hold, effects) =
                (arm.claims[0].site, arm.claims[0].hold.clone(), this.effects);
            let Role::Conversion { relay, converts } = role else {
                this.flow(body, sink);
                let is_needed = this.needs_event(&arm);
                let start = this.leave(arm, &mut subject, false);
                has_event = is_needed;
                return if is_needed { start } else { Vec::new() };
            };
            this.derived(body, Self::value);
            has_event = this.effects > effects || this.needs_event(&arm);
            let mut start = this.leave(arm, &mut subject, false);
            if !has_event {
                this.table.sites[site].action = Action::Relay;
                return Vec::new();
            }
            this.table.sites[site].action = Action::Keep;
            let relayed = if converts {
                Source::held(&hold, None).with(Flag::Converted)
            } else {
                Source::held(&hold, None)
            };
            let relay = table::reference(this.add_site(span, Action::Relay, relay, &relayed));
            let conversion = this.new_local("conversion");
            start.push(quote!(let #conversion = __sc::Conversion { held: &#hold, relay: #relay };));
            start
        });
        has_event
    }

    fn needs_event(&self, arm: &Arm) -> bool {
        let mut variables = arm
            .claims
            .iter()
            .flat_map(|claim| &claim.variables)
            .map(|&id| &self.scope.variables[id]);
        self.effects > arm.effects
            || self.body.handlers[arm.handlers..]
                .iter()
                .any(|handling| handling.is_used)
            || variables.any(|variable| {
                variable.escapes || variable.is_aliased || !variable.dependents.is_empty()
            })
    }
}
