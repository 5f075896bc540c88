//! A first look at one body, for what must be known before rewriting it. Closures and async blocks
//! inside it are bodies of their own.

use crate::context::Context;
use crate::known::{self, MacroKind, MethodKind};
use crate::shape::{self, Variant};
use proc_macro2::TokenTree;
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Local, Macro, Stmt};

#[derive(Default)]
pub(crate) struct Survey {
    /// It has a `?` or an `Err` among its values, or a macro that is known to return errors.
    pub(crate) fails: bool,
    /// It has an `Ok` among its values.
    pub(crate) succeeds: bool,
    /// It has a `Some` or a `None` among its values.
    pub(crate) gives_option: bool,
    /// One of its values is a call, which may or may not give a `Result`.
    pub(crate) returns_call: bool,
    /// One of its values plainly is no `Result`.
    pub(crate) returns_plain: bool,
    /// It has a `return`.
    pub(crate) returns_early: bool,
    /// A macro may leave it unseen.
    pub(crate) needs_guard: bool,
    /// It calls a log macro by its name alone, which may be that of the project's own.
    pub(crate) has_bare_log: bool,
    /// The macros that it calls, also in the input of others.
    macros: Vec<String>,
    pub(crate) awaits: usize,
    /// Variables that are used as a `Result`.
    pub(crate) results: HashSet<String>,
    /// Variables that are unwrapped, or whose `None` would be made into an error.
    pub(crate) required: HashSet<String>,
    /// Variables that may be a `Result`, since a macro compares them with one or is given nothing else.
    pub(crate) in_macros: HashSet<String>,
    /// Variables that are the value of a block or arm.
    pub(crate) yielded: HashSet<String>,
    /// Variables that are borrowed with `&`.
    pub(crate) borrowed: HashSet<String>,
}

impl Survey {
    pub(crate) fn of_block(block: &Block) -> Self {
        let mut survey = Self::default();
        survey.visit_block(block);
        survey.block_values(block);
        survey
    }

    pub(crate) fn of_expr(expr: &Expr) -> Self {
        let mut survey = Self::default();
        survey.visit_expr(expr);
        match shape::peel(expr) {
            Expr::Block(body) => survey.block_values(&body.block),
            _ => survey.values(expr),
        }
        survey
    }

    /// Whether a macro that is known by its name may be the project's own, and leave the body unseen.
    pub(crate) fn has_namesake_exit(&self, context: &Context<'_>) -> bool {
        self.macros.iter().any(|name| context.has_own_exit(name))
    }

    fn block_values(&mut self, block: &Block) {
        if let Some((_, value, _)) = crate::patterns::returned_local(&block.stmts) {
            self.values(value);
        }
        match block.stmts.last() {
            Some(Stmt::Expr(tail, None)) => self.values(tail),
            Some(Stmt::Macro(tail)) if tail.semi_token.is_none() => self.macro_value(&tail.mac),
            _ => {}
        }
    }

    fn values(&mut self, expr: &Expr) {
        shape::for_each_leaf(expr, &mut |leaf| self.gives_option |= builds_option(leaf));
        shape::for_each_leaf(expr, &mut |leaf| match leaf {
            _ if shape::diverges(leaf) => {}
            _ if shape::is_no_result(leaf) => self.returns_plain = true,
            Expr::Call(call) => match shape::built_variant(call) {
                Some(Variant::Ok) => self.succeeds = true,
                Some(Variant::Err) => self.fails = true,
                Some(_) => self.fails |= has_err(&call.args[0]),
                None if shape::is_constructor(call) => self.returns_plain = true,
                None => self.returns_call = true,
            },
            Expr::MethodCall(call) => {
                self.returns_call |= !known::returns_no_result(&call.method.to_string())
            }
            Expr::Macro(call) => self.macro_value(&call.mac),
            Expr::Await(_) | Expr::Loop(_) => self.returns_call = true,
            Expr::Path(_) => {
                let is_result = shape::as_name(leaf)
                    .is_some_and(|name| self.results.contains(&name.to_string()));
                self.returns_call |= is_result;
            }
            _ => {}
        });
    }

    fn macro_value(&mut self, call: &Macro) {
        let name = known::macro_name(call);
        let may_be_result = matches!(
            known::macro_kind(&name),
            MacroKind::Unknown | MacroKind::Select | MacroKind::Raises
        );
        self.returns_call |=
            may_be_result || matches!(&*name, "write" | "writeln" | "try_join" | "dbg");
    }

