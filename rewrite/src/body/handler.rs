//! Handlers: `match` arms, `if let`, `while let`, `let else`, and closures that are given an error.
//!
//! A matched value goes through one hook, straight after the call that made it. That takes the
//! error whichever arm runs, and fills a hold if any arm needs the history.

use super::Rewriter;
use super::claim::Arm;
use super::exit::Sink;
use super::ignoring;
use super::shortcut::{self, Pace};
use super::subject::Subject;
use crate::emit;
use crate::patterns::{Nesting, find_error};
use crate::shape::{self, Variant};
use crate::table::{Flag, Origin};
use proc_macro2::{Span, TokenStream};
use syn::{BinOp, Expr, Pat};

impl Rewriter<'_> {
    pub(super) fn match_arms(&mut self, expr: &mut Expr, sink: Option<Sink>) {
        let Expr::Match(choice) = expr else { return };
        let (pending, temporaries) = (self.body.pending.len(), self.body.temporaries);
        let patterns: Vec<&Pat> = choice.arms.iter().map(|arm| &arm.pat).collect();
        let mut subject = self.subject(&mut choice.expr, &patterns);
        subject.mark_if_ignored(&patterns);
        let declarations = self.unhoistable_since(pending);
        let (mut is_guarded, mut has_guard) = (false, false);
        let matched = self.body.temporaries;
        for arm in &mut choice.arms {
            self.body.temporaries.unlikely = matched.unlikely;
            has_guard |= matches!(arm.pat, Pat::Guard(_));
            subject.set_pace(Pace::of(has_guard, shortcut::is_quiet(&arm.body)));
            let marks = self.marks(Some(&mut arm.attrs));
            self.attributed(marks, |this| {
                let mark = this.scope.mark();
                let mut entered = this.enter(&arm.pat, &mut subject);
                if let Pat::Guard(guarded) = &mut arm.pat {
                    // The arm's holds do not exist yet.
                    let effects = this.effects;
                    this.without_holds(&entered, |this| this.value(&mut guarded.guard));
                    this.unname_if(&mut entered, |_| false);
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
        self.body.temporaries.outlast(matched);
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
        // The rest of the block has no start at which to report that it examined the error.
        if find_error(pattern, Nesting::None).is_none() || !ignoring::examines(pattern) {
            subject.mark_if_ignored(&[pattern]);
        }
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
        let mark = self.scope.mark();
        let mut entered: Vec<Option<(Subject, Arm)>> = Vec::new();
        let is_chain = tests.len() > 1;
        for test in tests.iter_mut() {
            let Expr::Let(test) = &mut **test else {
                // A condition's temporaries end with it.
                let temporaries = self.body.temporaries;
                self.without_any_holds(&entered, |this| this.value(test));
                self.body.temporaries = temporaries;
                entered.push(None);
                continue;
            };
            let pending = self.body.pending.len();
            let mut subject =
                self.without_any_holds(&entered, |this| this.subject(&mut test.expr, &[&test.pat]));
            subject.mark_if_ignored(&[&test.pat]);
            let keys = self.unhoistable_since(pending);
            match &mut declarations {
                Some(declarations) => declarations.extend(keys),
                None => subject.confine(&mut test.expr, keys),
            }
            subject.set_pace(Pace::of(is_chain, shortcut::is_quiet_block(block)));
            let arm = self.enter(&test.pat, &mut subject);
            subject.set_pace(Pace::Late);
            entered.push(Some((subject, arm)));
        }
        for (_, arm) in entered.iter_mut().flatten() {
            self.unname_if(arm, |variable| variable.is_mentioned);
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
