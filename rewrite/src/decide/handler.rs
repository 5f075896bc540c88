//! Handlers: `match` arms, `if let`, `while let` and `let else`.
//!
//! ```text
//! if let Err(e) = save() { .. }    let m = mark(); if let Err(e) = save() { let held = catch(named(&e), m, ..); .. }
//! ```

use super::arm::Arm;
use super::none::matches_some;
use super::planner::{Planner, Sink};

use super::scrutinee::Scrutinee;
use super::source::Source;

use crate::plan::{Edit, Since, Step};
use crate::shape::{self, Variant};
use crate::survey::Survey;
use crate::table::Numbering;
use proc_macro2::Span;
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags, Origin};
use syn::{BinOp, Block, Expr, ExprIf, ExprMatch, ExprWhile, Pat, Stmt};

impl Planner<'_> {
    pub(super) fn match_arms(&mut self, expr: &Expr, choice: &ExprMatch, sink: Option<Sink>) {
        let patterns: Vec<&Pat> = choice.arms.iter().map(|arm| &arm.pat).collect();
        let awaits = |pattern: &&Pat| matches!(pattern, Pat::Guard(guarded) if Survey::of_expr(&guarded.guard).awaits > 0);
        if let Some(some) = choice.arms.iter().find(|arm| matches_some(&arm.pat))
            && let Some(other) = choice.arms.iter().find(|arm| !matches_some(&arm.pat))
        {
            self.expect_some(&choice.expr, &some.pat, &other.body);
        }
        let mut scrutinee = self.scrutinee(
            &choice.expr,
            &patterns,
            self.body.setup.is_async && patterns.iter().any(awaits),
        );

        for arm in &choice.arms {
            self.attributed(&arm.attrs, |this| {
                let mark = this.scope.mark();
                let mut entered =
                    this.enter(&arm.pat, &mut scrutinee, shape::is_trivial(&arm.body));
                if let Pat::Guard(guarded) = &arm.pat {
                    this.before_arms(&[&entered], |this| this.value(&guarded.guard));
                    this.unname_if(&mut entered, |_| false);
                    entered.before = this.counts;
                }
                this.flow(&arm.body, sink);
                let start = this.leave(entered, &mut scrutinee);
                this.edit(arm_start(&arm.body), Edit::Inside(start));
                this.scope.close(mark);
            });
            if let Scrutinee::Value(value) = &mut scrutinee
                && !shape::has_cfg(&arm.attrs)
            {
                value.note_arm(&arm.pat);
            }
        }
        let setup = self.close_scrutinee(&choice.expr, scrutinee);
        self.edit(expr, Edit::Before(setup));
    }

    pub(super) fn if_else(&mut self, expr: &Expr, branch: &ExprIf, sink: Option<Sink>) {
        let (sink, tests) = (
            sink.filter(|_| branch.else_branch.is_some()),
            conditions(&branch.cond),
        );
        if let ([Expr::Let(test)], Some((_, otherwise))) = (&tests[..], &branch.else_branch) {
            self.expect_some(&test.expr, &test.pat, otherwise);
        }
        let mut scrutinees = self.conditional(&tests, &branch.then_branch, sink, tests.len() > 1);
        let failed = match (&tests[..], &mut scrutinees[..]) {
            ([Expr::Let(test)], [Some(scrutinee)]) => Some((&*test.pat, scrutinee)),
            _ => None,
        };
        match (&branch.else_branch, failed) {
            (Some((keyword, otherwise)), failed) => {
                self.otherwise(failed, keyword.span, otherwise, sink)
            }
            (None, Some((pattern, scrutinee))) => self.missing_else(expr, pattern, scrutinee),
            (None, None) => {}
        }
        let setup = self.close_conditions(&tests, scrutinees);
        self.edit(expr, Edit::Before(setup));
    }

    /// Gives an `if let` on a call an `else`, in which an error that it lets by ends.
    fn missing_else(&mut self, expr: &Expr, pattern: &Pat, scrutinee: &mut Scrutinee) {
        let Scrutinee::Value(value) = scrutinee else {
            return;
        };
        value.note_arm(pattern);
        if value.hold.is_some() || value.has_no_err || value.is_nested {
            return;
        }
        let span = self.site(value.site).span;
        let start = self.numbered_later(|this| {
            let entered = this.enter(&anything(span), scrutinee, true);
            this.leave(entered, scrutinee)
        });
        self.edit(expr, Edit::Else(start));
    }

    pub(super) fn while_loop(&mut self, repeat: &ExprWhile) {
        let (first_site, arming) = (self.plan.table.sites.len(), self.body.arming.len());
        self.in_breakable(repeat.label.as_ref(), true, None, |this| {
            let tests = conditions(&repeat.cond);
            let scrutinees = this.conditional(&tests, &repeat.body, None, true);
            this.close_conditions(&tests, scrutinees);
        });
        // A guard for the condition is armed only once, so the body's may stand in for it.
        if self.body.arming.len() > arming {
            self.doubt_macros(first_site..self.plan.table.sites.len());
        }
    }

    pub(super) fn let_else(
        &mut self,
        statement: &Stmt,
        pattern: &Pat,
        init: &Expr,
        keyword: Span,
        otherwise: &Expr,
    ) {
        self.expect_some(init, pattern, otherwise);
        let mut scrutinee = if extends_temporary(init) {
            self.value(init);
            Scrutinee::Other(Source::new(Origin::Stored))
        } else {
            self.scrutinee(init, &[pattern], true)
        };
        self.conditionally(|this| {
            this.otherwise(Some((pattern, &mut scrutinee)), keyword, otherwise, None)
        });
        let entered = self.enter(pattern, &mut scrutinee, false);
        let start = self.leave_open(entered, &mut scrutinee);
        self.around(statement, Vec::new(), start);
        self.close_scrutinee(init, scrutinee);
    }

    /// Makes a handler of the block of `if call().is_err()`, if that may end the program.
    fn fatal_test(&mut self, test: &Expr, block: &Block) -> Option<Step> {
        let Expr::MethodCall(test) = test else {
            return None;
        };
        let site = self.plan.table.sites.len().checked_sub(1)?;
        let is_fatal = test.method == "is_err"
            && self.is_plain_call(&test.receiver)
            && self.site(site).row.action == Action::Discard
            && shape::has_word(&block.to_token_stream(), &["exit", "ExitCode", "panic"]);
        is_fatal.then(|| {
            let given = Source {
                since: Since::Given(site),
                ..Source::new(Origin::Variable)
            };
            let caught = self.add_site(
                test.method.span(),
                Action::Catch,
                0,
                &given.clone().with(Flags::IGNORED),
            );
            (self.site(site).row.action, self.site(caught).numbering) =
                (Action::Keep, Numbering::Later);
            Step::Follow {
                event: given.event(caught),
                hold: self.new_local(),
            }
        })
    }

    /// Reads conditions, and the block that runs when they all hold.
    fn conditional(
        &mut self,
        tests: &[&Expr],
        block: &Block,
        sink: Option<Sink>,
        is_late: bool,
    ) -> Vec<Option<Scrutinee>> {
        let mark = self.scope.mark();
        let mut entered: Vec<Option<(Scrutinee, Arm)>> = Vec::new();
        for test in tests {
            let arms: Vec<&Arm> = entered.iter().flatten().map(|(_, arm)| arm).collect();
            let scrutinee = self.before_arms(&arms, |this| match test {
                Expr::Let(test) => {
                    Some((this.scrutinee(&test.expr, &[&test.pat], is_late), &test.pat))
                }
                _ => {
                    this.value(test);
                    None
                }
            });
            entered.push(scrutinee.map(|(mut scrutinee, pattern)| {
                let arm = self.enter(pattern, &mut scrutinee, shape::is_trivial_block(block));
                (scrutinee, arm)
            }));
        }
        for (_, arm) in entered.iter_mut().flatten() {
            self.unname_if(arm, |variable| variable.is_mentioned);
        }
        if let [test] = tests
            && let Some(start) = self.fatal_test(test, block)
        {
            self.start_block(block, vec![start]);
        }
        self.block(block, sink);
        let leave = |(mut scrutinee, arm): (Scrutinee, Arm), this: &mut Self| {
            let start = this.leave(arm, &mut scrutinee);
            this.start_block(block, start);
            scrutinee
        };
        let mut scrutinees: Vec<Option<Scrutinee>> = entered
            .into_iter()
            .rev()
            .map(|step| step.map(|step| leave(step, self)))
            .collect();
        self.scope.close(mark);
        scrutinees.reverse();
        scrutinees
    }

    fn close_conditions(
        &mut self,
        tests: &[&Expr],
        scrutinees: Vec<Option<Scrutinee>>,
    ) -> Vec<Step> {
        let mut setup = Vec::new();
        for (test, scrutinee) in tests.iter().zip(scrutinees) {
            if let (Expr::Let(test), Some(scrutinee)) = (test, scrutinee) {
                setup.extend(self.close_scrutinee(&test.expr, scrutinee));
            }
        }
        setup
    }

    /// Reads an `else` branch, which is a handler if the pattern that failed lets errors by.
    fn otherwise(
        &mut self,
        failed: Option<(&Pat, &mut Scrutinee)>,
        keyword: Span,
        branch: &Expr,
        sink: Option<Sink>,
    ) {
        let takes_all_errors = |pattern: &Pat| {
            matches!(
                shape::matched_variant(pattern),
                Some((Variant::Err, None | Some(Pat::Wild(_) | Pat::Ident(_))))
            )
        };
        let Some((pattern, scrutinee)) = failed.filter(|(pattern, _)| !takes_all_errors(pattern))
        else {
            return self.armed(branch, |this| this.branches(branch, sink));
        };
        if let Scrutinee::Value(value) = scrutinee {
            value.note_arm(pattern);
        }
        let entered = self.enter(&anything(keyword), scrutinee, shape::is_trivial(branch));
        self.armed(branch, |this| this.branches(branch, sink));
        let start = self.leave(entered, scrutinee);
        self.edit(branch, Edit::Inside(start));
    }
}

