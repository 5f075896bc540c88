//! `Result`'s methods: which pass an error on, which convert it and which end it.
//!
//! ```text
//! load().ok()        take(load(), mark, ..).ok()
//! load().unwrap()    unwrap(load(), mark, ..).unwrap()
//! ```
//!
//! They are known here by name alone. The runtime checks the receiver's type before it trusts one.

use super::planner::{Planner, Sink};
use super::scope::Use;
use super::source::Source;
use crate::known::{self, MethodKind};
use crate::patterns;
use crate::plan::{Edit, Frame, Hook, Node, Since, Step};
use crate::shape::{self, Variant};
use crate::table::Numbering;
use smartcatch_protocol::{Action, Flags, Origin, name_hash};
use syn::{Expr, ExprMethodCall};

fn kind(call: &ExprMethodCall) -> MethodKind {
    let takes_no_error =
        matches!(call.args.first(), Some(Expr::Closure(closure)) if closure.inputs.len() != 1);
    match known::kind_of(call) {
        // That is an `Option`'s.
        MethodKind::OrElse | MethodKind::Handles | MethodKind::MapsError if takes_no_error => {
            MethodKind::Other
        }
        _ if shape::as_name(&call.receiver).is_some_and(|name| name == "self") => MethodKind::Other,
        kind => kind,
    }
}

