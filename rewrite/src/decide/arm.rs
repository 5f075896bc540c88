//! Entering and leaving one handler: which errors its pattern has in hand, and what it needs of them.
//!
//! ```text
//! Err(e) => retry(e)    Err(e) => { let held = catch(named(&e), mark, ..); retry(e) }
//! Err(_) => 0           Err(_) => { let held = catch(UNNAMED, mark, ..); 0 }
//! ```

use super::ignoring;
use super::planner::{Counts, Handling, Planner};
use super::scope::{Content, Tracked, Variable};
use super::scrutinee::Scrutinee;
use super::source::{Held, Source};
use crate::patterns::{self, ErrorPattern, Nesting, element_pattern, find_error, whole_binding};
use crate::plan::{Catch, Since, Step, When};
use crate::shape;
use crate::table::Numbering;
use proc_macro2::Ident;
use smartcatch_protocol::{Action, Flags, Origin};
use syn::Pat;
use syn::spanned::Spanned;

/// One way in which a pattern may have an error in hand.
pub(super) struct ErrorBinding {
    pub(super) site: usize,
    pub(super) variables: Vec<usize>,
    /// The place of the scrutinee inside tuples, unless the error is deep inside it.
    path: Option<Vec<usize>>,
    source: Source,
    hold: usize,
    pub(super) held: Held,
    when: When,
    /// The pattern matches nothing but errors.
    is_certain: bool,
    /// It binds the error or tests what it is.
    examines: bool,
    /// The variable that has the whole error.
    error: Option<(Ident, usize)>,
}

/// A handler's code between [`Planner::enter`] and [`Planner::leave`].
pub(super) struct Arm {
    pub(super) bindings: Vec<ErrorBinding>,
    pub(super) before: Counts,
    awaits: usize,
    pub(super) handlers: usize,
    is_trivial: bool,
}

