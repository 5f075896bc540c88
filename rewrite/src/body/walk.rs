//! The walk over expressions whose value no hook is waiting for.

use super::departure::has_constant;
use super::exit::Sink;
use super::scope::Content;
use super::{Breakable, Inner, Rewriter};
use crate::survey::Survey;
use crate::table::{Action, Flag};
use crate::{emit, known, shape, spans};
use proc_macro2::TokenStream;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprArray, ExprAsync, ExprCall, ExprClosure, ExprTuple, ReturnType, UnOp};

/// How an expression is used, which matters if it is a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Move,
    Read,
    Write,
}

impl Rewriter<'_> {
    /// Rewrites an expression whose value is taken.
    pub(super) fn value(&mut self, expr: &mut Expr) {
        self.flow(expr, None);
    }

    /// Rewrites an expression whose value goes to `sink`, if there is one.
    pub(super) fn flow(&mut self, expr: &mut Expr, sink: Option<Sink>) {
        let marks = self.marks(shape::attributes(expr));
        self.attributed(marks, |this| {
            this.armed(expr, |this, expr| match sink {
                Some(sink) => this.leaf_or_branches(expr, sink),
                None => this.walk(expr, Use::Move),
            });
        });
    }

    /// Rewrites an expression that may be a place, and must then stay one.
    pub(super) fn place(&mut self, expr: &mut Expr, usage: Use) {
        self.body.temporaries.unlikely += usize::from(usage != Use::Move && has_constant(expr));
        if shape::is_place(expr) {
            self.walk(expr, usage)
        } else {
            self.value(expr)
        }
    }

    /// Runs `rewrite`, then arms the guard for the macros in `expr` that could not do it themselves.
    pub(super) fn armed<T>(
        &mut self,
        expr: &mut Expr,
        rewrite: impl FnOnce(&mut Self, &mut Expr) -> T,
    ) -> T {
        let (mark, first_site) = (self.body.arming.len(), self.table.sites.len());
        let outcome = rewrite(self, expr);
        if self.body.arming.len() > mark && !is_condition(expr) && !self.body.may_be_constant {
            emit::precede(shape::peel_mut(expr), self.take_arming(mark, first_site));
        }
        outcome
    }

    pub(super) fn take_arming(&mut self, mark: usize, first_site: usize) -> Vec<TokenStream> {
        let arming = self.body.arming.split_off(mark);
        // A guard armed out of order may name another macro of the same expression.
        let last = arming.last().map_or(first_site, |(site, _)| *site);
        let rivals = self.table.sites[first_site..last]
            .iter()
            .any(|site| site.from.origin == crate::table::Origin::Macro);
        if rivals {
            let macros = self.table.sites[first_site..=last]
                .iter_mut()
                .filter(|site| site.from.origin == crate::table::Origin::Macro);
            macros.for_each(|site| site.flag(Flag::Loose));
        }
        arming.into_iter().map(|(_, statement)| statement).collect()
    }

    pub(super) fn walk(&mut self, expr: &mut Expr, usage: Use) {
        let is_temporary = makes_temporary(expr);
        self.walk_parts(expr, usage);
        self.body.temporaries.likely += usize::from(is_temporary);
    }

    /// Rewrites values that something then takes over, as a call does its arguments.
    pub(super) fn consumed<'e>(
        &mut self,
        values: impl IntoIterator<Item = &'e mut Expr>,
        mut rewrite: impl FnMut(&mut Self, &mut Expr),
    ) {
        let (mut made, mut constants) = (0, 0);
        for value in values {
            made += usize::from(makes_temporary(value));
            let is_constant = usize::from(has_constant(value));
            rewrite(self, value);
            constants += is_constant;
            self.body.temporaries.unlikely += is_constant;
        }
        self.body.temporaries.likely -= made;
        self.body.temporaries.unlikely -= constants;
    }

    fn walk_parts(&mut self, expr: &mut Expr, usage: Use) {
        match expr {
            _ if shape::branches(expr) => self.branches(expr, None),
            Expr::Path(_) => {
                self.mention(expr, usage);
            }
            Expr::Paren(inner) => self.walk(&mut inner.expr, usage),
            Expr::Field(field) => self.place(&mut field.base, projected(usage)),
            Expr::Index(index) => {
                self.place(&mut index.expr, projected(usage));
                self.value(&mut index.index);
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.place(&mut unary.expr, projected(usage))
            }
            // A macro may give a literal that is in range only with its sign.
            Expr::Unary(unary) => self.place(&mut unary.expr, Use::Move),
            Expr::Reference(reference) => {
                // A constant or a unit struct may have a destructor.
                let root = shape::place_root(&reference.expr);
                self.body.temporaries.likely +=
                    usize::from(root.is_some_and(|root| !shape::is_variable(root)));
                self.place(
                    &mut reference.expr,
                    if reference.mutability.is_some() {
                        Use::Write
                    } else {
                        Use::Read
                    },
                );
            }
            Expr::RawAddr(address) => self.place(&mut address.expr, Use::Write),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(_) => self.assignment(expr),
            Expr::Try(_) => self.question(expr),
            Expr::Return(exit) => {
                let sink = self.body.can_fail().then_some(Sink::Exit);
                exit.expr
                    .iter_mut()
                    .for_each(|value| self.flow(value, sink));
            }
            Expr::Break(exit) => {
                let mut targets = self.body.breakables.iter().rev();
                let target = targets.find(|target| {
                    if exit.label.is_some() {
                        target.label == exit.label
                    } else {
                        target.is_loop
                    }
                });
                let sink = target.and_then(|target| target.sink);
                exit.expr
                    .iter_mut()
                    .for_each(|value| self.flow(value, sink));
            }
            Expr::While(_) => self.while_loop(expr),
            Expr::ForLoop(each) => {
                self.value(&mut each.expr);
                let mark = self.scope.mark();
                self.declare_pattern(&each.pat, false);
                match *each.expr {
                    Expr::Range(_) => {}
                    // Its iterator and its items nearly always borrow.
                    Expr::Reference(_) => self.body.temporaries.unlikely += 1,
                    _ => self.body.temporaries.likely += 1,
                }
                self.in_breakable(each.label.as_ref(), true, None, |this| {
                    this.block(&mut each.body, None);
                });
                self.scope.close(mark);
            }
            Expr::Let(test) => {
                self.place(&mut test.expr, Use::Move);
                self.declare_pattern(&test.pat, false);
            }
            Expr::Closure(closure) => {
                let number = self.next_number();
                self.closure(closure, number, None);
                self.scope.latest_body = number;
            }
            Expr::Async(block) => {
                let number = self.next_number();
                self.async_block(block, number);
                self.scope.latest_body = number;
            }
            Expr::Await(future) => {
                self.value(&mut future.base);
                self.awaited();
            }
            _ if is_look_up(expr) => self.look_up(expr),
            Expr::Call(_) => self.call(expr),
            Expr::MethodCall(_) => self.method_call(expr),
            Expr::Macro(_) => self.macro_expression(expr),
            Expr::Struct(literal) => {
                let (mut made, mut constants) = (0, 0);
                for field in &mut literal.fields {
                    let marks = self.marks(Some(&mut field.attrs));
                    made += usize::from(makes_temporary(&field.expr));
                    let is_constant = usize::from(has_constant(&field.expr));
                    self.attributed(marks, |this| this.value(&mut field.expr));
                    constants += is_constant;
                    self.body.temporaries.unlikely += is_constant;
                }
                literal
                    .rest
                    .iter_mut()
                    .for_each(|rest| self.place(rest, Use::Read));
                self.body.temporaries.likely -= made;
                self.body.temporaries.unlikely -= constants;
            }
            Expr::Tuple(ExprTuple { elems, .. }) | Expr::Array(ExprArray { elems, .. }) => {
                let constants = elems.iter().filter(|part| has_constant(part)).count();
                self.body.temporaries.unlikely += constants;
                elems.iter_mut().for_each(|part| self.value(part));
                self.body.temporaries.unlikely -= constants;
            }
            // A macro may give a constant, which need not be `Copy`.
            Expr::Repeat(repeat) => self.place(&mut repeat.expr, Use::Move),
            Expr::Const(_) | Expr::TryBlock(_) => {}
            _ => visit_mut::visit_expr_mut(&mut Children(self), expr),
        }
    }

    pub(super) fn awaited(&mut self) {
        self.body.awaits_seen += 1;
        self.effects += 1;
    }

    pub(super) fn in_breakable(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        sink: Option<Sink>,
        rewrite: impl FnOnce(&mut Self),
    ) {
        self.body.breakables.push(Breakable {
            label: label.map(|label| label.name.clone()),
            is_loop,
            sink,
        });
        rewrite(self);
        self.body.breakables.pop();
    }

    /// Notes a use of the variable that `expr` names, if it names one.
    pub(super) fn mention(&mut self, expr: &Expr, usage: Use) -> Option<usize> {
        self.mention_name(&shape::as_name(expr)?.to_string(), usage)
    }

    pub(super) fn mention_name(&mut self, name: &str, usage: Use) -> Option<usize> {
        let id = self.scope.find(name)?;
        let variable = &mut self.scope.variables[id];
        variable.is_mentioned = true;
        variable.is_borrowed |= usage != Use::Move && variable.tracked.is_some();
        variable.is_tainted |= usage == Use::Write;
        let is_own = variable.level == self.level;
        self.note_use(id, usage);
        let variable = &mut self.scope.variables[id];
        let is_error = variable
            .tracked
            .as_ref()
            .is_some_and(|tracked| tracked.content != Content::Result);
        match &mut self.raising {
            Some(mentioned) if is_own && is_error => mentioned.push(id),
            _ => variable.escapes |= usage == Use::Move || !is_own,
        }
        Some(id)
    }

    /// Notes that a variable, if it may have a destructor, is used and perhaps moved.
    pub(super) fn note_use(&mut self, id: usize, usage: Use) {
        let variable = &self.scope.variables[id];
        let drops = variable.drops || variable.is_owned_parameter;
        if drops || variable.may_drop {
            self.oldest_used = self.oldest_used.min(id);
        }
        if !drops {
            return;
        }
        if usage == Use::Move || variable.level != self.level && !self.body.borrows {
            self.oldest_moved = self.oldest_moved.min(id);
        }
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) {
        use BinOp::*;
        let (left, right) = match binary.op {
            Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_) => (Use::Read, Use::Read),
            AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_)
            | BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_) | ShlAssign(_) | ShrAssign(_) => {
                (Use::Write, Use::Move)
            }
            _ => (Use::Move, Use::Move),
        };
        for (operand, usage) in [(&mut binary.left, left), (&mut binary.right, right)] {
            if usage == Use::Move {
                self.value(operand)
            } else {
                self.place(operand, usage)
            }
        }
    }

    /// A call whose value no hook is waiting for.
    fn call(&mut self, expr: &mut Expr) {
        let Expr::Call(call) = expr else { return };
        if call.args.len() == 1 && called_name(call).is_some_and(|name| name == "drop") {
            self.discard(&mut call.args[0], Action::Discard);
        } else {
            self.call_parts(call);
        }
    }

    pub(super) fn call_parts(&mut self, call: &mut ExprCall) {
        self.count_call(call);
        if shape::is_constructor(call) {
            self.walk(&mut call.func, Use::Read);
        } else {
            self.place(&mut call.func, Use::Read);
        }
        self.arguments(call);
    }

    pub(super) fn count_call(&mut self, call: &ExprCall) {
        let is_harmless = shape::is_constructor(call)
            || called_name(call).is_some_and(|name| known::is_harmless(&name));
        self.effects += usize::from(!is_harmless);
    }

    pub(super) fn closure(
        &mut self,
        closure: &mut ExprClosure,
        number: usize,
        can_fail: Option<bool>,
    ) {
        self.closure_with(closure, number, can_fail, |this, body, sink| {
            this.flow(body, sink);
            Vec::new()
        });
    }

    /// `rewrite` gets the closure's body with the parameters declared, and returns statements to start it.
    pub(super) fn closure_with(
        &mut self,
        closure: &mut ExprClosure,
        number: usize,
        can_fail: Option<bool>,
        rewrite: impl FnOnce(&mut Self, &mut Expr, Option<Sink>) -> Vec<TokenStream>,
    ) {
        if closure.constness.is_some() {
            return;
        }
        let says_result = matches!(&closure.output, ReturnType::Type(_, output) if quote::quote!(#output).to_string().contains("Result"));
        // Only a closure that is called where it stands has a known kind of value.
        let is_immediate = can_fail.is_some() && !self.may_return_closure();
        let can_fail = can_fail.or(says_result.then_some(true));
        let inner = Inner {
            number,
            is_async: closure.asyncness.is_some(),
            borrows: closure.capture.is_none(),
            is_immediate,
            can_fail,
        };
        let (mut start, edits) = (Vec::new(), self.edits);
        let was_block = matches!(&*closure.body, Expr::Block(body) if body.label.is_none());
        let mut prelude = self.inner_body(inner, Survey::of_expr(&closure.body), |this, sink| {
            closure
                .inputs
                .iter()
                .for_each(|input| this.declare_parameter(input, None));
            let first_site = this.table.sites.len();
            start = rewrite(this, &mut closure.body, sink);
            let first_site = if was_block {
                this.body.first_tail_site
            } else {
                first_site
            };
            this.end_closure_temporaries(&mut closure.body, first_site);
        });
        prelude.append(&mut start);
        if !was_block && (self.edits > edits || !prelude.is_empty()) {
            spans::enclose_closure_body(&mut closure.body, closure.inputs_end.span);
        }
        emit::prepend(shape::peel_parentheses(&mut closure.body), prelude);
    }

    /// Parsers and futures have an `and_then` too, which keeps its closure for later.
    fn may_return_closure(&self) -> bool {
        let ReturnType::Type(_, output) = &self.signature.output else {
            return false;
        };
        let text = quote::quote!(#output).to_string();
        let outermost = text.split('<').next().unwrap_or_default();
        !outermost.contains("Result") && (text.contains("Box") || shape::is_opaque(output))
    }

    pub(super) fn async_block(&mut self, block: &mut ExprAsync, number: usize) {
        let inner = Inner {
            number,
            is_async: true,
            borrows: block.capture.is_none(),
            is_immediate: false,
            can_fail: None,
        };
        let prelude = self.inner_body(inner, Survey::of_block(&block.block), |this, sink| {
            this.body_block(&mut block.block, sink)
        });
        emit::prepend_to_block(&mut block.block, prelude);
    }

    /// `trace_of(&e)` or `e.full()`: tells the runtime which error `e` is.
    pub(super) fn look_up(&mut self, expr: &mut Expr) {
        self.effects += 1;
        let span = expr.span();
        let (subject, wants_sources) = match expr {
            Expr::Call(call) => (&mut call.args[0], false),
            Expr::MethodCall(call) => (&mut *call.receiver, true),
            _ => return,
        };
        let variable = match shape::peel(subject) {
            Expr::Reference(reference) => shape::peel(&reference.expr),
            other => other,
        };
        let Some(name) = shape::as_name(variable).cloned() else {
            return self.place(subject, Use::Read);
        };
        let Some(id) = self.mention_name(&name.to_string(), Use::Read) else {
            return;
        };
        let mut hints = Vec::new();
        if let Some(source) = self.held_source(id) {
            let (hold, site) = (
                source.argument(),
                self.add_site(span, Action::Relay, 0, &source),
            );
            let site = crate::table::reference(site);
            hints.push(quote::quote!(__sc::about(&#name, #hold, #site);));
        }
        if wants_sources && self.may_borrow(id) {
            self.add_site(span, Action::Relay, 0, &super::source::Source::unknown());
            hints.push(quote::quote!(__sc::probe(&#name).__offer();));
        }
        emit::precede(expr, hints);
    }
}

/// Whether the expression's value is a new one that may have a destructor.
fn makes_temporary(expr: &Expr) -> bool {
    match expr {
        Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_) => true,
        Expr::Struct(_) | Expr::Macro(_) | Expr::Binary(_) => true,
        _ => shape::branches(expr),
    }
}

/// Reaching into a variable neither moves all of it nor, unless it writes, changes it.
fn projected(usage: Use) -> Use {
    if usage == Use::Write {
        Use::Write
    } else {
        Use::Read
    }
}

/// Whether the expression holds a `let`, and so cannot be put in a block.
pub(super) fn is_condition(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(chain) => {
            matches!(chain.op, BinOp::And(_))
                && (is_condition(&chain.right) || is_condition(&chain.left))
        }
        _ => false,
    }
}

pub(super) fn is_look_up(expr: &Expr) -> bool {
    match expr {
        Expr::Call(call) => {
            call.args.len() == 1 && called_name(call).is_some_and(|name| name == "trace_of")
        }
        Expr::MethodCall(call) => call.args.is_empty() && call.method == "full",
        _ => false,
    }
}

pub(super) fn called_name(call: &ExprCall) -> Option<String> {
    match &*call.func {
        Expr::Path(path) => shape::last_name(&path.path).map(ToString::to_string),
        _ => None,
    }
}

/// Rewrites the direct operands of an expression as values, and leaves types and patterns alone.
struct Children<'a, 'b>(&'a mut Rewriter<'b>);

impl VisitMut for Children<'_, '_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.0.value(expr);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
