//! Code so plain that an event can be left out, and the trace still be the same.

use super::planner::{Planner, Sink};
use crate::patterns::returned_local;
use crate::shape::{self, Variant};
use quote::ToTokens;
use syn::{Block, Expr, Stmt};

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

impl Planner<'_> {
    /// The sink for the value of a block's last `let`, if that builds the `Result` on the spot and
    /// the block does nothing more than return it.
    pub(super) fn exit_through(&self, statements: &[Stmt], sink: Option<Sink>) -> Option<Sink> {
        let (local, value, name) = returned_local(statements)?;
        let mut is_built = true;
        shape::for_each_leaf(value, &mut |leaf| {
            is_built &= shape::is_variant(leaf, Variant::Ok)
                || shape::is_variant(leaf, Variant::Err)
                || shape::diverges(leaf);
        });
        let has_break = || shape::has_word(&local.to_token_stream(), &["break"]);
        let fits = matches!(sink, Some(Sink::Exit))
            && local.attrs.is_empty()
            && is_built
            && self.can_keep(value)
            && !has_break();
        fits.then(|| Sink::ExitThrough(name.span()))
    }
}
