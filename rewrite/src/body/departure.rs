//! Destructors run after an exit has been recorded, and can record events of their own. A guard
//! that is dropped after them says which exit the caller gets.

use super::Rewriter;
use super::exit::Sink;
use crate::table::{Action, Flag};
use crate::{emit, shape};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, ExprBlock, Stmt, token};

/// What a body's exits need of the guard.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Departure {
    #[default]
    Unwatched,
    AfterVariables,
    /// Before the 2024 edition, a body's last temporaries outlive all its variables.
    AfterTemporaries,
}

impl Rewriter<'_> {
    /// Has the guard watch the exit `site`, if need be. Returns the hook's frame argument.
    pub(super) fn watched(&mut self, site: usize, frame: TokenStream) -> TokenStream {
        let body = &self.body;
        let has_variables = self.scope.dropping > body.dropping_outside || body.watches_parameters;
        let need = if body.temporaries > 0 {
            Departure::AfterTemporaries
        // A project's own `try!` may carry on, and the next exit must then take the guard over.
        } else if has_variables || body.survey.tries {
            Departure::AfterVariables
        } else {
            return frame;
        };
        self.body.departure = self.body.departure.max(need);
        self.table.sites[site].flag(Flag::Watched);
        let guard = emit::local("__departure");
        quote!((#frame, &mut #guard))
    }

    /// Rewrites the block of a function or an async block.
    pub(super) fn body_block(&mut self, block: &mut Block, sink: Option<Sink>) {
        self.block(block, sink);
        if self.body.departure == Departure::AfterTemporaries || self.rebinds_parameters() {
            end_temporaries_of_block(block, self.body.setup.is_inferred);
        }
    }

    /// Whether the present body moves its parameters to variables, which its guards outlive.
    pub(crate) fn rebinds_parameters(&self) -> bool {
        let body = &self.body;
        body.watches_parameters && (body.departure != Departure::Unwatched || body.has_guard())
    }

    /// The same for the body of a closure, once that is rewritten.
    pub(super) fn end_closure_temporaries(&self, body: &mut Expr) {
        if self.body.departure == Departure::AfterTemporaries {
            match shape::peel_parentheses(body) {
                Expr::Block(body) if body.label.is_none() => {
                    end_temporaries_of_block(&mut body.block, true)
                }
                body => end_temporaries(body, true),
            }
        }
    }

    /// Runs `rewrite` on a closure or async block. Returns whether that may own a captured
    /// variable with a destructor. One that `borrows` owns only what it moves.
    pub(super) fn captures(&mut self, borrows: bool, rewrite: impl FnOnce(&mut Self)) -> bool {
        let declared = self.scope.variables.len();
        let outer = std::mem::replace(&mut self.oldest_used, usize::MAX);
        let moves = self.takes_variable(rewrite);
        let uses = self.oldest_used < declared;
        self.oldest_used = self.oldest_used.min(outer);
        // A macro that is defined inside the function can use variables that it is not given.
        moves || !borrows && (uses || self.body.survey.has_unknown_macro)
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

impl Departure {
    pub(super) fn declaration(self) -> Option<TokenStream> {
        let guard = emit::local("__departure");
        (self != Self::Unwatched).then(|| quote!(let mut #guard = __sc::Departure::NONE;))
    }
}

/// Makes the temporaries of `body` end with it, as an arm's or a statement's do.
///
/// A `match` coerces its arm only to a type that is known beforehand. One that `is_inferred` may be
/// settled by a `return` inside the body.
fn end_temporaries(body: &mut Expr, is_inferred: bool) {
    if is_inferred {
        emit::shield(body, "'__body");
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
