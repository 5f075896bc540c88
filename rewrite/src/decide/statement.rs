//! Blocks, statements, `for` loops and values that are thrown away.
//!
//! ```text
//! let _ = remove(path);    let _ = take(remove(path), mark, ..);
//! for line in lines {}     for line in items(lines, ..) { let held = follow(given(..), ..); }
//! ```

use super::planner::{Planner, Sink};
use super::scope::Use;
use super::source::Source;
use crate::patterns::simple_binding;
use crate::plan::{Hook, Node, Since, Step};
use crate::shape::{self};
use crate::table::Numbering;
use proc_macro2::Ident;
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags, Origin, name_hash};
use syn::{Block, Expr, ExprForLoop, ExprMacro, Item, PatIdent, Stmt};

impl Planner<'_> {
    /// Reads a block whose value goes to `sink`, if there is one.
    pub(super) fn block(&mut self, block: &Block, sink: Option<Sink>) {
        let (mark, count) = (self.scope.mark(), block.stmts.len());
        // With `cfg`, several statements may each turn out to be the last.
        let conditional = block
            .stmts
            .iter()
            .rev()
            .take_while(|statement| shape::has_cfg(shape::statement_attributes(statement)))
            .count();
        let mut first_site = 0;
        for (index, statement) in block.stmts.iter().enumerate() {
            let is_open = matches!(statement, Stmt::Expr(_, None))
                || matches!(statement, Stmt::Macro(call) if call.semi_token.is_none());
            if index + 2 == count {
                first_site = self.plan.table.sites.len();
            }
            match (sink, count - index) {
                (_, left) if !is_open || left > conditional + 1 => self.statement(statement, None),
                (Some(Sink::Exit), 2..) => self.statement(statement, Some(Sink::PossibleExit)),
                _ => self.statement(statement, sink),
            }
        }
        self.number_returned_local(&block.stmts, sink, first_site);
        self.scope.close(mark);
    }

    fn statement(&mut self, statement: &Stmt, sink: Option<Sink>) {
        let (mark, first_site, edits) = (
            self.body.arming.len(),
            self.plan.table.sites.len(),
            self.counts.edits,
        );
        let expression = |this: &mut Self, expr: &Expr| match (expr, sink) {
            (_, Some(sink)) => this.leaf_or_branches(expr, sink),
            (Expr::Macro(call), None) => this.macro_statement(expr, &call.mac),
            _ => this.walk(expr, Use::Move),
        };
        self.attributed(
            shape::statement_attributes(statement),
            |this| match statement {
                Stmt::Local(local) => this.local(statement, local),
                Stmt::Macro(call) => {
                    let expr = Box::new(Expr::Macro(ExprMacro {
                        attrs: call.attrs.clone(),
                        mac: call.mac.clone(),
                    }));
                    expression(this, &expr);
                    if this.counts.edits > edits {
                        this.plan.macro_statements.insert(Node::of(statement), expr);
                    }
                }
                Stmt::Expr(expr, _) => expression(this, expr),
                Stmt::Item(Item::Macro(rules)) => this.local_macro(&rules.mac),
                Stmt::Item(_) => {}
            },
        );
        let mut arming = self.take_arming(mark, first_site);
        let is_ended = !matches!(statement, Stmt::Expr(_, None))
            && !matches!(statement, Stmt::Macro(call) if call.semi_token.is_none());
        // What would last to the end of the block must end with the statement.
        let mut after = Vec::new();
        arming.retain(|step| match step {
            Step::Offer(..) if is_ended => {
                after.push(Step::Withdraw);
                true
            }
            Step::EndAssertion { .. } if is_ended => {
                after.push(Step::EndAssertion { is_now: true });
                false
            }
            _ => true,
        });
        self.around(statement, arming, after);
    }

    pub(super) fn around(&mut self, statement: &Stmt, before: Vec<Step>, after: Vec<Step>) {
        self.counts.edits += before.len() + after.len();
        for (steps, all) in [
            (before, &mut self.plan.before_statements),
            (after, &mut self.plan.after_statements),
        ] {
            if !steps.is_empty() {
                all.entry(Node::of(statement)).or_default().extend(steps);
            }
        }
    }

    pub(super) fn for_loop(&mut self, each: &ExprForLoop) {
        self.value(&each.expr);
        let whole = self.part_of(&each.expr);
        let (mark, first) = (self.scope.mark(), self.scope.variables.len());
        self.declare_pattern(&each.pat);
        self.bind_parts(first, whole);
        let is_result =
            |name: &&PatIdent| self.body.survey.results.contains(&name.ident.to_string());
        if let Some(item) = simple_binding(&each.pat).0.filter(is_result) {
            let items = shape::inside(&each.expr);
            let source = Source {
                callee_name: name_hash("next"),
                ..Source::new(Origin::Method)
            };
            let site = self.add_site(
                shape::start(items),
                Action::Relay,
                0,
                &source.with(Flags::CONSUMES | Flags::CALLBACK),
            );
            self.hook_operand(items, Hook::Items { site });
            let start = self.given_item(&item.ident, site);
            self.start_block(&each.body, vec![start]);
        }
        self.in_breakable(each.label.as_ref(), true, None, |this| {
            this.block(&each.body, None)
        });
        self.scope.close(mark);
    }

    /// The step by which the variable `item` takes over the error that `site` has just seen.
    pub(super) fn given_item(&mut self, item: &Ident, site: usize) -> Step {
        let (given, hold) = (
            Source {
                since: Since::Given(site),
                ..Source::new(Origin::Variable)
            },
            self.new_local(),
        );
        let kept = self.add_site(item.span(), Action::Keep, 0, &given);
        self.site(kept).numbering = Numbering::None;
        self.hold_item(item, hold, kept);
        Step::Follow {
            event: given.event(kept),
            hold,
        }
    }

    pub(super) fn hold_item(&mut self, item: &Ident, hold: usize, keeper: usize) {
        if let Some(variable) = self
            .scope
            .find(item)
            .map(|id| &mut self.scope.variables[id])
            .filter(|variable| !variable.is_mutable)
        {
            (variable.item_hold, variable.keeper) = (Some(hold), Some(keeper));
        }
    }

    /// Reads a value that is thrown away. Returns its site, if it has one.
    pub(super) fn discard(&mut self, expr: &Expr, action: Action) -> Option<usize> {
        self.discard_with(expr, action, |_, _| {}, |_, _, _, _| {})
    }

    /// The same where the value may have any type, and so may come from a call that never returns.
    pub(super) fn discard_any(&mut self, expr: &Expr) {
        let is_call = matches!(shape::peel(expr), Expr::Call(_) | Expr::MethodCall(_));
        self.discard_with(
            expr,
            Action::Discard,
            |this, expr| _ = is_call && this.shield(expr),
            |_, _, _, _| {},
        );
    }

    /// If the value gets a hook, `inside` and `outside` can add edits on either side of it.
    pub(super) fn discard_with(
        &mut self,
        expr: &Expr,
        action: Action,
        inside: impl FnOnce(&mut Self, &Expr),
        outside: impl FnOnce(&mut Self, &Expr, &mut Source, usize),
    ) -> Option<usize> {
        if shape::is_place(expr) || !self.can_keep(expr) {
            self.place(expr, Use::Read);
            return None;
        }
        let expr = shape::inside(expr);
        let mut source = self.source(expr);
        // What a thread or a task gave back has been read, and is then not reported as unread.
        let is_joined = source.origin == Origin::Stored
            && !source.is_open
            && shape::has_word(&expr.to_token_stream(), &["join", "await"]);
        let site = (source.is_open || is_joined).then(|| {
            inside(self, expr);
            let site = self.take(expr, shape::start(expr), action, 0, &source).site;
            if is_joined {
                self.site(site).numbering = Numbering::Later;
            }
            outside(self, expr, &mut source, site);
            site
        });
        self.set_up(expr, source);
        site
    }
}
