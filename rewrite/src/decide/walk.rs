//! The walk over expressions whose value no hook is waiting for.

use super::look_up::is_look_up;
use super::planner::{Await, Breakable, Planner, Sink};
use super::scope::Use;
use crate::plan::{Edit, Hook, Node, Step};
use crate::table::Site;
use crate::{known, shape};
use smartcatch_protocol::{Action, Flags, Origin};
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ExprCall, UnOp};

impl Planner<'_> {
    /// Reads an expression whose value is taken.
    pub(super) fn value(&mut self, expr: &Expr) {
        self.flow(expr, None);
    }

    /// Reads an expression whose value goes to `sink`, if there is one.
    pub(super) fn flow(&mut self, expr: &Expr, sink: Option<Sink>) {
        self.attributed(shape::attributes(expr), |this| {
            this.armed(expr, |this| match sink {
                Some(sink) => this.leaf_or_branches(expr, sink),
                None => this.walk(expr, Use::Move),
            });
        });
    }

    /// Reads an expression that may be a place, and must then stay one.
    pub(super) fn place(&mut self, expr: &Expr, usage: Use) {
        if shape::is_place(expr) {
            self.walk(expr, usage)
        } else {
            self.value(expr)
        }
    }

    /// Runs `walk`, then arms the guard for the macros in `expr` that could not do it themselves.
    pub(super) fn armed(&mut self, expr: &Expr, walk: impl FnOnce(&mut Self)) {
        let (mark, first_site) = (self.body.arming.len(), self.plan.table.sites.len());
        walk(self);
        if self.body.arming.len() > mark && !shape::is_condition(expr) && !self.body.may_be_constant
        {
            let steps = self.take_arming(mark, first_site);
            self.edit(shape::inside(expr), Edit::Before(steps));
        }
    }

    pub(super) fn take_arming(&mut self, mark: usize, first_site: usize) -> Vec<Step> {
        let steps = self.body.arming.split_off(mark);
        // A guard armed out of order may name another macro of the same expression.
        if let Some(&Step::Enter { site: last, .. }) = steps.last()
            && self.plan.table.sites[first_site..last]
                .iter()
                .any(|site| site.row.origin == Origin::Macro)
        {
            self.doubt_macros(first_site..last + 1);
        }
        steps
    }

    pub(super) fn doubt_macros(&mut self, sites: std::ops::Range<usize>) {
        for site in &mut self.plan.table.sites[sites] {
            if site.row.origin == Origin::Macro {
                (site.row.flags, site.row.callee_name) = (site.row.flags | Flags::DOUBTFUL, 0);
            }
        }
    }

    pub(super) fn walk(&mut self, expr: &Expr, usage: Use) {
        // Reaching into a variable neither moves all of it nor, unless it writes, changes it.
        let projected = if usage == Use::Write {
            Use::Write
        } else {
            Use::Read
        };
        match expr {
            _ if shape::branches(expr) => self.branches(expr, None),
            _ if usage == Use::Move && is_exit_code(expr) && self.may_be_handling() => {
                self.exit_code(expr)
            }
            Expr::Path(_) => self.mention(expr, usage),
            Expr::Paren(inner) => self.walk(&inner.expr, usage),
            Expr::Field(field) => self.place(&field.base, projected),
            Expr::Index(index) => {
                self.place(&index.expr, projected);
                self.value(&index.index);
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.place(&unary.expr, projected)
            }
            // A macro may give a literal that is in range only with its sign.
            Expr::Unary(unary) => self.place(&unary.expr, Use::Move),
            Expr::Reference(reference) => self.place(
                &reference.expr,
                if reference.mutability.is_some() {
                    Use::Write
                } else {
                    Use::Read
                },
            ),
            Expr::RawAddr(address) => self.place(&address.expr, Use::Write),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Try(question) => self.question(question),
            Expr::Return(exit) => exit
                .expr
                .iter()
                .for_each(|value| self.flow(value, self.body.sink())),
            Expr::Break(exit) => {
                let is_target = |target: &&Breakable| {
                    if exit.label.is_some() {
                        target.label == exit.label
                    } else {
                        target.is_loop
                    }
                };
                let sink = self
                    .body
                    .breakables
                    .iter()
                    .rfind(is_target)
                    .and_then(|target| target.sink);
                exit.expr.iter().for_each(|value| self.flow(value, sink));
            }
            Expr::While(repeat) => self.conditionally(|this| this.while_loop(repeat)),
            Expr::ForLoop(each) => self.conditionally(|this| this.for_loop(each)),
            Expr::Let(test) => {
                self.place(&test.expr, Use::Move);
                self.declare_pattern(&test.pat);
            }
            Expr::Closure(closure) => {
                let number = self.number_body(expr);
                self.closure(closure, number, None);
            }
            Expr::Async(block) => {
                let number = self.number_body(expr);
                self.async_block(block, number);
            }
            Expr::Await(future) => {
                self.value(&future.base);
                self.awaited(future);
            }
            _ if is_look_up(expr) => self.look_up(expr),
            Expr::Call(call) => self.call(expr, call),
            Expr::MethodCall(call) => self.method_call(expr, call),
            Expr::Macro(call) => self.macro_call(expr, &call.mac),
            Expr::Struct(literal) => {
                for field in &literal.fields {
                    self.attributed(&field.attrs, |this| this.value(&field.expr));
                }
                literal
                    .rest
                    .iter()
                    .for_each(|rest| self.place(rest, Use::Read));
            }
            // A macro may give a constant, which need not be `Copy`.
            Expr::Repeat(repeat) => self.place(&repeat.expr, Use::Move),
            Expr::Const(_) | Expr::TryBlock(_) => {}
            _ => visit::visit_expr(&mut Children(self), expr),
        }
    }

    pub(super) fn number_body(&mut self, expr: &Expr) -> usize {
        let number = self.new_body();
        self.bodies.insert(Node::of(expr), number);
        number
    }

    pub(super) fn awaited(&mut self, awaited: &syn::ExprAwait) {
        let future = shape::inside(&awaited.base);
        if self.body.has_guard() {
            // If the future is cancelled here, no macro has left it.
            let hook = self.disarming();
            self.hook_operand(future, hook);
        }
        let place = Await::Future(
            Node::of(future),
            shape::start(future),
            awaited.await_token.span,
        );
        self.body.awaits.push(place);
        self.counts.effects += 1;
        // A build with values names any `.await` at which work was cancelled.
        if self.has_values() && self.body.setup.is_async {
            self.poll(self.body.awaits.len() - 1);
        }
    }

    pub(super) fn in_breakable(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        sink: Option<Sink>,
        walk: impl FnOnce(&mut Self),
    ) {
        self.body.breakables.push(Breakable {
            label: label.map(|label| label.name.clone()),
            is_loop,
            sink,
        });
        walk(self);
        self.body.breakables.pop();
    }

    fn binary(&mut self, binary: &syn::ExprBinary) {
        use BinOp::*;
        let (left, right) = match binary.op {
            Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => (Use::Read, Use::Read),
            AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_)
            | BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_) | ShlAssign(_) | ShrAssign(_) => {
                (Use::Write, Use::Move)
            }
            _ => (Use::Move, Use::Move),
        };
        for (operand, usage) in [(&binary.left, left), (&binary.right, right)] {
            if usage == Use::Move {
                self.value(operand)
            } else {
                self.place(operand, usage)
            }
        }
    }

    fn may_be_handling(&self) -> bool {
        let is_handler = |site: &Site| site.row.action == Action::Catch;
        !self.body.may_be_constant
            && (!self.body.handlers.is_empty() || self.plan.table.sites.iter().any(is_handler))
    }

    /// The error that is being handled explains this code, even if the handler ends first.
    fn exit_code(&mut self, expr: &Expr) {
        if let Expr::Call(call) = expr {
            self.call_parts(call);
        }
        self.counts.outputs += 1;
        self.hook_operand(expr, Hook::ExitCode);
    }

    fn call(&mut self, expr: &Expr, call: &ExprCall) {
        if call.args.len() == 1 && shape::called_name(call).is_some_and(|name| name == "drop") {
            self.discard(&call.args[0], Action::Discard);
            return;
        }
        self.call_parts(call);
        if !shape::is_constructor(call) {
            self.telling(expr, &call.args);
        }
        self.exiting(call);
    }

    /// Hooks the argument of `process::exit`, after the call has been read.
    pub(super) fn exiting(&mut self, call: &ExprCall) {
        let (Some(code), Expr::Path(function)) = (call.args.first(), &*call.func) else {
            return;
        };
        let names = || function.path.segments.iter().map(|segment| &segment.ident);
        // An `exit` of the user's own may take a value that borrows, which the hook cannot.
        let is_code = || {
            let name = shape::as_name(code)
                .map(ToString::to_string)
                .unwrap_or_default();
            matches!(code, Expr::Lit(_) | Expr::Unary(_)) && !shape::is_place(code)
                || shape::is_constant(code)
                || name.ends_with("code")
                || name.ends_with("status")
        };
        if call.args.len() == 1
            && names().next_back().is_some_and(|name| name == "exit")
            && (names().any(|name| name == "process") || names().count() == 1 && is_code())
        {
            self.hook(shape::inside(code), Hook::Exiting);
        }
    }

    pub(super) fn call_parts(&mut self, call: &ExprCall) {
        self.count_call(call);
        self.place(&call.func, Use::Read);
        self.arguments(call);
    }

    pub(super) fn count_call(&mut self, call: &ExprCall) {
        let is_harmless = shape::is_constructor(call)
            || shape::called_name(call).is_some_and(|name| known::is_harmless(&name));
        self.counts.effects += usize::from(!is_harmless);
    }
}

/// `ExitCode::FAILURE` or `ExitCode::from(..)`.
fn is_exit_code(expr: &Expr) -> bool {
    let (path, member) = match expr {
        Expr::Call(call) => (&*call.func, "from"),
        other => (other, "FAILURE"),
    };
    matches!(path, Expr::Path(path) if path.path.segments.iter().rev().take(2).map(|segment| &segment.ident).eq([member, "ExitCode"]))
}

/// Reads the direct operands of an expression as values, and leaves types and patterns alone.
struct Children<'a, 'b>(&'a mut Planner<'b>);

impl Visit<'_> for Children<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0.value(expr);
    }
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}
