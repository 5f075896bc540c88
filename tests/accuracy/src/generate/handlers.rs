//! Handlers: they report, swallow, re-raise or replace an error.

use super::errors::ErrorType;
use super::scope::{Cause, Scope, via};
use super::{Generator, put};

impl Generator {
    pub(super) fn handle(&mut self, scope: Scope) {
        let (result, error) = self.result(scope);
        self.handle_result(scope, &result, error);
    }

    pub(super) fn handle_result(&mut self, scope: Scope, result: &str, error: ErrorType) {
        let is_match = self.percent(50);
        if is_match {
            put!(self, "match {result}{} {{", scope.seen());
            self.line("Ok(x) => v ^= x,");
            self.arm(scope);
        } else {
            put!(self, "if let Err(e) = {result}{} {{", scope.hop());
            self.line("«let cause = e;»");
        }
        self.handler_body(scope, error);
        if is_match {
            self.line("}");
        }
    }

    /// Matches two results at once.
    pub(super) fn handle_pair(&mut self, scope: Scope) {
        let error = self.error_type();
        let seen = scope.seen().to_owned() + &via("a tuple or an or-pattern");
        let (first, second) = (self.call_as(scope, error), self.call_as(scope, error));
        put!(self, "match ({first}{seen}, {second}{seen}) {{");
        let guarded = format!("(Err(e), _) | (_, Err(e)) if {}", self.chance(50));
        let guarded = [guarded.as_str()];
        let patterns: &[&str] = self.pick(&[
            &["(Err(e), _)", "(_, Err(e))"][..],
            &["(Ok(_), Err(e))"],
            &guarded,
            &["(Err(e), _) | (_, Err(e))"],
            &["(Err(_), Err(e)) | (Err(e), Ok(_))"],
        ]);
        for pattern in patterns {
            self.arm_for(scope, pattern);
            self.handler_body(scope, error);
        }
        self.line("_ => {}");
        self.line("}");
    }

    /// The rest of a handler of `e`, and its closing brace.
    fn handler_body(&mut self, scope: Scope, error: ErrorType) {
        let inner = scope.caused(Cause::Handled);
        self.interlude(inner);
        self.report(inner);
        if let Some(exit) = scope.exit
            && self.percent(65)
        {
            let error = self.leaving(inner, error, exit);
            put!(self, "return Err({error});");
        }
        self.line("}");
    }

    pub(super) fn handle_in_tail(&mut self, scope: Scope, result: &str, error: ErrorType) {
        put!(self, "match {result}{} {{", scope.seen());
        self.line("Ok(x) => Ok(x ^ v),");
        self.arm(scope);
        let inner = scope.caused(Cause::Handled);
        self.interlude(inner);
        put!(self, "Err({})", self.leaving(inner, error, error));
        self.line("}");
        self.line("}");
    }

    fn arm(&mut self, scope: Scope) {
        self.arm_for(scope, "Err(e)");
    }

    pub(super) fn arm_for(&mut self, scope: Scope, pattern: &str) {
        let hop = scope.hop();
        put!(
            self,
            "{pattern} => {{«let mut e = e»{hop}«; let cause = e;»"
        );
        self.indent += 1;
    }

    /// The error that a handler of `e` leaves with: that one, converted if need be, or a new one.
    fn leaving(&mut self, scope: Scope, caught: ErrorType, exit: ErrorType) -> String {
        if !caught.converts_to(exit) || self.percent(25) {
            scope.raised(exit)
        } else if caught == exit {
            format!("e{}", scope.hop())
        } else {
            format!("e‹.into()›{}", scope.hop())
        }
    }

    pub(super) fn report(&mut self, scope: Scope) {
        let line = match self.percent(5) {
            true => "describe(@, &e);".into(),
            false => format!("report(@, trace_of(&e{}));", scope.seen()),
        };
        self.deletable(|this| this.line(&line));
    }

    /// Tries again after a failure, and leaves with the last attempt's error.
    pub(super) fn retry(&mut self, scope: Scope, error: ErrorType) {
        let (id, hop, seen) = (self.id(), scope.hop(), scope.seen());
        let breaks = self.percent(40);
        put!(self, "let mut tries{id} = 0;");
        let (open, close) = scope.kept();
        put!(self, "let r{id}: Result<u32, {error:?}> = {open}loop {{");
        let result = self.result_of(scope, error);
        put!(self, "match {result}{seen} {{");
        self.line("Ok(x) => break Ok(x),");
        put!(self, "Err(_) if tries{id} < 1 => tries{id} += 1,");
        self.arm(scope);
        if breaks {
            put!(self, "break Err(e{seen});");
        } else {
            put!(self, "return Err(e{hop});");
        }
        self.line("}");
        self.line("}");
        put!(self, "}}{close};");
        put!(self, "v ^= r{id}{hop}?;");
    }

    /// Raises because another call failed, with no `Err` pattern to say so.
    pub(super) fn unnamed_failure(&mut self, scope: Scope, error: ErrorType) {
        let result = self.result(scope).0 + scope.seen();
        // Inside a handler there would be two defensible causes.
        if scope.cause != Cause::None {
            return put!(self, "let _ = {result};");
        }
        let raised = scope.caused(Cause::Possible).raised(error);
        let (before, after) = self.pick(&[("let Ok(_) = ", " else"), ("if ", ".is_err()")]);
        put!(self, "‹{before}›«if let Err(cause) = »{result}‹{after}› {{");
        put!(self, "return Err({raised});");
        self.line("};");
    }

    /// Two tasks that take turns, on one thread or many, and may be cancelled.
    pub(super) fn tasks(&mut self, scope: Scope) {
        let id = self.id();
        put!(self, "let mut tasks{id}: Vec<Task> = Vec::new();");
        for _ in 0..2 {
            self.deletable(|this| {
                put!(this, "tasks{id}.push(Box::pin(async move {{");
                this.line("let mut v = n;");
                this.handle(scope.body(None, true));
                this.line("note(v);");
                this.line("}));");
            });
        }
        let executor = self.pick(&["take_turns", "take_turns", "migrate"]);
        let rounds = self.pick(&[3, 40, 40]);
        put!(self, "{executor}(tasks{id}, {rounds});");
    }
}
