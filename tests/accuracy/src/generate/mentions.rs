//! Code that has two errors at hand, so that a value which mentions one may be the other.

use super::errors::ErrorType;
use super::scope::{Cause, Scope, via};
use super::{Generator, put};

const CHOSEN: &str = "a choice between two errors";

impl Generator {
    /// A result that has the error of one of two calls.
    pub(super) fn either_error(&mut self, scope: Scope) -> (String, ErrorType) {
        let seen = scope.seen();
        let (a, error) = self.call(scope);
        let (a, b) = (
            a + seen,
            self.call_as(scope.body(None, false), error) + seen,
        );
        let arm = |arm: String| format!("(match {a} {{ Ok(x) => Ok(x), {arm} }})");
        let text = match self.random.u32(..11) {
            0 => format!("{a}.or_else(|first| {b}.map_err(|_| first))"),
            1 => format!("{a}.or_else(|first| {b}.or(Err(first)))"),
            2 => format!("{a}.or_else(|first| {b}.and(Err(first)))"),
            3 => format!("{a}.map_err(|e| match {b} {{ Ok(_) => e, Err(worse) => worse }})"),
            4 => format!("{a}.map_err(|e| {b}.err().unwrap_or(e))"),
            5 => format!("{a}.map_err(|mut e| {{ if let Err(worse) = {b} {{ e = worse; }} e }})"),
            6 => arm(format!("Err(first) => {b}.or(Err(first))")),
            7 => arm(format!("Err(first) => {b}.map_err(|_| first)")),
            8 => arm(format!("Err(e) => Err({b}.err().unwrap_or(e))")),
            9 => arm(format!(
                "Err(e) => {b}.map_err(|worse| instead_of(&e, worse))"
            )),
            _ => arm(format!(
                "Err(e) => {{ let e = prefer({b}.err(), e); Err(e) }}"
            )),
        };
        (text + &via(CHOSEN), error)
    }

    /// A handler that looks up or returns what may be an earlier error.
    pub(super) fn handle_another(&mut self, scope: Scope) {
        let error = scope.exit.unwrap_or_else(|| self.error_type());
        let (first, hop, seen) = (format!("e{}", self.id()), scope.hop(), scope.seen());
        let (earlier, chosen) = (self.call_as(scope, error), via(CHOSEN));
        put!(self, "let {first} = {earlier}{seen}.err();");
        let later = self.call_as(scope, error);
        put!(self, "match {later}{seen} {{");
        self.line("Ok(x) => v ^= x,");
        let form = self.random.u32(..9);
        self.arm_for(scope, if form < 7 { "Err(e)" } else { "Err(mut e)" });
        self.interlude(scope.caused(Cause::Handled));
        let mut value = match form {
            0 | 1 => format!("{first}.unwrap_or(e)"),
            2 => format!("{first}.map_or(e, |first| first)"),
            3 => format!("prefer({first}, e)"),
            4 => format!("(if let Some(first) = {first} {{ first }} else {{ e }})"),
            5 => format!("(match {first} {{ Some(e) => e, None => e }})"),
            6 => format!("{first}.map(|first| instead_of(&e, first)).unwrap_or(e)"),
            _ => {
                let change = ["e = first", "std::mem::swap(&mut e, &mut first)"][form as usize - 7];
                put!(
                    self,
                    "if let Some(mut first) = {first}{seen} {{ {change}; }}"
                );
                "e".into()
            }
        };
        if self.percent(50) {
            let name = self.pick(&["e", "other"]);
            put!(self, "let {name} = {value}{seen};");
            put!(self, "report(@, trace_of(&{name}{seen}{chosen}));");
            value = name.into();
        }
        if scope.exit.is_some() && self.percent(75) {
            put!(self, "return Err({value}{hop}{chosen});");
        } else {
            put!(self, "report(@, trace_of(&{value}{seen}{chosen}));");
        }
        self.line("}");
        self.line("}");
    }
}