/// Whether a `let` keeps a temporary of `value` alive, as in `Ok(&String::new())`. Under a hook it would not.
pub(super) fn extends_temporary(value: &Expr) -> bool {
    let mut extends = false;
    shape::for_each_leaf(value, &mut |leaf| {
        extends |= match leaf {
            Expr::Call(call) if shape::is_constructor(call) => {
                call.args.iter().any(borrows_temporary)
            }
            Expr::Struct(literal) => literal
                .fields
                .iter()
                .any(|field| borrows_temporary(&field.expr)),
            _ => false,
        }
    });
    extends
}

fn borrows_temporary(value: &Expr) -> bool {
    matches!(value, Expr::Reference(reference) if !shape::is_place(&reference.expr))
        || extends_temporary(value)
}

fn anything(span: Span) -> Pat {
    Pat::Wild(syn::PatWild {
        attrs: Vec::new(),
        underscore_token: syn::Token![_](span),
    })
}

/// Where an arm's first statements go. `drop(x)` draws no warning only as the whole of an arm.
fn arm_start(body: &Expr) -> &Expr {
    match shape::peel(body) {
        Expr::Call(call)
            if call.args.len() == 1
                && !shape::is_place(&call.args[0])
                && shape::called_name(call).is_some_and(|name| name == "drop") =>
        {
            &call.args[0]
        }
        other => other,
    }
}

/// The operands of a chain of `&&` that has a `let` in it, or else the whole condition.
fn conditions(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Binary(chain)
            if matches!(chain.op, BinOp::And(_)) && shape::is_condition(condition) =>
        {
            [conditions(&chain.left), vec![&*chain.right]].concat()
        }
        other => vec![other],
    }
}
