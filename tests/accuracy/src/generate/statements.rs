//! Bodies, and the statements that raise, propagate and discard errors.

use super::errors::ErrorType;
use super::scope::Scope;
use super::{Generator, put};

impl Generator {
    pub(super) fn body(&mut self, scope: Scope, error: ErrorType) {
        self.line("let mut v = n;");
        let count = self.random.u32(1..=scope.nesting + 1);
        self.statements(scope, count);
        if self.functions.len() < 2 {
            self.deletable(|this| this.raise(scope, error));
        }
        self.tail(scope, error);
    }

    pub(super) fn statements(&mut self, scope: Scope, count: u32) {
        for _ in 0..count {
            self.deletable(|this| this.statement(scope));
        }
    }

    /// Up to two statements, between the parts of a larger one.
    pub(super) fn interlude(&mut self, scope: Scope) {
        let count = self.random.u32(..=scope.nesting);
        self.statements(scope.nested(), count);
    }

    fn statement(&mut self, scope: Scope) {
        if scope.is_async && self.percent(25) {
            return self.line("pause().await;");
        }
        let nests = scope.nesting > 0;
        match (self.random.u32(..120), scope.exit) {
            (0..16, Some(error)) => self.raise(scope, error),
            (16..46, Some(error)) => self.propagate(scope, error),
            (46..50, Some(error)) if nests => self.retry(scope, error),
            (50..54, Some(error)) if nests => self.unnamed_failure(scope, error),
            (54..68, _) if nests => self.handle(scope),
            (68..75, _) if nests => self.keep(scope),
            (75..80, _) if nests => self.store(scope),
            (80..88, _) => self.guard(),
            (88, _) => {
                let chance = self.chance(10);
                put!(self, "if {chance} {{ flood(); }}");
            }
            (100..107, _) => self.leave_exit_open(scope),
            (107.., _) => self.indirect_statement(scope),
            _ => self.discard(scope),
        }
    }

    fn raise(&mut self, scope: Scope, error: ErrorType) {
        let (chance, raised) = (self.chance(20), scope.raised(error));
        match self.random.u32(..9) {
            0 => put!(self, "v ^= (!{chance}).then_some(1).ok_or({raised})?;"),
            1 => put!(
                self,
                "v ^= (!{chance}).then_some(1).ok_or_else(|| {raised})?;"
            ),
            2 => put!(self, "ensure!(!{chance}, {raised});"),
            3 => put!(self, "if {chance} {{ bail!({raised}); }}"),
            4 => put!(self, "if {chance} {{ Err::<(), _>({raised})?; }}"),
            _ => put!(self, "if {chance} {{ return Err({raised}); }}"),
        }
    }

    fn propagate(&mut self, scope: Scope, error: ErrorType) {
        let hop = scope.hop();
        match self.random.u32(..12) {
            0 => {
                let result = self.result_of(scope, error);
                put!(self, "v ^= tri!({result}{hop});");
            }
            1 | 2 => {
                let chance = self.chance(30);
                put!(self, "if {chance} {{");
                let result = self.result_of(scope, error);
                put!(self, "return {result}{hop};");
                self.line("}");
            }
            3 => {
                self.line("for n in 0..2u32 {");
                let result = self.result_into(scope, error);
                put!(self, "v ^= {result}{hop}?;");
                self.line("}");
            }
            4 => {
                let first = self.result_into(scope, error);
                let second = self.result_into(scope, error);
                put!(self, "v ^= {first}{hop}?");
                put!(self, "    ^ {second}{hop}?;");
            }
            5 => {
                let result = self.result_into(scope, error);
                put!(self, "v ^= format!(\"{{}}\", {result}{hop}?).len() as u32;");
            }
            _ => {
                let result = self.result_into(scope, error);
                put!(self, "v ^= {result}{hop}?;");
            }
        }
    }

    pub(super) fn discard(&mut self, scope: Scope) {
        let result = self.result(scope).0 + scope.seen();
        match self.random.u32(..9) {
            0 => put!(self, "{result}.ok();"),
            1 => put!(self, "v ^= {result}.unwrap_or(7);"),
            2 => put!(self, "v ^= u32::from({result}.is_err());"),
            3 => put!(self, "if let Ok(x) = {result} {{ v ^= x; }}"),
            4 => put!(self, "drop({result});"),
            5 => put!(self, "v ^= u32::from(matches!({result}, Ok(_)));"),
            6 => put!(self, "let _unused = {result};"),
            _ => put!(self, "let _ = {result};"),
        }
    }

    fn guard(&mut self) {
        if !self.destructors.is_empty() && self.percent(70) {
            let id = self.pick(&self.destructors.clone());
            put!(self, "let _guard = T{id};");
        } else {
            put!(self, "let _guard = Noisy({});", self.id());
        }
    }

    fn tail(&mut self, scope: Scope, error: ErrorType) {
        let (hop, seen) = (scope.hop(), scope.seen());
        let form = self.random.u32(..14);
        if self.functions.is_empty() || form < 3 {
            return self.line("Ok(v)");
        }
        if form < 5 && scope.nesting > 0 {
            let chance = self.chance(25);
            put!(self, "if {chance} {{");
            put!(self, "Err({})", scope.raised(error));
            self.line("} else {");
            self.tail(scope.nested(), error);
            return self.line("}");
        }
        let result = self.result_of(scope, error);
        match form {
            5 | 6 => self.handle_in_tail(scope, &result, error),
            7 => {
                let id = self.id();
                put!(self, "let r{id} = {result}{seen};");
                self.interlude(scope);
                put!(self, "r{id}{hop}");
            }
            8 => {
                put!(self, "match {result}{seen} {{");
                self.line("Ok(x) if x % 2 == 0 => Ok(x ^ v),");
                put!(self, "other => other{hop},");
                self.line("}");
            }
            9 | 10 => put!(self, "Ok(v ^ {result}{hop}?)"),
            _ => put!(self, "{result}{hop}"),
        }
    }
}
