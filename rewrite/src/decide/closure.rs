//! Entering a body: the function's own, a closure or an async block.
//!
//! ```text
//! |line| parse(line)     |line| exit(parse(line), mark, ..)
//! async { get().await }  async { let mut m; exit(polled(get(), &mut m, ..).await, m, ..) }
//! ```

use super::planner::{Body, Planner, Setup, Sink};
use super::returns::Returns;
use crate::plan::{Edit, Node, Step};
use crate::shape;
use crate::survey::Survey;
use quote::ToTokens;
use syn::{Block, Expr, ExprAsync, ExprClosure, FnArg, ReturnType, Stmt};

/// A closure or async block that is about to be read.
struct Inner {
    number: usize,
    is_async: bool,
    borrows: bool,
    /// It is run where it stands.
    is_immediate: bool,
    /// Its value is known to be a `Result`, or known to be none.
    can_fail: Option<bool>,
}

impl Planner<'_> {
    pub(super) fn own_body(&mut self, block: &Block) {
        self.find_secrets(block);
        self.declare_parameters();
        self.body.traces_nones = self.may_trace_nones(block);
        // In a function that returns an async block and nothing else, that block's exits are its own.
        let is_only_value = !self.body.survey.returns_early && !self.body.setup.is_async;
        if is_only_value
            && matches!(block.stmts.last(), Some(Stmt::Expr(tail, None)) if is_future(tail))
        {
            self.body.setup.returns = Returns::Never;
            // Another `impl` of its trait may give a future that no hook sees.
            self.lookalikes.insert(0);
            self.block(block, Some(Sink::OwnFuture));
        } else {
            self.block(block, self.body.sink());
        }
        let parameters = self
            .signature
            .inputs
            .iter()
            .filter_map(|input| match input {
                FnArg::Typed(input) if !shape::has_cfg(&input.attrs) => Some(&*input.pat),
                _ => None,
            });
        let secrets = self.note_secrets(parameters);
        self.start_block(block, secrets);
    }

    pub(super) fn closure(&mut self, closure: &ExprClosure, number: usize, can_fail: Option<bool>) {
        self.closure_with(closure, number, can_fail, |this| {
            if can_fail.is_none() && !this.body.can_fail() && this.is_plain_query(&closure.body) {
                this.body.setup.returns = Returns::Unknown;
                this.numbered_later(|this| this.flow(&closure.body, this.body.sink()));
            } else {
                this.flow(&closure.body, this.body.sink());
            }
            Vec::new()
        });
    }

    /// `walk` reads the closure's body with the parameters declared, and returns the steps that start it.
    pub(super) fn closure_with(
        &mut self,
        closure: &ExprClosure,
        number: usize,
        can_fail: Option<bool>,
        walk: impl FnOnce(&mut Self) -> Vec<Step>,
    ) {
        if closure.constness.is_some() {
            return;
        }
        let says_result = matches!(&closure.output, ReturnType::Type(_, output) if output.to_token_stream().to_string().contains("Result"));
        let inner = Inner {
            number,
            is_async: closure.asyncness.is_some(),
            borrows: closure.capture.is_none(),
            // Only a closure that is called where it stands has a known kind of value.
            is_immediate: can_fail.is_some() && !self.may_return_closure(),
            can_fail: can_fail.or(says_result.then_some(true)),
        };
        let edits = self.counts.edits;
        let start = self.inner_body(inner, Survey::of_expr(&closure.body), |this| {
            closure
                .inputs
                .iter()
                .for_each(|input| this.declare_parameter(input, None));
            let (may_fail, start) = (this.body.can_fail(), walk(this));
            let secrets = this.note_secrets(closure.inputs.iter().filter(|_| may_fail));
            [secrets, start].concat()
        });
        let is_block = matches!(&*closure.body, Expr::Block(body) if body.label.is_none());
        let needs_block = !is_block && (self.counts.edits > edits || !start.is_empty());
        let body = shape::peel(&closure.body);
        self.edit(body, Edit::Inside(start));
        if needs_block && let Some(last) = body.to_token_stream().into_iter().last() {
            self.edit(
                body,
                Edit::ClosureBody(closure.inputs_end.span, last.span()),
            );
        }
    }

    /// Parsers and futures have an `and_then` too, which keeps its closure for later.
    pub(super) fn may_return_closure(&self) -> bool {
        let ReturnType::Type(_, output) = &self.signature.output else {
            return false;
        };
        let text = output.to_token_stream().to_string();
        let outermost = text.split('<').next().unwrap_or_default();
        !outermost.contains("Result") && (text.contains("Box") || shape::is_opaque(output))
    }

    pub(super) fn async_block(&mut self, block: &ExprAsync, number: usize) {
        let inner = Inner {
            number,
            is_async: true,
            borrows: block.capture.is_none(),
            is_immediate: false,
            can_fail: None,
        };
        let start = self.inner_body(inner, Survey::of_block(&block.block), |this| {
            this.block(&block.block, this.body.sink());
            Vec::new()
        });
        self.start_block(&block.block, start);
    }

    /// The number of the closure or async block that `expr` is or names, once it has been read; 0 for none.
    pub(super) fn body_of(&self, expr: &Expr) -> usize {
        let variable = self
            .scope
            .named_by(expr)
            .map(|id| &self.scope.variables[id]);
        let named = variable
            .filter(|variable| !variable.is_suspected)
            .and_then(|variable| variable.body);
        named
            .or_else(|| self.bodies.get(&Node::of(shape::peel(expr))).copied())
            .unwrap_or(0)
    }

    /// Returns the steps that must start the body, with those of `walk` last.
    fn inner_body(
        &mut self,
        inner: Inner,
        survey: Survey,
        walk: impl FnOnce(&mut Self) -> Vec<Step>,
    ) -> Vec<Step> {
        let may_fail =
            survey.fails || survey.succeeds || survey.returns_call && !survey.returns_plain;
        let setup = Setup {
            returns: if inner.can_fail.unwrap_or(may_fail) {
                Returns::Unknown
            } else {
                Returns::Never
            },
            is_async: inner.is_async,
            has_self: inner.number == 0 && self.body.setup.has_self,
        };
        let mut body = Body::new(inner.number, survey, setup, self.context);
        body.borrows = inner.borrows || self.body.borrows;
        body.may_outlive_borrows =
            inner.borrows && !inner.is_immediate || self.body.may_outlive_borrows;
        let outer = std::mem::replace(&mut self.body, body);
        let (mark, raising) = (self.scope.mark(), self.raising.take());
        self.level += 1;
        let start = walk(self);
        let prelude = self.prelude();
        self.level -= 1;
        self.scope.close(mark);
        (self.body, self.raising) = (outer, raising);
        [prelude, start].concat()
    }
}

fn is_future(expr: &Expr) -> bool {
    match expr {
        Expr::Async(_) => true,
        Expr::Call(call) => {
            shape::called_name(call).is_some_and(|name| name == "pin")
                && call.args.len() == 1
                && matches!(call.args[0], Expr::Async(_))
        }
        Expr::MethodCall(call) => {
            call.method == "boxed" && matches!(*call.receiver, Expr::Async(_))
        }
        _ => false,
    }
}
