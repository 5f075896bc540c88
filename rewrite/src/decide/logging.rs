//! Macros that print or log an error, after which its trace is due.

use super::planner::Planner;
use super::scope::Content;
use crate::known::{self, MacroKind, MethodKind};
use crate::macro_input::{Piece, parse_operands};
use crate::plan::{Edit, Hook, Node, Printed, Since, Step};
use crate::shape;
use proc_macro2::{Ident, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Member, Stmt, Token};

/// An operand of a macro that formats, and the variable that it shows.
struct Shown<'a> {
    variable: usize,
    /// `None` for a name in the format string.
    operand: Option<&'a Expr>,
    /// The macro takes the operand's text for the name of a field.
    is_quoted: bool,
    /// All that the macro does with the variable is to format it.
    is_formatted: bool,
}

impl Planner<'_> {
    /// After a known macro has been read.
    pub(super) fn printing_macro(&mut self, expr: &Expr, call: &Macro, kind: MacroKind) {
        let name = known::macro_name(call);
        let is_log = kind == MacroKind::Logs && !name.contains("span");
        let prints = is_log
            || name.contains("print") && kind == MacroKind::Expressions
            || name.starts_with("write") && self.writes_out(call);
        // A project's own `error!` may build an error, as those of some libraries do.
        let may_build = name == "error"
            && call.path.segments.len() == 1
            && !has_text(call)
            && !shape::any_token(&call.tokens, &mut |_, token, _| {
                shape::is_punct(Some(token), '%')
            });
        self.counts.outputs += usize::from(
            prints
                || matches!(kind, MacroKind::Panics | MacroKind::Assert)
                || name.contains("assert"),
        );
        let Some(pieces) = self.printed_input(call).filter(|_| prints && !may_build) else {
            return;
        };
        let shown = self.shown(&pieces, name.starts_with("write"));
        let (mut steps, mut shadows, edits) = (Vec::new(), Vec::new(), self.counts.edits);
        let is_rewritten = self.plan.macro_inputs.contains_key(&Node::of(call));
        // A project's own macro of that name may move an operand, or want a bare name.
        let is_log = is_log && formats_all(&pieces);
        for mut printed in self.printed(&shown) {
            let uses = || {
                shown
                    .iter()
                    .filter(|shown| self.scope.names[shown.variable] == printed.name)
            };
            // A log macro evaluates its operands only if its level is on.
            if let Some(operand) = uses()
                .filter(|shown| !shown.is_quoted)
                .find_map(|shown| shown.operand)
                .filter(|_| is_log && !is_rewritten)
            {
                printed.is_conditional = true;
                self.edit(operand, Edit::Evaluated);
            } else if is_log
                && uses().all(|shown| shown.is_formatted)
                && !is_width(call, &printed.name)
            {
                printed.is_conditional = true;
                shadows.push(Step::Shown(printed.name.clone()));
            }
            steps.push(Step::Logging(printed));
        }
        if self.counts.edits > edits {
            self.plan.macro_inputs.insert(Node::of(call), pieces);
        }
        self.edit(expr, Edit::Before([steps, shadows].concat()));
    }

    /// A project's own macro that takes a format string, and does not leave the function, is taken to log.
    ///
    /// The step after it is unreachable if it always leaves. Only the command can keep that from drawing a warning.
    pub(super) fn own_log_macro(&mut self, statement: Option<&Stmt>, expr: &Expr, call: &Macro) {
        let name = known::macro_name(call);
        let is_log = has_text(call)
            || ["log", "warn", "print", "report"]
                .iter()
                .any(|word| name.contains(word));
        if known::macro_kind(&name) != MacroKind::Unknown
            || !is_log
            || name.contains("assert")
            || !self.context.is_under_command()
        {
            return;
        }
        let Some(pieces) = self.printed_input(call) else {
            return;
        };
        for printed in self.printed(&self.shown(&pieces, false)) {
            match statement {
                // As an operand it could not declare anything.
                Some(statement)
                    if !matches!(statement, Stmt::Expr(_, None))
                        && !matches!(statement, Stmt::Macro(call) if call.semi_token.is_none()) =>
                {
                    let number = self.new_local();
                    self.around(
                        statement,
                        vec![Step::Printing(number, printed)],
                        vec![Step::Logged(number)],
                    );
                }
                _ => {
                    if !self.shield(expr) {
                        self.edit(expr, Edit::Branch);
                    }
                    self.hook(expr, Hook::Logged(printed));
                }
            }
        }
    }

    /// After a call has been read. If it is given the text of an error, the callee may print that.
    pub(super) fn telling(&mut self, call: &Expr, arguments: &Punctuated<Expr, Token![,]>) {
        let is_wanted = self.skipped == 0
            && !self.is_raising()
            && !self.body.handlers.is_empty()
            && !self.body.may_be_constant;
        if !is_wanted
            || arguments.iter().any(|argument| {
                shape::has_word(&argument.to_token_stream(), &["await", "full", "trace_of"])
            })
        {
            return;
        }
        let told = arguments
            .iter()
            .find_map(|argument| self.error_in_text(argument));
        let steps = told.and_then(|id| self.since_of(id)).map(Step::Telling);
        self.edit(call, Edit::Before(Vec::from_iter(steps)));
    }

    /// The variable whose error `text` is made from.
    fn error_in_text(&self, text: &Expr) -> Option<usize> {
        let has = |id: usize, content| {
            self.tracked(id)
                .is_some_and(|tracked| tracked.content == content)
        };
        match shape::peel(text) {
            Expr::Reference(reference) => self.error_in_text(&reference.expr),
            Expr::MethodCall(call) if call.method == "as_str" => self.error_in_text(&call.receiver),
            Expr::MethodCall(call) if call.method == "to_string" => self
                .scope
                .named_by(&call.receiver)
                .filter(|&id| has(id, Content::Error)),
            Expr::Macro(call) if known::macro_name(&call.mac).starts_with("format") => {
                let pieces = self.printed_input(&call.mac)?;
                let mut shown = self
                    .shown(&pieces, false)
                    .into_iter()
                    .map(|shown| shown.variable);
                shown.find(|&id| has(id, Content::Error) || has(id, Content::Derived))
            }
            name => self
                .scope
                .named_by(name)
                .filter(|&id| has(id, Content::Derived)),
        }
    }

    fn printed_input(&self, call: &Macro) -> Option<Vec<Piece>> {
        // The program shows the trace itself.
        let is_wanted = self.skipped == 0
            && !self.body.may_be_constant
            && !shape::has_word(&call.tokens, &["trace_of", "full"]);
        let parse = |input: ParseStream<'_>| parse_operands(input, MacroKind::Logs);
        is_wanted.then(|| parse.parse2(call.tokens.clone()).ok())?
    }

    /// Whether a `write!` is known to go to a stream. Any other target may be a buffer.
    fn writes_out(&self, call: &Macro) -> bool {
        let tokens = call.tokens.clone().into_iter();
        let target = tokens.take_while(|token| !shape::is_punct(Some(token), ','));
        shape::any_token(&target.collect(), &mut |before, token, after| {
            let is_variable = !shape::is_punct(before, '.')
                && !shape::is_punct(before, ':')
                && !matches!(after.first(), Some(TokenTree::Group(_)));
            match self.scope.find(token).filter(|_| is_variable) {
                Some(id) => self.scope.variables[id].is_stream,
                None => known::is_stream_name(&token.to_string()),
            }
        })
    }

    fn shown<'a>(&self, pieces: &'a [Piece], has_target: bool) -> Vec<Shown<'a>> {
        let (mut shown, mut has_format) = (Vec::new(), false);
        let is_sign = |at: Option<usize>, signs: &str| matches!(at.map(|at| &pieces[at]), Some(Piece::Token(TokenTree::Punct(sign))) if signs.contains(sign.as_char()));
        for (index, piece) in pieces.iter().enumerate().skip(usize::from(has_target)) {
            let has_sigil = is_sign(index.checked_sub(1), "%?");
            let is_named = is_sign(index.checked_sub(1 + usize::from(has_sigil)), "=:");
            let operand = piece.operand();
            shape::any_token(&piece.to_token_stream(), &mut |before, token, _| {
                let names = match token {
                    TokenTree::Ident(name)
                        if !shape::is_punct(before, '.') && operand.is_some() =>
                    {
                        vec![name.to_string()]
                    }
                    TokenTree::Literal(text) => shape::placeholders(&text.to_string()),
                    _ => Vec::new(),
                };
                let operand = operand.filter(|operand| !matches!(operand, Expr::Lit(_)));
                let is_formatted = operand.is_none_or(|operand| {
                    shape::as_name(operand).is_some() && (has_sigil || has_format)
                });
                let variables = names.iter().filter_map(|name| self.scope.find(name));
                shown.extend(variables.map(|variable| Shown {
                    variable,
                    operand,
                    is_quoted: !is_named && !has_format,
                    is_formatted,
                }));
                false
            });
            has_format |= !is_named && matches!(operand, Some(Expr::Lit(_)));
        }
        shown
    }

    /// The errors among what is shown, each once.
    fn printed(&self, shown: &[Shown<'_>]) -> Vec<Printed> {
        let (mut printed, mut seen) = (Vec::new(), Vec::new());
        for &Shown {
            variable: id,
            operand,
            ..
        } in shown
        {
            let is_whole = operand.is_none_or(|operand| {
                shape::as_name(if let Expr::Reference(reference) = operand {
                    &reference.expr
                } else {
                    operand
                })
                .is_some()
            });
            let key = self
                .tracked(id)
                .map(|tracked| tracked.held.since.clone())
                .ok_or(id);
            let variable = &self.scope.variables[id];
            let field = operand.and_then(error_field).filter(|_| key.is_err());
            let may_be_error = (variable.may_be_error || variable.tracked.is_some()) && is_whole
                || field.is_some();
            let is_parameter = variable.is_parameter && variable.may_be_text && is_whole;
            let is_left_out = self
                .tracked(id)
                .is_some_and(|tracked| tracked.content == Content::Result)
                && operand.is_some_and(|operand| shows_error(operand) == Some(false));
            let is_wanted = key.is_ok() || (may_be_error || is_parameter) && !variable.is_suspected;
            if is_wanted && !is_left_out && !seen.contains(&key) {
                printed.push(Printed {
                    name: self.scope.names[id].clone(),
                    field,
                    since: self.since_of(id).or((!may_be_error).then_some(Since::None)),
                    is_parameter,
                    is_conditional: false,
                });
                seen.push(key);
            }
        }
        printed
    }
}

