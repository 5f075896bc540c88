//! In a build with values: where a function returns `None`, and where one is unwrapped or becomes an error.
//!
//! Site codes must not depend on values, so the code around is read just as it is without them.

use super::look_up::is_look_up;
use super::planner::Planner;
use super::returns::Returns;
use super::scope::Use;
use super::source::Source;
use crate::known::{self, MacroKind, MethodKind};
use crate::plan::{Edit, Frame, Hook, Node, Step};
use crate::shape::{self, Variant};
use crate::table::Numbering;
use proc_macro2::Span;
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags, Origin};
use syn::{Block, Expr, ExprTry, Pat, PatIdent, Stmt};

impl Planner<'_> {
    /// Whether the function's `None`s are traced. Their sites take no mark, so a caller can only be
    /// sure that the last one is from its own call if no macro may have returned another.
    pub(super) fn may_trace_nones(&self, block: &Block) -> bool {
        self.context.values
            && matches!(self.body.setup.returns, Returns::Option)
            && !self.body.survey.needs_guard
            && !self.context.has_other_macro
            && !shape::has_macro(&block.to_token_stream(), &|kind| kind == MacroKind::Try)
    }

    /// Reads a value that such a function returns.
    pub(super) fn optional_leaf(&mut self, expr: &Expr) {
        if shape::is_variant(expr, Variant::Wrapper) {
            return self.walk(expr, Use::Move);
        }
        let source = self.option_source(expr);
        if !self.shield(expr) && matches!(expr, Expr::Macro(_)) {
            self.edit(expr, Edit::Enclose);
        }
        self.optional_site(expr, shape::start(expr), Action::Exit, source);
    }

    pub(super) fn optional_question(&mut self, question: &ExprTry) {
        let operand = shape::inside(&question.expr);
        let source = self.option_source(operand).with(Flags::QUESTION);
        self.optional_site(operand, question.question_token.span, Action::Exit, source);
    }

    /// Reads the receiver of an `unwrap` that is taken to be no `Result`.
    pub(super) fn optional_unwrap(&mut self, receiver: &Expr, span: Span) {
        if !self.is_plain_look_up(receiver) {
            return self.place(receiver, Use::Move);
        }
        let source = self.option_source(receiver);
        self.optional_site(receiver, span, Action::Unwrap, source);
    }

    /// Notes that `scrutinee`, which is about to be read, is matched with a `Some`, and that a `None` leads to `branch`.
    pub(super) fn expect_some(&mut self, scrutinee: &Expr, pattern: &Pat, branch: &Expr) {
        self.demanded = (matches_some(pattern) && raises(branch)).then(|| Node::of(scrutinee));
    }

    /// Reads a matched value that is no `Result`. A `None` that is about to cause an error gets an
    /// event, and so is one of that error's `earlier:` lines.
    pub(super) fn optional_scrutinee(&mut self, expr: &Expr, usage: Use) {
        if self.demanded.take() != Some(Node::of(expr)) || !self.is_plain_look_up(expr) {
            return self.place(expr, usage);
        }
        let source = self.option_source(expr).with(Flags::OPTIONAL);
        self.optional_site(expr, shape::start(expr), Action::Keep, source);
    }

    fn optional_site(&mut self, expr: &Expr, span: Span, action: Action, source: Source) -> usize {
        let site = self.add_site(span, action, 0, &source);
        self.site(site).numbering = Numbering::WithValues;
        let frame = match action {
            Action::Exit => self.leaving(),
            _ => Frame::default(),
        };
        self.hook_operand(
            expr,
            Hook::Optional(source.event(site), frame, source.arguments),
        );
        self.set_up(expr, source);
        site
    }

    /// Whether a variable that cannot change gets the value of a call, and must later be `Some`.
    pub(super) fn may_keep_none(&self, name: &PatIdent, value: &Expr) -> bool {
        name.mutability.is_none()
            && name.by_ref.is_none()
            && self.body.survey.required.contains(&name.ident.to_string())
            && self.is_plain_look_up(value)
    }

    /// Reads the value of such a `let`, if it is taken to be no `Result`.
    pub(super) fn optional_local(&mut self, statement: &Stmt, value: &Expr) -> usize {
        let source = self.option_source(value).with(Flags::NAMED);
        let site = self.optional_site(value, shape::start(value), Action::Keep, source);
        self.keep_none(statement, site)
    }

    /// Has the path of a `None` that `site` sees live as long as the variable. Returns where it is kept.
    pub(super) fn keep_none(&mut self, statement: &Stmt, site: usize) -> usize {
        let kept = self.new_local();
        self.plan.argument_sites.insert(kept, site);
        self.around(
            statement,
            vec![Step::Arguments(kept)],
            vec![Step::KeepNone(kept)],
        );
        kept
    }

    fn kept_none(&self, receiver: &Expr) -> Option<usize> {
        let variable = &self.scope.variables[self.scope.named_by(receiver)?];
        variable
            .none
            .filter(|_| self.has_values() && variable.level == self.level && !variable.is_suspected)
    }

    /// What must run before a variable is unwrapped.
    pub(super) fn unwrap_kept_none(&mut self, receiver: &Expr, span: Span) -> Option<Step> {
        let kept = self.kept_none(receiver)?;
        let site = self.add_site(span, Action::Unwrap, 0, &Source::new(Origin::Unknown));
        self.site(site).numbering = Numbering::WithValues;
        Some(Step::UnwrapNone { kept, site })
    }

    /// What the site of an error must set up, if that is made from the `None` of a variable.
    pub(super) fn recall_none(&mut self, receiver: &Expr) -> Source {
        let Some(kept) = self.kept_none(receiver) else {
            return Source::default();
        };
        let list = self.new_local();
        Source {
            arguments: Some(list),
            setup: vec![Step::Arguments(list), Step::RecallNone { kept, list }],
            ..Source::default()
        }
    }

    /// Reads the receiver of `ok_or`. Returns what the error's own site must set up.
    pub(super) fn required(&mut self, receiver: &Expr) -> Source {
        if !self.is_plain_look_up(receiver) {
            self.place(receiver, Use::Move);
            return self.recall_none(receiver);
        }
        let mut received = self.option_source(receiver);
        let handed = self.hand_on_none(receiver, &mut received);
        self.set_up(receiver, received);
        handed
    }

    /// Has a `None` in `receiver` put its path beside the arguments of its call. Takes those from
    /// `received`, for the site of the error that the `None` becomes.
    pub(super) fn hand_on_none(&mut self, receiver: &Expr, received: &mut Source) -> Source {
        let list = received.arguments.take().unwrap_or_else(|| {
            let list = self.new_local();
            received.setup.push(Step::Arguments(list));
            list
        });
        let (span, relay) = (shape::start(receiver), self.new_body());
        let site = self.add_site(span, Action::Relay, relay, received);
        self.site(site).numbering = Numbering::None;
        let hook = Hook::Optional(received.event(site), Frame::default(), Some(list));
        self.hook_operand(receiver, hook);
        let is_of_list = |step: &mut Step| matches!(step, Step::Arguments(_) | Step::Look(..));
        Source {
            arguments: Some(list),
            setup: received.setup.extract_if(.., is_of_list).collect(),
            ..Source::default()
        }
    }

    /// Whether there are values, and `expr` is a call with no site of its own, perhaps followed by `map` and its like.
    pub(super) fn is_plain_look_up(&self, expr: &Expr) -> bool {
        match expr {
            _ if !self.has_values() || !shape::attributes(expr).is_empty() || is_look_up(expr) => {
                false
            }
            Expr::MethodCall(call) if known::kind_of(call) == MethodKind::Passes => {
                self.is_plain_look_up(&call.receiver)
            }
            Expr::MethodCall(call)
                if call.method == "transpose" || self.is_kept_result(&call.receiver) =>
            {
                false
            }
            Expr::Await(future) => {
                self.is_plain_call(expr)
                    && self.is_plain_look_up(&future.base)
                    && !matches!(*future.base, Expr::Await(_))
            }
            _ => self.is_plain_call(expr),
        }
    }

    fn option_source(&mut self, expr: &Expr) -> Source {
        if !self.is_plain_look_up(expr) {
            self.place(expr, Use::Move);
            return Source::new(match shape::is_variant(expr, Variant::Empty) {
                true => Origin::New,
                false => Origin::Stored,
            });
        }
        let (mut source, arguments) = match expr {
            Expr::Await(future) => {
                let source = self.future_source(&future.base).with(Flags::AWAITED);
                self.awaited(future);
                (source, None)
            }
            Expr::MethodCall(call) if known::kind_of(call) == MethodKind::Passes => {
                let source = self.option_source(&call.receiver).delayed();
                call.args
                    .iter()
                    .for_each(|argument| self.argument(argument));
                (source, None)
            }
            Expr::MethodCall(call) => {
                let may_tell = !known::is_harmless(&call.method.to_string());
                (
                    self.plain_method_source(expr, call),
                    may_tell.then_some(&call.args),
                )
            }
            Expr::Call(call) => (self.call_source(call), Some(&call.args)),
            _ => unreachable!("nothing else is a plain call"),
        };
        arguments.inspect(|arguments| self.telling(expr, arguments));
        source.call = source.call.or(Some(shape::start(expr)));
        source
    }
}

pub(super) fn matches_some(pattern: &Pat) -> bool {
    let is_some = |pattern| matches!(shape::matched_variant(pattern), Some((Variant::Wrapper, _)));
    shape::alternatives(pattern).into_iter().all(is_some)
}

/// Whether a branch plainly ends with an error.
fn raises(branch: &Expr) -> bool {
    let is_raising = |call| known::macro_kind(&known::macro_name(call)) == MacroKind::Raises;
    match shape::peel(branch) {
        Expr::Block(block) => match block.block.stmts.last() {
            Some(Stmt::Expr(last, _)) => raises(last),
            Some(Stmt::Macro(last)) => is_raising(&last.mac),
            _ => false,
        },
        Expr::Return(exit) => exit.expr.as_deref().is_some_and(raises),
        Expr::Try(question) => shape::is_variant(&question.expr, Variant::Err),
        Expr::Macro(call) => is_raising(&call.mac),
        other => shape::is_variant(other, Variant::Err),
    }
}
