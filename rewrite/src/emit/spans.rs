//! Keeping the user's expressions the user's.
//!
//! The compiler gives an expression that starts or ends with a generated token the macro's span.
//! That would move the location that a panic reports, and change the edition that decides what a
//! closure captures, when an `if let` drops its temporaries, and whether `let` chains are allowed.

use super::build;
use crate::{hygiene, shape};
use proc_macro2::Span;
use quote::quote;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprParen, Item, LocalInit, Stmt, token};

/// Puts each generated block that is an operand inside tokens with the span of its operator.
pub(crate) struct RestoreSpans;

impl VisitMut for RestoreSpans {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_local_init_mut(&mut self, init: &mut LocalInit) {
        visit_mut::visit_local_init_mut(self, init);
        // The parentheses kept a brace from the `else`; around a hook they would draw a warning.
        if let (Expr::Paren(inner), Some(_)) = (&mut *init.expr, &init.diverge)
            && is_hook(&inner.expr)
        {
            *init.expr = shape::take(&mut inner.expr);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::If(syn::ExprIf { cond: head, .. })
        | Expr::While(syn::ExprWhile { cond: head, .. })
        | Expr::Let(syn::ExprLet { expr: head, .. })
        | Expr::Match(syn::ExprMatch { expr: head, .. })
        | Expr::ForLoop(syn::ExprForLoop { expr: head, .. }) = expr
        {
            release_struct(head);
        }
        match expr {
            Expr::Await(future) => parenthesize(&mut future.base, future.dot_token.span),
            Expr::Binary(binary) => {
                for operand in [&mut binary.left, &mut binary.right] {
                    match &mut **operand {
                        // Parentheses would draw a warning here.
                        Expr::Let(test) if is_generated(&test.expr) => {
                            let user = test.let_token.span;
                            build::call(
                                &mut test.expr,
                                "tag",
                                user,
                                &[quote!(__sc::Callee::NEW)],
                                &[],
                            );
                        }
                        operand => parenthesize(operand, binary.op.span()),
                    }
                }
            }
            Expr::Call(call) => parenthesize(&mut call.func, call.paren_token.span.open()),
            Expr::Cast(cast) => parenthesize(&mut cast.expr, cast.as_token.span),
            Expr::Field(field) => parenthesize(&mut field.base, field.dot_token.span),
            Expr::Index(index) => parenthesize(&mut index.expr, index.bracket_token.span.open()),
            Expr::MethodCall(call) => parenthesize(&mut call.receiver, call.dot_token.span),
            Expr::Reference(reference) => {
                parenthesize(&mut reference.expr, reference.and_token.span)
            }
            Expr::Try(question) => parenthesize(&mut question.expr, question.question_token.span),
            Expr::Unary(unary) => parenthesize(&mut unary.expr, unary.op.span()),
            Expr::If(syn::ExprIf {
                else_branch: Some((keyword, branch)),
                ..
            }) => {
                // An `else` ends the life of its temporaries anyway, in every edition.
                let is_wrapped_if = is_generated(branch);
                if let Expr::Block(block) = &mut **branch
                    && is_wrapped_if
                    && matches!(
                        block.block.stmts.last(),
                        Some(Stmt::Expr(Expr::If(_), None))
                    )
                {
                    block.block.brace_token = token::Brace(keyword.span);
                }
            }
            _ => {}
        }
    }
}

fn is_generated(expr: &Expr) -> bool {
    matches!(expr, Expr::Block(block) if matches!(block.block.stmts.first(), Some(Stmt::Item(Item::Verbatim(_)))))
}

fn is_hook(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(call) if matches!(&*call.func, Expr::Path(hook) if hook.path.segments[0].ident == "__sc"))
}

/// Removes the parentheses that kept a struct literal from the block after it, if a hook now does
/// that and they would draw a warning. The printer adds any that are still needed.
fn release_struct(head: &mut Expr) {
    #[derive(Default)]
    struct Finder {
        is_in_hook: bool,
        has_found: bool,
    }

    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            let was_in_hook = self.is_in_hook;
            self.is_in_hook |= is_hook(expr) || is_generated(expr);
            self.has_found |= self.is_in_hook && matches!(expr, Expr::Struct(_));
            visit::visit_expr(self, expr);
            self.is_in_hook = was_in_hook;
        }
    }

    if let Expr::Paren(inner) = head {
        let mut finder = Finder::default();
        finder.visit_expr(&inner.expr);
        if finder.has_found {
            *head = shape::take(&mut inner.expr);
        }
    }
}

fn parenthesize(operand: &mut Expr, operator: Span) {
    if is_generated(operand) {
        let paren_token = token::Paren(hygiene::located_at(operator, shape::start(operand)));
        let expr = Box::new(shape::take(operand));
        *operand = Expr::Paren(ExprParen {
            attrs: Vec::new(),
            paren_token,
            expr,
        });
    }
}

/// Puts the rewritten body of a closure in a block of the user's that reaches from `bar` to `end`.
///
/// Coverage counts only what lies within a body's span. Two braces share one span, hence the label.
pub(crate) fn enclose_closure_body(body: &mut Expr, bar: Span, end: Span) {
    if !is_generated(body) || matches!(body, Expr::Block(block) if block.label.is_some()) {
        build::enclose(body, Vec::new(), None);
    }
    if let Expr::Block(block) = body {
        block.label = Some(syn::Label {
            name: syn::Lifetime::new("'__body", bar),
            colon_token: syn::Token![:](bar),
        });
        block.block.brace_token = token::Brace(hygiene::located_at(bar, end));
    }
}