impl Planner<'_> {
    /// Reads a method call whose value no hook is waiting for.
    pub(super) fn method_call(&mut self, expr: &Expr, call: &ExprMethodCall) {
        match kind(call) {
            MethodKind::Unwraps => return self.unwrap(expr, call),
            MethodKind::Handles => return self.handled_by_argument(expr, call),
            MethodKind::Discards if self.asserted == Some(Node::of(expr)) => self.asserted_value(
                expr,
                &call.receiver,
                call.method == "is_ok" || call.method == "is_ok_and",
            ),
            MethodKind::Discards => {
                let is_lost = call.method == "ok" && self.has_values();
                self.discard_with(
                    &call.receiver,
                    Action::Discard,
                    |_, _| {},
                    |this, receiver, source, site| {
                        if is_lost {
                            this.note_text(receiver, source, site, None);
                        }
                    },
                );
            }
            MethodKind::Extracts => match self.discard(&call.receiver, Action::Catch) {
                Some(site) => self.flag(site, Flags::ESCAPES),
                None => self.mention(&call.receiver, Use::Move),
            },
            // The error goes on in a value that is stored or passed along; a later site may find it.
            MethodKind::MapsError | MethodKind::OrElse | MethodKind::Wraps
                if self.is_result_like(&call.receiver) =>
            {
                self.let_go(expr);
                return;
            }
            _ => {
                let name = call.method.to_string();
                self.counts.effects += usize::from(!known::is_harmless(&name));
                let usage = self.receiver_use(&call.receiver, &name);
                self.place(
                    &call.receiver,
                    if usage == Use::Read && self.is_kept_result(&call.receiver) {
                        Use::Move
                    } else {
                        usage
                    },
                );
                call.args
                    .iter()
                    .for_each(|argument| self.argument(argument));
                if !known::is_harmless(&name) {
                    self.telling(expr, &call.args);
                }
                return;
            }
        }
        call.args.iter().for_each(|argument| self.value(argument));
    }

    /// Reads a `Result` that is stored or passed along, where a later site may find its error. Returns its site.
    fn let_go(&mut self, expr: &Expr) -> usize {
        let source = self.source(expr).with(Flags::ESCAPES);
        let site = self.add_site(shape::start(expr), Action::Keep, 0, &source);
        let frame = Frame {
            is_blind: true,
            ..self.filters()
        };
        self.hook_operand(expr, Hook::Exit(source.event(site), frame));
        self.set_up(expr, source);
        site
    }

    /// Reads a value that is given away. An `Err(..)` is raised there.
    pub(super) fn argument(&mut self, value: &Expr) {
        if !shape::is_variant(value, Variant::Err)
            || self.body.may_be_constant
            || self.is_raising()
            || !shape::attributes(value).is_empty()
        {
            return self.value(value);
        }
        let was_used = self
            .body
            .handlers
            .last()
            .is_some_and(|handling| handling.is_used);
        let site = self.let_go(shape::peel(value));
        self.site(site).numbering = Numbering::Last;
        self.body
            .handlers
            .last_mut()
            .into_iter()
            .for_each(|handling| handling.is_used = was_used);
    }

    /// Whether a receiver is a value or a kept variable, not some place with a method of the same name.
    fn is_result_like(&self, receiver: &Expr) -> bool {
        !shape::is_place(receiver) || self.is_kept_result(receiver)
    }

    /// Reads a method call whose value a hook is about to take.
    pub(super) fn method_source(&mut self, expr: &Expr, call: &ExprMethodCall) -> Source {
        match kind(call) {
            MethodKind::Borrows if self.is_kept_result(&call.receiver) => {
                self.variable_source(&call.receiver)
            }
            MethodKind::Passes => self
                .mapping_item(call)
                .unwrap_or_else(|| self.passing(call)),
            MethodKind::Wraps => self.wrapping(call),
            MethodKind::Or => match shape::peel(&call.args[0]) {
                Expr::Call(raise) if shape::is_variant(&call.args[0], Variant::Err) => {
                    let first = self.scope.variables.len();
                    let source = if self.has_values() && !shape::is_place(&call.receiver) {
                        let received = self.source(&call.receiver);
                        self.value(&call.args[0]);
                        self.relay_receiver(call, received, true).1
                    } else {
                        self.passing(call)
                    };
                    source.with(Flags::CONVERTED | self.derivation(&raise.args[0], None, first))
                }
                _ => {
                    self.discard(&call.receiver, Action::Discard);
                    let relay = self.new_body();
                    self.flow(&call.args[0], Some(Sink::Relay(relay)));
                    Source::new(Origin::Unknown).or_from_body(relay)
                }
            },
            MethodKind::MapsError => self.map_err(call),
            MethodKind::OrElse => self.or_else(call),
            MethodKind::And
                if self.is_result_like(&call.receiver) && self.can_keep(&call.receiver) =>
            {
                self.and(call)
            }
            MethodKind::AndThen => self.and_then(call),
            MethodKind::Raises => {
                let none = self.required(&call.receiver);
                let source = self.conditionally(|this| this.raised(&call.args[0]));
                Source {
                    call: Some(shape::start(expr)),
                    arguments: none.arguments,
                    setup: [none.setup, source.setup].concat(),
                    ..source
                }
            }
            // The error is either the default that is written here, or one that was in the receiver.
            MethodKind::Discards
                if call
                    .args
                    .first()
                    .is_some_and(|default| shape::is_variant(default, Variant::Err)) =>
            {
                let first_await = self.body.awaits.len();
                self.method_call(expr, call);
                let is_sure = call
                    .args
                    .get(1)
                    .and_then(shape::as_name)
                    .is_some_and(|function| function == "Ok");
                let doubt = Flags::DOUBTFUL | Flags::OPAQUE | Flags::MAYBE_OLDER;
                let mut source = Source::default().with(doubt.when(!is_sure));
                self.mark(&mut source, first_await);
                source
            }
            MethodKind::Unwraps
            | MethodKind::Handles
            | MethodKind::Discards
            | MethodKind::Extracts
            | MethodKind::Borrows => {
                self.method_call(expr, call);
                Source::new(Origin::Stored)
            }
            MethodKind::And | MethodKind::Other => self.plain_method_source(expr, call),
        }
    }

    /// The receiver's source, without moving a receiver that is a place.
    pub(super) fn receiver_source(&mut self, receiver: &Expr) -> Source {
        if shape::as_name(receiver).is_none()
            && shape::is_place(receiver)
            && !matches!(receiver, Expr::Macro(_))
        {
            self.place(receiver, Use::Move);
            return Source::new(Origin::Stored);
        }
        self.source(receiver)
    }

    /// A method that hands on its receiver's error, and needs no event of its own.
    fn passing(&mut self, call: &ExprMethodCall) -> Source {
        let (source, first_await) = (self.receiver_source(&call.receiver), self.body.awaits.len());
        call.args.iter().for_each(|argument| self.value(argument));
        self.adapted(source, first_await)
    }

    /// `items.next().map(|item| item.map_err(..))`, whose closure is given the `Result`.
    fn mapping_item(&mut self, call: &ExprMethodCall) -> Option<Source> {
        let function @ Expr::Closure(closure) =
            call.args.first().filter(|_| call.method == "map")?
        else {
            return None;
        };
        let item = &patterns::simple_binding(closure.inputs.first()?).0?.ident;
        let Expr::MethodCall(adapter) = shape::inside(&closure.body) else {
            return None;
        };
        let is_adapter = matches!(
            kind(adapter),
            MethodKind::Passes | MethodKind::MapsError | MethodKind::AndThen | MethodKind::Wraps
        );
        if !is_adapter
            || shape::as_name(&adapter.receiver) != Some(item)
            || !self.is_plain_call(&call.receiver)
        {
            return None;
        }
        let (received, body) = (
            self.source(&call.receiver).with(Flags::NESTED),
            self.number_body(function),
        );
        let (site, source) = self.take_receiver(call, received, Action::Relay, body, false);
        self.closure_with(closure, body, None, |this| {
            let start = Vec::from_iter(site.map(|site| this.given_item(item, site)));
            this.flow(&closure.body, this.body.sink());
            start
        });
        Some(source.or_from_body(body).with(Flags::FORWARDS))
    }

    /// The source of a receiver, for a hook that comes after the method's arguments.
    pub(super) fn adapted(&self, source: Source, first_await: usize) -> Source {
        let has_awaited = self.body.setup.is_async && self.body.awaits.len() > first_await;
        source
            .delayed()
            .with(Flags::ADAPTED | (Flags::STALE_MARK | Flags::DOUBTFUL).when(has_awaited))
    }

    /// Gives a receiver's error an event. Returns its site, unless it is a place of which nothing
    /// is known, and the source of the whole call.
    pub(super) fn take_receiver(
        &mut self,
        call: &ExprMethodCall,
        mut received: Source,
        action: Action,
        body: usize,
        notes_text: bool,
    ) -> (Option<usize>, Source) {
        let (span, receiver) = (call.method.span(), shape::inside(&call.receiver));
        let is_value = !shape::is_place(receiver) || is_value_macro(receiver);
        let failing_call = received.call;
        let (site, (callee, setup)) = if is_value {
            let site = self.take(receiver, span, action, body, &received).site;

            if notes_text {
                self.note_text(receiver, &mut received, site, None);
            }
            self.set_up(receiver, received);
            (Some(site), self.tag(receiver))
        } else {
            // The variable may be a guard or a reference that the call does not move, so only its hold is used.
            let site = (received.origin == Origin::Variable)
                .then(|| self.add_site(span, action, body, &received));
            let (callee, mut setup) = self.capture_place(receiver);
            setup.extend(site.map(|site| Step::PassOn(received.event(site))));
            (site, (callee, [received.setup, setup].concat()))
        };
        let source = Source {
            call: failing_call,
            callee_name: name_hash(&call.method.to_string()),
            ..Source::called(Origin::Method, callee, setup)
        };
        (site, source.delayed())
    }

    /// The same for a site that is no hop.
    pub(super) fn relay_receiver(
        &mut self,
        call: &ExprMethodCall,
        received: Source,
        notes_text: bool,
    ) -> (Option<usize>, Source) {
        let (relay, is_open, is_new) = (self.new_body(), received.is_open, received.is_new);
        let (site, source) = self.take_receiver(call, received, Action::Relay, relay, notes_text);
        site.inspect(|&site| self.site(site).numbering = Numbering::None);
        (
            site,
            Source {
                is_open,
                is_new,
                ..source.or_from_body(relay)
            },
        )
    }

    /// `context` and its like, which wrap the error of a `Result` and make one for an `Option`.
    fn wrapping(&mut self, call: &ExprMethodCall) -> Source {
        let mut received = self.receiver_source(&call.receiver);
        call.args.iter().for_each(|argument| self.value(argument));
        let none = match received.is_open && self.is_plain_look_up(&call.receiver) {
            true => self.hand_on_none(&call.receiver, &mut received),
            false => self.recall_none(&call.receiver),
        };
        let mut source = self.relay_receiver(call, received, false).1;
        source.arguments = none.arguments;
        source.setup.extend(none.setup);
        source.with(Flags::WRAPS)
    }

    /// Anything can happen while the argument is made, so both errors are held.
    fn and(&mut self, call: &ExprMethodCall) -> Source {
        let (first, (callee, setup)) = if self.is_kept_result(&call.receiver) {
            (
                self.variable_source(&call.receiver),
                self.capture_place(&call.receiver),
            )
        } else {
            let hold = self.new_hold();
            self.keep(&call.receiver, hold);
            (
                Source {
                    since: Since::Hold(hold),
                    ..Source::new(Origin::Variable)
                },
                self.tag(&call.receiver),
            )
        };
        let (relay, hold, first_await) = (self.new_body(), self.new_hold(), self.body.awaits.len());
        let argument = shape::inside(&call.args[0]);
        self.flow(&call.args[0], Some(Sink::Relay(relay)));
        let mut second = Source::new(Origin::Unknown).or_from_body(relay);
        self.mark(&mut second, first_await);
        let site = self.add_site(shape::start(argument), Action::Keep, 0, &second);
        self.site(site).numbering = Numbering::None;
        let hook = self.keeping(second.event(site), hold);
        self.hook(argument, hook);
        self.set_up(argument, second);
        let since = Since::Either(vec![first.since.clone(), Since::Hold(hold)]);
        Source {
            since,
            callee,
            setup,
            ..first
        }
        .delayed()
        .or_from_body(relay)
        .with(Flags::FORWARDS)
    }

    /// The receiver's error counts as an exit of the closure, which then does not run.
    fn and_then(&mut self, call: &ExprMethodCall) -> Source {
        let (received, function) = (self.receiver_source(&call.receiver), &call.args[0]);
        let body = match function {
            Expr::Closure(closure) => {
                let body = self.number_body(function);
                self.closure(closure, body, Some(true));
                body
            }
            _ => {
                self.value(function);
                Some(self.body_of(function))
                    .filter(|&body| body != 0)
                    .unwrap_or_else(|| self.new_body())
            }
        };
        let source = self
            .take_receiver(call, received, Action::Relay, body, false)
            .1;
        self.forwarded(function, source.or_from_body(body))
    }

    /// `unwrap` or `expect`.
    fn unwrap(&mut self, expr: &Expr, call: &ExprMethodCall) {
        let (span, receiver) = (call.method.span(), shape::inside(&call.receiver));
        let is_option = matches!(shape::peel(&call.receiver), Expr::MethodCall(inner) if known::returns_no_result(&inner.method.to_string()));
        let mut report = None;
        if let Some(name) = shape::as_name(&call.receiver) {
            let may_borrow = self.scope.find(name).is_some_and(|id| self.may_borrow(id));
            let source = self.variable_source(receiver);
            if source.variable.is_some() || may_borrow {
                let event = source.event(self.add_site(span, Action::Unwrap, 0, &source));
                report = match source.origin {
                    Origin::Variable if source.variable.is_some() => Some(Step::PassOn(event)),
                    _ => self
                        .scope
                        .find(name)
                        .filter(|&id| self.may_name(id))
                        .map(|_| Step::UnwrapPlace(name.clone(), event)),
                };
            }
        } else if is_option && !self.is_plain_query(receiver)
            || shape::is_place(&call.receiver) && !is_value_macro(&call.receiver)
        {
            self.optional_unwrap(&call.receiver, span);
        } else {
            let source = self.source(receiver);
            let site = self.add_site(span, Action::Unwrap, 0, &source);
            if is_option {
                self.site(site).numbering = Numbering::Later;
            }
            if self.has_values() && source.is_open {
                let hook = Hook::Optional(source.event(site), Frame::default(), source.arguments);
                self.hook_operand(receiver, hook);
            }
            self.edit(
                receiver,
                Edit::Hook(
                    Hook::Unwrap(source.event(site)),
                    shape::start(&call.receiver),
                ),
            );
            self.set_up(receiver, source);
        }
        call.args.iter().for_each(|argument| self.value(argument));
        let none = self.unwrap_kept_none(&call.receiver, span);
        self.edit(expr, Edit::Before(report.into_iter().chain(none).collect()));
    }
}

/// Whether the expression is a macro that is known to give a value, not a place.
pub(super) fn is_value_macro(expr: &Expr) -> bool {
    matches!(shape::peel(expr), Expr::Macro(call) if matches!(&*known::macro_name(&call.mac), "write" | "writeln" | "try_join" | "ready" | "try" | "tri" | "select"))
}