    /// Notes the `r` of `assert_eq!(r, Ok(1))`, `assert!(matches!(r, Ok(_)))` and `attempt!(r)`.
    fn note_whole_operands(&mut self, call: &Macro, kind: MacroKind) {
        let mut tokens = Vec::from_iter(call.tokens.clone());
        let compares = known::macro_name(call).contains("assert")
            && shape::has_word(&call.tokens, &["Ok", "Err"]);
        if let [TokenTree::Ident(name), _, TokenTree::Group(input), ..] = &tokens[..]
            && name == "matches"
        {
            tokens = Vec::from_iter(input.stream());
        }
        if compares || kind == MacroKind::Unknown && tokens.len() == 1 {
            for operand in tokens.split(|token| shape::is_punct(Some(token), ',')) {
                if let [TokenTree::Ident(name)] = operand {
                    self.in_macros.insert(name.to_string());
                }
            }
        }
    }

    /// Notes the variable at the root of a chain of `Result` methods.
    fn used_as_result(&mut self, expr: &Expr) {
        match shape::peel(expr) {
            Expr::Reference(reference) => self.used_as_result(&reference.expr),
            Expr::Tuple(tuple) => tuple
                .elems
                .iter()
                .for_each(|element| self.used_as_result(element)),
            Expr::MethodCall(call)
                if continues_result(&call.method.to_string(), call.args.len()) =>
            {
                self.used_as_result(&call.receiver);
                if call.method == "and" {
                    self.used_as_result(&call.args[0]);
                }
            }
            other => self
                .results
                .extend(shape::as_name(other).map(ToString::to_string)),
        }
    }

    fn yields(&mut self, expr: &Expr) {
        match shape::peel(expr) {
            Expr::MethodCall(call)
                if continues_result(&call.method.to_string(), call.args.len()) =>
            {
                self.yields(&call.receiver);
                if call.method == "and" {
                    self.yields(&call.args[0]);
                }
            }
            other => self
                .yielded
                .extend(shape::as_name(other).map(ToString::to_string)),
        }
    }
}

fn builds_option(expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => builds_option(&call.func),
        other => shape::as_name(other).is_some_and(|name| name == "Some" || name == "None"),
    }
}

fn has_err(expr: &Expr) -> bool {
    matches!(shape::peel(expr), Expr::Call(call) if match shape::built_variant(call) {
        Some(Variant::Wrapper) => has_err(&call.args[0]),
        other => other == Some(Variant::Err),
    })
}

fn continues_result(method: &str, argument_count: usize) -> bool {
    matches!(
        known::method_kind(method, argument_count),
        MethodKind::Passes | MethodKind::Borrows | MethodKind::And | MethodKind::AndThen
    )
}

fn is_result_method(method: &str, argument_count: usize) -> bool {
    !continues_result(method, argument_count)
        && !matches!(
            known::method_kind(method, argument_count),
            MethodKind::Other | MethodKind::Raises
        )
}

fn requires_some(method: &str, argument_count: usize) -> bool {
    matches!(
        known::method_kind(method, argument_count),
        MethodKind::Unwraps | MethodKind::Raises | MethodKind::Wraps
    )
}

fn takes_result_apart(pattern: &syn::Pat) -> bool {
    shape::matches_result(pattern)
        || shape::alternatives(pattern).iter().any(|pattern| matches!(pattern, syn::Pat::Tuple(tuple) if tuple.elems.iter().any(shape::matches_result)))
}

/// Whether a macro may leave the body in a way that the rewriter cannot hook.
pub(crate) fn hides_exit(call: &Macro) -> bool {
    let name = known::macro_name(call);
    let is_opaque = |kind| matches!(kind, MacroKind::Unknown | MacroKind::Raises);
    match known::macro_kind(&name) {
        MacroKind::Inert => false,
        MacroKind::Unknown | MacroKind::Raises => true,
        // A project's own `error!` often returns one.
        MacroKind::Logs if name == "error" && call.path.segments.len() == 1 => true,
        MacroKind::Try if syn::parse2::<Expr>(call.tokens.clone()).is_err() => true,
        MacroKind::Try => shape::has_macro(&call.tokens, &|kind| {
            is_opaque(kind) || kind == MacroKind::Assert
        }),
        _ => {
            shape::has_exit(&call.tokens)
                || shape::has_macro(&call.tokens, &|kind| {
                    is_opaque(kind) || kind == MacroKind::Try
                })
        }
    }
}

pub(crate) fn is_bare_log(call: &Macro) -> bool {
    known::macro_kind(&known::macro_name(call)) == MacroKind::Logs && call.path.segments.len() == 1
}

