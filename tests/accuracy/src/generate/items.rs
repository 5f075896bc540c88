//! Functions, methods, destructors and entry points. Each calls only those before it.

use super::errors::ErrorType;
use super::indirect::Form;
use super::scope::{Cause, Scope};
use super::{Generator, put};
use crate::program::ATTRIBUTE;

const FUNCTIONS_PER_ENTRY: u32 = 9;

#[derive(Clone, Copy, Debug)]
pub(super) struct Function {
    pub(super) id: u32,
    pub(super) shape: Shape,
    pub(super) error: ErrorType,
    pub(super) is_async: bool,
    /// The type of an argument whose destructor calls this function again.
    pub(super) echo: Option<u32>,
}

/// Methods of different types share their names, so that a name alone identifies nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Free,
    Generic,
    Associated,
    Method,
    TraitMethod,
    /// In a module of its own, with the name of the free function of this number.
    Namesake(u32),
}

impl Function {
    /// The type or value of the owned parameter. A bare `A` is the easier case, so half are in a tuple.
    pub(super) fn wrap(self, owned: &str) -> String {
        match self.id % 2 {
            0 => owned.into(),
            _ => format!("({owned},)"),
        }
    }
}

impl Generator {
    pub(super) fn entry_point(&mut self) {
        let types = self.pick(&[1, 1, 2, 3]);
        self.error_types = (0..types)
            .map(|_| self.pick(&ErrorType::WEIGHTED))
            .collect();
        let forms = self.pick(&[1, 1, 2, 6]);
        self.forms = (0..forms).map(|_| self.pick(&Form::ALL)).collect();
        self.functions.clear();
        self.destructors.clear();
        let unannotated = self.pick(&[0, 0, 15, 30]);
        let asynchronous = self.pick(&[0, 0, 0, 70]);
        for _ in 0..FUNCTIONS_PER_ENTRY {
            let annotated = !self.percent(unannotated);
            let is_async = self.percent(asynchronous);
            self.function(annotated, is_async);
            if self.percent(15) {
                let annotated = !self.percent(2 * unannotated);
                self.destructor(annotated);
            }
            if unannotated > 0 && self.percent(30) {
                self.impostor();
            }
            if unannotated > 0 && self.percent(15) {
                self.namesake();
            }
        }

        let id = self.id();
        let scope = self.begin_item(true, false, None);
        put!(self, "fn f{id}(n: u32) {{");
        self.line("let mut v = n;");
        for _ in 0..3 {
            if asynchronous > 0 {
                self.deletable(|this| this.tasks(scope));
            } else {
                self.deletable(|this| this.handle(scope));
            }
        }
        self.statements(scope, 1);
        self.line("note(v);");
        self.line("}");
        self.finish_item(id);
        self.program.entries.push(id);
    }

    fn begin_item(&mut self, annotated: bool, is_async: bool, exit: Option<ErrorType>) -> Scope {
        if annotated {
            self.line(ATTRIBUTE);
        }
        Scope {
            annotated,
            is_async,
            exit,
            cause: Cause::None,
            nesting: 2,
        }
    }

    fn function(&mut self, annotated: bool, is_async: bool) {
        use Shape::{Associated, Free, Generic, Method, TraitMethod};
        let shape = match self.pick(&[Free, Free, Free, Generic, Associated, Method, TraitMethod]) {
            TraitMethod if is_async => Method,
            shape => shape,
        };
        let mut function = Function {
            id: self.id(),
            shape,
            error: self.error_type(),
            is_async,
            echo: None,
        };
        let echo = (!is_async && self.percent(8)).then(|| self.echo(function));
        if shape == Generic && !is_async && self.percent(8) {
            function.echo = Some(self.echo(function));
        }
        self.define(function, annotated, |this, scope| {
            if shape == Generic && this.percent(25) {
                let chance = this.chance(30);
                this.deletable(|this| put!(this, "if {chance} {{ drop(_owned); }}"));
            }
            if let Some(echo) = echo {
                this.deletable(|this| put!(this, "let _echo = (n == 2).then(|| T{echo});"));
            }
            if !is_async && this.percent(12) {
                this.deletable(|this| this.recurse(scope, function));
            }
            this.body(scope, function.error);
        });
    }

