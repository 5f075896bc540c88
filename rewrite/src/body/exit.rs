//! The ways out of a body: `?`, `return`, and the value of its last expression.
//!
//! A body that hooks one exit must hook them all, or a caller would take an old exit for its own.

use super::source::Source;
use super::walk::Use;
use super::{Returns, Rewriter};
use crate::shape::{self, Variant};
use crate::table::{self, Action, Flag, Origin};
use crate::{emit, known};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Expr;

/// Where the value of an expression goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sink {
    /// It is returned.
    Exit,
    /// It is returned inside a `Some` or a `Ready`, or only under some `cfg`s, so its type is open.
    BlindExit,
    /// It is bound to a variable that is returned at once; the number is that variable's.
    ExitThrough(usize),
    /// It is the value of a branching expression that a hook is waiting for.
    Relay(usize),
    /// It is the async block that the function returns.
    OwnFuture,
}

impl Sink {
    pub(super) fn uncertain(self) -> Self {
        if self == Self::Exit {
            Self::BlindExit
        } else {
            self
        }
    }
}

impl Rewriter<'_> {
    /// Rewrites an `if`, a `match`, a block or a `loop`, passing `sink` on to its values.
    pub(super) fn branches(&mut self, expr: &mut Expr, sink: Option<Sink>) {
        match expr {
            Expr::If(_) => self.if_else(expr, sink),
            Expr::Match(_) => self.match_arms(expr, sink),
            Expr::Block(block) if block.label.is_some() => {
                self.in_breakable(block.label.as_ref(), false, sink, |this| {
                    this.body.temporaries = this.block(&mut block.block, sink)
                })
            }
            // Before the 2024 edition, the temporaries of its tail outlive it.
            Expr::Block(block) => self.body.temporaries = self.block(&mut block.block, sink),
            Expr::Unsafe(block) => {
                self.unsafety += 1;
                self.body.temporaries = self.block(&mut block.block, sink);
                self.unsafety -= 1;
            }
            Expr::Loop(forever) => self.in_breakable(forever.label.as_ref(), true, sink, |this| {
                this.block(&mut forever.body, None);
            }),
            _ => self.walk(expr, Use::Move),
        }
    }

    pub(super) fn leaf_or_branches(&mut self, expr: &mut Expr, sink: Sink) {
        if self.select(expr, sink) {
            return;
        }
        match (&mut *expr, sink) {
            (Expr::Paren(inner), _) => self.leaf_or_branches(&mut inner.expr, sink),
            (Expr::Async(block), Sink::OwnFuture) => self.async_block(block, 0),
            (Expr::Call(call), Sink::OwnFuture) => self.leaf_or_branches(&mut call.args[0], sink),
            (Expr::MethodCall(call), Sink::OwnFuture) => {
                self.leaf_or_branches(&mut call.receiver, sink)
            }
            (branching, _) if shape::branches(branching) => self.branches(expr, Some(sink)),
            (Expr::While(_) | Expr::ForLoop(_), _) => self.walk(expr, Use::Move),
            (leaf, _) if shape::diverges(leaf) => self.walk(expr, Use::Move),
            (_, Sink::Relay(relay)) => self.scoped(expr, |this, expr| this.relay_leaf(expr, relay)),
            _ => self.scoped(expr, |this, expr| this.exit_leaf(expr, sink)),
        }
    }

    fn relay_leaf(&mut self, expr: &mut Expr, relay: usize) {
        let is_other = shape::is_no_result(expr)
            || shape::is_variant(expr, Variant::Ok)
            || shape::is_variant(expr, Variant::Empty);
        if is_other || matches!(expr, Expr::Macro(_)) || shape::is_variant(expr, Variant::Wrapper) {
            return self.walk(expr, Use::Move);
        }
        let (span, needs_shield) = (shape::start(expr), self.needs_shield(expr));
        let source = self.source(expr);
        if needs_shield {
            self.shield(expr);
        }
        self.note(expr, span, Action::Relay, relay, &source);
    }

    fn exit_leaf(&mut self, expr: &mut Expr, sink: Sink) {
        let span = shape::start(expr);
        if let Expr::Call(call) = expr {
            match shape::built_variant(call) {
                Some(Variant::Err) => {
                    self.raise(&mut call.args[0], span, None);
                    return self.fuse(sink);
                }
                Some(Variant::Wrapper) if !shape::is_no_result(&call.args[0]) => {
                    return self.flow(&mut call.args[0], Some(Sink::BlindExit));
                }
                _ => {}
            }
        }
        // `Err(e)?` has left already, and has no value to hook.
        if matches!(expr, Expr::Try(question) if shape::is_variant(&question.expr, Variant::Err)) {
            return self.question(expr);
        }
        if shape::is_no_result(expr)
            || [Variant::Ok, Variant::Wrapper, Variant::Empty]
                .iter()
                .any(|&variant| shape::is_variant(expr, variant))
        {
            self.armed(expr, |this, expr| this.walk(expr, Use::Move));
            if self.body.has_guard() {
                let frame = self.leaving(quote!(()));
                self.body.uses_frame = true;
                emit::hook(expr, "succeed", &[frame]);
            }
            return;
        }

        let needs_shield = self.needs_shield(expr);
        let is_macro = matches!(expr, Expr::Macro(_));
        let source = if is_macro {
            self.macro_source(expr)
        } else {
            self.source(expr)
        };
        if needs_shield {
            self.shield(expr);
        } else if is_macro {
            // As the last statement of a block, a macro may expand to several.
            emit::enclose(expr, Vec::new(), None);
        }
        let site = self.exit_site(span, &source);
        let frame = self.frame();
        let frame = self.leaving(if sink == Sink::BlindExit {
            quote!(__sc::blindly(#frame))
        } else {
            frame
        });
        let frame = self.watched(site, frame);
        emit::hook(
            expr,
            &self.hook_name("exit"),
            &[source.argument(), frame, self.locator(site)],
        );
    }

    /// Rewrites the `e` of an `Err(e)` that leaves the body.
    fn raise(&mut self, error: &mut Expr, span: Span, flag: Option<Flag>) {
        let mut source = self.raised(error);
        source.from.flags.extend(flag);
        let site = self.exit_site(span, &source);
        let frame = self.exit_frame(site);
        let error = shape::peel_mut(error);
        // A mismatch is then reported at the block's value, not as the hook's wrong argument.
        emit::enclose(error, Vec::new(), None);
        emit::hook(
            error,
            "raise",
            &[source.argument(), frame, self.locator(site)],
        );
    }

    pub(super) fn question(&mut self, expr: &mut Expr) {
        let Expr::Try(question) = expr else { return };
        let is_on_option = matches!(
            self.body.setup.returns,
            Returns::Option
                | Returns::Declared {
                    is_option: true,
                    ..
                }
        );
        if is_on_option || !self.body.can_fail() {
            return self.value(&mut question.expr);
        }
        self.tried(&mut question.expr, question.question_token.span, "question");
    }

    /// Rewrites the operand of `?` or of `try!`.
    pub(super) fn tried(&mut self, operand: &mut Expr, span: Span, hook: &str) {
        let operand = shape::peel_mut(operand);
        if let Expr::Call(call) = operand
            && shape::built_variant(call) == Some(Variant::Err)
        {
            return self.scoped(&mut call.args[0], |this, error| {
                this.raise(error, span, Some(Flag::Question))
            });
        }
        self.scoped(operand, |this, operand| {
            // With the user's span, so that a `#[track_caller]` conversion sees the same place.
            let start = shape::start(operand);
            let source = this.source(operand).with(Flag::Question);
            let site = this.exit_site(span, &source);
            let locator = match hook {
                "question" => this.locator(site),
                _ => table::reference(site),
            };
            emit::call(
                operand,
                hook,
                start,
                &[],
                &[source.argument(), this.exit_frame(site), locator],
            );
        });
    }

    fn exit_frame(&mut self, site: usize) -> TokenStream {
        let frame = self.frame();
        let frame = self.leaving(frame);
        self.watched(site, frame)
    }

    pub(super) fn exit_site(&mut self, span: Span, source: &Source) -> usize {
        let index = self.add_site(span, Action::Exit, self.body.number, source);
        if self.body.setup.is_async {
            self.table.sites[index].flag(Flag::Async);
        }
        index
    }

    /// Whether `expr` may never return, and can go inside a labelled block.
    pub(super) fn needs_shield(&self, expr: &Expr) -> bool {
        let may_diverge = match expr {
            Expr::Call(call) => !shape::is_constructor(call),
            Expr::MethodCall(call) => matches!(
                known::method_kind(&call.method.to_string(), call.args.len()),
                known::MethodKind::Other | known::MethodKind::Unwraps
            ),
            Expr::Macro(call) => !matches!(
                known::macro_kind(&known::macro_name(&call.mac)),
                known::MacroKind::Expressions
            ),
            Expr::Await(_) => true,
            _ => false,
        };
        // A `break` or `continue` without a label cannot cross one.
        let may_break = || {
            let tokens = expr.to_token_stream();
            shape::has_word(&tokens, &["break", "continue"])
                || shape::has_macro(&tokens, &|kind| {
                    use known::MacroKind::{Logs, Try, Unknown};
                    matches!(kind, Logs | Try | Unknown)
                })
        };
        may_diverge && !(self.body.is_in_loop() && may_break())
    }

    /// Each gets a label of its own: one that hides another draws a warning that nothing can allow.
    pub(super) fn shield(&mut self, expr: &mut Expr) {
        self.body.shields += 1;
        match self.body.shields {
            1 => emit::shield(expr, "'__value"),
            number => emit::shield(expr, &format!("'__value{number}")),
        }
    }

    /// Rewrites a macro whose value is returned.
    fn macro_source(&mut self, expr: &mut Expr) -> Source {
        let mark = self.body.arming.len();
        let source = self.source(expr);
        let Some(&(site, _)) = self.body.arming.get(mark).filter(|(site, _)| {
            self.body.arming.len() == mark + 1
                && self.table.sites[*site].from.origin == Origin::Macro
        }) else {
            return source;
        };
        // Whether it returns its error or evaluates to it, the error has the same origin.
        let guard = emit::local("__guard");
        let mut source = Source::new(Origin::Macro, Some(quote!(#guard.__clock())));
        source.from = self.table.sites[site].from.clone();
        source
    }
}
