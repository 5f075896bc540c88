//! The walk that makes a plan's edits, inner expressions first.

use super::spans::{self, RestoreSpans};
use super::tokens::Writer;
use super::{build, logging};
use crate::context::Context;
use crate::pieces::{self, Piece};
use crate::plan::{Edit, Node, Plan, Step};
use crate::table::Table;
use crate::{known, marks, shape};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{AttrStyle, Attribute, Block, Expr, ExprBlock, FieldValue, Item, Macro, Stmt};

/// Edits a function's own body, and starts it with `prelude`.
pub(crate) fn carry_out(
    plan: Plan,
    prelude: Vec<Step>,
    block: &mut Block,
    context: &Context<'_>,
) -> Table {
    let shadows_names = block.stmts.len() > 1 && block.stmts.iter().any(may_declare_items);
    let mut editor = Editor {
        plan,
        context,
        runtime_name: context.runtime_name(),
    };
    editor.visit_block_mut(block);
    RestoreSpans.visit_block_mut(block);
    if shadows_names && !prelude.is_empty() {
        // The body's items and imports must not reach the return type named in the prelude.
        // With generated braces around it, lints would take the whole function for a macro's.
        let inner = Block {
            brace_token: block.brace_token,
            stmts: std::mem::take(&mut block.stmts),
        };
        block.stmts.push(Stmt::Expr(
            Expr::Block(ExprBlock {
                attrs: Vec::new(),
                label: None,
                block: inner,
            }),
            None,
        ));
    }
    build::prepend_to_block(block, editor.writer().steps(&prelude));
    editor.plan.table
}

struct Editor<'a> {
    plan: Plan,
    context: &'a Context<'a>,
    runtime_name: String,
}

impl Editor<'_> {
    fn writer(&self) -> Writer<'_> {
        Writer {
            plan: &self.plan,
            context: self.context,
        }
    }

    fn edit(&self, expr: &mut Expr, edit: &Edit) {
        let writer = self.writer();
        match edit {
            Edit::Hook(hook, span) => writer.hook(expr, hook, *span),
            Edit::Before(steps) => build::precede(expr, writer.steps(steps)),
            Edit::Inside(steps) => build::prepend(expr, writer.steps(steps)),
            Edit::Enclose => build::enclose(expr, Vec::new(), None),
            Edit::Shield(number) => build::shield(expr, &format!("'__value{number}")),
            Edit::ClosureBody(bar, end) => spans::enclose_closure_body(expr, *bar, *end),
            Edit::Else(steps) => {
                let steps = writer.steps(steps);
                if let Expr::If(branch) = expr {
                    // The `if` must end with a token of the user's, or it would change its edition.
                    let block = Block {
                        brace_token: branch.then_branch.brace_token,
                        stmts: steps.into_iter().map(build::statement).collect(),
                    };
                    let otherwise = Expr::Block(ExprBlock {
                        attrs: Vec::new(),
                        label: None,
                        block,
                    });
                    branch.else_branch =
                        Some((syn::Token![else](branch.if_token.span), Box::new(otherwise)));
                }
            }
            Edit::Watch(printed, watch) => logging::watch(expr, *printed, *watch),
            Edit::Logging(logging) => writer.logging(expr, logging),
        }
    }

    /// The steps beside a statement, with the attributes that they must share with it.
    fn beside(&self, statement: &Stmt, steps: Option<Vec<Step>>) -> Vec<Stmt> {
        let Some(steps) = steps else {
            return Vec::new();
        };
        let shared = shared_attributes(shape::statement_attributes(statement));
        let steps = self.writer().steps(&steps).into_iter();
        steps
            .map(|step| build::statement(quote!(#shared #step)))
            .collect()
    }
}

impl VisitMut for Editor<'_> {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    /// The compiler would reject a `skip` on a statement, an expression or an arm.
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !marks::is_skip(attribute, &self.runtime_name));
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        for edit in self
            .plan
            .expressions
            .remove(&Node::of(expr))
            .unwrap_or_default()
        {
            self.edit(expr, &edit);
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut FieldValue) {
        visit_mut::visit_field_value_mut(self, field);
        // In `Failed { error }`, the value may have got a hook.
        if !matches!(field.expr, Expr::Path(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let (mut neighbours, count) = (Vec::new(), block.stmts.len());
        for (index, statement) in block.stmts.iter_mut().enumerate() {
            let node = Node::of(statement);
            match (self.plan.macro_statements.remove(&node), &*statement) {
                (Some(mut expr), Stmt::Macro(call)) => {
                    self.visit_expr_mut(&mut expr);
                    shape::end_macro(&mut expr, call.semi_token);
                    *statement = Stmt::Expr(*expr, call.semi_token);
                }
                _ => self.visit_stmt_mut(statement),
            }
            // A hook around `name! { .. }` is a call, which cannot stand before another statement.
            if let Stmt::Expr(hooked @ Expr::Call(_), None) = statement
                && index + 1 < count
            {
                build::enclose(hooked, Vec::new(), None);
            }
            let steps = [
                self.plan.before_statements.remove(&node),
                self.plan.after_statements.remove(&node),
            ];
            neighbours.push(steps.map(|steps| self.beside(statement, steps)));
        }
        let statements = std::mem::take(&mut block.stmts).into_iter().zip(neighbours);
        block.stmts = statements
            .flat_map(|(statement, [before, after])| {
                before.into_iter().chain([statement]).chain(after)
            })
            .collect();
        let start = self
            .plan
            .block_starts
            .remove(&Node::of(block))
            .unwrap_or_default();
        build::prepend_to_block(block, self.writer().steps(&start));
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let Some(mut pieces) = self.plan.macro_inputs.remove(&Node::of(call)) else {
            return;
        };
        for piece in &mut pieces {
            if let Piece::Operand(expr) | Piece::Arm(expr) = piece {
                self.visit_expr_mut(expr);
                RestoreSpans.visit_expr_mut(expr);
            }
        }
        call.tokens = pieces::join(&mut pieces.into_iter());
    }
}

fn shared_attributes(attributes: &[Attribute]) -> TokenStream {
    let is_shared = |attribute: &&Attribute| {
        let (path, shared) = (attribute.path(), ["cfg", "allow"]);
        let has = |words: &[&str]| shape::has_word(&attribute.to_token_stream(), words);
        matches!(attribute.style, AttrStyle::Outer)
            && (shared.iter().any(|name| path.is_ident(name))
                || path.is_ident("cfg_attr") && has(&shared) && !has(&["expect"]))
    };
    attributes
        .iter()
        .filter(is_shared)
        .map(ToTokens::to_token_stream)
        .collect()
}

fn may_declare_items(statement: &Stmt) -> bool {
    match statement {
        Stmt::Macro(call) => {
            known::macro_kind(&known::macro_name(&call.mac)) == known::MacroKind::Unknown
        }
        other => matches!(other, Stmt::Item(_)),
    }
}
