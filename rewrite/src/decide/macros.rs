//! Macro calls, and the input of the known ones.
//!
//! ```text
//! vec![load()?]    vec![question(load(), mark, ..)?]
//! ```

use super::assertion::matched_variant;
use super::planner::{Await, Planner, Sink};
use super::scope::{Use, Variable};
use crate::known::{self, MacroKind};
use crate::macro_input::{parse_operands, parse_select};
use crate::pieces::Piece;
use crate::plan::{Node, Step};
use crate::syntax::{self, Ungroup};
use crate::{shape, survey};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Macro};

impl Planner<'_> {
    pub(super) fn macro_statement(&mut self, expr: &Expr, call: &Macro) {
        self.macro_call(expr, call);
        if known::macro_kind(&known::macro_name(call)) != MacroKind::Unknown {
            return;
        }
        // It may declare any name that it is given, and so hide a function or an error variable.
        shape::any_token(&call.tokens, &mut |before, token, after| {
            let is_path = shape::is_punct(after.first(), '.')
                || shape::is_punct(after.first(), ':') && shape::is_punct(after.get(1), ':');
            let is_use = shape::is_punct(before, '.')
                || shape::is_punct(before, '&')
                || is_path
                || matches!(after.first(), Some(TokenTree::Group(_)));
            if let TokenTree::Ident(name) = token
                && !is_use
                && shape::is_variable(name)
            {
                self.suspect(
                    name,
                    before.is_none_or(|word| word.to_string() == "let")
                        || shape::is_punct(after.first(), '='),
                );
            }
            false
        });
    }

    /// A macro that the function defines can change any variable that its rules name.
    pub(super) fn local_macro(&mut self, rules: &Macro) {
        shape::any_variable_name(&rules.tokens, &mut |name| {
            self.macro_names
                .extend(self.scope.find(&name).map(|_| name.clone()));
            if let Some(variable) = self
                .scope
                .find(&name)
                .map(|id| &mut self.scope.variables[id])
            {
                variable.is_tainted |= variable.is_mutable;
            }
            false
        });
    }

    /// `is_declared` says that the name stands where a macro would expect one to declare.
    fn suspect(&mut self, name: &Ident, is_declared: bool) {
        let mut shadow = Variable {
            level: self.level,
            is_suspected: true,
            is_tainted: true,
            ..Variable::default()
        };
        if let Some(id) = self.scope.find(name) {
            let variable = &mut self.scope.variables[id];
            variable.body = None;
            if !is_declared || variable.tracked.is_none() || variable.level != self.level {
                return;
            }
            variable.is_relied_on = true;
            shadow.tracked = variable.tracked.clone();
        }
        self.scope.declare(name, shadow);
    }

    pub(super) fn macro_call(&mut self, expr: &Expr, call: &Macro) {
        let kind = known::macro_kind(&known::macro_name(call));
        let (edits, arming) = (self.counts.edits, self.body.arming.len());
        if kind != MacroKind::Inert {
            self.evaluating_macro(expr, call, kind);
        }
        let is_guarded = matches!(self.body.arming[arming..], [.., Step::Enter { .. }]);
        // An operand that was read has seen to its own macros.
        let is_read = self.plan.macro_inputs.contains_key(&Node::of(call));
        let mut has_own_exit = self.context.has_own_exit(&known::macro_name(call));
        has_own_exit |= !is_read
            && shape::any_token(&call.tokens, &mut |_, token, after| {
                shape::is_punct(after.first(), '!') && self.context.has_own_exit(&token.to_string())
            });
        if has_own_exit && !is_guarded {
            if self.counts.edits == edits {
                self.offer(call, kind);
            }
            self.guard_namesake(call);
        }
    }

    fn evaluating_macro(&mut self, expr: &Expr, call: &Macro, kind: MacroKind) {
        let edits = self.counts.edits;
        let is_read = match kind {
            MacroKind::Try => self.try_macro(expr, call),
            MacroKind::Expressions | MacroKind::Panics | MacroKind::Assert | MacroKind::Matches => {
                self.operands(expr, call, kind)
            }
            MacroKind::Select => self.select_arms(call, None),
            // Its name may belong to a project's own macro that quotes, so it is changed only for a reason.
            MacroKind::Logs
                if shape::has_exit(&call.tokens)
                    || shape::has_word(&call.tokens, &["trace_of", "full"]) =>
            {
                self.operands(expr, call, kind);
                false
            }
            _ => false,
        };
        if survey::may_await(call) {
            self.counts.effects += 1;
            let is_sure = kind == MacroKind::Select
                || known::macro_name(call).ends_with("join")
                || !is_read && shape::has_word(&call.tokens, &["await"]);
            if is_sure && is_read {
                self.disarm();
            }
            self.body.awaits.extend(if is_sure {
                Some(Await::Macro)
            } else {
                (!is_read).then_some(Await::UnknownMacro)
            });
        }
        if !is_read {
            let mentioned = self.mention_tokens(&call.tokens, kind);
            if kind == MacroKind::Unknown {
                self.unknown_assertion(call);
            }
            // A hook among the input would be taken for one of the body's.
            if known::may_trace_body(&known::macro_name(call))
                && self.counts.edits == edits
                && survey::hides_exit(call)
            {
                self.offer(call, kind);
            }
            if survey::hides_exit(call) && self.body.has_guard() {
                self.guard(call, kind, &mentioned);
            } else if survey::only_sounds_like_log(call) && self.body.has_guard() {
                self.numbered_later(|this| this.guard(call, kind, &mentioned));
            } else if kind == MacroKind::Assert {
                self.bare_assertion(expr, call);
            } else if kind == MacroKind::Logs
                && self.body.has_guard()
                && self.body.arming.is_empty()
            {
                self.guard_log(call);
            }
        }
        self.asserted_error(expr, call, kind);
        self.printing_macro(expr, call, kind);
    }

    /// Notes the variables that unparsed tokens name, in format strings too. Returns the tracked ones.
    fn mention_tokens(&mut self, tokens: &TokenStream, kind: MacroKind) -> Vec<usize> {
        let mut mentioned = Vec::new();
        shape::any_token(tokens, &mut |before, token, after| {
            match token {
                TokenTree::Ident(name) if !shape::is_punct(before, '.') => {
                    let Some(id) = self.scope.find(name) else {
                        return false;
                    };
                    let Variable {
                        is_mutable,
                        is_mentioned,
                        body,
                        ..
                    } = self.scope.variables[id];
                    let is_borrowed = shape::is_punct(before, '&')
                        || shape::is_punct(after.first(), '.')
                        || kind == MacroKind::Logs;
                    let may_change = kind == MacroKind::Unknown
                        || before.is_some_and(|word| word.to_string() == "mut");
                    let usage = if is_borrowed { Use::Read } else { Use::Move };
                    self.mention_variable(
                        id,
                        if is_mutable && may_change {
                            Use::Write
                        } else {
                            usage
                        },
                    );
                    // The macro may drop its input, so this is no reason to name the variable ourselves.
                    self.scope.variables[id].is_mentioned =
                        is_mentioned || kind != MacroKind::Unknown;
                    self.lookalikes.extend(body);
                    mentioned.push(id);
                }
                TokenTree::Literal(text) => {
                    mentioned.extend(self.mention_placeholders(&text.to_string()))
                }
                _ => {}
            }
            false
        });
        mentioned.retain(|&id| self.tracked(id).is_some());
        mentioned
    }

    fn mention_placeholders(&mut self, text: &str) -> Vec<usize> {
        let mentioned: Vec<usize> = shape::placeholders(text)
            .iter()
            .filter_map(|name| self.scope.find(name))
            .collect();
        mentioned
            .iter()
            .for_each(|&id| self.mention_variable(id, Use::Read));
        mentioned
    }

    fn try_macro(&mut self, expr: &Expr, call: &Macro) -> bool {
        let Ok(mut operand) = syntax::parse_any_edition::<Expr>(call.tokens.clone()) else {
            return false;
        };
        Ungroup.visit_expr_mut(&mut operand);
        let pieces = vec![Piece::Operand(operand)];
        self.spread_secrets_in(&pieces);
        match &pieces[0] {
            Piece::Operand(operand) if self.body.can_fail() => {
                // The project's own may return another error, or none. So its guard stays armed, and is the hop.
                let is_own = self.context.has_own_exit(&known::macro_name(call));
                let is_guarded = is_own && self.body.has_guard();
                let flags = Flags::DOUBTFUL.when(is_own) | Flags::UNLISTED.when(is_guarded);
                self.tried(operand, call.path.span(), Some(expr), flags)
            }
            Piece::Operand(operand) => self.value(operand),
            _ => {}
        }
        self.plan.macro_inputs.insert(Node::of(call), pieces);
        true
    }

    /// Reads the expressions in a known macro's input. Returns whether that covers all its exits.
    fn operands(&mut self, expr: &Expr, call: &Macro, kind: MacroKind) -> bool {
        let Ok(pieces) =
            (|input: ParseStream<'_>| parse_operands(input, kind)).parse2(call.tokens.clone())
        else {
            return false;
        };
        if kind == MacroKind::Assert && pieces.iter().filter_map(Piece::operand).count() < 2 {
            return false;
        }
        self.spread_secrets_in(&pieces);
        let name = known::macro_name(call);
        let moves = matches!(&*name, "anyhow" | "eyre" | "pin" | "ready") || name.ends_with("join");
        let (edits, mark, mut index) = (self.counts.edits, self.scope.mark(), 0);
        let (is_comparison, is_asserted) = (
            name.contains("assert_") && kind != MacroKind::Assert,
            self.asserted == Some(Node::of(expr)),
        );
        for piece in &pieces {
            if let Piece::Binding(pattern) = piece {
                self.declare_pattern(pattern);
            }
            let Some(operand) = piece.operand() else {
                continue;
            };
            let wants_error = || shape::has_word(&call.tokens, &["Err"]);
            match (operand, index) {
                (Expr::Lit(text), _) => {
                    drop(self.mention_placeholders(&text.to_token_stream().to_string()))
                }
                (_, 0) if kind == MacroKind::Matches && is_asserted => {
                    self.asserted_value(expr, operand, matched_variant(&call.tokens).is_some())
                }
                (_, 0) if kind == MacroKind::Matches => _ = self.discard(operand, Action::Discard),
                (_, 0) if kind == MacroKind::Assert => {
                    self.assertion(expr, |this| this.condition(operand))
                }
                (_, 0) if name.starts_with("write") => self.place(operand, Use::Write),
                (_, 0 | 1) if is_comparison => self.assertion(expr, |this| {
                    this.compared_value(expr, operand, &call.tokens)
                }),
                _ if is_comparison && !shape::is_place(operand) && wants_error() => {
                    _ = self.discard(operand, Action::Discard)
                }
                // Each macro among the elements then has its own offer, and arms the guard in its turn.
                _ if name == "vec" => self.value(operand),
                _ => self.place(operand, if moves { Use::Move } else { Use::Read }),
            }
            index += 1;
        }
        self.scope.close(mark);
        self.replace_input(call, pieces, edits)
    }

    /// Returns whether the tokens that were not understood are free of exits.
    fn replace_input(&mut self, call: &Macro, pieces: Vec<Piece>, edits: usize) -> bool {
        let unparsed: TokenStream = pieces
            .iter()
            .filter(|piece| matches!(piece, Piece::Token(_)))
            .map(ToTokens::to_token_stream)
            .collect();
        if self.counts.edits > edits {
            self.plan.macro_inputs.insert(Node::of(call), pieces);
        }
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

    /// Reads a `select!` whose value goes to `sink`.
    pub(super) fn select(&mut self, call: &Macro, sink: Sink) {
        self.body.awaits.push(Await::Macro);
        self.select_arms(call, Some(sink));
        self.disarm();
        self.body.awaits.push(Await::Macro);
        self.counts.effects += 1;
    }

    fn select_arms(&mut self, call: &Macro, sink: Option<Sink>) -> bool {
        let Ok(pieces) = parse_select.parse2(call.tokens.clone()) else {
            return false;
        };
        self.spread_secrets_in(&pieces);
        let (edits, mut binding) = (self.counts.edits, None);
        for piece in &pieces {
            match piece {
                Piece::Binding(pattern) => binding = Some(pattern),
                Piece::Operand(operand) => self.place(operand, Use::Move),
                Piece::Arm(arm) => {
                    let mark = self.scope.mark();
                    binding
                        .take()
                        .inspect(|pattern| self.declare_pattern(pattern));
                    self.flow(arm, sink);
                    self.scope.close(mark);
                }
                _ => {}
            }
        }
        self.replace_input(call, pieces, edits)
    }
}
