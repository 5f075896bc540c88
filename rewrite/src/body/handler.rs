//! Handlers: `match` arms, `if let`, `while let`, `let else`, and closures that are given an error.
//!
//! A matched value goes through one hook, straight after the call that made it. That takes the
//! error whichever arm runs, and fills a hold if any arm needs the history.

use super::Rewriter;
use super::exit::Sink;
use super::methods::{Role, is_value_macro};
use super::scope::{self, Content, Tracked};
use super::source::Source;
use super::statement::declare_hold;
use super::walk::Use;
use crate::emit;
use crate::shape::{self, Variant};
use crate::table::{self, Action, Flag, Origin};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprClosure, Pat};

/// A handler whose code is being rewritten.
pub(super) struct Handling {
    pub(super) hold: Ident,
    pub(super) site: usize,
    /// An error raised inside continues its history.
    pub(super) is_used: bool,
}

/// What is matched.
enum Subject {
    /// A value that will go through a hook.
    Value {
        source: Source,
        span: Span,
        hold: Ident,
        needs_hold: bool,
        is_caught: bool,
        escaping: Vec<usize>,
        caught_at: Option<Span>,
    },
    /// Anything else. An arm that names `Err` makes its own event from this source.
    Other(Source),
    Tuple(Vec<Subject>),
}

/// One way in which a pattern may have an error in hand.
struct Claim {
    /// The place of the subject inside tuples.
    path: Vec<usize>,
    site: usize,
    hold: Ident,
    /// The source of the handler's own event, if the subject's hook does not serve.
    own_event: Option<Source>,
    /// The pattern matches nothing but errors.
    is_certain: bool,
    /// The variable that has the whole error.
    error: Option<(Ident, usize)>,
    variables: Vec<usize>,
}

/// A handler's code between [`Rewriter::enter`] and [`Rewriter::leave`].
struct Arm {
    claims: Vec<Claim>,
    effects: usize,
    awaits: usize,
    handlers: usize,
}

