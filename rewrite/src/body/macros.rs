//! Macro calls: rewriting the input of the known ones, and guarding the rest.

use super::Rewriter;
use super::exit::Sink;
use super::scope::{Content, Variable};
use super::source::Source;
use super::walk::Use;
use crate::known::{self, MacroKind};
use crate::macro_input::{Piece, parse_operands, parse_select};
use crate::spans::RestoreSpans;
use crate::syntax::{self, Ungroup};
use crate::table::{self, Action, Flag, Origin};
use crate::{emit, namesakes, shape, survey};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Macro};

impl Rewriter<'_> {
    pub(super) fn macro_expression(&mut self, expr: &mut Expr) {
        if let Expr::Macro(call) = expr {
            self.macro_call(&mut call.mac);
        }
    }

    pub(super) fn macro_statement(&mut self, call: &mut Macro) {
        self.macro_call(call);
        if known::macro_kind(&known::macro_name(call)) != MacroKind::Unknown {
            return;
        }
        // It may declare any name that it is given, and so hide a function or an error variable.
        shape::any_token(&call.tokens, &mut |before, token, after| {
            let is_path = |token| {
                shape::is_punct(token, '.')
                    || shape::is_punct(token, ':') && shape::is_punct(after.get(1), ':')
            };
            let is_use = shape::is_punct(before, '.')
                || shape::is_punct(before, '&')
                || is_path(after.first())
                || matches!(after.first(), Some(TokenTree::Group(_)));
            if let TokenTree::Ident(name) = token
                && !is_use
                && shape::is_variable(name)
            {
                let is_declared = before.is_none()
                    || shape::is_punct(after.first(), '=')
                    || before.is_some_and(|word| word.to_string() == "let");
                self.suspect(name, is_declared);
            }
            false
        });
        // It may also declare a guard of its own, as `defer!` does.
        let guard = Variable {
            level: self.level,
            drops: true,
            ..Variable::default()
        };
        self.scope.declare(&emit::local("__deferred"), guard);
    }

    /// `is_declared` says that the name stands where a macro would expect one to declare.
    fn suspect(&mut self, name: &Ident, is_declared: bool) {
        let mut shadow = Variable {
            level: self.level,
            is_suspected: true,
            is_tainted: true,
            may_drop: true,
            ..Variable::default()
        };
        if let Some(id) = self.scope.find(&name.to_string()) {
            let variable = &mut self.scope.variables[id];
            variable.body = None;
            if !is_declared || variable.tracked.is_none() || variable.level != self.level {
                return;
            }
            variable.is_aliased = true;
            shadow.tracked = variable.tracked.clone();
        }
        self.scope.declare(name, shadow);
    }

    fn macro_call(&mut self, call: &mut Macro) {
        let name = known::macro_name(call);
        let kind = known::macro_kind(&name);
        if kind == MacroKind::Inert {
            return;
        }
        let hides_exit = survey::hides_exit(call);
        let (awaits_seen, may_await) = (self.body.awaits_seen, survey::may_await(call));
        let is_rewritten = match kind {
            MacroKind::Try => self.try_macro(call),
            MacroKind::Expressions | MacroKind::Panics | MacroKind::Assert | MacroKind::Matches => {
                self.operands(call, kind)
            }
            MacroKind::Select => self.select_arms(call, None),
            // Its name may belong to a project's own macro that quotes, so it is changed only for a reason.
            MacroKind::Logs
                if shape::has_exit(&call.tokens)
                    || shape::has_word(&call.tokens, &["trace_of", "full"]) =>
            {
                self.operands(call, kind);
                false
            }
            _ => false,
        };
        self.body.awaits_seen = awaits_seen + usize::from(may_await);
        self.effects += usize::from(may_await);
        if is_rewritten {
            return;
        }
        self.body.temporaries.unlikely += 1;
        let is_opaque = matches!(kind, MacroKind::Unknown | MacroKind::Raises);
        self.has_untraced_closure |= kind == MacroKind::Unknown
            || shape::any_token(&call.tokens, &mut |_, token, _| {
                shape::is_punct(Some(token), '|')
            });
        self.effects += usize::from(kind == MacroKind::Unknown);
        let mentioned = self.mention_tokens(&call.tokens, kind);
        if !hides_exit {
            self.offer_sources(call, kind);
        }
        if hides_exit && self.body.has_guard() {
            let may_call = kind != MacroKind::Raises || shape::has_exit(&call.tokens);
            self.guard(
                call,
                &mentioned,
                is_opaque || kind == MacroKind::Logs,
                may_call,
            );
        }
    }

    /// Lets an `e.full()` in quoted input show the sources of `e`. The hint checks the address, so
    /// it can come before the whole statement.
    fn offer_sources(&mut self, call: &Macro, kind: MacroKind) {
        let mut subject = None;
        shape::any_token(&call.tokens, &mut |before, token, after| {
            let is_full = shape::is_punct(after.first(), '.')
                && after
                    .get(1)
                    .is_some_and(|method| method.to_string() == "full");
            if let TokenTree::Ident(name) = token
                && is_full
                && !shape::is_punct(before, '.')
            {
                subject = Some(name.clone());
            }
            subject.is_some()
        });
        let is_error = |name: &Ident| {
            self.tracked(name)
                .is_some_and(|(_, tracked)| tracked.content != Content::Result)
        };
        if let Some(name) = subject.filter(|name| kind != MacroKind::Unknown && is_error(name)) {
            let site = self.add_site(name.span(), Action::Relay, 0, &Source::unknown());
            self.body
                .arming
                .push((site, quote!(__sc::probe(&#name).__offer();)));
        }
    }

    /// Notes the variables that unparsed tokens name, in format strings too. Returns the tracked ones.
    fn mention_tokens(&mut self, tokens: &TokenStream, kind: MacroKind) -> Vec<usize> {
        let mut mentioned = Vec::new();
        shape::any_token(tokens, &mut |before, token, after| {
            match token {
                TokenTree::Ident(name) if !shape::is_punct(before, '.') => {
                    let is_borrowed =
                        shape::is_punct(before, '&') || shape::is_punct(after.first(), '.');
                    let id = self.scope.find(&name.to_string());
                    let may_change = kind == MacroKind::Unknown
                        || before.is_some_and(|word| word.to_string() == "mut");
                    let usage = match id.map(|id| &self.scope.variables[id]) {
                        Some(variable) if variable.is_mutable && may_change => Use::Write,
                        _ if is_borrowed || kind == MacroKind::Logs => Use::Read,
                        _ => Use::Move,
                    };
                    // The macro may drop its input, so this is no reason to name the variable ourselves.
                    let was_mentioned = id.map(|id| self.scope.variables[id].is_mentioned);
                    self.mention_name(&name.to_string(), usage);
                    if let Some((id, was_mentioned)) =
                        id.zip(was_mentioned).filter(|_| kind == MacroKind::Unknown)
                    {
                        self.scope.variables[id].is_mentioned = was_mentioned;
                    }
                    mentioned.extend(id);
                }
                TokenTree::Literal(text) => {
                    mentioned.extend(self.mention_placeholders(&text.to_string()))
                }
                _ => {}
            }
            false
        });
        mentioned.retain(|&id| self.held_source(id).is_some());
        mentioned
    }

    fn mention_placeholders(&mut self, text: &str) -> Vec<usize> {
        let text = text.replace("{{", "");
        let names = text
            .split('{')
            .skip(1)
            .filter_map(|rest| rest.split_once(['}', ':']))
            .map(|(name, _)| name);
        names
            .filter_map(|name| self.mention_name(name, Use::Read))
            .collect()
    }

    /// Arms the guard with a site for this macro.
    fn guard(&mut self, call: &Macro, mentioned: &[usize], may_raise: bool, may_call: bool) {
        let span = call.path.span();
        let guard = emit::local("__guard");
        self.body.uses_frame = true;
        let handled = match mentioned.last().and_then(|&id| self.held_source(id)) {
            Some(source) if may_raise => {
                let is_error = source
                    .variable
                    .and_then(|id| self.scope.variables[id].tracked.as_ref())
                    .is_some_and(|tracked| tracked.content != Content::Result);
                if is_error {
                    source.with(Flag::Converted)
                } else {
                    source.with(Flag::Loose)
                }
            }
            Some(source) => source.with(Flag::Loose),
            None if may_raise => self.fresh(),
            None => Source::default(),
        };
        let mut source = Source::new(Origin::Macro, None);
        source.from.method = Some(namesakes::real_name(&known::macro_name(call)).to_owned());
        source.from.flags.extend(may_call.then_some(Flag::Callback));
        let mut relay = None;
        if handled.from.origin == Origin::Held {
            source.from.from_body = self.next_number();
            relay = Some((
                handled.argument(),
                table::reference(self.add_site(
                    span,
                    Action::Relay,
                    source.from.from_body,
                    &handled,
                )),
            ));
        }
        let index = self.exit_site(span, &source);
        // The guard fires after the body's variables are dropped.
        self.table.sites[index].flag(Flag::Watched);
        let site = table::reference(index);
        let statement = match relay {
            Some((hold, relay)) => quote!(#guard.__enter_handling(#site, #hold, #relay);),
            None if may_call => quote!(#guard.__enter_timed(#site);),
            None => quote!(#guard.__enter(#site);),
        };
        self.body.arming.push((index, statement));
    }

    fn try_macro(&mut self, call: &mut Macro) -> bool {
        let Ok(mut operand) = syntax::parse_any_edition::<Expr>(call.tokens.clone()) else {
            return false;
        };
        Ungroup.visit_expr_mut(&mut operand);
        self.unhoisted(|this| {
            if this.body.can_fail() {
                this.tried(&mut operand, call.path.span(), "tried")
            } else {
                this.value(&mut operand)
            }
        });
        RestoreSpans.visit_expr_mut(&mut operand);
        call.tokens = operand.into_token_stream();
        true
    }

    /// Rewrites the expressions in a known macro's input. Returns whether that covers all its exits.
    fn operands(&mut self, call: &mut Macro, kind: MacroKind) -> bool {
        let Ok(mut pieces) =
            (|input: ParseStream<'_>| parse_operands(input, kind)).parse2(call.tokens.clone())
        else {
            return false;
        };
        let operand_count = pieces
            .iter()
            .filter(|piece| matches!(piece, Piece::Operand(_)))
            .count();
        if kind == MacroKind::Assert && operand_count < 2 {
            return false;
        }
        let name = known::macro_name(call);
        let usage = if matches!(&*name, "vec" | "anyhow" | "eyre" | "pin" | "ready")
            || name.ends_with("join")
        {
            Use::Move
        } else {
            Use::Read
        };
        let edits = self.edits;
        let (mut is_first, mark) = (true, self.scope.mark());
        for piece in &mut pieces {
            if let Piece::Binding(pattern) = piece {
                self.declare_pattern(pattern, false);
            }
            let Piece::Operand(operand) = piece else {
                continue;
            };
            let is_subject = std::mem::take(&mut is_first);
            self.unhoisted(|this| match operand {
                Expr::Lit(text) => {
                    drop(this.mention_placeholders(&text.to_token_stream().to_string()))
                }
                _ if is_subject && kind == MacroKind::Matches => {
                    this.discard(operand, Action::Discard);
                    this.body.temporaries.unlikely += 1;
                }
                _ if is_subject && name.starts_with("write") => this.place(operand, Use::Write),
                _ if name.contains("assert_")
                    && !shape::is_place(operand)
                    && shape::has_word(&call.tokens, &["Err"]) =>
                {
                    this.discard(operand, Action::Discard);
                }
                _ => this.place(operand, usage),
            });
        }
        self.scope.close(mark);
        self.replace_input(call, &mut pieces, edits)
    }

    /// Returns whether the tokens that were not understood are free of exits.
    fn replace_input(&mut self, call: &mut Macro, pieces: &mut [Piece], edits: usize) -> bool {
        if self.edits > edits {
            for piece in pieces.iter_mut() {
                if let Piece::Operand(expr) | Piece::Arm(expr) = piece {
                    RestoreSpans.visit_expr_mut(expr);
                }
            }
            let pieces = pieces.iter();
            call.tokens = quote!(#(#pieces)*);
        }
        let unparsed: TokenStream = pieces
            .iter()
            .filter(|piece| matches!(piece, Piece::Token(_)))
            .map(ToTokens::to_token_stream)
            .collect();
        self.mention_tokens(&unparsed, MacroKind::Logs);
        !shape::has_exit(&unparsed)
            && !shape::has_macro(&unparsed, &|kind| {
                matches!(
                    kind,
                    MacroKind::Unknown | MacroKind::Raises | MacroKind::Try
                )
            })
    }

    pub(super) fn is_select(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Macro(call) if known::macro_kind(&known::macro_name(&call.mac)) == MacroKind::Select && parse_select.parse2(call.mac.tokens.clone()).is_ok())
    }

    /// Rewrites a `select!` whose value goes to `sink`. Returns whether `expr` is one.
    pub(super) fn select(&mut self, expr: &mut Expr, sink: Sink) -> bool {
        if !self.is_select(expr) {
            return false;
        }
        if let Expr::Macro(call) = expr {
            self.select_arms(&mut call.mac, Some(sink));
        }
        self.awaited();
        true
    }

    fn select_arms(&mut self, call: &mut Macro, sink: Option<Sink>) -> bool {
        let Ok(mut pieces) = parse_select.parse2(call.tokens.clone()) else {
            return false;
        };
        let edits = self.edits;
        // Its futures, and what an arm binds.
        self.body.temporaries.unlikely += 1;
        let mut binding = None;
        for piece in &mut pieces {
            self.unhoisted(|this| match piece {
                Piece::Binding(pattern) => binding = Some(pattern.clone()),
                Piece::Operand(operand) => this.place(operand, Use::Move),
                Piece::Arm(arm) => {
                    let mark = this.scope.mark();
                    binding
                        .take()
                        .iter()
                        .for_each(|pattern| this.declare_pattern(pattern, false));
                    this.flow(arm, sink);
                    this.scope.close(mark);
                }
                Piece::Token(_) => {}
            });
        }
        self.replace_input(call, &mut pieces, edits)
    }
}
