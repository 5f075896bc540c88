//! Working out the source of an expression's error.

use super::kinship::result_of;
use super::local::extracted_from;
use super::look_up::is_look_up;
use super::planner::{Await, Planner, Sink};
use super::scope::{Content, Use};
use super::source::{Held, Source};
use crate::plan::{Edit, Hook, Since, Step};
use crate::shape::{self, Variant};
use crate::table::Numbering;
use crate::{hygiene, known};
use smartcatch_protocol::{Action, Flags, Origin};
use syn::Expr;

/// What is learned while a value that may be an error is read.
pub(super) struct Raising {
    /// Later variables are declared inside the value, and their holds end there.
    pub(super) variables_before: usize,
    handlers_before: usize,
    /// The caught errors that it names.
    pub(super) mentioned: Vec<usize>,
}

impl Planner<'_> {
    /// Reads an expression whose value a hook is about to take.
    pub(super) fn source(&mut self, expr: &Expr) -> Source {
        let first_await = self.body.awaits.len();
        let mut source =
            self.attributed(shape::attributes(expr), |this| this.unmarked_source(expr));
        if source.needs_mark() {
            source.call = source.call.or(Some(shape::start(expr)));
            self.mark(&mut source, first_await);
        }
        source
    }

    /// Has a mark taken before the call. A mark from before an `.await` may be another thread's,
    /// and would take in the events of other tasks, so each poll takes it anew.
    pub(super) fn mark(&mut self, source: &mut Source, first_await: usize) {
        let (mut is_polled, mut is_lost) = (false, false);
        for place in self
            .body
            .awaits
            .iter_mut()
            .skip(first_await)
            .filter(|_| self.body.setup.is_async)
        {
            if let Await::Future(future, start) = *place {
                let hook = Edit::Hook(
                    Hook::Polled,
                    hygiene::located_at(self.signature.fn_token.span, start),
                );
                self.plan.expressions.entry(future).or_default().push(hook);
                *place = Await::Marked;
            }
            is_polled |= matches!(place, Await::Marked);
            is_lost = matches!(place, Await::Macro) || is_lost && !matches!(place, Await::Marked);
            source.flags |= Flags::STALE_MARK.when(!matches!(place, Await::Marked));
        }
        self.body.has_polled |= is_polled;
        let mark = self.new_local();
        let (since, step) = if is_polled {
            (Since::Polled, Step::MarkPolled)
        } else {
            (Since::Mark(mark), Step::Mark(mark))
        };
        source.since = if is_lost { Since::Latest } else { since };
        source.setup.insert(0, step);
    }

    fn unmarked_source(&mut self, expr: &Expr) -> Source {
        match expr {
            Expr::Paren(inner) => self.source(&inner.expr),
            Expr::Cast(cast) => self.source(&cast.expr),
            _ if shape::branches(expr) || self.is_select(expr) => {
                let relay = self.new_body();
                self.leaf_or_branches(expr, Sink::Relay(relay));
                Source::new(Origin::Unknown).or_from_body(relay)
            }
            _ if is_look_up(expr) => {
                // If it gives an error, it is a function of the user's with the same name.
                self.look_up(expr);
                Source::new(Origin::Unknown)
            }
            Expr::Path(_) => self.variable_source(expr),
            Expr::Call(call) => match shape::built_variant(call) {
                Some(Variant::Err) => self.raised(&call.args[0]),
                _ if shape::is_constructor(call) && self.scope.named_by(&call.func).is_none() => {
                    self.call_parts(call);
                    // Only these names can build a `Result`; other capitals may be a function's.
                    let is_variant = matches!(
                        shape::called_name(call).as_deref(),
                        Some("Ok" | "Err" | "Some" | "Ready")
                    );
                    Source::new(if is_variant {
                        Origin::New
                    } else {
                        Origin::Unknown
                    })
                }
                _ => self.call_source(call),
            },
            Expr::MethodCall(call) => self.method_source(expr, call),
            Expr::Await(future) => {
                let source = self.future_source(shape::inside(&future.base));
                self.awaited(&future.base);
                source.with(Flags::AWAITED)
            }
            Expr::Macro(call) => {
                self.macro_call(expr, &call.mac);
                let is_try =
                    known::macro_kind(&known::macro_name(&call.mac)) == known::MacroKind::Try;
                Source::new(if is_try {
                    Origin::Stored
                } else {
                    Origin::Unknown
                })
            }
            _ => {
                let first_await = self.body.awaits.len();
                self.walk(expr, Use::Move);
                let mut source = Source::new(if matches!(expr, Expr::Binary(_)) {
                    Origin::Unknown
                } else {
                    Origin::Stored
                });
                // The inner error of `timeout(f()).await??` has just been made.
                if matches!(expr, Expr::Try(_)) {
                    self.mark(&mut source, first_await);
                }
                source
            }
        }
    }

    pub(super) fn held_source(&self, id: usize) -> Option<Source> {
        Some(Source {
            variable: Some(id),
            ..Source::held(&self.tracked(id)?.held)
        })
    }

    pub(super) fn variable_source(&mut self, expr: &Expr) -> Source {
        let Some(id) = self.scope.named_by(expr) else {
            return Source::new(if shape::is_constant(expr) {
                Origin::New
            } else {
                Origin::Stored
            });
        };
        self.scope.variables[id].is_mentioned = true;
        if self
            .tracked(id)
            .is_some_and(|tracked| tracked.content == Content::Result)
        {
            return self.held_source(id).unwrap_or_default();
        }
        let variable = &mut self.scope.variables[id];
        variable.escapes = true;
        match variable.item_hold.filter(|_| variable.level == self.level) {
            Some(hold) => Source::held(&Held::variable(hold)),
            None => Source::new(if variable.is_parameter {
                Origin::Parameter
            } else {
                Origin::Stored
            }),
        }
    }

    /// Reads the `e` of `Err(e)`.
    pub(super) fn raised(&mut self, error: &Expr) -> Source {
        let (stored, before) = (
            self.stored_error(error),
            (self.counts.effects, self.body.awaits.len()),
        );
        let first = self.scope.variables.len();
        let Some(mut source) = self.derived(error, |this| this.value(error)) else {
            if let Some(kept) = self.extracted_source(error) {
                return kept;
            }
            let source = stored.unwrap_or_else(|| self.fresh());
            if let Expr::Call(wrapper) = shape::peel(error)
                && shape::is_constructor(wrapper)
                && wrapper.args.len() == 1
                && let Some(kept) = self.extracted_source(&wrapper.args[0])
            {
                return kept.with(Flags::CONVERTED);
            }
            let carried = self.carried_by(result_of(error), first);
            // In a handler, only an error that is known to be older says more than the one being handled.
            let may_wrap = source.origin == Origin::New
                || source.flags.has(Flags::REPLACED) && self.has_older(&carried);
            let caught = self.caught_earlier(carried);
            if may_wrap && let Some(kept) = self.wrapping_kept(error, caught) {
                return kept;
            }
            let source = match source.origin {
                _ if !self.may_be_kept(error) => source,
                Origin::Variable => Source::new(Origin::Stored),
                _ => source.with(Flags::MAYBE_KEPT),
            };
            return source.with(caught);
        };
        if self.body.setup.is_async && self.body.awaits.len() > before.1 {
            source.flags |= Flags::DOUBTFUL_IF_SAME_TYPE;
        } else if self.counts.effects > before.0 {
            // A function that was given the error may give back another, which it has just met.
            let mark = self.new_local();
            source.setup.push(Step::Mark(mark));
            source.since = Since::Alone(Box::new(source.since), mark);
        }
        source
    }

    /// The source of `result.unwrap_err()`, if that variable has a hold.
    fn extracted_source(&self, error: &Expr) -> Option<Source> {
        let (result, _) =
            extracted_from(error).filter(|(result, _)| self.is_kept_result(result))?;
        self.held_source(self.scope.named_by(result)?)
    }

    /// The source of a new error that may be made from a kept one, or be one that a getter hands out.
    fn wrapping_kept(&mut self, error: &Expr, caught: Flags) -> Option<Source> {
        if let Expr::MethodCall(getter) = shape::peel(error)
            && getter.args.is_empty()
            && !self.may_be_kept(error)
            && known::is_error_name(&getter.method.to_string())
        {
            return Some(
                Source::new(Origin::New).with(Flags::MAYBE_KEPT | Flags::MAYBE_NEW | caught),
            );
        }
        let inner = self
            .wrapped_error(error)
            .filter(|_| !self.body.may_be_constant)?;
        let is_parameter = self
            .scope
            .named_by(inner)
            .is_some_and(|id| self.scope.variables[id].is_parameter);
        let origin = if is_parameter {
            Origin::Parameter
        } else {
            Origin::Stored
        };
        let site = self.add_site(
            shape::start(inner),
            Action::Keep,
            0,
            &Source::new(origin).with(Flags::MAYBE_NEW | caught),
        );
        self.site(site).numbering = Numbering::None;
        self.hook_operand(shape::inside(inner), Hook::Wrapped { site });
        Some(Source {
            since: Since::Given(site),
            is_new: true,
            ..Source::new(Origin::Variable).with(Flags::CONVERTED)
        })
    }

    /// A new error, which continues the history of the one being handled, if any.
    pub(super) fn fresh(&mut self) -> Source {
        let Some(handling) = self.body.handlers.last_mut() else {
            let none = self
                .body
                .none
                .filter(|&(_, awaits)| awaits == self.body.awaits.len());
            return Source {
                since: none.map_or(Since::None, |(mark, _)| Since::Mark(mark)),
                ..Source::new(Origin::New)
            };
        };
        handling.is_used = true;
        Source::held(&handling.held).with(Flags::REPLACED)
    }

    /// The source of an error that plainly existed before this expression.
    fn stored_error(&self, error: &Expr) -> Option<Source> {
        let stored = || Some(Source::new(Origin::Stored));
        match shape::peel(error) {
            Expr::MethodCall(call) if known::fetches_stored(&call.method.to_string()) => stored(),
            Expr::MethodCall(call) if call.method == "clone" => self.stored_error(&call.receiver),
            Expr::MethodCall(call) if call.method == "into" && !self.converts_reference(call) => {
                Some(self.stored_error(&call.receiver)?.with(Flags::CONVERTED))
            }
            Expr::Call(call)
                if matches!(
                    shape::called_name(call).as_deref(),
                    Some("take" | "replace")
                ) =>
            {
                stored()
            }
            Expr::Macro(_) => None,
            place if shape::is_place(place) => match (
                self.scope
                    .root_of(place)
                    .map(|id| &self.scope.variables[id]),
                shape::as_name(place),
            ) {
                (Some(variable), Some(_)) if variable.is_fresh && !variable.is_mutable => None,
                (Some(variable), Some(_)) if variable.is_parameter => {
                    Some(Source::new(Origin::Parameter))
                }
                (None, _) if matches!(place, Expr::Path(_)) => None,
                _ => stored(),
            },
            _ => None,
        }
    }

    /// Whether the present expression goes into a value that may be an error. A handler inside that value does not.
    pub(super) fn is_raising(&self) -> bool {
        (self.raising.as_ref())
            .is_some_and(|raising| self.body.handlers.len() <= raising.handlers_before)
    }

    /// Runs `walk` on a value, and finds the caught error that it is made from, if any.
    pub(super) fn derived(&mut self, value: &Expr, walk: impl FnOnce(&mut Self)) -> Option<Source> {
        let first = self.scope.variables.len();
        let outer = self.raising.replace(Raising {
            variables_before: first,
            handlers_before: self.body.handlers.len(),
            mentioned: Vec::new(),
        });
        walk(self);
        let mentioned = std::mem::replace(&mut self.raising, outer)?.mentioned;
        // In `first.context(format!("{second}"))`, the error is the receiver.
        let receiver = match shape::peel(value) {
            Expr::MethodCall(call) => self.scope.named_by(&call.receiver),
            _ => None,
        };
        let id = (receiver.filter(|id| mentioned.contains(id))).or(mentioned.last().copied())?;
        let (source, tracked) = (self.held_source(id)?, self.tracked(id)?);
        let has_rival = mentioned
            .iter()
            .filter_map(|&other| self.tracked(other))
            .any(|other| other.held.since != tracked.held.since);
        let is_same = shape::as_name(value).is_some() && tracked.content == Content::Error;
        Some(source.with(
            self.doubt_about(value, &mentioned)
                | Flags::DOUBTFUL.when(has_rival)
                | self.doubt_about_rivals(value, first, Some(&tracked.held.since))
                | Flags::CONVERTED.when(!is_same),
        ))
    }
}