impl Rewriter<'_> {
    pub(super) fn match_arms(&mut self, expr: &mut Expr, sink: Option<Sink>) {
        let Expr::Match(choice) = expr else { return };
        let (pending, temporaries) = (self.body.pending.len(), self.body.temporaries);
        let patterns: Vec<&Pat> = choice.arms.iter().map(|arm| &arm.pat).collect();
        let mut subject = self.subject(&mut choice.expr, &patterns);
        let declarations = self.unhoistable_since(pending);
        let mut is_guarded = false;
        for arm in &mut choice.arms {
            let marks = self.marks(Some(&mut arm.attrs));
            self.attributed(marks, |this| {
                let mark = this.scope.mark();
                let mut entered = this.enter(&arm.pat, &mut subject);
                if let Pat::Guard(guarded) = &mut arm.pat {
                    // The arm's holds do not exist yet.
                    let effects = this.effects;
                    this.without_holds(&entered, |this| this.value(&mut guarded.guard));
                    is_guarded |= this.effects > effects;
                    entered.effects = this.effects;
                }
                this.flow(&mut arm.body, sink);
                let start = this.leave(entered, &mut subject, is_guarded);
                emit::prepend(arm_start(&mut arm.body), start);
                this.scope.close(mark);
            });
        }
        let mut declarations = declarations;
        self.hook_subject(&mut choice.expr, subject, &mut declarations);
        emit::precede(expr, declarations);
        self.body.temporaries = temporaries;
    }

    pub(super) fn if_else(&mut self, expr: &mut Expr, sink: Option<Sink>) {
        let Expr::If(branch) = expr else { return };
        let sink = sink.filter(|_| branch.else_branch.is_some());
        let mut declarations = Vec::new();
        let mut tests = conditions(&mut branch.cond);
        let is_single = tests.len() == 1;
        let mut subjects =
            self.conditional(&mut tests, &mut branch.then_branch, sink, &mut declarations);
        if let Some((keyword, otherwise)) = &mut branch.else_branch {
            let failed = match (&tests[..], &mut subjects[..]) {
                ([Expr::Let(test)], [Some(subject)]) if is_single => Some((&*test.pat, subject)),
                _ => None,
            };
            self.otherwise(failed, keyword.span, otherwise, sink);
        }
        self.hook_conditions(tests, subjects, &mut declarations);
        emit::precede(expr, declarations);
    }

    pub(super) fn while_loop(&mut self, expr: &mut Expr) {
        let Expr::While(repeat) = expr else { return };
        let mut declarations = Vec::new();
        let (first_site, arming) = (self.table.sites.len(), self.body.arming.len());
        self.in_breakable(repeat.label.as_ref(), true, None, |this| {
            this.unhoisted(|this| {
                let mut tests = conditions(&mut repeat.cond);
                let subjects = this.conditional_in(&mut tests, &mut repeat.body, None, None);
                this.hook_conditions(tests, subjects, &mut declarations);
            });
        });
        // A guard for the condition is armed only once, so the body's may stand in for it.
        if self.body.arming.len() > arming {
            let macros = self.table.sites[first_site..]
                .iter_mut()
                .filter(|site| site.from.origin == Origin::Macro);
            macros.for_each(|site| site.flag(Flag::Loose));
        }
        emit::precede(expr, declarations);
    }

    pub(super) fn let_else(
        &mut self,
        pattern: &Pat,
        init: &mut Expr,
        keyword: Span,
        otherwise: &mut Expr,
    ) {
        let mut subject = self.subject(init, &[pattern]);
        self.otherwise(Some((pattern, &mut subject)), keyword, otherwise, None);
        // The handler is the rest of the block, so it is taken to need all that there is.
        let mut entered = self.enter(pattern, &mut subject);
        self.body.handlers.truncate(entered.handlers);
        for claim in entered.claims.drain(..) {
            let is_kept = claim.own_event.is_none();
            for &id in &claim.variables {
                let variable = &mut self.scope.variables[id];
                variable.tracked = variable.tracked.take().filter(|_| is_kept);
            }
            if let Subject::Value {
                needs_hold,
                is_caught,
                escaping,
                ..
            } = subject.at(&claim.path)
            {
                *needs_hold |= is_kept && !claim.variables.is_empty();
                *is_caught |= claim.is_certain;
                escaping.extend(&claim.variables);
            }
        }
        let mut declarations = Vec::new();
        self.hook_subject(init, subject, &mut declarations);
        self.body.pending.append(&mut declarations);
    }

    /// Rewrites the conditions of an `if`, and the block that runs when they all hold.
    fn conditional(
        &mut self,
        tests: &mut [&mut Expr],
        block: &mut syn::Block,
        sink: Option<Sink>,
        declarations: &mut Vec<TokenStream>,
    ) -> Vec<Option<Subject>> {
        self.conditional_in(tests, block, sink, Some(declarations))
    }

    /// Without `declarations` the conditions are run again and again, and each keeps its own.
    fn conditional_in(
        &mut self,
        tests: &mut [&mut Expr],
        block: &mut syn::Block,
        sink: Option<Sink>,
        mut declarations: Option<&mut Vec<TokenStream>>,
    ) -> Vec<Option<Subject>> {
        let (mark, temporaries) = (self.scope.mark(), self.body.temporaries);
        let mut entered: Vec<Option<(Subject, Arm)>> = Vec::new();
        let is_chain = tests.len() > 1;
        for test in tests.iter_mut() {
            let Expr::Let(test) = &mut **test else {
                self.without_any_holds(&entered, |this| this.value(test));
                entered.push(None);
                continue;
            };
            let pending = self.body.pending.len();
            let mut subject =
                self.without_any_holds(&entered, |this| this.subject(&mut test.expr, &[&test.pat]));
            let keys = self.unhoistable_since(pending);
            match &mut declarations {
                Some(declarations) => declarations.extend(keys),
                None => subject.confine(&mut test.expr, keys),
            }
            let arm = self.enter(&test.pat, &mut subject);
            entered.push(Some((subject, arm)));
        }
        self.block(block, sink);
        let mut subjects: Vec<Option<Subject>> = Vec::new();
        let mut start = Vec::new();
        for step in entered.into_iter().rev() {
            subjects.push(step.map(|(mut subject, arm)| {
                start.extend(self.leave(arm, &mut subject, is_chain));
                subject
            }));
        }
        emit::prepend_to_block(block, start);
        self.scope.close(mark);
        self.body.temporaries = temporaries;
        subjects.reverse();
        subjects
    }

    fn hook_conditions(
        &mut self,
        tests: Vec<&mut Expr>,
        subjects: Vec<Option<Subject>>,
        declarations: &mut Vec<TokenStream>,
    ) {
        for (test, subject) in tests.into_iter().zip(subjects) {
            if let (Expr::Let(test), Some(subject)) = (test, subject) {
                self.hook_subject(&mut test.expr, subject, declarations);
            }
        }
    }

    /// Rewrites an `else` branch, which is a handler if the pattern that failed lets errors by.
    fn otherwise(
        &mut self,
        failed: Option<(&Pat, &mut Subject)>,
        keyword: Span,
        branch: &mut Expr,
        sink: Option<Sink>,
    ) {
        let takes_all_errors = |pattern: &Pat| {
            matches!(
                shape::matched_variant(pattern),
                Some((Variant::Err, None | Some(Pat::Wild(_) | Pat::Ident(_))))
            )
        };
        let Some((_, subject)) = failed.filter(|(pattern, _)| !takes_all_errors(pattern)) else {
            return self.else_branch(branch, sink);
        };
        let anything = Pat::Wild(syn::PatWild {
            attrs: Vec::new(),
            underscore_token: syn::Token![_](keyword),
        });
        let entered = self.enter(&anything, subject);
        self.else_branch(branch, sink);
        let start = self.leave(entered, subject, false);
        emit::prepend(branch, start);
    }

    fn else_branch(&mut self, branch: &mut Expr, sink: Option<Sink>) {
        self.armed(branch, |this, branch| this.branches(branch, sink));
    }

    /// The declarations made since `mark`, if they cannot stay pending.
    fn unhoistable_since(&mut self, mark: usize) -> Vec<TokenStream> {
        if self.body.can_hoist {
            Vec::new()
        } else {
            self.body.pending.split_off(mark)
        }
    }

    /// Rewrites a matched expression, all but its hook.
    fn subject(&mut self, expr: &mut Expr, patterns: &[&Pat]) -> Subject {
        let shapes: Vec<&Pat> = patterns
            .iter()
            .flat_map(|pattern| shape::alternatives(pattern))
            .collect();
        let usage = if patterns.iter().any(|pattern| {
            scope::bindings(pattern)
                .iter()
                .any(|name| name.by_ref.is_some() && name.mutability.is_some())
        }) {
            Use::Write
        } else {
            Use::Read
        };
        let is_result = patterns
            .iter()
            .any(|pattern| shape::matches_result(pattern));
        let is_wrapped = shapes
            .iter()
            .any(|pattern| wrapped_pattern(pattern).is_some_and(shape::matches_result));
        match expr {
            Expr::Paren(inner) => self.subject(&mut inner.expr, patterns),
            Expr::Reference(reference) if reference.mutability.is_none() => {
                self.subject(&mut reference.expr, patterns)
            }
            Expr::Tuple(tuple) => {
                let count = tuple.elems.len();
                let elements = tuple.elems.iter_mut().enumerate().map(|(index, element)| {
                    let patterns: Vec<&Pat> = shapes
                        .iter()
                        .filter_map(|pattern| element_pattern(pattern, index, count))
                        .collect();
                    if patterns
                        .iter()
                        .any(|pattern| shape::matches_result(pattern))
                    {
                        return self.subject(element, &patterns);
                    }
                    self.value(element);
                    Subject::Other(Source::stored())
                });
                Subject::Tuple(elements.collect())
            }
            _ if is_result && shape::as_name(expr).is_some() => {
                self.mention(expr, usage);
                Subject::Other(self.variable_source(expr))
            }
            _ if shape::is_place(expr) && !is_value_macro(expr)
                || !is_result && !is_wrapped
                || matches!(expr, Expr::Reference(_)) =>
            {
                self.body.temporaries += usize::from(!shape::is_place(expr));
                self.place(
                    expr,
                    if usage == Use::Write {
                        usage
                    } else {
                        Use::Move
                    },
                );
                Subject::Other(Source::stored())
            }
            _ => {
                let span = shape::start(expr);
                let source = self.source(shape::peel_mut(expr));
                if source.from.origin == Origin::Held && source.from.flags.is_empty() || !is_result
                {
                    return Subject::Other(if is_result {
                        source
                    } else {
                        source.with(Flag::Nested)
                    });
                }
                let hold = self.new_local("held");
                Subject::Value {
                    source,
                    span,
                    hold,
                    needs_hold: false,
                    is_caught: false,
                    escaping: Vec::new(),
                    caught_at: None,
                }
            }
        }
    }

    /// Puts the hook on a matched expression, now that its arms are known.
    fn hook_subject(
        &mut self,
        expr: &mut Expr,
        subject: Subject,
        declarations: &mut Vec<TokenStream>,
    ) {
        match (expr, subject) {
            (Expr::Paren(inner), subject) => {
                self.hook_subject(&mut inner.expr, subject, declarations)
            }
            (Expr::Reference(inner), subject) => {
                self.hook_subject(&mut inner.expr, subject, declarations)
            }
            (Expr::Tuple(tuple), Subject::Tuple(subjects)) => {
                for (element, subject) in tuple.elems.iter_mut().zip(subjects) {
                    self.hook_subject(element, subject, declarations);
                }
            }
            (
                expr,
                Subject::Value {
                    source,
                    span,
                    hold,
                    needs_hold,
                    is_caught,
                    escaping,
                    caught_at,
                },
            ) => {
                let expr = shape::peel_mut(expr);
                if needs_hold {
                    let site = self.add_site(span, Action::Keep, 0, &source);
                    escaping
                        .into_iter()
                        .for_each(|id| self.scope.variables[id].keeper = Some(site));
                    let frame = self.matching_frame(expr, declarations);
                    emit::operand_hook(
                        expr,
                        "keep",
                        self.user_span(expr),
                        &[
                            source.argument(),
                            frame,
                            table::reference(site),
                            quote!(&mut #hold),
                        ],
                    );
                    declarations.push(declare_hold(&hold));
                } else {
                    let action = if is_caught {
                        Action::Catch
                    } else {
                        Action::Discard
                    };
                    self.drop_source(expr, caught_at.unwrap_or(span), action, &source);
                }
                emit::precede(expr, source.confined);
            }
            _ => {}
        }
    }

    /// With filters, the hook must reach the error. The patterns vouch that there is one.
    fn matching_frame(
        &mut self,
        expr: &mut Expr,
        declarations: &mut Vec<TokenStream>,
    ) -> TokenStream {
        let frame = self.filters();
        if self.context.filters.is_empty() {
            return frame;
        }
        let matched = self.new_local("matched");
        declarations.push(quote!(let #matched = __sc::Returns::NEW;));
        emit::call(
            expr,
            "matching",
            emit::near(shape::start(expr)),
            &[quote!(&#matched)],
            &[],
        );
        quote!(__sc::viewing(#frame, #matched.frame::<__sc::Unnamed>()))
    }

    /// Declares a pattern's variables, and ties those that have an error to a hold.
    fn enter(&mut self, pattern: &Pat, subject: &mut Subject) -> Arm {
        let mut arm = Arm {
            claims: Vec::new(),
            effects: self.effects,
            awaits: self.body.awaits_seen,
            handlers: self.body.handlers.len(),
        };
        for name in scope::bindings(pattern) {
            self.declare(name, true);
        }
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

    fn claim(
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
    fn claim_variable(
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
            error: None,
            variables: Vec::new(),
        });
    }

    /// Runs `rewrite` on a guard or a later condition, which runs before the arm's own events.
    fn without_holds<T>(&mut self, arm: &Arm, rewrite: impl FnOnce(&mut Self) -> T) -> T {
        self.without_holds_of(&[arm], rewrite)
    }

    fn without_any_holds<T>(
        &mut self,
        entered: &[Option<(Subject, Arm)>],
        rewrite: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let arms: Vec<&Arm> = entered.iter().flatten().map(|(_, arm)| arm).collect();
        self.without_holds_of(&arms, rewrite)
    }

    fn without_holds_of<T>(&mut self, arms: &[&Arm], rewrite: impl FnOnce(&mut Self) -> T) -> T {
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
    fn leave(&mut self, arm: Arm, subject: &mut Subject, is_late: bool) -> Vec<TokenStream> {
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
            let (hold, span, site) = (&claim.hold, site.span, table::reference(claim.site));
            let is_needed = is_followed || has_effects || escapes;

            if let Some(source) = &claim.own_event {
                if is_needed || source.is_open() {
                    let (argument, filters) = (source.argument(), self.filters());
                    start
                        .push(quote!(let #hold = __sc::catch(#error, #argument, #filters, #site);));
                }
            } else if let Subject::Value {
                needs_hold,
                is_caught,
                escaping,
                caught_at,
                ..
            } = subject.at(&claim.path)
            {
                *needs_hold |= is_needed;
                *is_caught |= claim.is_certain;
                *caught_at = caught_at.or(claim.is_certain.then_some(span));
                if escapes && claim.is_certain {
                    // The error outlives the handler, so the journal must have its last sighting.
                    let (own, filters) = (self.new_local("held"), self.filters());
                    start.push(quote!(let #own = __sc::catch(#error, &#hold, #filters, #site);));
                } else {
                    escaping.extend(&claim.variables);
                    start.extend(has_effects.then(|| quote!(__sc::handle(#error, &#hold, #site);)));
                }
            }
        }
        start
    }

    /// Rewrites a closure that is given the error from `source`. Returns whether it has an event for it.
    pub(super) fn handler_closure(
        &mut self,
        closure: &mut ExprClosure,
        source: Source,
        role: Role,
    ) -> bool {
        let (number, can_fail) = match role {
            Role::Fallback { body } => (body, true),
            Role::Conversion { .. } | Role::End => (self.next_number(), false),
        };
        let parameter = closure.inputs[0].clone();
        let mut has_event = false;
        // A closure that gives a `Result` for another reason must still hook all its exits or none.
        let can_fail = if can_fail {
            Some(true)
        } else {
            matches!(role, Role::Conversion { .. }).then_some(false)
        };
        self.closure_with(closure, number, can_fail, |this, body, sink| {
            let span = parameter.span();
            let mut caught: Pat = syn::parse_quote_spanned!(span=> Err(_));
            if let Pat::TupleStruct(caught) = &mut caught {
                caught.elems[0] = parameter;
            }
            let mut subject = Subject::Other(source);
            let arm = this.enter(&caught, &mut subject);
            let (site, hold, effects) =
                (arm.claims[0].site, arm.claims[0].hold.clone(), this.effects);
            let Role::Conversion { relay, converts } = role else {
                this.flow(body, sink);
                let is_needed = this.needs_event(&arm);
                let start = this.leave(arm, &mut subject, false);
                has_event = is_needed;
                return if is_needed { start } else { Vec::new() };
            };
            this.derived(body, Self::value);
            has_event = this.effects > effects || this.needs_event(&arm);
            let mut start = this.leave(arm, &mut subject, false);
            if !has_event {
                this.table.sites[site].action = Action::Relay;
                return Vec::new();
            }
            this.table.sites[site].action = Action::Keep;
            let relayed = if converts {
                Source::held(&hold, None).with(Flag::Converted)
            } else {
                Source::held(&hold, None)
            };
            let relay = table::reference(this.add_site(span, Action::Relay, relay, &relayed));
            let conversion = this.new_local("conversion");
            start.push(quote!(let #conversion = __sc::Conversion { held: &#hold, relay: #relay };));
            start
        });
        has_event
    }

    fn needs_event(&self, arm: &Arm) -> bool {
        let mut variables = arm
            .claims
            .iter()
            .flat_map(|claim| &claim.variables)
            .map(|&id| &self.scope.variables[id]);
        self.effects > arm.effects
            || self.body.handlers[arm.handlers..]
                .iter()
                .any(|handling| handling.is_used)
            || variables.any(|variable| {
                variable.escapes || variable.is_aliased || !variable.dependents.is_empty()
            })
    }
}

impl Subject {
    fn at(&mut self, path: &[usize]) -> &mut Self {
        match (self, path) {
            (Self::Tuple(elements), [index, rest @ ..]) => elements[*index].at(rest),
            (subject, _) => subject,
        }
    }

    /// Keeps a loop condition's keys inside it: one that lived across rounds would prolong borrows.
    fn confine(&mut self, expr: &mut Expr, keys: Vec<TokenStream>) {
        match self {
            Self::Value { source, .. } => source.confined = keys,
            _ if keys.is_empty() => {}
            _ => {
                // The arms cannot reach the keys, so they must do without.
                *self = Self::Other(Source::unknown().with(Flag::Nested));
                emit::precede(shape::peel_mut(expr), keys);
            }
        }
    }
}

/// What lies between a matched value and the `Result` in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nesting {
    None,
    /// Only `Some` and `Ready`, which a function's exits see through.
    Wrapped,
    Deep,
}

struct ErrorPattern<'a> {
    span: Span,
    inner: Option<&'a Pat>,
    nesting: Nesting,
}

/// The first `Err(..)` that a pattern requires.
fn find_error(pattern: &Pat, nesting: Nesting) -> Option<ErrorPattern<'_>> {
    let inside = |inner, nesting: Nesting| match shape::alternatives(inner)[..] {
        [only] => find_error(only, nesting),
        _ => None,
    };
    match (shape::matched_variant(pattern), pattern) {
        (
            Some((Variant::Err, inner)),
            Pat::TupleStruct(syn::PatTupleStruct { path, .. })
            | Pat::Struct(syn::PatStruct { path, .. }),
        ) => Some(ErrorPattern {
            span: path.span(),
            inner,
            nesting,
        }),
        (Some((Variant::Wrapper, inner)), _) => inside(inner?, nesting.max(Nesting::Wrapped)),
        (_, Pat::TupleStruct(tuple)) => tuple
            .elems
            .iter()
            .find_map(|inner| inside(inner, Nesting::Deep)),
        (_, Pat::Tuple(tuple)) => tuple
            .elems
            .iter()
            .find_map(|inner| inside(inner, Nesting::Deep)),
        (_, Pat::Struct(named)) => named
            .fields
            .iter()
            .find_map(|field| inside(&field.pat, Nesting::Deep)),
        _ => None,
    }
}

/// What is inside the `Some`s and `Ready`s of a pattern, if it has any.
fn wrapped_pattern(pattern: &Pat) -> Option<&Pat> {
    match shape::matched_variant(pattern)? {
        (Variant::Wrapper, Some(inner)) => wrapped_pattern(inner).or(Some(inner)),
        _ => None,
    }
}

fn element_pattern(pattern: &Pat, index: usize, count: usize) -> Option<&Pat> {
    match pattern {
        Pat::Tuple(tuple)
            if tuple.elems.len() == count
                && !tuple
                    .elems
                    .iter()
                    .any(|element| matches!(element, Pat::Rest(_))) =>
        {
            Some(&tuple.elems[index])
        }
        _ => None,
    }
}

/// The variable that a pattern binds its whole value to.
fn whole_binding(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(name) if shape::is_variable(&name.ident) => Some(&name.ident),
        Pat::Guard(inner) => whole_binding(&inner.pat),
        Pat::Paren(inner) => whole_binding(&inner.pat),
        Pat::Type(inner) => whole_binding(&inner.pat),
        _ => None,
    }
}

/// Where an arm's first statements go. `drop(x)` draws no warning only as the whole of an arm.
fn arm_start(body: &mut Expr) -> &mut Expr {
    let body = shape::peel_parentheses(body);
    let is_drop = |call: &syn::ExprCall| {
        call.args.len() == 1
            && !shape::is_place(&call.args[0])
            && super::walk::called_name(call).is_some_and(|name| name == "drop")
    };
    if !matches!(body, Expr::Call(call) if is_drop(call)) {
        return body;
    }
    let Expr::Call(call) = body else {
        unreachable!("checked above")
    };
    &mut call.args[0]
}

/// The operands of a chain of `&&` that has a `let` in it, or else the whole condition.
fn conditions(condition: &mut Expr) -> Vec<&mut Expr> {
    if !matches!(condition, Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)))
        || !super::walk::is_condition(condition)
    {
        return vec![condition];
    }
    let Expr::Binary(chain) = condition else {
        unreachable!("checked above")
    };
    let mut all = conditions(&mut chain.left);
    all.push(&mut chain.right);
    all
}
