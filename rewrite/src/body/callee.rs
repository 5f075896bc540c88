//! Capturing who was called. Only types are captured, so it costs nothing at run time.

use super::Rewriter;
use super::source::Source;
use super::walk::{Use, called_name};
use crate::table::{Flag, Origin};
use crate::{emit, known, shape};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Expr, ExprCall};

/// What is captured of a place or a value that is called, or that a method is called on.
enum Capture {
    Nothing,
    /// The key is set by a statement that must come just before the call.
    Before(Ident, TokenStream),
    Key(Ident),
    /// An expression that gives a key.
    Made(TokenStream),
}

impl Rewriter<'_> {
    fn new_key(&mut self) -> Ident {
        self.edits += 1;
        let key = self.new_local("callee");
        self.body
            .pending
            .push(quote!(let mut #key = __sc::Callee::NEW;));
        key
    }

    /// Captures the type of a value as it passes.
    fn tag(&mut self, value: &mut Expr, span: Span) -> Ident {
        let key = self.new_key();
        emit::call(shape::peel_mut(value), "tag", span, &[quote!(#key)], &[]);
        key
    }

    /// Whether one more borrow of a variable is sure to change nothing.
    pub(super) fn may_borrow(&self, id: usize) -> bool {
        let (variable, body) = (&self.scope.variables[id], &self.body);
        // A future keeps a variable that was ever borrowed, even after it is moved.
        let awaits_later = body.setup.is_async
            && body.survey.awaits > 0
            && (body.awaits_seen < body.survey.awaits || body.is_in_loop());
        self.may_name(id) && (variable.is_borrowed || !awaits_later)
    }

    /// Whether dead code can borrow a variable.
    fn may_name(&self, id: usize) -> bool {
        let variable = &self.scope.variables[id];
        // A closure would capture the variable where it now captures what that points to.
        let changes_capture = variable.level != self.level && self.body.may_outlive_borrows;
        !variable.is_suspected && !changes_capture
    }

    /// Captures the type of a place in dead code, which leaves the place itself alone.
    fn capture_place(&mut self, place: &Expr) -> Capture {
        let Some(root) = shape::place_root(place) else {
            return Capture::Nothing;
        };
        let place = shape::peel(place);
        let pointer = match self.scope.find(&root.to_string()) {
            Some(_)
                if shape::as_name(place).is_some_and(|name| name == "self" || name == "__self")
                    && self.signature.receiver().is_some() =>
            {
                return Capture::Made(quote!(__sc::Callee::<Self>::NEW));
            }
            // The name may be an item's after all, by hygiene or a `cfg`, and have no address.
            Some(id) if self.may_name(id) && shape::as_name(place).is_some() => quote!(&#place),
            Some(id) if self.may_name(id) => quote!(&raw const #place),
            // What a reference points to is just what a closure captures to call a method on it.
            Some(id) if self.scope.variables[id].is_reference => match shape::as_name(place) {
                Some(_) => quote!(&raw const *#place),
                None => return Capture::Nothing,
            },
            // A static, a constant or a unit struct. A mutable static would draw a warning.
            None if !shape::is_variable(root)
                && (self.unsafety == 0 || root.to_string().contains(char::is_lowercase)) =>
            {
                quote!(&#place)
            }
            _ => return Capture::Nothing,
        };
        let key = self.new_key();
        // The loop keeps the borrow from reaching an `.await`, where it would make the future grow.
        let statement = quote!(if false { #key.of(#pointer); loop {} });
        Capture::Before(key, statement)
    }

    fn finish_capture(&mut self, call: &mut Expr, capture: Capture, origin: Origin) -> Source {
        match capture {
            Capture::Nothing => Source::unknown(),
            Capture::Key(key) => Source::keyed(origin, key),
            Capture::Made(key) => Source::new(origin, Some(key)),
            Capture::Before(key, statement) => {
                emit::precede(call, vec![statement]);
                Source::keyed(origin, key)
            }
        }
    }

    /// Rewrites a call of a function or closure.
    pub(super) fn call_source(&mut self, expr: &mut Expr) -> Source {
        let Expr::Call(call) = expr else {
            return Source::unknown();
        };
        self.count_call(call);
        if let Expr::Closure(closure) = shape::peel_mut(&mut call.func) {
            let number = self.next_number();
            self.closure(closure, number, Some(true));
            call.args
                .iter_mut()
                .for_each(|argument| self.value(argument));
            return Source::unknown().or_from_body(number);
        }
        let has_callback = call
            .args
            .iter()
            .any(|argument| matches!(argument, Expr::Closure(_)));
        let body = self.scope.body_of(&call.func);
        let capture = self.capture_function(call);
        self.arguments(call);
        let source = self
            .finish_capture(expr, capture, Origin::Call)
            .or_from_body(body);
        if has_callback {
            source.with(Flag::Callback)
        } else {
            source
        }
    }

    fn capture_function(&mut self, call: &mut ExprCall) -> Capture {
        let span = shape::start(&call.func);
        // In parentheses, a name in capitals is rather a static, which must not be moved.
        let is_function = matches!(*call.func, Expr::Path(_))
            || shape::as_name(&call.func).is_some_and(|name| {
                !shape::is_variable(name) && name.to_string().contains(char::is_lowercase)
            });
        if is_function && !self.is_local(&call.func) {
            return if takes_constant_arguments(call) {
                Capture::Nothing
            } else {
                Capture::Key(self.tag(&mut call.func, span))
            };
        }
        self.capture_operand(&mut call.func, Use::Read)
    }

    /// Rewrites a function that is passed to `and_then`.
    pub(super) fn function_source(&mut self, function: &mut Expr) -> Source {
        if self.is_local(function) || !matches!(function, Expr::Path(_)) {
            self.value(function);
            return Source::unknown();
        }
        Source::keyed(
            Origin::Call,
            self.tag(function, emit::near(shape::start(function))),
        )
    }

    /// Rewrites and captures a callee or a receiver.
    fn capture_operand(&mut self, operand: &mut Expr, usage: Use) -> Capture {
        let span = shape::start(operand);
        // A second mention of it, in dead code, would have a type that nothing settles.
        let is_unit = !self.is_local(operand)
            && shape::as_name(operand)
                .is_some_and(|name| known::is_generic_unit(&name.to_string()));
        if let Some(capture) = self.capture_field_of_temporary(operand, usage) {
            return capture;
        }
        if shape::is_place(operand) && !is_unit {
            let capture = self.capture_place(operand);
            self.place(operand, usage);
            return capture;
        }
        let is_text = matches!(shape::peel(operand), Expr::Lit(literal) if matches!(literal.lit, syn::Lit::Str(_)));
        let is_temporary = is_unit || is_text || self.is_computed(operand);
        self.value(operand);
        self.body.temporaries.likely += 1;
        if is_temporary {
            Capture::Key(self.tag(operand, span))
        } else {
            Capture::Nothing
        }
    }

    /// Whether a value is plainly made at run time. A constant that went through `tag` would no
    /// longer be promoted to `'static`.
    fn is_computed(&self, value: &Expr) -> bool {
        let is_computed_part = |part: &Expr| {
            let root = shape::place_root(part);
            root.is_some_and(|root| self.scope.find(&root.to_string()).is_some())
                || self.is_computed(part)
        };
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
            other => matches!(
                other,
                Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Await(_)
            ),
        }
    }

    /// Rewrites and captures a place such as `connect()?.reader`. The temporary's type is captured
    /// as it passes, and the fields are followed later, in the hook's argument.
    fn capture_field_of_temporary(&mut self, place: &mut Expr, usage: Use) -> Option<Capture> {
        let (base, fields) = shape::split_fields(place);
        let first = fields.first()?;
        if !self.is_computed(base) && !shape::is_written_as_reference(base, first) {
            return None;
        }
        let span = shape::start(base);
        self.place(place, usage);
        self.body.temporaries.likely += 1;
        let base_key = self.tag(shape::split_fields(place).0, span);
        let (key, base) = (self.new_key(), emit::local("__base"));
        // Both keys are made anew, for the reason that `Source::delayed` gives.
        Some(Capture::Made(quote!({
            #base_key = __sc::Callee::NEW;
            #key = __sc::Callee::NEW;
            if false {
                let #base = __sc::tag(#base_key, __sc::never());
                #key.of(&raw const #base #(.#fields)*);
                loop {}
            }
            #key
        })))
    }

    /// Rewrites a call of a method that is not one of `Result`'s.
    pub(super) fn plain_method_source(&mut self, expr: &mut Expr) -> Source {
        let Expr::MethodCall(call) = expr else {
            return Source::unknown();
        };
        let name = call.method.unraw().to_string();
        self.effects += usize::from(!known::is_harmless(&name));
        let has_callback = name.starts_with("try_") && !call.args.is_empty()
            || call
                .args
                .iter()
                .any(|argument| matches!(argument, Expr::Closure(_)));
        let usage = self.receiver_use(&call.receiver, &name);
        let capture = self.capture_operand(&mut call.receiver, usage);
        self.consumed(&mut call.args, Self::value);
        let mut source = self.finish_capture(expr, capture, Origin::Method);
        source.from.method = Some(name);
        if has_callback {
            source.with(Flag::Callback)
        } else {
            source
        }
    }

    /// What an unknown method may do to its receiver.
    pub(super) fn receiver_use(&self, receiver: &Expr, method: &str) -> Use {
        let variable =
            shape::place_root(receiver).and_then(|root| self.scope.find(&root.to_string()));
        match variable.map(|id| &self.scope.variables[id]) {
            Some(variable)
                if variable.is_mutable && !known::is_harmless(method) && method != "full" =>
            {
                Use::Write
            }
            _ if method.starts_with("into")
                || method.starts_with("downcast")
                || method == "context" =>
            {
                Use::Move
            }
            _ => Use::Read,
        }
    }

    /// Rewrites what is awaited. Failing a callee, the future's own type names its function.
    pub(super) fn future_source(&mut self, future: &mut Expr) -> Source {
        let future = shape::peel_mut(future);
        let span = shape::start(future);
        let body = self.scope.body_of(match future {
            Expr::Call(call) => &call.func,
            _ => future,
        });
        let source = match future {
            Expr::Async(block) => {
                let number = self.next_number();
                self.async_block(block, number);
                return Source::unknown().or_from_body(number);
            }
            // A closure that returns a future says less than that future does.
            Expr::Call(call) if !shape::is_constructor(call) && !self.is_local(&call.func) => {
                self.call_source(future)
            }
            Expr::MethodCall(_) => self.plain_method_source(future),
            _ => {
                self.value(future);
                Source::unknown()
            }
        };
        if source.from.origin != Origin::Unknown || source.from.from_body != 0 {
            return source;
        }
        Source::keyed(Origin::Call, self.tag(future, span)).or_from_body(body)
    }

    pub(super) fn is_local(&self, expr: &Expr) -> bool {
        self.scope.named_by(expr).is_some()
    }

    pub(super) fn arguments(&mut self, call: &mut ExprCall) {
        let (outer, takes_constants) = (self.body.may_be_constant, takes_constant_arguments(call));
        self.consumed(&mut call.args, |this, argument| {
            this.body.may_be_constant = outer || takes_constants && is_formula(argument);
            this.value(argument);
        });
        self.body.may_be_constant = outer;
    }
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

/// Some SIMD intrinsics take a constant as an argument, which only works in a direct call.
fn takes_constant_arguments(call: &ExprCall) -> bool {
    called_name(call).is_some_and(|name| {
        name.starts_with('_') && !name.starts_with("__")
            || name.starts_with('v') && name.ends_with(|c: char| c.is_ascii_digit())
    })
}
