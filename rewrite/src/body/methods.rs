//! `Result`'s methods: which pass an error on, which convert it and which end it.

use super::Rewriter;
use super::exit::Sink;
use super::scope::Content;
use super::shortcut;
use super::source::Source;
use super::walk::Use;
use crate::emit;
use crate::known::{self, MethodKind};
use crate::shape::{self, Variant};
use crate::table::{self, Action, Flag, Origin};
use proc_macro2::Span;
use quote::quote;
use syn::{Expr, ExprMethodCall};

fn kind(call: &ExprMethodCall) -> MethodKind {
    let kind = known::method_kind(&call.method.to_string(), call.args.len());
    let takes_no_error =
        matches!(call.args.first(), Some(Expr::Closure(closure)) if closure.inputs.len() != 1);
    let is_on_self = shape::as_name(&call.receiver).is_some_and(|name| name == "self");
    match kind {
        // That is an `Option`'s.
        MethodKind::OrElse | MethodKind::Handles | MethodKind::MapsError if takes_no_error => {
            MethodKind::Other
        }
        _ if is_on_self => MethodKind::Other,
        kind => kind,
    }
}

/// Whether the arguments may run any code on failure, be it only a `Display` or a `From`.
fn may_run_code(call: &ExprMethodCall) -> bool {
    let is_lazy = known::calls_argument_on_failure(&call.method.to_string());
    call.args
        .iter()
        .any(|argument| match shape::peel(argument) {
            Expr::Closure(_) if call.method == "map" || call.method == "inspect" => false,
            Expr::Closure(closure) => !shortcut::is_quiet(&closure.body),
            value => is_lazy || !shortcut::is_quiet(value),
        })
}

/// What becomes of an error that is given to `function`.
fn ending_in(function: &Expr) -> Action {
    if super::ignoring::ignores_argument(function) {
        Action::Discard
    } else {
        Action::Catch
    }
}

