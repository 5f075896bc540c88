//! Expressions of type `Result<u32, _>`. Any lines that they need are written first.

use super::errors::ErrorType;
use super::items::{Function, Shape};
use super::scope::{DYNAMIC, SENT, Scope, UNANNOTATED, via};
use super::{Generator, put};

pub(super) const GIVEN: &str = "a function that is given the error";
pub(super) const COLLECTED: &str = "`collect` or `sum`";

/// Tells the oracle which ticket the call was given.
pub(super) fn with_ticket(call: &str) -> String {
    format!("«({{ let t: u32; »{call}«.given(t) }})»")
}

/// A converting function could return an error that a closure before it has just lost.
fn converted(text: String, actual: ErrorType, wanted: ErrorType) -> String {
    let is_doubtful = actual != wanted && actual.converts_to(wanted) && text.ends_with("; e })");
    let route = if is_doubtful {
        via(GIVEN)
    } else {
        String::new()
    };
    text + &actual.mapped_to(wanted) + &route
}

impl Generator {
    /// A fallible expression whose error has exactly this type.
    pub(super) fn result_of(&mut self, scope: Scope, error: ErrorType) -> String {
        let (text, actual) = self.result(scope);
        converted(text, actual, error)
    }

    /// A fallible expression that `?` accepts in a function that returns `error`.
    pub(super) fn result_into(&mut self, scope: Scope, error: ErrorType) -> String {
        match self.result(scope) {
            (text, actual) if actual.converts_to(error) => text,
            (text, actual) => converted(text, actual, error),
        }
    }

    pub(super) fn result(&mut self, scope: Scope) -> (String, ErrorType) {
        let (text, error) = match self.random.u32(..100) {
            0..5 if scope.nesting > 0 => self.closure(scope),
            5..12 if scope.nesting > 0 && scope.is_async => self.async_block(scope),
            12..15 => self.iterator(scope),
            15..17 => self.thread(scope),
            17..37 => self.indirect(scope),
            _ => self.call(scope),
        };
        (text + &self.adapter(scope, error), error)
    }

    /// A call whose error has exactly this type.
    pub(super) fn call_as(&mut self, scope: Scope, error: ErrorType) -> String {
        let (text, actual) = self.call(scope);
        text + &actual.mapped_to(error)
    }

    pub(super) fn call(&mut self, scope: Scope) -> (String, ErrorType) {
        let Some(function) = self.callee(scope) else {
            return self.foreign();
        };
        let argument = match self.random.u32(..20) {
            0 | 1 => format!("Noisy({}).relay(n)", self.id()),
            2 => format!("{}.map_or(0, |_| n)", self.call(scope).0),
            _ => "n".into(),
        };
        (self.call_of(scope, function, &argument), function.error)
    }

    /// Prefers recent functions, which makes paths long.
    fn callee(&mut self, scope: Scope) -> Option<Function> {
        let may_block = scope.is_async || self.percent(10);
        let mut callable = self.functions.clone();
        callable.retain(|function| may_block || !function.is_async);
        let recent = callable.len().saturating_sub(self.pick(&[2, 3, 9]));
        (!callable.is_empty()).then(|| self.pick(&callable[recent..]))
    }

    /// A result that no annotated code has seen.
    fn foreign(&mut self) -> (String, ErrorType) {
        let (chance, error) = (self.chance(80), self.error_type());
        let value = error.value();
        let text = format!("foreign({chance}, || ‹{value}›«FRESH»)«.given(false)»{UNANNOTATED}");
        (text, error)
    }

    pub(super) fn call_of(&mut self, scope: Scope, function: Function, n: &str) -> String {
        let Function { id, error, .. } = function;
        let (local, n) = (self.id(), self.ticket(n));
        let call = match (function.shape, self.random.u32(..12)) {
            (Shape::Free, 0) if !function.is_async => {
                put!(
                    self,
                    "let p{local}: fn(u32) -> Result<u32, {error:?}> = f{id};"
                );
                format!("p{local}({n}){DYNAMIC}")
            }
            (Shape::Free, _) => format!("f{id}({n})"),
            (Shape::Generic, 0..6) => {
                let owned = match function.echo {
                    Some(echo) => format!("(n == 2).then(|| T{echo})"),
                    None => format!("Noisy({local})"),
                };
                format!("f{id}({n}, {})", function.wrap(&owned))
            }
            (Shape::Generic, _) => format!("f{id}::<u8>({n}, {})", function.wrap("0")),
            (Shape::Namesake(name), _) => format!("T{id}::f{name}({n})"),
            (Shape::Associated, _) => format!("T{id}::open({n})"),
            (Shape::Method, 0..6) => {
                put!(self, "let o{local} = T{id};");
                format!("o{local}.run({n})")
            }
            (Shape::Method, 6..9) => format!("(Holder {{ held: &T{id} }}).held.run({n})"),
            (Shape::Method, _) => format!("T{id}.run({n})"),
            (Shape::TraitMethod, 0..4) => {
                put!(self, "let o{local}: &dyn Operation<{error:?}> = &T{id};");
                format!("o{local}.perform({n}){DYNAMIC}")
            }
            (Shape::TraitMethod, 4..7) => format!("apply(&T{id}, {n})"),
            (Shape::TraitMethod, 7) => format!("Operation::perform(&T{id}, {n})"),
            (Shape::TraitMethod, _) => format!("T{id}.perform({n})"),
        };
        with_ticket(&match (function.is_async, scope.is_async) {
            (false, _) => call,
            (true, true) => format!("{call}.await"),
            (true, false) => format!("block_on({call}){UNANNOTATED}"),
        })
    }

