//! Entering and leaving one handler: which errors its pattern has in hand, and what it needs of them.

use super::Rewriter;
use super::ignoring;
use super::scope::{self, Content, Tracked, Variable};
use super::shortcut::{self, Pace};
use super::source::Source;
use super::subject::Subject;
use crate::patterns::{ErrorPattern, Nesting, element_pattern, find_error, whole_binding};
use crate::shape::{self};
use crate::table::{self, Action, Flag, Origin};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::Pat;
use syn::spanned::Spanned;

/// A handler whose code is being rewritten.
pub(super) struct Handling {
    pub(super) hold: Ident,
    pub(super) site: usize,
    /// An error raised inside continues its history.
    pub(super) is_used: bool,
}

/// One way in which a pattern may have an error in hand.
pub(super) struct Claim {
    /// The place of the subject inside tuples.
    pub(super) path: Vec<usize>,
    pub(super) site: usize,
    pub(super) hold: Ident,
    /// The source of the handler's own event, if the subject's hook does not serve.
    pub(super) own_event: Option<Source>,
    /// The pattern matches nothing but errors.
    pub(super) is_certain: bool,
    /// No code runs between the subject's event and the start of the handler.
    is_prompt: bool,
    /// It binds the error or tests what it is.
    pub(super) examines: bool,
    /// The variable that has the whole error.
    pub(super) error: Option<(Ident, usize)>,
    pub(super) variables: Vec<usize>,
}

/// A handler's code between [`Rewriter::enter`] and [`Rewriter::leave`].
pub(super) struct Arm {
    pub(super) claims: Vec<Claim>,
    pub(super) effects: usize,
    pub(super) awaits: usize,
    pub(super) handlers: usize,
}

