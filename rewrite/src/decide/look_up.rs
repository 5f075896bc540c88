//! `trace_of(&e)` and `e.full()`: telling the runtime which error `e` is.
//!
//! ```text
//! trace_of(&e)    trace_of(hinted(&e, held.__since()))
//! ```

use super::planner::Planner;
use super::scope::Use;
use crate::plan::{Hint, Hook, Since};
use crate::shape;
use smartcatch_protocol::Flags;
use syn::Expr;

pub(super) fn is_look_up(expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => {
            call.args.len() == 1 && shape::called_name(call).is_some_and(|name| name == "trace_of")
        }
        Expr::MethodCall(call) => call.args.is_empty() && call.method == "full",
        _ => false,
    }
}

impl Planner<'_> {
    pub(super) fn look_up(&mut self, expr: &Expr) {
        self.counts.effects += 1;
        let (subject, wants_sources) = match expr {
            Expr::Call(call) => (&call.args[0], false),
            Expr::MethodCall(call) => (&*call.receiver, true),
            _ => return,
        };
        let variable = match shape::peel(subject) {
            Expr::Reference(reference) => &reference.expr,
            other => other,
        };
        let Some((name, id)) = shape::as_name(variable).zip(self.scope.named_by(variable)) else {
            return self.place(subject, Use::Read);
        };
        self.mention_variable(id, Use::Read);
        let (since, offers_sources) = (self.since_of(id), wants_sources && self.may_borrow(id));
        self.scope.variables[id].is_relied_on |= since.is_some();
        let is_opaque = self.scope.variables[id]
            .made
            .is_some_and(|made| made.has(Flags::OPAQUE));
        if since.is_some() || offers_sources {
            self.hook_operand(
                expr,
                Hook::Hinted(Hint {
                    name: name.clone(),
                    since: match since {
                        Some(since) if is_opaque => Since::Doubted(Box::new(since)),
                        since => since.unwrap_or_default(),
                    },
                    offers_sources,
                }),
            );
        }
    }

    /// The event of a variable's error, for a hook that has no site to carry the doubt.
    pub(super) fn since_of(&self, id: usize) -> Option<Since> {
        Some(Since::OfVariable(
            Box::new(self.tracked(id)?.held.since.clone()),
            id,
        ))
    }
}
