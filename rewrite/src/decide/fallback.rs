//! Functions that are given an error, as by `map_err`, `or_else` and `unwrap_or_else`.
//!
//! ```text
//! read().map_err(|e| wrap(e))    take(read(), mark, ..).map_err(|e| { let held = catch(named(&e), given(..), ..); wrap(e) })
//! ```
//!
//! A closure captures nothing new: it takes the error from the receiver's event, which comes just before it runs.

use super::codes::counts_as_raise;
use super::ignoring;
use super::planner::Planner;
use super::scrutinee::Scrutinee;
use super::source::Source;
use crate::plan::{Catch, Edit, Since, Step};
use crate::shape;

use quote::ToTokens;
use smartcatch_protocol::{Action, Flags, Origin};
use syn::spanned::Spanned;
use syn::{Expr, ExprClosure, ExprMethodCall, Pat};

/// What a closure does with the error that it is given.
#[derive(Clone, Copy)]
enum Role {
    /// Its value is the error from then on.
    Conversion,
    /// Its value is a new `Result`; its exits are those of this body.
    Fallback(usize),
    End,
}

/// A closure that has been read.
struct Handler {
    /// The step that starts it, if it needs an event.
    catch: Option<Catch>,
    /// A later site or look-up may continue its error.
    is_followed: bool,

    /// Whether its value is made from its error.
    doubt: Flags,
}