/// Whether a macro has a log macro's name but no message, and so may be any of the project's own.
pub(crate) fn only_sounds_like_log(call: &Macro) -> bool {
    is_bare_log(call)
        && !call
            .tokens
            .clone()
            .into_iter()
            .any(|token| matches!(token, proc_macro2::TokenTree::Literal(_)))
}

impl<'ast> Visit<'ast> for Survey {
    fn visit_item(&mut self, _: &'ast Item) {}

    // A macro that stands for a type or a pattern cannot leave the body.
    fn visit_type(&mut self, _: &'ast syn::Type) {}

    fn visit_pat(&mut self, pattern: &'ast syn::Pat) {
        if !matches!(pattern, syn::Pat::Macro(_)) {
            visit::visit_pat(self, pattern);
        }
    }

    fn visit_block(&mut self, block: &'ast Block) {
        if let Some(Stmt::Expr(tail, None)) = block.stmts.last() {
            self.yields(tail);
        }
        visit::visit_block(self, block);
    }

    fn visit_local(&mut self, local: &'ast Local) {
        if let Some(init) = local
            .init
            .as_ref()
            .filter(|_| takes_result_apart(&local.pat))
        {
            self.used_as_result(&init.expr);
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => return,
            Expr::Await(_) => self.awaits += 1,
            Expr::Try(question) => {
                self.fails = true;
                self.used_as_result(&question.expr);
            }
            Expr::Return(exit) => {
                self.returns_early = true;
                exit.expr.iter().for_each(|value| {
                    self.values(value);
                    self.yields(value);
                });
            }
            Expr::Break(exit) => exit.expr.iter().for_each(|value| self.yields(value)),
            Expr::Match(choice) => {
                if choice.arms.iter().any(|arm| takes_result_apart(&arm.pat)) {
                    self.used_as_result(&choice.expr);
                }
                choice.arms.iter().for_each(|arm| self.yields(&arm.body));
            }
            Expr::Let(test) if takes_result_apart(&test.pat) => self.used_as_result(&test.expr),
            Expr::MethodCall(call) => {
                let (method, count) = (call.method.to_string(), call.args.len());
                if is_result_method(&method, count) {
                    self.used_as_result(&call.receiver);
                }
                let required =
                    shape::as_name(&call.receiver).filter(|_| requires_some(&method, count));
                self.required.extend(required.map(ToString::to_string));
            }
            Expr::Reference(reference) => self
                .borrowed
                .extend(shape::as_name(&reference.expr).map(ToString::to_string)),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &'ast Macro) {
        let name = known::macro_name(call);
        let kind = known::macro_kind(&name);
        self.macros.push(name);
        if kind == MacroKind::Inert {
            return;
        }
        self.needs_guard |= hides_exit(call) || only_sounds_like_log(call);
        self.has_bare_log |= is_bare_log(call);
        let has_exit = shape::has_exit(&call.tokens);
        self.returns_early |= has_exit
            || matches!(
                kind,
                MacroKind::Try | MacroKind::Raises | MacroKind::Unknown
            );
        self.fails |= matches!(kind, MacroKind::Try | MacroKind::Raises)
            || has_exit && kind != MacroKind::Unknown;
        if may_await(call) {
            self.awaits += 1;
        }
        self.note_whole_operands(call, kind);
        shape::any_token(&call.tokens, &mut |before, token, after| {
            if let TokenTree::Ident(name) = token {
                let is_called = |is_kind: fn(&str, usize) -> bool| matches!(after, [dot, method, ..] if shape::is_punct(Some(dot), '.') && (0..2).any(|count| is_kind(&method.to_string(), count)));
                self.required
                    .extend(is_called(requires_some).then(|| name.to_string()));
                self.macros
                    .extend(shape::is_punct(after.first(), '!').then(|| name.unraw().to_string()));
                let is_whole_input =
                    before.is_none() && matches!(kind, MacroKind::Try | MacroKind::Matches);
                if is_whole_input
                    || shape::is_punct(after.first(), '?')
                    || is_called(is_result_method)
                {
                    self.results.insert(name.to_string());
                }
            }
            false
        });
    }
}

pub(crate) fn may_await(call: &Macro) -> bool {
    let name = known::macro_name(call);
    matches!(
        known::macro_kind(&name),
        MacroKind::Unknown | MacroKind::Select
    ) || name.ends_with("join")
        || shape::has_word(&call.tokens, &["await"])
}
