//! Macros that print or log an error, after which its trace is due.
//!
//! ```text
//! warn!("{e}")    { let p = Printing::new(true); p.held(hold);
//!                   { let e = p.shown(&e); warn!("{e}") }
//!                   while let Some(report) = p.next_report() { warn!("{report}") } }
//! ```
//!
//! A variable with a hold has an error. Any other printed value is offered to the runtime, which
//! knows an error by its type and fingerprint.

use super::planner::Planner;
use super::printed::{Record, free_names, shows_error, subject};
use super::scope::Content;
use crate::known::{self, MacroKind};
use crate::log_input::{LogInput, Part, Role};
use crate::pieces::Piece;
use crate::plan::{Edit, Logging, Node, Printed, Repeat, Step, Watch};
use crate::shape;
use proc_macro2::{Ident, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Token};

impl Planner<'_> {
    /// After a known macro has been read.
    pub(super) fn printing_macro(&mut self, expr: &Expr, call: &Macro, kind: MacroKind) {
        let name = known::macro_name(call);
        let is_log = kind == MacroKind::Logs && !name.contains("span");
        let prints = is_log
            || name.contains("print") && kind == MacroKind::Expressions
            || name.starts_with("write") && self.writes_out(call);
        self.counts.outputs += usize::from(
            prints
                || matches!(kind, MacroKind::Panics | MacroKind::Assert)
                || name.contains("assert"),
        );
        let Some(mut record) = prints.then(|| self.record(call)).flatten() else {
            return;
        };
        // Operands that have edits already must stay where they are.
        let edited = self.plan.macro_inputs.remove(&Node::of(call));
        let mut is_changed = edited.is_some();
        if let Some(pieces) = edited {
            record.input.pieces = pieces;
        }
        let mut printed = self.printed(&record);
        // Any other call may be of a project's own macro, which does what it likes with its input.
        let is_understood = record.formats() || is_log && record.is_in_library_syntax(call);
        let is_offering = is_understood && self.offer_operands(&record, printed.number);
        is_changed |= is_offering;
        if !is_understood {
            printed.values.clear();
        }
        // Such an `error!` may build an error, as those of some libraries do.
        let may_build = name == "error" && !is_understood && record.input.message().is_none();
        if (is_offering || !printed.is_empty()) && !may_build {
            let edit = if is_log && is_understood {
                let logging = self.logging(call, &mut record, printed, &mut is_changed);
                Edit::Logging(Box::new(logging))
            } else {
                Edit::Before(vec![Step::Printing(printed)])
            };
            self.edit(expr, edit);
        }
        if is_changed {
            let pieces = record.input.pieces;
            self.plan.macro_inputs.insert(Node::of(call), pieces);
        }
    }

    /// A logger may leave the record out. It has not if it formats any one part of it.
    fn logging(
        &mut self,
        call: &Macro,
        record: &mut Record,
        mut printed: Printed,
        is_changed: &mut bool,
    ) -> Logging {
        let input = &record.input;
        let formatted = || input.parts.iter().filter(|part| record.only_formats(part));
        let captured = (record.captures()).filter_map(|(name, span, _)| self.variable(name, span));
        let given = formatted().filter_map(|part| shape::as_name(input.value(part)).cloned());
        let shadow = captured
            .chain(given.filter(|name| self.variable(&name.to_string(), name.span()).is_some()))
            .find(|name| record.can_shadow(name));
        let evaluated = |part: &&Part| {
            matches!(part.role, Role::Field | Role::Argument)
                && !part.is_shorthand
                && !record.may_move(part)
        };
        let watched = (formatted().next().map(|part| (part, Watch::Shown)))
            .or_else(|| Some((record.lone_message()?, Watch::Message)))
            .or_else(|| Some((input.parts.iter().find(evaluated)?, Watch::Evaluated)))
            .filter(|_| shadow.is_none());
        printed.is_conditional = shadow.is_some() || watched.is_some();
        *is_changed |= watched.is_some();
        if let Some((part, watch)) = watched {
            self.edit(input.value(part), Edit::Watch(printed.number, watch));
        }
        let is_library = record.is_in_library_syntax(call);
        let repeat = record.head().map(|head| Repeat {
            head,
            arguments: if is_library {
                1
            } else {
                record.arguments().count()
            },
        });
        self.name_watched_fields(record);
        Logging {
            later: std::mem::take(&mut printed.values),
            printed,
            shadow,
            repeat,
            may_leave: !is_library,
        }
    }

    /// Turns `%self.error` into `self.error = %self.error` if its value has an edit.
    fn name_watched_fields(&self, record: &mut Record) {
        let LogInput { pieces, parts, .. } = &mut record.input;
        for part in (parts.iter()).filter(|part| part.is_shorthand && part.has_sigil) {
            if let [sigil, Piece::Operand(name)] = &mut pieces[part.pieces.clone()]
                && self.plan.expressions.contains_key(&Node::of(name))
            {
                *sigil = Piece::Operand(Expr::Verbatim(quote!(#name = #sigil)));
            }
        }
    }

    /// Offers the values that are no variables where they stand, since finding them may run the
    /// user's code. Returns whether there are any.
    fn offer_operands(&mut self, record: &Record, number: usize) -> bool {
        let edits = self.counts.edits;
        for part in &record.input.parts {
            let operand = record.input.value(part);
            let shown = subject(operand);
            let is_untracked =
                (self.scope.root_of(shown)).is_some_and(|id| self.tracked(id).is_none());
            let watch = match shown {
                _ if !record.borrows(part) || record.whole_variable(part).is_some() => continue,
                _ if is_untracked => Watch::Offered,
                Expr::Call(_) | Expr::MethodCall(_)
                    if record.debugs(part)
                        && !shape::has_word(&shown.to_token_stream(), &["await"]) =>
                {
                    Watch::Returned
                }
                _ => continue,
            };
            self.edit(shown, Edit::Watch(number, watch));
        }
        self.counts.edits > edits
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
                let mut shown = self.mentioned(&self.record(&call.mac)?).into_iter();
                shown.find(|&id| has(id, Content::Error) || has(id, Content::Derived))
            }
            name => self
                .scope
                .named_by(name)
                .filter(|&id| has(id, Content::Derived)),
        }
    }

    /// `None` if any of the input is not understood.
    fn record(&self, call: &Macro) -> Option<Record> {
        // The program shows the trace itself.
        let is_wanted = self.skipped == 0
            && !self.is_log_reported
            && !self.body.may_be_constant
            && !shape::has_word(&call.tokens, &["trace_of", "full"]);
        let input = is_wanted.then(|| LogInput::parse.parse2(call.tokens.clone()).ok())??;
        Some(Record::new(input))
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

    /// The name of a variable that is sure to exist, as the code at `span` would write it.
    fn variable(&self, name: &str, span: proc_macro2::Span) -> Option<Ident> {
        let id = self.scope.find(name)?;
        let mut name = self.scope.names[id].clone();
        name.set_span(span);
        (!self.scope.variables[id].is_suspected).then_some(name)
    }

    /// The variables that anything printed is made from.
    fn mentioned(&self, record: &Record) -> Vec<usize> {
        let captured = record.captured_names().into_iter();
        let mut mentioned = Vec::from_iter(captured.filter_map(|name| self.scope.find(&name)));
        for part in (record.input.parts.iter()).filter(|part| part.role != Role::Setting) {
            let operand = record.input.value(part);
            let is_left_out = |id: usize| {
                let content = self.tracked(id).map(|tracked| tracked.content);
                content == Some(Content::Result) && shows_error(operand) == Some(false)
            };
            let names = free_names(operand).into_iter();
            let variables = names.filter_map(|name| self.scope.find(&name));
            mentioned.extend(variables.filter(|&id| !is_left_out(id)));
        }
        mentioned
    }

    /// The variables that are printed, each once.
    fn printed(&mut self, record: &Record) -> Printed {
        let mut printed = Printed {
            number: self.new_local(),
            ..Printed::default()
        };
        let captured = record
            .captures()
            .map(|(name, span, _)| (name.to_owned(), span));
        let given = (record.input.parts.iter()).filter_map(|part| record.whole_variable(part));
        let mut by_value = Vec::new();
        for (name, span) in captured.chain(given.map(|name| (name.to_string(), name.span()))) {
            // The scope may know another variable by that name, but the compiler finds the right one.
            if let Some(id) = self.scope.find(&name)
                && (self.tracked(id).is_none() || (self.has_two_meanings)(&name))
                && let Some(name) = self.variable(&name, span)
                && !printed.values.contains(&name)
            {
                let variable = &self.scope.variables[id];
                printed.may_be_told |= variable.is_parameter && variable.may_be_text;
                printed.values.push(name);
                by_value.push(id);
            }
        }
        let mut holds = Vec::new();
        for id in self.mentioned(record) {
            if let Some(tracked) = self.tracked(id).filter(|_| !by_value.contains(&id))
                && !holds.contains(&&tracked.held.since)
            {
                holds.push(&tracked.held.since);
                printed.holds.extend(self.since_of(id));
            }
        }
        printed
    }
}
