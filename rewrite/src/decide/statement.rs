//! Blocks, statements, and the variables that keep a `Result`.

use super::planner::{Planner, Sink};
use super::scope::{Content, Holding, Tracked, Use, Variable};
use super::source::{Held, Source};
use crate::known::{self, MethodKind};
use crate::patterns::{self, simple_binding};
use crate::plan::{Catch, Hook, Node, Since, Step, When};
use crate::shape::{self, Variant};
use crate::table::Numbering;
use proc_macro2::Ident;
use quote::ToTokens;
use smartcatch_protocol::{Action, Flags, Origin, name_hash};
use syn::{Block, Expr, ExprAssign, ExprForLoop, ExprMacro, Local, Pat, PatIdent, Stmt, Type};

const MOST_NESTED_VARIABLES: usize = 64;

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
        let through = self.exit_through(&block.stmts, sink);
        for (index, statement) in block.stmts.iter().enumerate() {
            let is_open = matches!(statement, Stmt::Expr(_, None))
                || matches!(statement, Stmt::Macro(call) if call.semi_token.is_none());
            match (through, sink, count - index) {
                (Some(_), _, 2) => self.statement(statement, through),
                (Some(_), _, 1) => {}
                (_, _, left) if !is_open || left > conditional + 1 => {
                    self.statement(statement, None)
                }
                (_, Some(Sink::Exit), 2..) => self.statement(statement, Some(Sink::PossibleExit)),
                _ => self.statement(statement, sink),
            }
        }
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
            (Expr::Macro(call), None) => this.macro_statement(statement, expr, &call.mac),
            _ => this.walk(expr, Use::Move),
        };
        self.attributed(
            shape::statement_attributes(statement),
            |this| match statement {
                Stmt::Local(local) => match (&local.init, sink) {
                    (Some(init), Some(sink)) => this.leaf_or_branches(&init.expr, sink),
                    _ => this.local(statement, local),
                },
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
                Stmt::Item(_) => {}
            },
        );
        let arming = self.take_arming(mark, first_site);
        self.around(statement, arming, Vec::new());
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

    fn local(&mut self, statement: &Stmt, local: &Local) {
        let first = self.scope.variables.len();
        self.unconditional_local(statement, local);
        // Whether these variables exist is not known, so nothing may rest on them.
        if shape::has_cfg(&local.attrs) {
            for variable in &mut self.scope.variables[first..] {
                (variable.tracked, variable.is_suspected, variable.escapes) = (None, true, true);
            }
        }
    }

    fn unconditional_local(&mut self, statement: &Stmt, local: &Local) {
        let (name, annotation) = simple_binding(&local.pat);
        let Some(init) = &local.init else {
            let hold = name
                .filter(|name| self.is_kept(&name.ident))
                .map(|_| self.new_hold());
            return self.bind(&local.pat, hold);
        };
        if let Some((keyword, otherwise)) = &init.diverge {
            return self.let_else(statement, &local.pat, &init.expr, keyword.span, otherwise);
        }
        let is_ignored = matches!(shape::alternatives(&local.pat)[..], [Pat::Wild(_)]);
        let is_unused = name.is_some_and(|name| {
            name.ident.to_string().starts_with('_') && !self.is_kept(&name.ident)
        });
        if is_ignored || is_unused && !shape::is_place(&init.expr) {
            self.discard_any(&init.expr);
        } else if let Some(name) = name {
            return self.named_local(statement, name, annotation, &init.expr);
        } else if shape::matches_result(&local.pat) {
            self.discard(&init.expr, Action::Catch);
        } else {
            self.place(&init.expr, Use::Move);
        }
        self.bind(&local.pat, None);
    }

    fn bind(&mut self, pattern: &Pat, hold: Option<usize>) {
        self.suspect_bindings(pattern);
        for name in patterns::irrefutable_bindings(pattern) {
            let variable = self.declare(name);
            variable.tracked = hold.map(|hold| Tracked {
                content: Content::Result,
                held: Held::variable(hold),
            });
            variable.own_hold = hold;
        }
    }

    fn named_local(
        &mut self,
        statement: &Stmt,
        name: &PatIdent,
        annotation: Option<&Type>,
        init: &Expr,
    ) {
        let is_inert = annotation.is_some_and(shape::is_inert_type) || is_inert(init);
        let mut new = Variable::default();
        if let Some((result, arguments)) =
            extracted_from(init).filter(|(result, _)| self.can_keep(result))
        {
            let (catch, held) = self.extraction(name, result);
            arguments.iter().for_each(|argument| self.value(argument));
            (new.keeper, new.tracked) = (
                Some(catch.event.site),
                Some(Tracked {
                    content: Content::Error,
                    held,
                }),
            );
            self.around(statement, Vec::new(), vec![Step::Catch(catch)]);
        } else if (self.is_kept_result(init) || self.is_kept(&name.ident))
            && !is_inert
            && self.can_keep(init)
        {
            let hold = self.hold_beside(statement);
            (new.keeper, new.own_hold) = (Some(self.keep(init, hold)), Some(hold));
            new.tracked = Some(Tracked {
                content: Content::Result,
                held: Held::variable(hold),
            });
        } else {
            let effects = self.counts.effects;
            if let Some(Source {
                variable: Some(from),
                flags,
                ..
            }) = self.derived(init, |this| this.place(init, Use::Move))
            {
                let from = &mut self.scope.variables[from];
                // What becomes of the new variable is not followed back to the old one.
                from.escapes |= !is_inert;
                from.is_relied_on = true;
                new.is_tainted = from.is_mutable
                    || from.is_tainted
                    || flags.has(Flags::DOUBTFUL | Flags::DOUBTFUL_IF_SAME_TYPE)
                    || self.counts.effects > effects;
                new.tracked = from.tracked.clone().map(|tracked| Tracked {
                    content: if flags.has(Flags::CONVERTED) {
                        Content::Derived
                    } else {
                        tracked.content
                    },
                    ..tracked
                });
            }
        }
        // With no declared type to coerce to, the variable can never be any other closure.
        let body = Some(self.body_of(init))
            .filter(|&body| body != 0 && annotation.is_none() && shape::as_name(init).is_none());
        let may_be_kept = self.may_be_kept(init);
        let variable = self.declare(name);
        (
            variable.tracked,
            variable.keeper,
            variable.own_hold,
            variable.is_tainted,
        ) = (new.tracked, new.keeper, new.own_hold, new.is_tainted);
        (variable.body, variable.may_be_kept) = (body, may_be_kept);
        variable.note_value(init);
        annotation.inspect(|ty| variable.note_type(ty));
    }

    /// A hold for the variable that `statement` declares. One in the prelude costs every call of the
    /// function something, but each `let` nests a scope in the compiler.
    fn hold_beside(&mut self, statement: &Stmt) -> usize {
        if self.scope.mark() > MOST_NESTED_VARIABLES {
            return self.new_hold();
        }
        let hold = self.new_local();
        self.around(statement, vec![Step::Hold(hold)], Vec::new());
        hold
    }

    /// The handler that `let name = result.unwrap_err()` is.
    fn extraction(&mut self, name: &PatIdent, result: &Expr) -> (Catch, Held) {
        // A variable may be a guard that the call does not move.
        let source = if shape::as_name(result).is_some() {
            self.variable_source(result)
        } else {
            let hold = self.new_hold();
            let kept = self.keep(result, hold);
            self.site(kept).numbering = Numbering::None;
            Source::held(&Held::variable(hold))
        };
        let (site, hold) = (
            self.add_site(
                shape::start(shape::inside(result)),
                Action::Catch,
                0,
                &source,
            ),
            self.new_local(),
        );
        let catch = Catch {
            event: source.event(site),
            frame: self.filters(),
            error: (!self.body.setup.is_async).then(|| name.ident.clone()),
            hold,
            is_lasting: true,
            when: When::Always,
        };
        (catch, Held::variable(hold))
    }

    /// Whether a variable of this name is later used as a `Result`.
    fn is_kept(&self, name: &Ident) -> bool {
        let (name, survey) = (name.to_string(), &self.body.survey);
        survey.results.contains(&name) || self.body.can_fail() && survey.yielded.contains(&name)
    }

    /// Whether `expr` may be a `Result`, and passing it through a hook shortens no temporary's life.
    pub(super) fn can_keep(&self, expr: &Expr) -> bool {
        let (mut can_keep, branches) = (true, shape::branches(shape::peel(expr)));
        shape::for_each_leaf(expr, &mut |leaf| {
            can_keep &= match leaf {
                _ if shape::diverges(leaf) => branches,
                Expr::Call(call) if shape::is_constructor(call) => {
                    let has_borrow =
                        shape::any_token(&call.args.to_token_stream(), &mut |_, token, _| {
                            shape::is_punct(Some(token), '&') || shape::is_punct(Some(token), '!')
                        });
                    let is_text = matches!(call.args.first(), Some(Expr::Macro(text)) if known::macro_name(&text.mac) == "format");
                    matches!(shape::built_variant(call), Some(Variant::Ok | Variant::Err))
                        && (!has_borrow || is_text)
                }
                Expr::MethodCall(call) => !known::returns_no_result(&call.method.to_string()),
                Expr::Call(_) | Expr::Await(_) | Expr::Try(_) | Expr::Loop(_) => true,
                Expr::Macro(call) => matches!(
                    &*known::macro_name(&call.mac),
                    "write" | "writeln" | "try_join" | "select" | "bail"
                ),
                _ => match self.scope.named_by(leaf) {
                    // A hook would move a reference that a branch only reborrows.
                    Some(id) => {
                        self.tracked(id).is_some()
                            || branches && self.scope.variables[id].holding != Holding::Reference
                    }
                    None => branches && shape::as_name(leaf).is_some(),
                },
            };
        });
        can_keep
    }

    /// Has `hold` get the history of the error in `expr`. Returns the site.
    pub(super) fn keep(&mut self, expr: &Expr, hold: usize) -> usize {
        let expr = shape::inside(expr);
        let source = self.source(expr);
        let site = self.add_site(shape::start(expr), Action::Keep, 0, &source);
        self.hook_operand(
            expr,
            Hook::Keep {
                event: source.event(site),
                hold,
            },
        );
        self.set_up(expr, source);
        site
    }

    pub(super) fn for_loop(&mut self, each: &ExprForLoop) {
        self.value(&each.expr);
        let (mark, first) = (self.scope.mark(), self.scope.variables.len());
        self.declare_pattern(&each.pat);
        self.scope.variables[first..]
            .iter_mut()
            .for_each(|variable| variable.may_be_error = !matches!(*each.expr, Expr::Range(_)));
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
        Step::KeepAgain {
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

    pub(super) fn assignment(&mut self, assignment: &ExprAssign) {
        if matches!(*assignment.left, Expr::Infer(_)) {
            return self.discard_any(&assignment.right);
        }
        let target = self.scope.named_by(&assignment.left).filter(|_| {
            self.is_kept_result(&assignment.left) && !shape::diverges(&assignment.right)
        });
        match target.and_then(|id| self.scope.variables[id].own_hold) {
            Some(hold) => _ = self.keep(&assignment.right, hold),
            None => {
                self.value(&assignment.right);
                self.assignee(&assignment.left);
            }
        }
    }

    fn assignee(&mut self, expr: &Expr) {
        match expr {
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.assignee(part)),
            Expr::Array(array) => array.elems.iter().for_each(|part| self.assignee(part)),
            Expr::Call(call) => call.args.iter().for_each(|part| self.assignee(part)),
            Expr::Struct(literal) => literal
                .fields
                .iter()
                .for_each(|field| self.assignee(&field.expr)),
            _ => self.place(expr, Use::Write),
        }
    }

    /// Reads a value that is thrown away. Returns its site, if it has one.
    pub(super) fn discard(&mut self, expr: &Expr, action: Action) -> Option<usize> {
        self.discard_with(expr, action, |_, _| {}, |_, _, _, _| {})
    }

    /// The same where the value may have any type, and so may come from a call that never returns.
    fn discard_any(&mut self, expr: &Expr) {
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
        let site = source.is_open.then(|| {
            inside(self, expr);
            let site = self.take(expr, shape::start(expr), action, 0, &source).site;
            outside(self, expr, &mut source, site);
            site
        });
        self.set_up(expr, source);
        site
    }
}

