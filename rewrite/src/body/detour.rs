//! An adapter such as `map_err(convert)` runs code between a callee's exit and the site that takes
//! it. The journal's time is read before that code, so that the site can say what came in between.

use super::Rewriter;
use super::source::Source;
use crate::survey::Survey;
use crate::table::{Flag, Origin};
use crate::{emit, shape};
use quote::quote;
use syn::{Expr, ExprMethodCall};

impl Rewriter<'_> {
    /// Notes that code may run after `receiver`, whose error comes from `source`.
    pub(super) fn detour(&mut self, receiver: &mut Expr, mut source: Source) -> Source {
        if source.detour.is_some() {
            return source;
        }
        let receiver = shape::peel_mut(receiver);
        // A constant that went through the hook would no longer be promoted to `'static`.
        let is_computed = match &*receiver {
            Expr::Call(call) => !shape::is_constructor(call),
            other => matches!(other, Expr::MethodCall(_) | Expr::Await(_)),
        };
        if !is_computed || !source.is_open() || source.from.origin == Origin::Held {
            return source.with(Flag::Noisy);
        }
        let start = self.new_local("detour");
        self.body
            .pending
            .push(quote!(let mut #start = __sc::Detour::NONE;));
        // Assigned and not borrowed, so that a future does not keep it.
        let assignment = quote!(#start = __sc::Detour::start());
        emit::operand_hook(receiver, "before", self.user_span(receiver), &[assignment]);
        source.detour = Some(start);
        source
    }

    /// If so, the thread may change, and with it the journal whose time was read.
    pub(super) fn awaits_argument(&self, call: &ExprMethodCall) -> bool {
        let awaits = |argument| Survey::of_expr(argument).awaits > 0;
        self.body.setup.is_async && call.args.iter().any(awaits)
    }
}

impl Source {
    /// For a site that cannot disown every event since the detour began.
    pub(super) fn without_detour(mut self) -> Self {
        match self.detour.take() {
            Some(_) => self.with(Flag::Noisy),
            None => self,
        }
    }
}
