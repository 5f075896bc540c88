//! Working out the source of an expression's error.
//!
//! ```text
//! load(path)       the exit of `load` after the mark
//! result           the event that the variable holds
//! Err(Empty)       a new error
//! self.last        an error that existed before, which a search may find
//! ```

use super::local::extracted_from;
use super::look_up::is_look_up;
use super::planner::{Await, Planner, Sink};
use super::scope::{Content, Use};
use super::source::{Held, Source};
use crate::plan::{Edit, Hook, Node, Since, Step};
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
        let count = if self.body.setup.is_async {
            self.body.awaits.len()
        } else {
            0
        };
        for index in first_await..count {
            self.poll(index);
            let place = self.body.awaits[index];
            is_polled |= matches!(place, Await::Marked);
            is_lost = matches!(place, Await::Macro) || is_lost && !matches!(place, Await::Marked);
            source.flags |= Flags::STALE_MARK.when(!matches!(place, Await::Marked));
        }
        let mark = self.new_local();
        let (since, step) = if is_polled {
            (Since::Polled, Step::MarkPolled)
        } else {
            (Since::Mark(mark), Step::Mark(mark))
        };
        source.since = if is_lost { Since::Latest } else { since };
        source.setup.insert(0, step);
    }

    /// Has the body's await of this number take a mark in each poll, if it is a plain one.
    pub(super) fn poll(&mut self, index: usize) {
        if let Await::Future(future, start, keyword) = self.body.awaits[index] {
            let site = self.add_site(keyword, Action::Wait, 0, &Source::default());
            self.site(site).numbering = Numbering::None;
            let hook = Edit::Hook(
                Hook::Polled { site },
                hygiene::located_at(self.signature.fn_token.span, start),
            );
            self.plan.expressions.entry(future).or_default().push(hook);
            (self.body.awaits[index], self.body.has_polled) = (Await::Marked, true);
        }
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
                self.awaited(future);
                source.with(Flags::AWAITED)
            }
            Expr::Macro(call) => {
                self.taken_macro = Some(Node::of(&call.mac));
                self.macro_call(expr, &call.mac);
                let is_try =
                    known::macro_kind(&known::macro_name(&call.mac)) == known::MacroKind::Try;
                let mut source = Source::new(if is_try {
                    Origin::Stored
                } else {
                    Origin::Unknown
                });
                source.callee_name = super::expansion::callee_name(&call.mac);
                self.capture_destination(&mut source, &call.mac);
                source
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
            None => Source::new(Origin::Stored),
        }
    }

    /// Reads the `e` of `Err(e)`.
    pub(super) fn raised(&mut self, error: &Expr) -> Source {
        let (is_counted, first) = (!self.counts_as_stored(error), self.scope.variables.len());
        let derived = self.derived(error, |this| this.value(error));
        if derived.as_ref().is_none_or(|own| {
            own.variable
                .is_some_and(|id| self.scope.variables[id].is_part)
        }) && self.extracted_source(error).is_none()
        {
            self.use_handler(is_counted);
        }
        if let Some(source) = derived.or_else(|| self.extracted_source(error)) {
            return source;
        }
        if let Expr::Call(wrapper) = shape::peel(error)
            && shape::is_constructor(wrapper)
            && wrapper.args.len() == 1
            && let Some(kept) = self.extracted_source(&wrapper.args[0])
        {
            return kept.with(Flags::CONVERTED);
        }
        let is_made = |id: usize| self.scope.variables[id].made.is_some();
        let is_stored = match shape::peel(error) {
            name @ Expr::Path(_) => self.scope.named_by(name).is_some_and(|id| !is_made(id)),
            other => shape::is_place(other) && !matches!(other, Expr::Macro(_)),
        };
        let made = (self
            .scope
            .named_by(error)
            .map(|id| &self.scope.variables[id]))
        .and_then(|variable| variable.made.filter(|_| !variable.is_mutable))
        .unwrap_or_else(|| self.derivation(error, None, first));
        let source = match self.fresh() {
            _ if is_stored => Source::new(Origin::Stored).with(Flags::MAYBE_OLDER),
            new if new.origin == Origin::New && self.has_parameter(error, first) => {
                Source::new(Origin::Parameter).with(made)
            }
            source => source.with(made),
        };
        Source {
            is_new: is_counted && self.body.handlers.is_empty(),
            ..source
        }
    }

    /// The source of `result.unwrap_err()`, if that variable has a hold.
    fn extracted_source(&self, error: &Expr) -> Option<Source> {
        let (result, _) =
            extracted_from(error).filter(|(result, _)| self.is_kept_result(result))?;
        self.held_source(self.scope.named_by(result)?)
    }

    /// Notes that the innermost handler raises an error, if that `is_counted`.
    pub(super) fn use_handler(&mut self, is_counted: bool) {
        if let Some(handling) = self.body.handlers.last_mut() {
            handling.is_used |= is_counted;
        }
    }

    /// A new error, which continues the history of the one being handled, if any.
    pub(super) fn fresh(&self) -> Source {
        let handling = self.body.handlers.last();
        match handling.filter(|handling| {
            handling
                .probe_depth
                .is_none_or(|depth| depth == self.body.depth)
        }) {
            Some(handling) => Source::held(&handling.held).with(Flags::REPLACED),
            None => Source::new(Origin::New),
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
        // The value may be any of the others, which a search must then find.
        for &other in mentioned.iter().filter(|&&other| other != id) {
            if let Some(site) = self.scope.variables[other].keeper {
                self.flag(site, Flags::ESCAPES);
            }
            self.scope.variables[other].escapes_in_value = true;
        }
        let (source, tracked) = (self.held_source(id)?, self.tracked(id)?);
        let is_same = shape::as_name(value).is_some() && tracked.content == Content::Error;
        let derivation = self.derivation(value, Some(&tracked.held.since), first);
        Some(source.with(derivation | Flags::CONVERTED.when(!is_same)))
    }
}