impl Variable {
    fn note_value(&mut self, init: &Expr) {
        let init = shape::peel(init);
        self.is_fresh = match init {
            Expr::MethodCall(call) => !known::fetches_stored(&call.method.to_string()),
            Expr::Path(_) => shape::as_name(init).is_none_or(|name| !shape::is_variable(name)),
            other => matches!(
                other,
                Expr::Call(_) | Expr::Struct(_) | Expr::Macro(_) | Expr::Lit(_)
            ),
        };
        let made = if let Expr::Try(question) = init {
            &question.expr
        } else {
            init
        };
        let builds = |name: String| {
            ["new", "default", "from", "with", "open", "create"]
                .contains(&name.split('_').next().unwrap_or_default())
        };
        self.holding = match made {
            Expr::Reference(_) => Holding::Reference,
            Expr::Struct(_) | Expr::Closure(_) => Holding::Value,
            Expr::Call(call)
                if shape::is_constructor(call) || shape::called_name(call).is_some_and(builds) =>
            {
                Holding::Value
            }
            _ => Holding::Unknown,
        };
        self.is_borrowed |= self.holding == Holding::Reference;
        let head = match init {
            Expr::Call(call) => call.func.to_token_stream(),
            Expr::Macro(call) => call.mac.path.to_token_stream(),
            Expr::MethodCall(call) => call.method.to_token_stream(),
            _ => return,
        };
        self.is_buffer = shape::has_word(
            &head,
            &["String", "Vec", "vec", "format", "to_string", "to_owned"],
        );
    }
}