impl Rewriter<'_> {
    /// Declares a pattern's variables, and ties those that have an error to a hold.
    pub(super) fn enter(&mut self, pattern: &Pat, subject: &mut Subject) -> Arm {
        let mut arm = Arm {
            claims: Vec::new(),
            effects: self.effects,
            awaits: self.body.awaits_seen,
            handlers: self.body.handlers.len(),
        };
        self.declare_pattern(pattern, true);
        self.claim(pattern, subject, Vec::new(), &mut arm.claims);
        // A raise inside continues the first error that the pattern is sure to have.
        let first = arm
            .claims
            .iter()
            .find(|claim| claim.is_certain)
            .or(arm.claims.first());
        self.body.handlers.extend(first.map(|claim| Handling {
            hold: claim.hold.clone(),
            site: claim.site,
            is_used: false,
        }));
        arm
    }

    pub(super) fn claim(
        &mut self,
        pattern: &Pat,
        subject: &mut Subject,
        path: Vec<usize>,
        claims: &mut Vec<Claim>,
    ) {
        let shapes = shape::alternatives(pattern);
        if let Subject::Tuple(elements) = subject {
            let count = elements.len();
            for (index, element) in elements.iter_mut().enumerate() {
                let pattern = match shapes[..] {
                    [whole] => element_pattern(whole, index, count),
                    _ => None,
                };
                if let Some(pattern) = pattern.filter(|pattern| !matches!(pattern, Pat::Wild(_))) {
                    self.claim(pattern, element, [&path[..], &[index]].concat(), claims);
                }
            }
            return;
        }
        let found: Vec<Option<ErrorPattern<'_>>> = shapes
            .iter()
            .map(|pattern| find_error(pattern, Nesting::None))
            .collect();
        let is_certain = found.iter().all(Option::is_some);
        let is_possible = found.iter().any(Option::is_some)
            || shapes
                .iter()
                .any(|pattern| matches!(pattern, Pat::Wild(_) | Pat::Ident(_)));
        let nesting = found
            .iter()
            .flatten()
            .map(|error| error.nesting)
            .max()
            .unwrap_or(Nesting::None);
        let (hold, own_event) = match (&*subject, nesting) {
            (
                Subject::Value {
                    pace: Pace::Quiet, ..
                },
                Nesting::None,
            ) if is_possible => (shortcut::no_hold(), None),
            (Subject::Value { hold, .. }, Nesting::None) if is_possible => (hold.clone(), None),
            (Subject::Other(source), Nesting::None)
                if !is_certain && is_possible && source.from.origin == Origin::Held =>
            {
                return self.claim_variable(pattern, source, path, claims);
            }
            _ if !is_certain => return,
            (Subject::Other(source), Nesting::None | Nesting::Wrapped) => {
                (self.new_local("held"), Some(source.clone()))
            }
            _ => (self.new_local("held"), Some(Source::stored())),
        };
        let span = found
            .iter()
            .flatten()
            .next()
            .map_or_else(|| shapes[0].span(), |error| error.span);
        let site = self.add_site(
            span,
            Action::Catch,
            0,
            own_event.as_ref().unwrap_or(&Source::held(&hold, None)),
        );
        let mut claim = Claim {
            path,
            site,
            hold,
            own_event,
            is_certain,
            is_prompt: matches!(subject, Subject::Value { pace, .. } if *pace != Pace::Late),
            examines: ignoring::examines(pattern),
            error: None,
            variables: Vec::new(),
        };

        let mut track =
            |this: &mut Self, name: &Ident, content: Content, handler: Option<usize>| {
                let id = this.scope.find(&name.to_string())?;
                this.scope.variables[id].tracked = Some(Tracked {
                    content,
                    hold: claim.hold.clone(),
                    handler,
                });
                claim.variables.push(id);
                Some(id)
            };
        if let Some(whole) = whole_binding(pattern).filter(|_| nesting == Nesting::None) {
            track(self, whole, Content::Result, is_certain.then_some(site));
        }
        let mut error = None;
        if let Some(inner) = found
            .iter()
            .flatten()
            .next()
            .and_then(|error| error.inner)
            .filter(|_| is_certain)
        {
            let whole = whole_binding(inner).filter(|_| {
                found
                    .iter()
                    .flatten()
                    .all(|other| other.inner.and_then(whole_binding).is_some())
            });
            for name in scope::bindings(inner) {
                let content = if whole == Some(&name.ident) {
                    Content::Error
                } else {
                    Content::Derived
                };
                let id = track(self, &name.ident, content, Some(site));
                if content == Content::Error {
                    error = id.map(|id| (name.ident.clone(), id));
                }
            }
        }
        claim.error = error;
        claims.push(claim);
    }

    /// An arm that may or may not have the error of a kept variable shares that variable's hold.
    pub(super) fn claim_variable(
        &mut self,
        pattern: &Pat,
        source: &Source,
        path: Vec<usize>,
        claims: &mut Vec<Claim>,
    ) {
        let Some(from) = source.variable else { return };
        let Some(tracked) = self.scope.variables[from].tracked.clone() else {
            return;
        };
        let site = self.add_site(
            shape::alternatives(pattern)[0].span(),
            Action::Catch,
            0,
            source,
        );
        if let Some(id) = whole_binding(pattern).and_then(|name| self.scope.find(&name.to_string()))
        {
            self.scope.variables[id].is_tainted = self.scope.variables[from].is_mutable;
            self.scope.variables[id].tracked = Some(tracked.clone());
            self.scope.variables[from].escapes = true;
        }
        claims.push(Claim {
            path,
            site,
            hold: tracked.hold,
            own_event: None,
            is_certain: false,
            is_prompt: false,
            examines: ignoring::examines(pattern),
            error: None,
            variables: Vec::new(),
        });
    }

    /// After a guard or later conditions: keeps the handler's start from naming an error that they
    /// have shadowed, or that they `may_have_taken` by a move or a lasting borrow.
    pub(super) fn unname_if(&self, arm: &mut Arm, may_have_taken: fn(&Variable) -> bool) {
        for claim in &mut arm.claims {
            claim.error.take_if(|(name, id)| {
                self.scope.find(&name.to_string()) != Some(*id)
                    || may_have_taken(&self.scope.variables[*id])
            });
        }
    }

    /// Runs `rewrite` on a guard or a later condition, which runs before the arm's own events.
    pub(super) fn without_holds<T>(
        &mut self,
        arm: &Arm,
        rewrite: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.without_holds_of(&[arm], rewrite)
    }

    pub(super) fn without_any_holds<T>(
        &mut self,
        entered: &[Option<(Subject, Arm)>],
        rewrite: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let arms: Vec<&Arm> = entered.iter().flatten().map(|(_, arm)| arm).collect();
        self.without_holds_of(&arms, rewrite)
    }

    pub(super) fn without_holds_of<T>(
        &mut self,
        arms: &[&Arm],
        rewrite: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let unborn = arms
            .iter()
            .flat_map(|arm| &arm.claims)
            .filter(|claim| claim.own_event.is_some())
            .flat_map(|claim| &claim.variables);
        let hidden: Vec<_> = unborn
            .map(|&id| (id, self.scope.variables[id].tracked.take()))
            .collect();
        let handlers = self.body.handlers.split_off(
            arms.first()
                .map_or(self.body.handlers.len(), |arm| arm.handlers),
        );
        let outcome = rewrite(self);
        self.body.handlers.extend(handlers);
        hidden
            .into_iter()
            .for_each(|(id, tracked)| self.scope.variables[id].tracked = tracked);
        outcome
    }

    /// Returns the statements that start the handler. `is_late` says that other code ran before it.
    pub(super) fn leave(
        &mut self,
        arm: Arm,
        subject: &mut Subject,
        is_late: bool,
    ) -> Vec<TokenStream> {
        let is_continued = self
            .body
            .handlers
            .drain(arm.handlers..)
            .any(|handling| handling.is_used);
        let has_effects = self.effects > arm.effects;
        let has_awaited = self.body.awaits_seen > arm.awaits;
        let mut start = Vec::new();
        for claim in arm.claims {
            let variables = || claim.variables.iter().map(|&id| &self.scope.variables[id]);
            let is_followed = is_continued
                || variables()
                    .any(|variable| !variable.dependents.is_empty() || variable.is_aliased);
            let escapes = variables().any(|variable| variable.escapes);
            let is_mutable = variables().any(|variable| variable.is_mutable);
            // Borrowing an error that is only moved would keep it in the future, which may then not be `Send`.
            let named = claim.error.as_ref().filter(|(_, id)| {
                let variable = &self.scope.variables[*id];
                variable.is_mentioned && (variable.is_borrowed || !has_awaited)
            });
            let error = named.map_or_else(
                || quote!(__sc::UNNAMED),
                |(name, _)| quote!(__sc::named(&#name)),
            );
            let site = &mut self.table.sites[claim.site];
            site.from.flags.extend(escapes.then_some(Flag::Escapes));
            site.from.flags.extend(is_mutable.then_some(Flag::Mutable));
            site.from.flags.extend(is_late.then_some(Flag::Noisy));
            site.from
                .flags
                .extend((!claim.examines).then_some(Flag::Ignored));
            let (hold, span, site) = (&claim.hold, site.span, table::reference(claim.site));
            let is_needed = is_followed || has_effects || escapes;

            let is_subjects_error = claim.is_certain && claim.own_event.is_none();
            if is_subjects_error && claim.examines && subject.is_ignored() {
                start.push(quote!(__sc::examine(#site);));
            }
            if let Some(source) = &claim.own_event {
                let (argument, filters) = (source.argument(), self.filters());
                start.push(if is_needed || source.is_open() {
                    quote!(let #hold = __sc::catch(#error, #argument, #filters, #site);)
                } else {
                    quote!(__sc::glance(#error, #argument, #filters, #site);)
                });
            } else if let Subject::Value {
                needs_hold,
                is_followed,
                is_caught,
                escaping,
                caught_at,
                ..
            } = subject.at(&claim.path)
            {
                *is_followed |= is_needed;
                *is_caught |= claim.is_certain;
                *caught_at = caught_at.or(claim.is_certain.then_some(span));
                // An error that outlives the handler needs an event there, as its last sighting.
                let has_own_event = escapes && claim.is_certain;
                if has_own_event && claim.is_prompt {
                    self.table.sites[claim.site].flag(Flag::Adjacent);
                    let filters = self.filters();
                    start.push(quote!(let #hold = __sc::catch(#error, (), #filters, #site);));
                } else if has_own_event {
                    *needs_hold = true;
                    let (own, filters) = (self.new_local("held"), self.filters());
                    start.push(quote!(let #own = __sc::catch(#error, &#hold, #filters, #site);));
                } else {
                    *needs_hold |= is_needed && !shortcut::is_no_hold(hold);
                    escaping.extend(&claim.variables);
                    start.extend(has_effects.then(|| quote!(__sc::handle(#error, &#hold, #site);)));
                }
            } else if !claim.examines {
                start.push(quote!(__sc::glance(#error, &#hold, (), #site);));
            }
        }
        start
    }
}
