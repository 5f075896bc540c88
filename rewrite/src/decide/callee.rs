//! Capturing who was called. Only types are captured, so it costs nothing at run time.
//!
//! ```text
//! read(path)?       let c = Callee::NEW; question(tag_function(c, &read)(path), mark, c, ..)?
//! self.file.sync()?  if false { c.__of(&self.file); loop {} } question(self.file.sync(), mark, c, ..)?
//! ```

use super::planner::Planner;
use super::scope::{Holding, Use};
use super::source::{Source, later};
use super::values;
use crate::known::{self, MethodKind};
use crate::plan::{Callee, Edit, Hook, Place, Step};
use crate::shape;
use smartcatch_protocol::{Flags, Origin, name_hash};
use syn::ext::IdentExt;
use syn::{Expr, ExprCall, ExprMethodCall};

/// A callee, and the steps that declare its key.
pub(super) type Capture = (Callee, Vec<Step>);

impl Planner<'_> {
    /// Captures the type of a value as it passes.
    pub(super) fn tag(&mut self, value: &Expr) -> Capture {
        let (key, value) = (self.new_local(), shape::inside(value));
        self.edit(value, Edit::Hook(Hook::Tag(key), shape::start(value)));
        (Callee::Key(key), vec![Step::Key(key)])
    }

    /// Captures the type of a place in dead code, which leaves the place itself alone.
    pub(super) fn capture_place(&mut self, place: &Expr) -> Capture {
        let Some(root) = shape::place_root(place) else {
            return Capture::default();
        };
        let (is_name, copy) = (shape::as_name(place).is_some(), shape::peel(place).clone());
        let is_reference = |id: usize| {
            self.scope.variables[id].holding == Holding::Reference
                && !self.scope.variables[id].is_suspected
        };
        let place = match self.scope.find(root) {
            Some(_)
                if is_name
                    && (root == "self" || root == "__self")
                    && self.signature.receiver().is_some() =>
            {
                return (Callee::Own, Vec::new());
            }
            // The name may be an item's after all, by hygiene or a `cfg`, and have no address.
            Some(id) if self.may_name(id) && is_name => Place::Borrowed(copy),
            Some(id) if self.may_name(id) => Place::Raw(copy),
            // What a reference points to is just what a closure captures to call a method on it.
            Some(id) if is_reference(id) && is_name => Place::Behind(copy),
            Some(id) if is_reference(id) && !self.body.may_outlive_borrows => Place::Raw(copy),
            // A static or a constant. A mutable static would draw a warning.
            None if !shape::is_variable(root) && self.unsafety == 0 && !is_unit(place) => {
                Place::Borrowed(copy)
            }
            _ => return Capture::default(),
        };
        let key = self.new_local();
        (
            Callee::Key(key),
            vec![Step::Key(key), Step::TypeOf { key, place }],
        )
    }

    /// Reads a call of a function or closure.
    pub(super) fn call_source(&mut self, call: &ExprCall) -> Source {
        self.count_call(call);
        if let function @ Expr::Closure(closure) = shape::inside(&call.func) {
            let number = self.number_body(function);
            self.closure(closure, number, Some(true));
            call.args.iter().for_each(|argument| self.value(argument));
            return Source::new(Origin::Unknown).or_from_body(number);
        }
        let body = self.body_of(&call.func);
        // In parentheses, a name in capitals is rather a static.
        let is_function = self.scope.named_by(&call.func).is_none()
            && (matches!(*call.func, Expr::Path(_)) || is_unit(&call.func));
        let (callee, setup) = match is_function {
            true if self.takes_constant_arguments(call) => Capture::default(),
            true => {
                let (key, function) = (self.new_local(), shape::peel(&call.func));
                self.edit(
                    function,
                    Edit::Hook(Hook::TagFunction(key), shape::start(function)),
                );
                (Callee::Key(key), vec![Step::Key(key)])
            }
            false => self.capture_operand(&call.func, Use::Read),
        };
        self.arguments(call);
        self.exiting(call);
        let has_callback = call
            .args
            .iter()
            .any(|argument| matches!(argument, Expr::Closure(_)));
        let mut source = Source::called(Origin::Call, callee, setup)
            .or_from_body(body)
            .with(Flags::CALLBACK.when(has_callback) | self.refusal(&call.args));
        if let Expr::Path(path) = &*call.func
            && path.path.segments.len() > 1
        {
            source.callee_name = name_hash(&path.path.segments[0].ident.unraw().to_string());
        }
        if !self.takes_constant_arguments(call) {
            let paths = values::paths_of_function(&call.func);
            self.capture_values(&mut source, None, &call.args, paths);
        }
        source
    }

    /// A call that is given a caught error may fail by giving it back.
    fn refusal<'e>(&self, operands: impl IntoIterator<Item = &'e Expr>) -> Flags {
        let is_error =
            |operand: &Expr| shape::as_name(operand).is_some() && self.part_of(operand).is_some();
        Flags::MAYBE_OLDER.when(operands.into_iter().any(is_error))
    }

    /// Reads a function that a method is given, and says that its error is the method's.
    pub(super) fn forwarded(&mut self, function: &Expr, mut source: Source) -> Source {
        source.flags |= Flags::FORWARDS;
        if !matches!(function, Expr::Path(_))
            || self.scope.named_by(function).is_some()
            || source.origin != Origin::Method
        {
            return source;
        }
        let (given, setup) = self.tag(function);
        source.setup.extend(setup);
        source.callee = Callee::Pair(Box::new([source.callee, given]));
        source
    }

    /// Reads and captures a callee or a receiver.
    fn capture_operand(&mut self, operand: &Expr, usage: Use) -> Capture {
        self.place(operand, usage);
        let (base, fields) = shape::split_fields(operand);
        if fields.first().is_some_and(|first| {
            self.is_computed(base) || shape::is_written_as_reference(base, first)
        }) {
            // In `connect()?.reader`, the fields are followed later, in the hook's argument.
            let (key, base_key) = (self.new_local(), self.new_local());
            self.edit(
                shape::inside(base),
                Edit::Hook(Hook::Tag(base_key), shape::start(base)),
            );
            return (
                Callee::Field {
                    base: base_key,
                    key,
                    fields,
                },
                vec![Step::Key(base_key), Step::Key(key)],
            );
        }
        let is_text = matches!(shape::peel(operand), Expr::Lit(literal) if matches!(literal.lit, syn::Lit::Str(_)));
        match shape::is_place(operand) {
            true => self.capture_place(operand),
            false if is_text || self.is_computed(operand) => self.tag(operand),
            false => Capture::default(),
        }
    }

    /// Whether a value is plainly made at run time. A constant that went through a hook would no
    /// longer be promoted to `'static`.
    pub(super) fn is_computed(&self, value: &Expr) -> bool {
        let is_computed_part =
            |part: &Expr| self.scope.root_of(part).is_some() || self.is_computed(part);
        match shape::peel(value) {
            Expr::Call(call) if shape::is_constructor(call) => {
                call.args.iter().any(is_computed_part)
            }
            Expr::Struct(literal) => {
                let mut fields = literal.fields.iter().filter(|field| field.attrs.is_empty());
                fields.any(|field| is_computed_part(&field.expr))
                    || literal.rest.as_deref().is_some_and(is_computed_part)
            }
            Expr::Reference(reference) => is_computed_part(&reference.expr),
            Expr::Range(range) => range
                .start
                .iter()
                .chain(&range.end)
                .any(|end| is_computed_part(end)),
            other => matches!(
                other,
                Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_)
            ),
        }
    }

    /// Reads a call of a method that is not one of `Result`'s.
    pub(super) fn plain_method_source(&mut self, expr: &Expr, call: &ExprMethodCall) -> Source {
        let name = call.method.unraw().to_string();
        self.counts.effects += usize::from(!known::is_harmless(&name));
        let is_transposed = name == "transpose" && call.args.is_empty();
        if is_transposed && self.is_plain_call(&call.receiver) {
            return self.source(&call.receiver).delayed();
        }
        let (callee, setup) = match shape::peel(&call.receiver) {
            Expr::Lit(_) if name == "try_into" => self.tag(&call.receiver),
            // These take it by `&mut`, so it would not have been promoted.
            Expr::Range(_) if known::forwards_error(&name) => {
                self.value(&call.receiver);
                self.tag(&call.receiver)
            }
            _ => self.capture_operand(&call.receiver, self.receiver_use(&call.receiver, &name)),
        };
        call.args
            .iter()
            .for_each(|argument| self.argument(argument));
        let has_closure = call
            .args
            .iter()
            .any(|argument| matches!(argument, Expr::Closure(_)));
        let mut source = match shape::as_name(&call.receiver)
            .filter(|name| is_unit(&call.receiver) && self.scope.find(name).is_none())
        {
            // A second mention of a unit struct could have a type that nothing settles.
            Some(unit) => Source {
                callee_name: name_hash(&unit.to_string()),
                ..Source::new(Origin::UnitMethod)
            },
            None => Source::called(Origin::Method, callee, setup),
        };
        source.callee_name ^= name_hash(&name);
        source.call = Some(call.method.span());
        source.flags |= Flags::CALLBACK
            .when(has_closure || name.starts_with("try_") && !call.args.is_empty())
            | Flags::CONSUMES.when(known::consumes_items(&name))
            | self.refusal(call.args.iter().chain([&*call.receiver]));
        // Only the result's type tells to which `impl` std forwards these.
        if source.origin == Origin::Method
            && call.args.is_empty()
            && (name == "parse" || name == "try_into")
        {
            let (result, setup) = self.tag(expr);
            source.setup.extend(setup);
            source.callee = Callee::Pair(Box::new([source.callee, later(result)]));
        }
        let function = match shape::peel(&call.receiver) {
            Expr::MethodCall(mapped)
                if is_transposed && (mapped.method == "map" || mapped.method == "then") =>
            {
                mapped.args.last()
            }
            _ => call.args.last().filter(|_| known::forwards_error(&name)),
        };
        match function {
            Some(function) => self.forwarded(function, source.or_from_body(self.body_of(function))),
            None => {
                let paths = values::paths_of_method(call);
                self.capture_values(&mut source, Some(call), &call.args, paths);
                source
            }
        }
    }

    /// Whether `expr` is a call that has no sites of its own.
    pub(super) fn is_plain_call(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Call(call) => {
                matches!(*call.func, Expr::Path(_))
                    && !shape::is_constructor(call)
                    && shape::called_name(call).is_some_and(|name| name != "drop")
            }
            Expr::MethodCall(call) => known::kind_of(call) == MethodKind::Other,
            Expr::Await(future) => self.is_plain_call(&future.base),
            _ => false,
        }
    }

    /// Whether `expr` is like `db.count()`, which may fail after all, and has no site inside.
    pub(super) fn is_plain_query(&self, expr: &Expr) -> bool {
        let is_plain =
            |part: &Expr| shape::place_root(part).is_some() || matches!(part, Expr::Lit(_));
        matches!(shape::inside(expr), Expr::MethodCall(call) if known::is_query(&call.method.to_string()) && call.method != "len" && is_plain(&call.receiver) && call.args.iter().all(is_plain))
    }

    /// What an unknown method may do to its receiver.
    pub(super) fn receiver_use(&self, receiver: &Expr, method: &str) -> Use {
        let is_mutable = self
            .scope
            .root_of(receiver)
            .is_some_and(|id| self.scope.variables[id].is_mutable);
        if is_mutable && !known::is_harmless(method) && method != "full" {
            Use::Write
        } else if method.starts_with("into")
            || method.starts_with("downcast")
            || method == "context"
        {
            Use::Move
        } else {
            Use::Read
        }
    }

    /// Reads what is awaited. Failing a callee, the future's own type names its function.
    pub(super) fn future_source(&mut self, future: &Expr) -> Source {
        let source = match future {
            // The box's type names the future that is in it.
            Expr::Call(call)
                if call.args.len() == 1
                    && shape::called_name(call).is_some_and(|name| name == "pin") =>
            {
                self.value(future);
                Source::new(Origin::Unknown)
            }
            // A closure that returns a future says less than that future does.
            Expr::Call(call)
                if !shape::is_constructor(call) && self.scope.named_by(&call.func).is_none() =>
            {
                self.call_source(call)
            }
            Expr::MethodCall(call) => self.plain_method_source(future, call),
            _ => {
                self.value(future);
                Source::new(Origin::Unknown)
            }
        };
        if source.origin != Origin::Unknown || source.from_body != 0 {
            return source;
        }
        let body = self.body_of(if let Expr::Call(call) = future {
            &call.func
        } else {
            future
        });
        let (callee, setup) = if matches!(future, Expr::Async(_)) {
            Capture::default()
        } else {
            self.tag(future)
        };
        Source {
            arguments: source.arguments,
            ..Source::called(Origin::Call, callee, [source.setup, setup].concat())
        }
        .or_from_body(body)
    }

    /// Some SIMD intrinsics take a constant as an argument, which only works in a direct call.
    fn takes_constant_arguments(&self, call: &ExprCall) -> bool {
        let is_intrinsic = |name: String| {
            name.starts_with('_') && !name.starts_with("__")
                || name.starts_with('v') && name.ends_with(|c: char| c.is_ascii_digit())
        };
        let is_variable = |argument: &Expr| {
            let variable = self
                .scope
                .root_of(argument)
                .map(|id| &self.scope.variables[id]);
            variable.is_some_and(|variable| !variable.is_suspected)
                || matches!(argument, Expr::Reference(_))
        };
        shape::called_name(call).is_some_and(is_intrinsic) && !call.args.iter().all(is_variable)
    }

    pub(super) fn arguments(&mut self, call: &ExprCall) {
        let (outer, takes_constants) = (
            self.body.may_be_constant,
            self.takes_constant_arguments(call),
        );
        for argument in &call.args {
            self.body.may_be_constant = outer || takes_constants && is_formula(argument);
            if shape::is_constructor(call) {
                self.value(argument)
            } else {
                self.argument(argument)
            }
        }
        self.body.may_be_constant = outer;
    }
}

/// Whether `expr` is a name that is spelled like a struct's.
pub(super) fn is_unit(expr: &Expr) -> bool {
    shape::as_name(expr).is_some_and(|name| {
        !shape::is_variable(name) && name.to_string().contains(char::is_lowercase)
    })
}

/// Whether an expression is made of names, literals and macros, by operators and calls alone.
fn is_formula(expr: &Expr) -> bool {
    match shape::peel(expr) {
        Expr::Lit(_) | Expr::Macro(_) | Expr::Path(_) => true,
        Expr::Binary(binary) => is_formula(&binary.left) && is_formula(&binary.right),
        Expr::Call(call) => is_formula(&call.func) && call.args.iter().all(is_formula),
        Expr::Cast(cast) => is_formula(&cast.expr),
        Expr::Unary(unary) => is_formula(&unary.expr),
        _ => false,
    }
}