impl Planner<'_> {
    /// Declares a pattern's variables, and ties those that have an error to its event. A handler
    /// that `is_trivial` runs no code of its own.
    pub(super) fn enter(
        &mut self,
        pattern: &Pat,
        scrutinee: &mut Scrutinee,
        is_trivial: bool,
    ) -> Arm {
        let mut arm = Arm {
            bindings: Vec::new(),
            before: self.counts,
            awaits: self.body.awaits.len(),
            handlers: self.body.handlers.len(),
            is_trivial,
        };
        let first = self.scope.variables.len();
        self.declare_pattern(pattern);
        let whole = match scrutinee {
            Scrutinee::Other(source) => source.whole,
            Scrutinee::Value(value) => value.downcast.filter(|_| matches!(shape::alternatives(pattern)[..], [only] if matches!(shape::matched_variant(only), Some((shape::Variant::Ok, _))))),
            Scrutinee::Tuple(_) => None,
        };
        self.bind_parts(first, whole);
        self.bind_errors(pattern, scrutinee, Vec::new(), &mut arm.bindings);
        // A raise inside continues the first error that the pattern is sure to have.
        let first = arm
            .bindings
            .iter()
            .find(|binding| binding.is_certain)
            .or(arm.bindings.first());
        self.body.handlers.extend(first.map(|binding| Handling {
            held: binding.held.clone(),
            is_used: false,
            probe_depth: (!binding.is_certain).then_some(self.body.depth),
        }));
        arm
    }

    fn bind_errors(
        &mut self,
        pattern: &Pat,
        scrutinee: &mut Scrutinee,
        path: Vec<usize>,

        bindings: &mut Vec<ErrorBinding>,
    ) {
        let shapes = shape::alternatives(pattern);
        if let Scrutinee::Tuple(elements) = scrutinee {
            let ([whole], count) = (&shapes[..], elements.len()) else {
                if let Some(binding) =
                    self.bind_either(&shapes, elements, matches!(pattern, Pat::Guard(_)))
                {
                    return bindings.push(binding);
                }
                // Which element has the error is not known, so it is looked for as if it had been stored.
                for element in elements {
                    if let Scrutinee::Value(value) = element {
                        self.flag(value.site, Flags::ESCAPES);
                    }
                }
                let stored = &mut Scrutinee::Other(Source::new(Origin::Stored));
                return self
                    .numbered_later(|this| this.bind_errors(pattern, stored, path, bindings));
            };
            for (index, element) in elements.iter_mut().enumerate() {
                if let Some(pattern) = element_pattern(whole, index, count)
                    .filter(|pattern| !matches!(pattern, Pat::Wild(_)))
                {
                    self.bind_errors(pattern, element, [&path[..], &[index]].concat(), bindings);
                }
            }
            return;
        }
        if let (Scrutinee::Value(value), Some(item)) = (&mut *scrutinee, self.item_in(shapes[0]))
            && let Some(hold) = value.hold.filter(|_| value.is_nested)
        {
            value.arms.is_bound = true;
            self.hold_item(item, hold, value.site);
        }
        let found: Vec<ErrorPattern<'_>> = shapes
            .iter()
            .filter_map(|pattern| find_error(pattern, Nesting::None))
            .collect();
        let is_certain = found.len() == shapes.len();
        let is_possible = !found.is_empty()
            || shapes
                .iter()
                .any(|pattern| matches!(pattern, Pat::Wild(_) | Pat::Ident(_)));
        let nesting = found
            .iter()
            .map(|error| error.nesting)
            .max()
            .unwrap_or(Nesting::None);
        let whole = whole_binding(pattern).filter(|_| nesting == Nesting::None);
        let (source, when) = match (&*scrutinee, nesting) {
            (Scrutinee::Value(value), Nesting::None) if is_possible && !value.is_nested => {
                let when = match whole {
                    _ if is_certain => When::Always,
                    _ if value.has_no_err => When::Never,
                    _ if value.has_no_ok => When::Always,
                    Some(name) if value.hold.is_none() && !self.body.setup.is_async => {
                        When::IsErr(name.clone())
                    }
                    _ => When::HasEvents,
                };
                let is_guess = matches!(when, When::HasEvents) && value.hold.is_none();
                (
                    Some(value.arm_source().with(Flags::MAYBE_OK.when(is_guess))),
                    when,
                )
            }
            (Scrutinee::Other(source), Nesting::None)
                if !is_certain && is_possible && source.variable.is_some() =>
            {
                (Some(source.clone()), When::HasEvents)
            }
            _ if !is_certain => return,
            (Scrutinee::Value(value), Nesting::None | Nesting::Wrapped) if value.is_nested => {
                (Some(value.arm_source()), When::Always)
            }
            (Scrutinee::Other(source), Nesting::None | Nesting::Wrapped) => {
                (Some(source.clone()), When::Always)
            }
            _ => (None, When::Always),
        };
        let span = found
            .first()
            .filter(|_| is_certain || matches!(scrutinee, Scrutinee::Value(_)))
            .map_or_else(|| shapes[0].span(), |error| error.span);
        let (path, source) = (
            source.is_some().then_some(path),
            source.unwrap_or_else(|| Source::new(Origin::Stored)),
        );
        let mut binding = self.new_binding(span, source, when, pattern);
        (binding.path, binding.is_certain) = (path, is_certain);
        if let Some(id) = whole.and_then(|whole| self.track(&mut binding, whole, Content::Result))
            && let Some(from) = binding.source.variable.filter(|_| !is_certain)
        {
            self.scope.variables[id].is_tainted = self.scope.variables[from].is_mutable;
            self.scope.variables[from].escapes = true;
        }
        if is_certain {
            self.track_error(&mut binding, &found);
        }
        bindings.push(binding);
    }

    /// `(Err(e), _) | (_, Err(e))` has the error of the first alternative whose element has one.
    /// A guard may refuse that, and take the next.
    fn bind_either(
        &mut self,
        shapes: &[&Pat],
        elements: &mut [Scrutinee],
        has_guard: bool,
    ) -> Option<ErrorBinding> {
        let (count, mut found, mut holds) = (elements.len(), Vec::new(), Vec::new());
        for shape in shapes {
            let parts: Vec<&Pat> = (0..count)
                .map_while(|index| element_pattern(shape, index, count))
                .collect();
            let index = parts.iter().position(|part| {
                patterns::covers(part, shape::Variant::Err) && !patterns::is_irrefutable(part)
            })?;
            let is_exact = parts
                .iter()
                .enumerate()
                .all(|(at, part)| at == index || patterns::is_irrefutable(part));
            found.push(find_error(parts[index], Nesting::None).filter(|_| is_exact)?);
            holds.push(match &mut elements[index] {
                Scrutinee::Value(value) => {
                    value.arms.is_bound = true;
                    Since::Hold(value.hold?)
                }
                Scrutinee::Other(source) => self.since_of(source.variable?)?,
                Scrutinee::Tuple(_) => return None,
            });
        }
        let source = Source {
            since: Since::Either(holds),
            ..Source::new(Origin::Variable).with(Flags::DOUBTFUL.when(has_guard))
        };
        let mut binding = self.new_binding(found.first()?.span, source, When::Always, shapes[0]);
        self.site(binding.site).numbering = Numbering::Later;
        binding.examines = found
            .iter()
            .filter_map(|error| error.inner)
            .any(|inner| whole_binding(inner).is_some());
        self.track_error(&mut binding, &found);
        Some(binding)
    }

    fn new_binding(
        &mut self,
        span: proc_macro2::Span,
        source: Source,
        when: When,
        pattern: &Pat,
    ) -> ErrorBinding {
        let (site, hold) = (
            self.add_site(span, Action::Catch, 0, &source),
            self.new_local(),
        );
        let held = Held {
            is_handler: true,
            ..Held::variable(hold)
        };
        ErrorBinding {
            site,
            variables: Vec::new(),
            path: None,
            source,
            hold,
            held,
            when,
            is_certain: true,
            examines: ignoring::examines(pattern),
            error: None,
        }
    }

    fn track(
        &mut self,
        binding: &mut ErrorBinding,
        name: &Ident,
        content: Content,
    ) -> Option<usize> {
        let id = self.scope.find(name)?;
        self.scope.variables[id].tracked = Some(Tracked {
            content,
            held: Held {
                is_handler: binding.is_certain,
                ..binding.held.clone()
            },
        });
        binding.variables.push(id);
        Some(id)
    }

    /// Tracks the variables inside `Err(..)`.
    fn track_error(&mut self, binding: &mut ErrorBinding, found: &[ErrorPattern<'_>]) {
        let Some(inner) = found.first().and_then(|error| error.inner) else {
            return;
        };
        let whole = whole_binding(inner).filter(|_| {
            found
                .iter()
                .all(|other| other.inner.and_then(whole_binding).is_some())
        });
        for name in patterns::bindings(inner) {
            let is_whole = whole == Some(&name.ident);
            let id = self.track(
                binding,
                &name.ident,
                if is_whole {
                    Content::Error
                } else {
                    Content::Derived
                },
            );
            if is_whole {
                binding.error = id.map(|id| (name.ident.clone(), id));
            }
        }
    }

    /// After a guard or later conditions: keeps the handler's start from naming an error that they
    /// have shadowed, or that they `may_have_taken` by a move or a lasting borrow.
    pub(super) fn unname_if(&self, arm: &mut Arm, may_have_taken: fn(&Variable) -> bool) {
        for binding in &mut arm.bindings {
            binding.error.take_if(|(name, id)| {
                self.scope.find(name) != Some(*id) || may_have_taken(&self.scope.variables[*id])
            });
        }
    }

    /// Runs `walk` on a guard or a later condition, which runs before the events of the `arms`.
    /// Until then their variables have the scrutinee's hold, if it has one.
    pub(super) fn before_arms<T>(&mut self, arms: &[&Arm], walk: impl FnOnce(&mut Self) -> T) -> T {
        let mut hidden = Vec::new();
        for binding in arms.iter().flat_map(|arm| &arm.bindings) {
            let is_held =
                matches!(binding.source.since, Since::Hold(_)) && binding.source.variable.is_none();
            for &id in &binding.variables {
                let tracked = &mut self.scope.variables[id].tracked;
                let held = Held {
                    since: binding.source.since.clone(),

                    is_handler: false,
                };
                let early = tracked
                    .clone()
                    .filter(|_| is_held)
                    .map(|tracked| Tracked { held, ..tracked });
                hidden.push((id, std::mem::replace(tracked, early)));
            }
        }
        let handlers = self.body.handlers.split_off(
            arms.first()
                .map_or(self.body.handlers.len(), |arm| arm.handlers),
        );
        let outcome = walk(self);
        self.body.handlers.extend(handlers);
        hidden
            .into_iter()
            .for_each(|(id, tracked)| self.scope.variables[id].tracked = tracked);
        outcome
    }

    fn has_variable(&self, binding: &ErrorBinding, test: fn(&Variable) -> bool) -> bool {
        binding
            .variables
            .iter()
            .any(|&id| test(&self.scope.variables[id]))
    }

    /// Whether a site or a look-up, in the handler or in what it calls, may continue its error.
    pub(super) fn is_followed(&self, arm: &Arm, binding: &ErrorBinding) -> bool {
        self.counts.effects > arm.before.effects
            || self.body.handlers[arm.handlers..]
                .iter()
                .any(|handling| handling.is_used)
            || self.has_variable(binding, |variable| {
                variable.escapes || variable.is_relied_on
            })
    }

    /// Returns the steps that start the handler.
    pub(super) fn leave(&mut self, arm: Arm, scrutinee: &mut Scrutinee) -> Vec<Step> {
        let start = arm
            .bindings
            .iter()
            .map(|binding| self.settle(&arm, binding, scrutinee, false))
            .collect();
        // A handler whose site is numbered later must not change which sites the one around it has.
        let is_later = |binding: &ErrorBinding| {
            self.plan.table.sites[binding.site].numbering != self.numbering
        };
        let (outer, own) = self.body.handlers.split_at_mut(arm.handlers);
        if let (Some(outer), Some(own)) = (outer.last_mut(), own.first()) {
            outer.is_used |= own.is_used && arm.bindings.iter().all(is_later);
        }
        self.body.handlers.truncate(arm.handlers);
        start
    }

    /// The same where the handler is the rest of a block, which is taken to need all that there is.
    pub(super) fn leave_open(&mut self, arm: Arm, scrutinee: &mut Scrutinee) -> Vec<Step> {
        self.body.handlers.truncate(arm.handlers);
        arm.bindings
            .iter()
            .map(|binding| self.settle(&arm, binding, scrutinee, true))
            .collect()
    }

    fn settle(
        &mut self,
        arm: &Arm,
        binding: &ErrorBinding,
        scrutinee: &mut Scrutinee,
        is_open: bool,
    ) -> Step {
        let is_open = is_open && !binding.variables.is_empty();
        let is_followed = is_open || self.is_followed(arm, binding);
        let is_replaced = self.body.handlers[arm.handlers..]
            .iter()
            .any(|handling| handling.is_used);
        let (is_printed, escapes) = (
            self.counts.outputs > arm.before.outputs,
            self.has_variable(binding, |variable| {
                variable.escapes || variable.escapes_in_value
            }),
        );
        let span = self.site(binding.site).span;
        let (mut type_key, mut ended) = (None, None);
        if let Some(Scrutinee::Value(value)) = binding.path.as_ref().map(|path| scrutinee.at(path))
        {
            let (arms, is_possible) = (&mut value.arms, !matches!(binding.when, When::Never));
            type_key.clone_from(&value.type_key);
            ended = value.hold.filter(|_| binding.is_certain);
            arms.is_bound = true;
            arms.is_followed |= is_followed;
            arms.is_printed |= is_printed && is_possible;
            arms.is_examined |= binding.examines && is_possible;
            arms.is_replaced |= is_replaced && is_possible;
            arms.caught_at = arms.caught_at.or(binding.is_certain.then_some(span));
        }
        let is_ignored = !binding.examines && !is_replaced;
        let is_mutable = self.has_variable(binding, |variable| variable.is_mutable);
        self.flag(
            binding.site,
            Flags::ESCAPES.when(escapes || is_mutable)
                | Flags::IGNORED.when(is_ignored)
                | Flags::ASYNC.when(
                    self.body.setup.is_async && (is_open || self.body.awaits.len() > arm.awaits),
                ),
        );
        self.site(binding.site).row.action = match binding.is_certain {
            _ if is_ignored && arm.is_trivial && !is_printed => Action::Discard,
            // It only gives the whole `Result` a name.
            false if !binding.variables.is_empty() && !is_replaced && !is_printed => Action::Keep,
            _ => Action::Catch,
        };
        for &id in &binding.variables {
            self.scope.variables[id].keeper = Some(binding.site);
        }
        // Borrowing an error that is only moved would keep it in the future, which may then not be `Send`.
        let may_be_named = |(_, id): &&(Ident, usize)| {
            let variable = &self.scope.variables[*id];
            match is_open {
                // Whether the rest of the block uses it is known only when the scope is settled.
                true => self.may_borrow(*id),
                false => {
                    variable.is_mentioned
                        && (variable.is_borrowed || self.body.awaits.len() == arm.awaits)
                }
            }
        };
        let error = binding
            .error
            .as_ref()
            .filter(may_be_named)
            .map(|(name, _)| name.clone());
        // No filter can test an error that has no name, but one that hides its type has left the hold empty.
        let may_be_hidden = (error.is_none() || is_open)
            && self.context.hides_a_type()
            && matches!(binding.source.since, Since::Hold(_));
        let when = match &binding.when {
            When::Always if may_be_hidden => When::HasEvents,
            when => when.clone(),
        };
        Step::Catch(Catch {
            event: binding.source.event(binding.site),
            frame: self.filters(),
            matched: type_key.filter(|_| error.is_none()),
            error,
            hold: binding.hold,
            ended,
            when,
        })
    }
}
