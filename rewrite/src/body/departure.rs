//! Destructors run after an exit has been recorded, and can record events of their own. A guard
//! that is dropped after them says which exit the caller gets.

use super::Rewriter;
use super::exit::Sink;
use crate::table::{Action, Flag};
use crate::{emit, shape};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, ExprBlock, Stmt, UnOp, token};

/// The values that the statements around may have alive, and that may have destructors.
#[derive(Clone, Copy, Default)]
pub(super) struct Temporaries {
    pub(super) likely: usize,
    /// These are not worth a guard, so an exit that has none for another reason admits to them.
    pub(super) unlikely: usize,
}

impl Temporaries {
    /// Takes over those that outlive an inner expression, which had `inner` alive at its end.
    pub(super) fn outlast(&mut self, inner: Self) {
        self.unlikely += usize::from(inner.likely > self.likely || inner.unlikely > self.unlikely);
    }
}

impl Rewriter<'_> {
    /// Has the guard watch the exit `site`, if need be. Returns the hook's frame argument.
    pub(super) fn watched(&mut self, site: usize, frame: TokenStream) -> TokenStream {
        let body = &self.body;
        let has_variables = self.scope.dropping > body.dropping_outside || body.watches_parameters;
        // A body with a `let` most likely has the guard anyway.
        let Temporaries { likely, unlikely } = body.temporaries;
        let has_temporaries = likely > 0 || unlikely > 0 && body.survey.has_let;
        // A project's own `try!` may carry on, and the next exit must then take the guard over.
        if !has_temporaries && !has_variables && !body.survey.tries {
            if unlikely > 0 {
                self.table.sites[site].flag(Flag::Drops);
            }
            return frame;
        }
        self.body.has_departure = true;
        self.table.sites[site].flag(Flag::Watched);
        let guard = emit::local("__departure");
        quote!((#frame, &mut #guard))
    }

    pub(super) fn declare_departure(&self) -> Option<TokenStream> {
        let guard = emit::local("__departure");
        let is_needed = self.body.has_departure;
        is_needed.then(|| quote!(let mut #guard = __sc::Departure::NONE;))
    }

    /// Whether a guard watches an exit of the present body, from `first_site` on.
    fn watches_since(&self, first_site: usize) -> bool {
        let mut sites = self.table.sites[first_site..].iter();
        sites.any(|site| site.body == self.body.number && site.from.flags.contains(&Flag::Watched))
    }

    /// Rewrites the block of a function or an async block. The temporaries of its tail may outlive
    /// all its variables, so they are made to end before a guard or a moved parameter does.
    pub(super) fn body_block(&mut self, block: &mut Block, sink: Option<Sink>) {
        self.block(block, sink);
        if self.body.setup.keeps_tail {
            self.flag_late_drops(self.body.first_tail_site);
        } else if self.watches_since(self.body.first_tail_site) || self.rebinds_parameters() {
            end_temporaries_of_block(block, self.body.setup.is_inferred);
        }
    }

    /// Whether the present body moves its parameters to variables, which its guards outlive.
    pub(crate) fn rebinds_parameters(&self) -> bool {
        let body = &self.body;
        body.watches_parameters && (body.has_departure || body.has_guard() && body.uses_frame)
    }

    /// Does what [`Self::body_block`] does to a closure's body, rewritten since `first_site`.
    pub(super) fn end_closure_temporaries(&self, body: &mut Expr, first_site: usize) {
        match shape::peel_parentheses(body) {
            Expr::Block(body) if body.label.is_none() && self.watches_since(first_site) => {
                end_temporaries_of_block(&mut body.block, true)
            }
            body if self.watches_since(first_site) => end_temporaries(body, true),
            _ => {}
        }
    }

    /// Runs `rewrite` on a closure or async block. Returns whether that may own a captured
    /// variable with a destructor. Even without `move` it may, since any method may take `self`.
    pub(super) fn captures(&mut self, rewrite: impl FnOnce(&mut Self)) -> bool {
        let declared = self.scope.variables.len();
        let outer = std::mem::replace(&mut self.oldest_used, usize::MAX);
        rewrite(self);
        let uses = self.oldest_used < declared;
        self.oldest_used = self.oldest_used.min(outer);
        // A macro that is defined inside the function can use variables that it is not given.
        uses || self.body.survey.has_unknown_macro
    }

    /// Flags the exits of the present body, from `first_site` on, as followed by destructors that
    /// no guard outlives: those of its parameters, and of what it has captured.
    pub(super) fn flag_late_drops(&mut self, first_site: usize) {
        let exits = self.table.sites[first_site..]
            .iter_mut()
            .filter(|site| site.action == Action::Exit && site.body == self.body.number);
        exits.for_each(|exit| exit.flag(Flag::Drops));
    }
}

/// Whether the value is a constant or a unit struct, or a list with one. Each use makes a new one.
pub(super) fn has_constant(expr: &Expr) -> bool {
    match shape::peel(expr) {
        Expr::Path(path) => {
            shape::last_name(&path.path).is_some_and(|name| !shape::is_variable(name))
                && shape::variant(&path.path).is_none()
        }
        Expr::Tuple(tuple) => tuple.elems.iter().any(has_constant),
        Expr::Array(array) => array.elems.iter().any(has_constant),
        _ => false,
    }
}

/// Whether a `let` with this value may make a temporary last to the end of the block.
pub(super) fn extends_temporary(value: &Expr) -> bool {
    fn is_temporary(borrowed: &Expr) -> bool {
        match shape::peel(borrowed) {
            Expr::Field(field) => is_temporary(&field.base),
            Expr::Index(index) => is_temporary(&index.expr),
            Expr::Lit(_) => false,
            Expr::Path(_) => has_constant(borrowed),
            other => !matches!(other, Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_))),
        }
    }
    let mut extends = false;
    shape::for_each_leaf(value, &mut |leaf| {
        extends |= match leaf {
            Expr::Reference(reference) => is_temporary(&reference.expr),
            Expr::Cast(cast) => extends_temporary(&cast.expr),
            Expr::Tuple(tuple) => tuple.elems.iter().any(extends_temporary),
            Expr::Array(array) => array.elems.iter().any(extends_temporary),
            _ => false,
        }
    });
    extends
}

/// Makes the temporaries of `body` end with it, as an arm's or a statement's do.
///
/// A `match` coerces its arm only to a type that is known beforehand. One that `is_inferred` may be
/// settled by a `return` inside the body.
fn end_temporaries(body: &mut Expr, is_inferred: bool) {
    if is_inferred {
        match body {
            Expr::Block(block) if block.label.is_none() => emit::shield_block(block, "'__body"),
            _ => emit::shield(body, "'__body"),
        }
        let mut exit: syn::ExprReturn = syn::parse_quote!(return);
        exit.expr = Some(Box::new(shape::take(body)));
        let statement = Stmt::Expr(Expr::Return(exit), Some(Default::default()));
        *body = block_of(Default::default(), vec![statement]);
        return;
    }
    let inner = shape::take(body);
    let mut choice: syn::ExprMatch = syn::parse_quote!(match () {
        () => (),
    });
    *choice.arms[0].body = inner;
    *body = Expr::Match(choice);
}

fn end_temporaries_of_block(block: &mut Block, is_inferred: bool) {
    let mut body = block_of(block.brace_token, std::mem::take(&mut block.stmts));
    end_temporaries(&mut body, is_inferred);
    block.stmts.push(Stmt::Expr(body, None));
}

fn block_of(brace_token: token::Brace, stmts: Vec<Stmt>) -> Expr {
    Expr::Block(ExprBlock {
        attrs: Vec::new(),
        label: None,
        block: Block { brace_token, stmts },
    })
}
