//! Results that wait in a variable or a collection before they are used.

use super::errors::ErrorType;
use super::scope::{STORED, Scope};
use super::{Generator, put};

impl Generator {
    /// Two results of one type, alive at once in local variables.
    pub(super) fn keep(&mut self, scope: Scope) {
        let error = scope.exit.unwrap_or_else(|| self.error_type());
        let (a, b) = (format!("a{}", self.id()), format!("b{}", self.id()));
        let form = self.random.u32(..12);
        let seen = scope.seen();
        let binding = if form < 3 { "let mut" } else { "let" };
        for name in [&a, &b] {
            let result = self.result_of(scope, error);
            put!(self, "{binding} {name} = {result}{seen};");
        }
        self.interlude(scope);
        let chance = self.chance(50);
        match form {
            0 => {
                put!(
                    self,
                    "«{a} = {a}»{STORED}{seen}«; {b} = {b}»{STORED}{seen}«;»if {chance} {{ std::mem::swap(&mut {a}, &mut {b}); }}"
                );
            }
            1 | 2 => {
                put!(self, "if {chance} {{");
                let result = self.result_of(scope, error);
                put!(self, "{a} = {result}{seen};");
                self.line("}");
            }
            3 => {
                let (x, y) = (format!("{a}{STORED}{seen}"), format!("{b}{STORED}{seen}"));
                put!(
                    self,
                    "let ({a}, {b}) = if {chance} {{ ({x}, {y}) }} else {{ ({y}, {x}) }};"
                );
            }
            4 => put!(self, "let {a} = {a}{seen};"),
            5 => {
                let result = self.result_of(scope, error);
                put!(self, "let {a} = {result}{seen};");
            }
            _ => {}
        }
        let order = if self.percent(50) { [a, b] } else { [b, a] };
        for name in order {
            self.deletable(|this| this.consume(scope, &name, error));
        }
    }

    fn consume(&mut self, scope: Scope, result: &str, error: ErrorType) {
        if scope.exit == Some(error) && self.percent(60) {
            put!(self, "v ^= {result}{}?;", scope.hop());
        } else {
            self.handle_result(scope.nested(), result, error);
        }
    }

    pub(super) fn store(&mut self, scope: Scope) {
        let error = scope.exit.unwrap_or_else(|| self.error_type());
        match self.random.u32(..3) {
            0 => self.store_results(scope, error),
            1 => self.store_errors(scope, error),
            _ => self.store_in_field(scope, error),
        }
    }

    fn store_results(&mut self, scope: Scope, error: ErrorType) {
        let (id, seen) = (self.id(), scope.seen());
        put!(
            self,
            "let mut s{id}: Vec<Result<u32, {error:?}>> = Vec::new();"
        );
        for _ in 0..3 {
            self.deletable(|this| {
                let result = this.result_of(scope, error);
                put!(this, "s{id}.push({result}{seen}{STORED});");
            });
        }
        self.shuffle(scope, id);
        put!(self, "for r{id} in s{id} {{");
        self.consume(scope, &format!("r{id}"), error);
        self.line("}");
    }

    fn store_errors(&mut self, scope: Scope, error: ErrorType) {
        let (id, hop, seen) = (self.id(), scope.hop(), scope.seen());
        put!(self, "let mut s{id}: Vec<{error:?}> = Vec::new();");
        for _ in 0..2 {
            self.deletable(|this| {
                let result = this.result_of(scope, error);
                put!(this, "if let Err(e) = {result}{hop} {{");
                put!(this, "s{id}.push(e{seen}{STORED});");
                this.line("}");
            });
        }
        self.shuffle(scope, id);
        put!(self, "for e in s{id} {{");
        self.report(scope);
        if scope.exit.is_some() {
            let chance = self.chance(50);
            put!(self, "if {chance} {{ return Err(e{hop}); }}");
        }
        self.line("}");
    }

    /// Returns an error long after its handler, from an expression that could have made a new one.
    pub(super) fn return_kept(&mut self, scope: Scope, error: ErrorType) {
        let (id, hop, seen) = (self.id(), scope.hop(), scope.seen());
        put!(self, "let mut k{id}: Option<{error:?}> = None;");
        self.line("for n in 0..2u32 {");
        let call = self.call_as(scope, error);
        put!(self, "if let Err(e) = {call}{hop} {{");
        let keeps = self.pick(&["K = Some(E)", "K.get_or_insert(E)", "K = K.or(Some(E))"]);
        let keeps = keeps.replace('E', &format!("e{seen}{STORED}"));
        put!(self, "{};", keeps.replace('K', &format!("k{id}")));
        self.line("}");
        self.line("}");
        self.interlude(scope);
        let kept = match self.random.u32(..8) {
            0 => return put!(self, "if let Some(e) = k{id} {{ return Err(e{hop}); }}"),
            1 => return put!(self, "k{id}.map_or(Ok(()), Err){hop}?;"),
            2 => format!("k{id}.unwrap()"),
            3 => format!("k{id}.take().expect(\"kept\")"),
            4 => format!("k{id}.unwrap_or({})", scope.fresh(error)),
            5 => format!("Vec::from_iter(k{id}).remove(0)"),
            6 => format!("(Holder {{ held: k{id}.unwrap() }}).held"),
            _ => format!("std::convert::identity(k{id}.unwrap())"),
        };
        match self.random.u32(..4) {
            0 => put!(self, "if k{id}.is_some() {{ bail!({kept}{hop}); }}"),
            1 => put!(self, "if k{id}.is_some() {{ Err::<(), _>({kept}{hop})?; }}"),
            _ => put!(self, "if k{id}.is_some() {{ return Err({kept}{hop}); }}"),
        }
    }

    fn store_in_field(&mut self, scope: Scope, error: ErrorType) {
        let (id, seen) = (self.id(), scope.seen());
        let result = self.result_of(scope, error);
        put!(
            self,
            "let h{id} = Holder {{ held: {result}{seen}{STORED} }};"
        );
        self.interlude(scope);
        self.consume(scope, &format!("h{id}.held"), error);
    }

    fn shuffle(&mut self, scope: Scope, id: u32) {
        self.interlude(scope);
        let chance = self.chance(50);
        self.deletable(|this| put!(this, "if {chance} {{ s{id}.reverse(); }}"));
    }
}