/// Whether the value plainly is a number or a reference.
fn is_inert(value: &Expr) -> bool {
    let may_be_box = |ty: &Type| {
        // A number may be spelled `c_int` or `DWORD`.
        matches!(shape::peel_type(ty), Type::Path(named) if shape::last_name(&named.path).is_some_and(|name| !shape::is_variable(name) && name.to_string().contains(char::is_lowercase)))
    };
    match shape::peel(value) {
        Expr::Cast(cast) => !may_be_box(&cast.ty),
        Expr::Reference(reference) => shape::is_place(&reference.expr),
        other => matches!(other, Expr::Lit(_) | Expr::Range(_)),
    }
}

/// The `r` in `r.unwrap_err()`, `r.expect_err(..)` or `r.err().unwrap()`, and the last method's arguments.
pub(super) fn extracted_from(expr: &Expr) -> Option<(&Expr, Vec<&Expr>)> {
    let Expr::MethodCall(call) = expr else {
        return None;
    };
    let result = match (
        known::method_kind(&call.method.to_string(), call.args.len()),
        &*call.receiver,
    ) {
        (MethodKind::Extracts, result) if call.method != "err" => result,
        (MethodKind::Unwraps, Expr::MethodCall(inner))
            if inner.method == "err" && inner.args.is_empty() =>
        {
            &inner.receiver
        }
        _ => return None,
    };
    Some((result, call.args.iter().collect()))
}