    /// An unannotated implementation that swallows another's error and returns an equal one.
    fn impostor(&mut self) {
        let mut functions = self.functions.iter().copied();
        let Some(inner) = functions.rfind(|f| f.shape == Shape::TraitMethod) else {
            return;
        };
        let id = self.id();
        self.define(Function { id, ..inner }, false, |this, scope| {
            let error = scope.raised(inner.error);
            put!(this, "T{}.perform(n).or_else(|_| Err({error}))", inner.id);
        });
    }

    /// The same for a free function.
    fn namesake(&mut self) {
        let mut functions = self.functions.iter().copied();
        let Some(inner) = functions.rfind(|f| f.shape == Shape::Free && !f.is_async) else {
            return;
        };
        let (id, shape) = (self.id(), Shape::Namesake(inner.id));
        self.define(Function { id, shape, ..inner }, false, |this, scope| {
            let error = scope.raised(inner.error);
            put!(this, "super::f{}(n).or_else(|_| Err({error}))", inner.id);
        });
    }

    fn define(&mut self, function: Function, annotated: bool, body: impl FnOnce(&mut Self, Scope)) {
        let Function { id, error, .. } = function;
        let is_nested = !matches!(function.shape, Shape::Free | Shape::Generic);
        let has_type = is_nested && !matches!(function.shape, Shape::Namesake(_));
        if has_type {
            put!(self, "struct T{id};");
        }
        let scope = self.begin_item(annotated, function.is_async, Some(error));
        match function.shape {
            Shape::TraitMethod => put!(self, "impl Operation<{error:?}> for T{id} {{"),
            Shape::Namesake(_) => {
                put!(self, "mod T{id} {{");
                self.line("use super::*;");
            }
            _ if has_type => put!(self, "impl T{id} {{"),
            _ => {}
        }
        let signature = match function.shape {
            Shape::Free => format!("f{id}(n: u32)"),
            Shape::Generic => format!("f{id}<A: Send>(n: u32, _owned: {})", function.wrap("A")),
            Shape::Namesake(name) => format!("f{name}(n: u32)"),
            Shape::Associated => "open(n: u32)".into(),
            Shape::Method => "run(&self, n: u32)".into(),
            Shape::TraitMethod => "perform(&self, n: u32)".into(),
        };
        let prefix = match function.shape {
            Shape::Namesake(_) => "pub ",
            _ if function.is_async => "async ",
            _ => "",
        };
        put!(self, "{prefix}fn {signature} -> Result<u32, {error:?}> {{");
        self.line("let n = n % 4;");
        body(self, scope);
        self.line("}");
        if is_nested {
            self.line("}");
        }
        self.finish_item(id);
        self.functions.push(function);
    }

    fn recurse(&mut self, scope: Scope, function: Function) {
        let chance = self.chance(50);
        put!(self, "if n > 0 && {chance} {{");
        let call = self.call_of(scope, function, "n - 1");
        put!(self, "{call}{}?;", scope.hop());
        self.line("}");
    }

    /// An unannotated destructor that calls `function` again and discards its error.
    fn echo(&mut self, function: Function) -> u32 {
        let id = self.id();
        put!(self, "struct T{id};");
        let scope = self.begin_item(false, false, None);
        put!(self, "impl Drop for T{id} {{");
        self.line("fn drop(&mut self) {");
        let call = self.call_of(scope, function, "0");
        put!(self, "let _ = «echoing(|| »{call}«)»;");
        self.line("}");
        self.line("}");
        self.finish_item(id);
        id
    }

    /// Calls a recent function while another's error may be on its way out.
    fn destructor(&mut self, annotated: bool) {
        let id = self.id();
        put!(self, "struct T{id};");
        let scope = self.begin_item(annotated, false, None).nested();
        put!(self, "impl Drop for T{id} {{");
        self.line("fn drop(&mut self) {");
        self.line("let (n, mut v) = (0u32, 0u32);");
        self.deletable(|this| this.discard(scope));
        self.statements(scope, 1);
        put!(self, "note(v ^ {id});");
        self.line("}");
        self.line("}");
        self.finish_item(id);
        self.destructors.push(id);
    }
}