/// The `error` of `failure.error`.
fn error_field(operand: &Expr) -> Option<Member> {
    match operand {
        Expr::Reference(reference) => error_field(&reference.expr),
        Expr::Field(field) if shape::as_name(&field.base).is_some() => {
            Some(field.member.clone()).filter(|member| matches!(member, Member::Named(name) if known::is_error_name(&name.to_string())))
        }
        _ => None,
    }
}

/// Whether a chain of methods on a `Result` has its error, if one of them settles that.
fn shows_error(operand: &Expr) -> Option<bool> {
    match shape::peel(operand) {
        Expr::MethodCall(call) => {
            shows_error(&call.receiver).or_else(|| match known::kind_of(call) {
                MethodKind::Discards | MethodKind::Unwraps | MethodKind::Handles => Some(false),
                MethodKind::Extracts => Some(true),
                _ => None,
            })
        }
        Expr::Try(_) => Some(false),
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. }) => shows_error(inner),
        _ => None,
    }
}

/// Whether the operands after the message have as many places in it as a format string would give them.
fn formats_all(pieces: &[Piece]) -> bool {
    let is_message = |at: &usize| {
        matches!(pieces[*at].operand(), Some(Expr::Lit(_))) && is_positional(pieces, *at)
    };
    let Some(message) = (0..pieces.len()).find(is_message) else {
        return true;
    };
    let operands = (message + 1..pieces.len())
        .filter(|&at| pieces[at].operand().is_some() && is_positional(pieces, at));
    let text = pieces[message].to_token_stream().to_string();
    operands.count() <= shape::placeholders(&text).len() + text.matches(['$', '*']).count()
}

fn is_positional(pieces: &[Piece], at: usize) -> bool {
    at == 0
        || matches!(&pieces[at - 1], Piece::Token(TokenTree::Punct(sign)) if ",;".contains(sign.as_char()))
}

/// Whether a format string has `name$`, which must be a plain `usize`.
fn is_width(call: &Macro, name: &Ident) -> bool {
    call.tokens.to_string().contains(&format!("{name}$"))
}

fn has_text(call: &Macro) -> bool {
    call.tokens
        .clone()
        .into_iter()
        .any(|token| matches!(&token, TokenTree::Literal(text) if text.to_string().contains('"')))
}