    /// An argument that no other call has, as a variable or a temporary. It goes in [`with_ticket`].
    pub(super) fn ticket(&mut self, n: &str) -> String {
        let id = self.id();
        let mut ticket = format!("ticket({id}, {n})");
        if n == "n" && self.percent(30) {
            put!(self, "let t{id} = {ticket};");
            ticket = format!("t{id}");
        }
        format!("«{{ t = »{ticket}«; t }}»")
    }

    fn adapter(&mut self, scope: Scope, error: ErrorType) -> String {
        let inner = scope.body(None, false);
        match self.random.u32(..100) {
            0..4 => ".map(|x| x ^ 1)".into(),
            4..6 => ".inspect_err(|_| note(0))".into(),
            6..9 => {
                let (other, _) = self.call(inner);
                format!(".map_err(|e| {{ let _ = {other}; e }})")
            }
            9 => {
                let chance = self.chance(10);
                format!(".map_err(|e| {{ if {chance} {{ flood(); }} e }})")
            }
            10..16 => {
                let (other, actual) = self.call(inner);
                let other = other + &actual.mapped_to(error);
                match self.random.u32(..6) {
                    0 => format!(".and({other})"),
                    1 => format!(".or({other})"),
                    2 | 3 => format!(".or_else(|_| {other})"),
                    _ => format!(".and_then(|_| {other})"),
                }
            }
            _ => String::new(),
        }
    }

    fn closure(&mut self, scope: Scope) -> (String, ErrorType) {
        let (id, error) = (self.id(), self.error_type());
        put!(
            self,
            "let c{id} = move |n: u32| -> Result<u32, {error:?}> {{"
        );
        self.line("let n = n % 4;");
        self.body(scope.body(Some(error), false), error);
        self.line("};");
        (with_ticket(&format!("c{id}({})", self.ticket("n"))), error)
    }

    fn async_block(&mut self, scope: Scope) -> (String, ErrorType) {
        let (id, error) = (self.id(), self.error_type());
        put!(self, "let b{id} = async move {{");
        self.line("let mut v = n;");
        self.statements(scope.body(Some(error), true), 2);
        put!(self, "Ok::<u32, {error:?}>(v)");
        self.line("};");
        (format!("b{id}.await"), error)
    }

    fn iterator(&mut self, scope: Scope) -> (String, ErrorType) {
        let id = self.id();
        put!(self, "let i{id} = (0..2u32).map(move |n| {{");
        let (call, error) = self.call(scope.body(None, false));
        put!(self, "{call}{}", scope.seen());
        self.line("});");
        let (consumer, route) = self.pick(&[
            ("sum::<Result<u32, _>>().map(|sum| sum % 64)", COLLECTED),
            (
                "collect::<Result<Vec<u32>, _>>().map(|all| all[0])",
                COLLECTED,
            ),
            ("last().unwrap()", "unannotated"),
            ("collect::<Vec<_>>().swap_remove(0)", "unannotated"),
        ]);
        (format!("i{id}.{consumer}{}", via(route)), error)
    }

    fn thread(&mut self, scope: Scope) -> (String, ErrorType) {
        let (id, error) = (self.id(), self.error_type());
        let inner = scope.body(Some(error), false);
        if self.percent(50) {
            put!(
                self,
                "let w{id} = std::thread::spawn(move || -> Result<u32, {error:?}> {{"
            );
            let call = self.result_into(inner, error);
            put!(self, "Ok({call}{}?)", scope.hop());
            self.line("}).join();");
            return (format!("w{id}.unwrap(){SENT}"), error);
        }
        put!(
            self,
            "let (send{id}, receive{id}) = std::sync::mpsc::channel();"
        );
        self.line("std::thread::spawn(move || {");
        for _ in 0..2 {
            let call = self.result_of(inner, error);
            put!(self, "send{id}.send({call}{}).unwrap();", scope.seen());
        }
        self.line("}).join().unwrap();");
        put!(
            self,
            "let w{id} = Vec::from_iter(receive{id}).swap_remove(0){};",
            scope.seen()
        );
        (format!("w{id}{SENT}"), error)
    }
}
