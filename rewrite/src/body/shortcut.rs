//! Code so plain that an event or a hold can be left out, and the trace still be the same.

use super::Rewriter;
use super::exit::Sink;
use super::source::Source;
use crate::patterns::returned_local;
use crate::shape::{self, Variant};
use crate::table::{Action, Flag};
use proc_macro2::Ident;
use syn::{Block, Expr, Stmt};

/// What runs between the event of a matched value and the events of one of its handlers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// A guard or another condition may run before the handler starts.
    Late,
    /// Nothing runs before it starts.
    Prompt,
    /// Nor does anything run inside it.
    Quiet,
}

impl Pace {
    pub(super) fn of(is_late: bool, is_quiet: bool) -> Self {
        match (is_late, is_quiet) {
            (true, _) => Self::Late,
            (false, false) => Self::Prompt,
            (false, true) => Self::Quiet,
        }
    }
}

/// Stands for the hold in a handler whose one event comes straight after that of its subject.
const NO_HOLD: &str = "__adjacent";

pub(super) fn no_hold() -> Ident {
    crate::emit::local(NO_HOLD)
}

pub(super) fn is_no_hold(hold: &Ident) -> bool {
    hold == NO_HOLD
}

/// Whether `expr` only builds a value or jumps, and so runs no code that could record an event.
pub(super) fn is_quiet(expr: &Expr) -> bool {
    match shape::peel(expr) {
        Expr::Path(_) | Expr::Lit(_) | Expr::Continue(_) => true,
        Expr::Call(call) => shape::is_constructor(call) && call.args.iter().all(is_quiet),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_quiet),
        Expr::Struct(literal) => {
            literal.rest.is_none() && literal.fields.iter().all(|field| is_quiet(&field.expr))
        }
        Expr::Return(exit) => exit.expr.as_deref().is_none_or(is_quiet),
        Expr::Break(exit) => exit.expr.as_deref().is_none_or(is_quiet),
        Expr::Block(block) => block.label.is_none() && is_quiet_block(&block.block),
        _ => false,
    }
}

pub(super) fn is_quiet_block(block: &Block) -> bool {
    match &block.stmts[..] {
        [] => true,
        [Stmt::Expr(expr, _)] => is_quiet(expr),
        _ => false,
    }
}

impl Rewriter<'_> {
    /// The sink for the value of a block's last `let`, if that builds the `Result` on the spot and
    /// the block does nothing more than return it.
    pub(super) fn exit_through(&mut self, statements: &[Stmt], sink: Option<Sink>) -> Option<Sink> {
        let (local, value, name) = returned_local(statements)?;
        let mut is_built = true;
        shape::for_each_leaf(value, &mut |leaf| {
            is_built &= shape::is_variant(leaf, Variant::Ok)
                || shape::is_variant(leaf, Variant::Err)
                || shape::diverges(leaf);
        });
        let has_break = || shape::has_word(&quote::quote!(#local), &["break"]);
        let fits = sink == Some(Sink::Exit)
            && local.attrs.is_empty()
            && is_built
            && self.can_keep(value)
            && !has_break();
        fits.then(|| {
            self.returned_variables.push(name.span());
            Sink::ExitThrough(self.returned_variables.len() - 1)
        })
    }

    /// Makes the newest site, a raise, stand for the return of its variable too.
    pub(super) fn fuse(&mut self, sink: Sink) {
        let (Sink::ExitThrough(variable), Some(raise)) = (sink, self.table.sites.last_mut()) else {
            return;
        };
        raise.flag(Flag::Fused);
        let span = self.returned_variables[variable];
        self.add_site(span, Action::Exit, self.body.number, &Source::unknown());
    }
}
