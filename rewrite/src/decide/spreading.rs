//! In a build with values: the variables that a secret spreads to, as `key` in `for key in &api_keys`.

use super::local::parts;
use super::planner::Planner;
use crate::pieces::Piece;
use crate::plan::Node;
use crate::{known, patterns, shape};
use proc_macro2::TokenTree;
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Pat, PatIdent};

impl Planner<'_> {
    /// Finds them in the code that `visit` shows, before that is planned.
    pub(super) fn spread_secrets(&mut self, visit: impl FnOnce(&mut Spreading<'_>)) {
        if self.has_values() {
            let mut spreading = Spreading {
                planner: self,
                declared: Vec::new(),
                secret: Vec::new(),
                names: HashSet::new(),
            };
            visit(&mut spreading);
            let (all, secret) = (spreading.declared, spreading.secret);
            // A macro's input that was dropped may have been at the same address.
            all.iter()
                .for_each(|(_, node)| _ = self.secret_bindings.remove(node));
            self.secret_bindings.extend(secret);
        }
    }

    /// The same for a macro's input, which is parsed only when it is met.
    pub(super) fn spread_secrets_in(&mut self, pieces: &[Piece]) {
        self.spread_secrets(|spreading| {
            let mut awaited: Option<&Pat> = None;
            for piece in pieces {
                match piece {
                    Piece::Operand(code) | Piece::Arm(code) => {
                        spreading.visit_expr(code);
                        awaited
                            .take()
                            .inspect(|pattern| spreading.bind(pattern, code));
                    }
                    // In `select!`, its future comes next.
                    Piece::Binding(pattern) => awaited = Some(pattern),
                    _ => {}
                }
            }
        });
    }
}

pub(super) struct Spreading<'a> {
    planner: &'a Planner<'a>,
    /// Each variable so far.
    declared: Vec<(String, Node)>,
    /// Those that have a secret, and their names.
    secret: Vec<Node>,
    names: HashSet<String>,
}

impl Spreading<'_> {
    /// A condition that only tests a secret passes nothing of it on.
    fn has_secret(&self, value: &Expr) -> bool {
        let mut has = false;
        shape::for_each_leaf(value, &mut |leaf| {
            has |= self.planner.names_secret_or(leaf, &self.names)
        });
        has
    }

    fn bind(&mut self, pattern: &Pat, value: &Expr) {
        self.visit_pat(pattern);
        for (pattern, value) in parts(pattern, value) {
            self.mark(pattern, self.has_secret(value));
        }
    }

    fn mark(&mut self, pattern: &Pat, is_secret: bool) {
        for name in patterns::bindings(pattern)
            .into_iter()
            .filter(|_| is_secret)
        {
            self.names.insert(name.ident.to_string());
            self.secret.push(Node::of(name));
        }
    }

    /// A secret is put into a variable that was declared before.
    fn fill(&mut self, variable: String) {
        let named = self.declared.iter().filter(|(name, _)| *name == variable);
        self.secret.extend(named.map(|&(_, node)| node));
        self.names.insert(variable);
    }
}

impl<'ast> Visit<'ast> for Spreading<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_pat_ident(&mut self, name: &'ast PatIdent) {
        self.declared.push((name.ident.to_string(), Node::of(name)));
        visit::visit_pat_ident(self, name);
    }

    fn visit_field_pat(&mut self, field: &'ast syn::FieldPat) {
        self.visit_pat(&field.pat);
        self.mark(&field.pat, self.planner.names_secret(&field.member));
    }

    fn visit_pat_tuple_struct(&mut self, variant: &'ast syn::PatTupleStruct) {
        for field in &variant.elems {
            self.visit_pat(field);
            self.mark(field, self.planner.names_secret(&variant.path));
        }
    }

    fn visit_local(&mut self, local: &'ast syn::Local) {
        let Some(init) = &local.init else {
            return self.visit_pat(&local.pat);
        };
        self.visit_local_init(init);
        self.bind(&local.pat, &init.expr);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let mut tokens = (call.tokens.clone().into_iter()).skip_while(|token| {
            shape::is_punct(Some(token), '&')
                || matches!(token, TokenTree::Ident(word) if word == "mut")
        });
        if known::macro_name(call).starts_with("write")
            && let Some(TokenTree::Ident(text)) = tokens.next()
            && shape::is_punct(tokens.next().as_ref(), ',')
            && self.planner.names_secret_or(&call.tokens, &self.names)
        {
            self.fill(text.to_string());
        }
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        let mut filled = None;
        match expr {
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                return self.bind(&test.pat, &test.expr);
            }
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                self.bind(&each.pat, &each.expr);
                return self.visit_block(&each.body);
            }
            Expr::Match(choice) => {
                self.visit_expr(&choice.expr);
                return choice.arms.iter().for_each(|arm| {
                    self.bind(&arm.pat, &choice.expr);
                    self.visit_expr(&arm.body);
                });
            }
            Expr::MethodCall(call) => {
                for argument in &call.args {
                    match argument {
                        Expr::Closure(closure) => (closure.inputs.iter())
                            .for_each(|input| self.mark(input, self.has_secret(&call.receiver))),
                        _ if call.method.to_string().starts_with("push") => {
                            filled = Some((&*call.receiver, argument))
                        }
                        _ => {}
                    }
                }
            }
            Expr::Assign(set) => filled = Some((&set.left, &set.right)),
            Expr::Binary(add) if matches!(add.op, BinOp::AddAssign(_)) => {
                filled = Some((&add.left, &add.right))
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
        if let Some((place, value)) = filled
            && let Some(variable) = shape::as_name(place)
            && self.has_secret(value)
        {
            self.fill(variable.to_string());
        }
    }
}