impl Planner<'_> {
    pub(super) fn map_err(&mut self, call: &ExprMethodCall) -> Source {
        let (converts, function) = (call.method == "map_err", &call.args[0]);
        let (received, first_await) =
            (self.receiver_source(&call.receiver), self.body.awaits.len());
        // A second conversion leaves nothing by which to check what the first has chosen.
        let has_chosen = received.flags.has(Flags::OPAQUE)
            && received.flags.has(Flags::MAYBE_OLDER)
            && received.flags.has(Flags::CONVERTED);
        let received = received.with(Flags::DOUBTFUL.when(has_chosen && converts));
        let Expr::Closure(closure) = function else {
            self.value(function);
            // Any function but a constructor may give another error, and a closure one that it has captured.
            let doubt = Flags::OPAQUE.when(!shape::is_constant(function))
                | Flags::MAYBE_OLDER.when(self.scope.named_by(function).is_some());
            return self
                .adapted(received, first_await)
                .with((Flags::CONVERTED | doubt).when(converts));
        };
        let handler = self.handler_closure(closure, Role::Conversion);
        let flags = (Flags::CONVERTED | handler.doubt).when(converts);
        let is_lost = converts && self.has_values() && ignoring::ignores_argument(function);
        // A search for a stored error needs its type from before the conversion.
        let is_stored = received.origin == Origin::Stored && !shape::is_place(&call.receiver);
        if handler.catch.is_none() && !is_lost && !is_stored {
            return self.adapted(received, first_await).with(flags);
        }
        let is_raise = counts_as_raise(call, &received, handler.is_followed);
        let (site, mut source) = self.relay_receiver(call, received, is_lost);
        if let Some(catch) = &handler.catch {
            // The error goes on from the closure's event, which takes it from the receiver's.
            site.inspect(|&site| self.site(site).row.action = Action::Keep);
            let row = &mut self.site(catch.event.site).row;
            (row.action, row.body) = (Action::Relay, source.from_body as u32);
            row.flags |= Flags::CONVERTED.when(converts);
        }
        if handler.is_followed {
            (source.is_open, source.is_new) = (true, false);
        }
        site.filter(|_| is_raise)
            .inspect(|&site| self.number_in_order(site));
        self.start_handler(closure, handler.catch, site);
        source.with(flags)
    }

    pub(super) fn or_else(&mut self, call: &ExprMethodCall) -> Source {
        let function = &call.args[0];
        let Expr::Closure(closure) = function else {
            self.discard(&call.receiver, Action::Catch);
            self.value(function);
            let (callee, setup) = if shape::is_place(&call.receiver) {
                self.capture_place(&call.receiver)
            } else {
                self.tag(&call.receiver)
            };
            return self.forwarded(
                function,
                Source::called(Origin::Method, callee, setup)
                    .or_from_body(self.body_of(function))
                    .delayed(),
            );
        };
        let (received, body) = (
            self.receiver_source(&call.receiver),
            self.number_body(function),
        );
        let handler = self.handler_closure(closure, Role::Fallback(body));
        self.hand_over(call, received, handler)
            .or_from_body(body)
            .with(Flags::FORWARDS)
    }

    /// `unwrap_or_else` and its like.
    pub(super) fn handled_by_argument(&mut self, expr: &Expr, call: &ExprMethodCall) {
        let received = self.receiver_source(&call.receiver);
        let handler = match &call.args[0] {
            Expr::Closure(closure) => self.handler_closure(closure, Role::End),
            function => {
                self.value(function);
                Handler {
                    catch: None,
                    is_followed: false,

                    doubt: Flags::NONE,
                }
            }
        };
        let source = self.hand_over(call, received, handler);
        call.args
            .iter()
            .skip(1)
            .for_each(|argument| self.value(argument));
        self.set_up(expr, source);
    }

    /// Gives the receiver the event at which its error ends, or from which the closure takes it.
    fn hand_over(&mut self, call: &ExprMethodCall, received: Source, handler: Handler) -> Source {
        let function = &call.args[0];
        let is_numbered = counts_as_raise(call, &received, handler.is_followed)
            || !handler.is_followed && received.is_open;
        let (action, flags) = match function {
            _ if handler.catch.is_some() => (Action::Keep, Flags::UNLISTED.when(!received.is_new)),
            _ if ignoring::ignores_argument(function) => (Action::Discard, Flags::NONE),
            Expr::Closure(_) => (Action::Catch, Flags::NONE),
            _ => (Action::Catch, Flags::ESCAPES),
        };
        let is_lost =
            handler.is_followed && self.has_values() && ignoring::ignores_argument(function);
        let (site, source) = self.take_receiver(call, received.with(flags), action, 0, is_lost);
        self.number_receiver(call, site, is_numbered);
        if let Expr::Closure(closure) = function {
            self.start_handler(closure, handler.catch, site);
        }
        source
    }

    fn start_handler(
        &mut self,
        closure: &ExprClosure,
        catch: Option<Catch>,
        receiver: Option<usize>,
    ) {
        let Some(mut catch) = catch else { return };
        catch.event.since = receiver.map_or(Since::None, Since::Given);
        let body = shape::peel(&closure.body);
        // The closure's prelude declares the frame, and is the last edit so far but for its braces.
        let edits = self
            .plan
            .expressions
            .entry(crate::plan::Node::of(body))
            .or_default();
        match edits
            .iter_mut()
            .rfind(|edit| !matches!(edit, Edit::ClosureBody(..)))
        {
            Some(Edit::Inside(steps)) => steps
                .iter_mut()
                .filter(|step| matches!(step, Step::Catch(_)))
                .for_each(|step| *step = Step::Catch(catch.clone())),
            _ => unreachable!("a closure that needs an event starts with it"),
        }
    }

    fn handler_closure(&mut self, closure: &ExprClosure, role: Role) -> Handler {
        let (number, can_fail) = match role {
            Role::Fallback(body) => (body, Some(true)),
            Role::Conversion => (self.new_body(), Some(false)),
            Role::End => (self.new_body(), None),
        };
        let mut handler = Handler {
            catch: None,
            is_followed: false,

            doubt: Flags::NONE,
        };
        self.closure_with(closure, number, can_fail, |this| {
            let (parameter, is_trivial) = (&closure.inputs[0], shape::is_trivial(&closure.body));
            let mut caught: Pat = syn::parse_quote_spanned!(parameter.span()=> Err(_));
            if let Pat::TupleStruct(caught) = &mut caught {
                caught.elems[0] = parameter.clone();
            }
            let mut scrutinee = Scrutinee::Other(Source::new(Origin::Variable));
            let (arm, before) = (this.enter(&caught, &mut scrutinee, is_trivial), this.counts);
            let (site, variables) = (arm.bindings[0].site, arm.bindings[0].variables.clone());
            match role {
                Role::Conversion => {
                    let (first, own) = (this.scope.variables.len(), &arm.bindings[0].held.since);
                    this.derived(&closure.body, |this| this.value(&closure.body));
                    handler.doubt = this.derivation(&closure.body, Some(own), first);
                    let is_tainted = |&id: &usize| this.scope.variables[id].is_tainted;
                    let has_other_value =
                        shape::has_word(&closure.body.to_token_stream(), &["return"]);
                    handler.doubt |=
                        Flags::DOUBTFUL.when(has_other_value || variables.iter().any(is_tainted));
                }
                _ => this.flow(&closure.body, this.body.sink()),
            }
            handler.is_followed = this.is_followed(&arm, &arm.bindings[0]);
            let is_printed = this.counts.outputs > before.outputs;
            let needs_event = handler.is_followed || !is_trivial;

            let start = Some(this.leave(arm, &mut scrutinee))
                .filter(|_| needs_event)
                .unwrap_or_default();
            if let Role::Conversion = role {
                this.site(site).row.action = Action::Keep;
                if !handler.is_followed {
                    this.number_if_hop(site, is_printed);
                }
            }
            if let [Step::Catch(catch)] = &start[..] {
                handler.catch = Some(catch.clone());
            }
            start
        });
        handler
    }
}