impl Rewriter<'_> {
    /// Rewrites a method call whose value no hook is waiting for.
    pub(super) fn method_call(&mut self, expr: &mut Expr) {
        let Expr::MethodCall(call) = expr else { return };
        match kind(call) {
            MethodKind::Unwraps => return self.unwrap(expr),
            MethodKind::Handles => return self.scoped(expr, Self::handled_by_argument),
            MethodKind::Discards => {
                self.discard(&mut call.receiver, Action::Discard);
                // These only borrow the value.
                let is_test = call.method == "is_ok" || call.method == "is_err";
                self.body.temporaries.unlikely += usize::from(is_test);
            }
            MethodKind::Extracts => match self.discard(&mut call.receiver, Action::Catch) {
                Some(site) => self.table.sites[site].flag(Flag::Escapes),
                None => _ = self.mention(&call.receiver, Use::Move),
            },
            // The error goes on in a value that is stored or passed along; a later site may find it.
            MethodKind::MapsError | MethodKind::OrElse | MethodKind::Wraps
                if self.is_result_like(&call.receiver) =>
            {
                return self.scoped(expr, |this, expr| {
                    let span = shape::start(expr);
                    let source = this.method_source(expr);
                    let site = this.note(expr, span, Action::Keep, 0, &source);
                    this.table.sites[site].flag(Flag::Escapes);
                });
            }
            _ => {
                let name = call.method.to_string();
                self.effects += usize::from(!known::is_harmless(&name));
                let usage = self.receiver_use(&call.receiver, &name);
                let usage = if usage == Use::Read && self.is_kept_result(&call.receiver) {
                    Use::Move
                } else {
                    usage
                };
                self.place(&mut call.receiver, usage);
            }
        }
        self.consumed(&mut call.args, Self::value);
    }

    fn is_kept_result(&self, expr: &Expr) -> bool {
        shape::as_name(expr)
            .and_then(|name| self.tracked(name))
            .is_some_and(|(_, tracked)| tracked.content == Content::Result)
    }

    /// Whether a receiver is a value or a kept variable, not some place with a method of the same name.
    fn is_result_like(&self, receiver: &Expr) -> bool {
        !shape::is_place(receiver) || self.is_kept_result(receiver)
    }

    /// Rewrites a method call whose value a hook is about to take.
    pub(super) fn method_source(&mut self, expr: &mut Expr) -> Source {
        let Expr::MethodCall(call) = expr else {
            return Source::unknown();
        };
        let span = call.method.span();
        match kind(call) {
            MethodKind::Borrows if self.is_kept_result(&call.receiver) => {
                self.variable_source(&call.receiver)
            }
            MethodKind::Passes => self.passing(call),
            MethodKind::Wraps => self.passing(call).with(Flag::Converted),
            MethodKind::Or if shape::is_variant(&call.args[0], Variant::Err) => {
                self.passing(call).with(Flag::Converted)
            }
            MethodKind::Or => {
                self.discard(&mut call.receiver, Action::Discard);
                let relay = self.next_number();
                self.flow(&mut call.args[0], Some(Sink::Relay(relay)));
                Source::unknown().or_from_body(relay)
            }
            MethodKind::MapsError => self.map_err(call),
            MethodKind::OrElse => self.or_else(call, span),
            MethodKind::And
                if self.is_result_like(&call.receiver) && self.can_keep(&call.receiver) =>
            {
                self.and(call)
            }
            MethodKind::AndThen => self.and_then(call),
            MethodKind::Raises => {
                self.place(&mut call.receiver, Use::Move);
                self.raised(&mut call.args[0])
            }
            MethodKind::Unwraps
            | MethodKind::Handles
            | MethodKind::Discards
            | MethodKind::Extracts
            | MethodKind::Borrows => {
                self.method_call(expr);
                Source::stored()
            }
            MethodKind::And | MethodKind::Other => self.plain_method_source(expr),
        }
    }

    /// The receiver's source, without moving a receiver that is a place.
    fn receiver_source(&mut self, receiver: &mut Expr) -> Source {
        if shape::as_name(receiver).is_none()
            && shape::is_place(receiver)
            && !matches!(receiver, Expr::Macro(_))
        {
            self.place(receiver, Use::Move);
            return Source::stored();
        }
        self.source(receiver)
    }

    /// A method that hands on its receiver's error. Its arguments run while that is under way.
    fn passing(&mut self, call: &mut ExprMethodCall) -> Source {
        let source = self.receiver_source(&mut call.receiver).delayed();
        let (effects, awaits) = (self.effects, self.awaits_argument(call));
        let runs_code = may_run_code(call);
        let takes_variable = self.takes_variable(|this| {
            call.args
                .iter_mut()
                .for_each(|argument| this.value(argument))
        });
        let runs_on_success_only = call.method == "map" && matches!(call.args[0], Expr::Closure(_));
        let is_noisy = takes_variable
            || self.effects > effects && !runs_on_success_only
            || runs_code && source.is_open();
        // What `map` runs may itself give the error.
        if awaits || is_noisy && call.method == "map" {
            source.without_detour().with(Flag::Noisy)
        } else if is_noisy {
            self.detour(&mut call.receiver, source)
        } else {
            source
        }
    }

    /// Runs `rewrite` on arguments. Returns whether they take a variable that the method may drop.
    fn takes_variable(&mut self, rewrite: impl FnOnce(&mut Self)) -> bool {
        let (declared, outer) = (
            self.scope.variables.len(),
            std::mem::replace(&mut self.oldest_moved, usize::MAX),
        );
        rewrite(self);
        let takes_variable = self.oldest_moved < declared;
        self.oldest_moved = self.oldest_moved.min(outer);
        takes_variable
    }

    /// Hands a receiver's error on as an exit of `body`, unless it is a place of unknown type.
    fn relay_receiver(&mut self, call: &mut ExprMethodCall, body: usize, source: &Source) {
        let span = call.method.span();
        if !shape::is_place(&call.receiver) {
            self.note(
                shape::peel_mut(&mut call.receiver),
                span,
                Action::Relay,
                body,
                source,
            );
        } else if source.from.origin == Origin::Held {
            // The variable may be a guard or a reference that the call does not move, so only its hold is used.
            let relay = table::reference(self.add_site(span, Action::Relay, body, source));
            let held = source.argument();
            let statement = quote!(let _ = __sc::Conversion { held: #held, relay: #relay };);
            emit::precede(shape::peel_parentheses(&mut call.args[0]), vec![statement]);
        }
    }

    fn map_err(&mut self, call: &mut ExprMethodCall) -> Source {
        let converts = call.method == "map_err";
        let convert = |source: Source| {
            if converts {
                source.delayed().with(Flag::Converted)
            } else {
                source.delayed()
            }
        };
        let received = self.receiver_source(&mut call.receiver);
        let (head, tail) = (self.next_number(), self.next_number());
        let runs_code = may_run_code(call);
        let Expr::Closure(closure) = &mut call.args[0] else {
            let is_constructor = matches!(&call.args[0], Expr::Path(path) if shape::last_name(&path.path).is_some_and(|name| !shape::is_variable(name)));
            let awaits = self.awaits_argument(call);
            self.value(&mut call.args[0]);
            return convert(if is_constructor {
                received
            } else if awaits {
                received.without_detour().with(Flag::Noisy)
            } else {
                self.detour(&mut call.receiver, received)
            });
        };
        let from = Source::stored().or_from_body(head);
        let mut has_event = false;
        let takes_variable = self.takes_variable(|this| {
            has_event = this.handler_closure(
                closure,
                from,
                Role::Conversion {
                    relay: tail,
                    converts,
                },
            )
        });
        if !has_event {
            return convert(if takes_variable || runs_code && received.is_open() {
                self.detour(&mut call.receiver, received)
            } else {
                received
            });
        }
        self.relay_receiver(call, head, &received);
        convert(Source::unknown().or_from_body(tail))
    }

    fn or_else(&mut self, call: &mut ExprMethodCall, span: Span) -> Source {
        let Expr::Closure(closure) = &mut call.args[0] else {
            self.discard(&mut call.receiver, Action::Catch);
            self.value(&mut call.args[0]);
            return Source::unknown();
        };
        let received = self.receiver_source(&mut call.receiver);
        let (head, body) = (self.next_number(), self.next_number());
        if self.handler_closure(
            closure,
            Source::stored().or_from_body(head),
            Role::Fallback { body },
        ) {
            self.relay_receiver(call, head, &received);
        } else {
            let action = ending_in(&call.args[0]);
            self.drop_source(shape::peel_mut(&mut call.receiver), span, action, &received);
        }
        Source::unknown().or_from_body(body)
    }

    /// Anything can happen while the argument is made, so the receiver's error is held. The
    /// argument's is relayed, and counts only if the hold is empty.
    fn and(&mut self, call: &mut ExprMethodCall) -> Source {
        let first = if self.is_kept_result(&call.receiver) {
            self.variable_source(&call.receiver)
        } else {
            let hold = self.new_hold();
            self.keep(&mut call.receiver, &hold, false);
            Source::held(&hold, None)
        };
        let relay = self.next_number();
        self.flow(&mut call.args[0], Some(Sink::Relay(relay)));
        first.or_from_body(relay).with(Flag::Noisy)
    }

    /// The receiver's error counts as an exit of the closure, which then does not run.
    fn and_then(&mut self, call: &mut ExprMethodCall) -> Source {
        let received = self.receiver_source(&mut call.receiver);
        let body = self.next_number();
        let source = match &mut call.args[0] {
            Expr::Closure(closure) => {
                self.closure(closure, body, Some(true));
                Source::unknown()
            }
            function => self.function_source(function),
        };
        self.relay_receiver(call, body, &received);
        // An error that was put in the variable unseen has no hold, and would pass for the function's.
        let is_mutable = self
            .scope
            .named_by(&call.receiver)
            .is_some_and(|id| self.scope.variables[id].is_mutable);
        let source = source.or_from_body(body);
        if is_mutable && source.from.origin == Origin::Call {
            source.with(Flag::Loose)
        } else {
            source
        }
    }

    /// `unwrap_or_else` and its like.
    fn handled_by_argument(&mut self, expr: &mut Expr) {
        let Expr::MethodCall(call) = expr else { return };
        let span = call.method.span();
        let received = self.receiver_source(&mut call.receiver);
        let head = self.next_number();
        let is_handled = match &mut call.args[0] {
            Expr::Closure(closure) => {
                self.handler_closure(closure, Source::stored().or_from_body(head), Role::End)
            }
            function => {
                self.value(function);
                false
            }
        };
        if is_handled {
            self.relay_receiver(call, head, &received);
        } else if let Some(site) = self.drop_source(
            shape::peel_mut(&mut call.receiver),
            span,
            ending_in(&call.args[0]),
            &received,
        ) && !matches!(call.args[0], Expr::Closure(_))
        {
            self.table.sites[site].flag(Flag::Escapes);
        }
        call.args
            .iter_mut()
            .skip(1)
            .for_each(|argument| self.value(argument));
    }

    /// `unwrap` or `expect`.
    fn unwrap(&mut self, expr: &mut Expr) {
        let Expr::MethodCall(call) = expr else { return };
        let span = call.method.span();
        let is_option = matches!(shape::peel(&call.receiver), Expr::MethodCall(inner) if known::returns_no_result(&inner.method.to_string()));
        let mut report = None;
        if let Some(name) = shape::as_name(&call.receiver).cloned() {
            let may_borrow = self
                .scope
                .find(&name.to_string())
                .is_some_and(|id| self.may_borrow(id));
            let source = self.variable_source(&call.receiver);
            if source.from.origin == Origin::Held || may_borrow {
                let (argument, site) = (
                    source.argument(),
                    table::reference(self.add_site(span, Action::Unwrap, 0, &source)),
                );
                report = Some(match source.from.origin {
                    Origin::Held => quote!(__sc::unwrap_held(#argument, #site);),
                    _ => quote!(__sc::unwrap_place(&#name, #argument, #site);),
                });
            }
        } else if is_option || shape::is_place(&call.receiver) && !is_value_macro(&call.receiver) {
            self.place(&mut call.receiver, Use::Move);
        } else {
            let start = shape::start(&call.receiver);
            self.scoped(shape::peel_mut(&mut call.receiver), |this, receiver| {
                let source = this.source(receiver);
                let site = this.add_site(span, Action::Unwrap, 0, &source);
                emit::call(
                    receiver,
                    "unwrap",
                    start,
                    &[],
                    &[source.argument(), table::reference(site)],
                );
            });
        }
        call.args
            .iter_mut()
            .for_each(|argument| self.value(argument));
        if let Some(report) = report {
            emit::precede(expr, vec![report]);
        }
    }
}

/// Whether the expression is a macro that is known to give a value, not a place.
pub(super) fn is_value_macro(expr: &Expr) -> bool {
    matches!(shape::peel(expr), Expr::Macro(call) if matches!(&*known::macro_name(&call.mac), "write" | "writeln" | "try_join" | "ready" | "try" | "tri" | "select"))
}

/// What a closure that is given an error does with it.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// Its value is the error from then on, which goes to `relay`.
    Conversion {
        relay: usize,
        converts: bool,
    },
    /// Its value is a new `Result`; its exits are those of `body`.
    Fallback {
        body: usize,
    },
    End,
}
