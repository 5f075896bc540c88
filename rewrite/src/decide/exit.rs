//! The ways out of a body: `?`, `return`, and the value of its last expression.
//!
//! ```text
//! parse(text)?         question(parse(text), mark, ..)?
//! return Err(Empty)    return Err(raise(Empty, ..))
//! parse(text)          exit(parse(text), mark, ..)
//! ```
//!
//! A body that hooks one exit hooks them all, so that a caller which finds no event knows that the
//! error came from elsewhere.

use super::planner::{Planner, Sink};
use super::returns::Returns;
use super::scope::Use;
use super::source::Source;
use crate::known::{self, MacroKind, MethodKind};
use crate::plan::{Callee, Edit, Frame, Hook, Place, Receiver, Since, Step};
use crate::shape::{self, Variant};
use crate::table::Numbering;
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags};
use syn::{Expr, ExprTry};

impl Planner<'_> {
    /// Reads an `if`, a `match`, a block or a `loop`, passing `sink` on to its values.
    pub(super) fn branches(&mut self, expr: &Expr, sink: Option<Sink>) {
        match expr {
            Expr::If(branch) => self.conditionally(|this| this.if_else(expr, branch, sink)),
            Expr::Match(choice) => self.conditionally(|this| this.match_arms(expr, choice, sink)),
            Expr::Block(block) => self.in_breakable(block.label.as_ref(), false, sink, |this| {
                this.block(&block.block, sink)
            }),
            Expr::Unsafe(block) => {
                self.unsafety += 1;
                self.block(&block.block, sink);
                self.unsafety -= 1;
            }
            Expr::Loop(forever) => self.in_breakable(forever.label.as_ref(), true, sink, |this| {
                this.block(&forever.body, None)
            }),
            _ => self.walk(expr, Use::Move),
        }
    }

    pub(super) fn leaf_or_branches(&mut self, expr: &Expr, sink: Sink) {
        match (expr, sink) {
            (Expr::Macro(call), _) if self.is_select(expr) => self.select(&call.mac, sink),
            (Expr::Paren(inner), _) => self.leaf_or_branches(&inner.expr, sink),
            (Expr::Async(block), Sink::OwnFuture) => self.async_block(block, 0),
            (Expr::Call(call), Sink::OwnFuture) => self.leaf_or_branches(&call.args[0], sink),
            (Expr::MethodCall(call), Sink::OwnFuture) => {
                self.leaf_or_branches(&call.receiver, sink)
            }
            _ if shape::branches(expr) => self.branches(expr, Some(sink)),
            (Expr::While(_) | Expr::ForLoop(_), _) => self.walk(expr, Use::Move),
            _ if shape::diverges(expr) => self.walk(expr, Use::Move),
            (_, Sink::Relay(relay)) => self.relay_leaf(expr, relay),
            (_, Sink::OptionalExit) => self.optional_leaf(expr),
            _ => self.exit_leaf(expr, sink),
        }
    }

    fn relay_leaf(&mut self, expr: &Expr, relay: usize) {
        if is_no_error(expr) || matches!(expr, Expr::Macro(_)) {
            return self.walk(expr, Use::Move);
        }
        // No hook of the caller's may see this error, and a filter needs to.
        if let Expr::Call(call) = expr
            && shape::is_variant(expr, Variant::Err)
            && self.macro_value == Some(relay)
        {
            self.raise(&call.args[0], shape::start(expr), Flags::NONE);
            return self.site(self.plan.table.sites.len() - 1).row.body = relay as u32;
        }
        let source = self.source(expr);
        self.shield(expr);
        let site = self
            .take(expr, shape::start(expr), Action::Relay, relay, &source)
            .site;
        if !source.is_new {
            self.site(site).numbering = Numbering::Last;
        }
        self.set_up(expr, source);
    }

    fn exit_leaf(&mut self, expr: &Expr, sink: Sink) {
        let (span, nesting) = (
            shape::start(expr),
            Flags::NESTED.when(matches!(sink, Sink::NestedExit)),
        );
        match expr {
            Expr::Call(call) if shape::is_variant(expr, Variant::Err) => {
                return self.raise(&call.args[0], span, nesting);
            }
            Expr::Call(call)
                if shape::is_variant(expr, Variant::Wrapper)
                    && !shape::is_no_result(&call.args[0]) =>
            {
                return self.flow(&call.args[0], Some(Sink::NestedExit));
            }
            // `Err(e)?` has left already, and has no value to hook.
            Expr::Try(question) if shape::is_variant(&question.expr, Variant::Err) => {
                return self.question(question);
            }
            _ if is_no_error(expr) => {
                self.armed(expr, |this| this.walk(expr, Use::Move));
                if self.body.has_guard() {
                    let hook = self.disarming();
                    self.hook(expr, hook);
                }
                return;
            }
            _ => {}
        }
        let arming = self.body.arming.len();
        let source = self.source(expr).with(nesting);
        if !self.shield(expr) && matches!(expr, Expr::Macro(_)) {
            // As the last statement of a block, a macro may expand to several.
            self.edit(expr, Edit::Enclose);
        }
        let site = self.exit_site(span, &source);
        let frame = Frame {
            is_blind: matches!(sink, Sink::NestedExit | Sink::PossibleExit),
            ..self.leaving()
        };
        match self.body.arming[arming..] {
            // Whether a macro returns its error or evaluates to it, the error has the same origin.
            [Step::Enter { site: guarded, .. }]
            | [.., Step::Offer(..), Step::Enter { site: guarded, .. }]
                if matches!(expr, Expr::Macro(_)) =>
            {
                self.site(site).row = self.site(guarded).row;
                self.flag(site, nesting);
                self.hook(expr, Hook::Returned { site, frame });
            }
            // The site keeps its number, but even an idle hook can cost a copy.
            _ if self.needs_no_exit_hook(&source) => self.set_up(expr, source),
            _ => {
                let (hook, source) = self.shortened(Hook::Exit(source.event(site), frame), source);
                self.hook_operand(expr, hook);
                self.set_up(expr, source);
            }
        }
    }

    /// The key of a field gets its type in the hook's argument.
    fn needs_no_exit_hook(&self, source: &Source) -> bool {
        let is_struct = matches!(
            self.body.setup.returns,
            Returns::Declared {
                is_struct: true,
                ..
            }
        );
        is_struct
            && !self.body.has_guard()
            && !matches!(source.callee, Callee::Field { .. } | Callee::Pair(_))
    }

    /// Reads the `e` of an `Err(e)` that leaves the body.
    fn raise(&mut self, error: &Expr, span: Span, flags: Flags) {
        let source = self.raised(error).with(flags);
        let site = self.exit_site(span, &source);
        let (frame, error) = (self.leaving(), shape::inside(error));
        // A mismatch is then reported at the block's value, not as the hook's wrong argument.
        self.edit(error, Edit::Enclose);
        // With the user's span, so that a native stack names this line.
        self.hook_operand(error, Hook::Raise(source.event(site), frame));
        self.set_up(error, source);
    }

    pub(super) fn question(&mut self, question: &ExprTry) {
        if self.body.traces_nones {
            return self.optional_question(question);
        }
        let is_on_option = matches!(
            self.body.setup.returns,
            Returns::Declared {
                is_option: true,
                ..
            }
        );
        if is_on_option || !self.body.can_fail() {
            return self.value(&question.expr);
        }
        self.tried(
            &question.expr,
            question.question_token.span,
            None,
            Flags::NONE,
        );
    }

    /// Reads the operand of `?`, or of the macro `call` that is like it. A site that is
    /// `UNLISTED` leaves the guard armed.
    pub(super) fn tried(&mut self, operand: &Expr, span: Span, call: Option<&Expr>, flags: Flags) {
        let operand = shape::inside(operand);
        if let Expr::Call(raise) = operand
            && shape::is_variant(operand, Variant::Err)
        {
            let flags = flags.without(Flags::UNLISTED);
            return self.raise(&raise.args[0], span, flags | Flags::QUESTION);
        }
        let source = self.source(operand).with(flags | Flags::QUESTION);
        let (event, mut frame) = (source.event(self.exit_site(span, &source)), self.leaving());
        frame.is_guarded &= !flags.has(Flags::UNLISTED);
        let hook = match call {
            // A project's own macro may leave a place where it is.
            Some(call)
                if self
                    .scope
                    .root_of(operand)
                    .is_some_and(|id| self.may_borrow(id)) =>
            {
                return self.edit(
                    call,
                    Edit::Before(vec![Step::TriedPlace(operand.clone(), event, frame)]),
                );
            }
            // A project's own macro may take any type.
            Some(_) => Hook::Exit(
                event,
                Frame {
                    is_blind: true,
                    ..frame
                },
            ),
            None => Hook::Question(event, frame),
        };
        let (hook, source) = self.shortened(hook, source);
        // With the user's span, so that a `#[track_caller]` conversion sees the same place.
        self.edit(operand, Edit::Hook(hook, shape::start(operand)));
        self.set_up(operand, source);
    }

    /// The short form of a hook, if it has one, and what is then left to set up.
    fn shortened(&self, hook: Hook, source: Source) -> (Hook, Source) {
        let (is_question, event, frame) = match &hook {
            Hook::Question(event, frame) => (true, event, *frame),
            Hook::Exit(event, frame) => (false, event, *frame),
            _ => return (hook, source),
        };
        // In a future, a borrow that really happens would keep the variable alive for longer.
        let may_borrow = |name: &&Ident| {
            !self.body.setup.is_async
                && self.body.survey.awaits == 0
                && self.scope.find(name).is_some()
        };
        let receiver = match (&source.setup[..], &event.callee) {
            ([Step::Mark(mark), ..], _) if event.since != Since::Mark(*mark) => None,
            ([Step::Mark(_)], Callee::Unknown) => Some(Receiver::Unknown),
            ([Step::Mark(_)], Callee::Own) => Some(Receiver::Own),
            (
                [
                    Step::Mark(_),
                    Step::Key(_),
                    Step::TypeOf {
                        place: Place::Borrowed(place),
                        ..
                    },
                ],
                Callee::Key(_),
            ) => shape::as_name(place)
                .filter(may_borrow)
                .cloned()
                .map(Receiver::Variable),
            _ => None,
        };
        match receiver {
            Some(receiver) => (
                Hook::Short {
                    is_question,
                    site: event.site,
                    frame,
                    receiver,
                },
                Source::default(),
            ),
            None => (hook, source),
        }
    }

    /// The hook for a value after which no macro can have left the body.
    pub(super) fn disarming(&mut self) -> Hook {
        Hook::Disarm(Frame {
            is_declared: false,
            ..self.leaving()
        })
    }

    pub(super) fn exit_site(&mut self, span: Span, source: &Source) -> usize {
        self.add_site(span, Action::Exit, self.body.number, source)
    }

    /// Shields `expr` if it may never return, and can go inside a labelled block. Returns whether it does.
    pub(super) fn shield(&mut self, expr: &Expr) -> bool {
        let may_diverge = match expr {
            Expr::Call(call) => !shape::is_constructor(call),
            Expr::MethodCall(call) => matches!(
                known::kind_of(call),
                MethodKind::Other | MethodKind::Unwraps
            ),
            Expr::Macro(call) => {
                known::macro_kind(&known::macro_name(&call.mac)) != MacroKind::Expressions
            }
            Expr::Await(_) => true,
            _ => false,
        };
        // A `break` or `continue` without a label cannot cross one.
        let may_break = || {
            let tokens = expr.to_token_stream();
            shape::has_word(&tokens, &["break", "continue"])
                || shape::has_macro(&tokens, &|kind| {
                    matches!(kind, MacroKind::Logs | MacroKind::Try | MacroKind::Unknown)
                })
        };
        let is_shielded = may_diverge && !(self.body.is_in_loop() && may_break());
        if is_shielded {
            // A label that hides another draws a warning that nothing can allow.
            self.body.shields += 1;
            self.edit(expr, Edit::Shield(self.body.shields));
        }
        is_shielded
    }
}

fn is_no_error(expr: &Expr) -> bool {
    shape::is_no_result(expr)
        || [Variant::Ok, Variant::Wrapper, Variant::Empty]
            .iter()
            .any(|&variant| shape::is_variant(expr, variant))
}
