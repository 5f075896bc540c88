//! Errors that are handed to other code, taken apart or made to wait, and then go on.

use super::calls::GIVEN;
use super::errors::ErrorType;
use super::scope::{STORED, Scope, UNANNOTATED, via};
use super::{Generator, put};

impl Generator {
    /// A function is given the caught error, and may return another.
    pub(super) fn given_away(&mut self, scope: Scope, error: ErrorType) -> String {
        let (id, seen) = (self.id(), scope.seen());
        let route = via(GIVEN);
        if self.percent(40) {
            let older = self.call_as(scope, error);
            put!(self, "let e{id} = {older}{seen}.err();");
            let call = self.call_as(scope, error);
            return format!("{call}{seen}.map_err(|e| Choice::new(e{id}, e)){route}");
        }
        put!(self, "fn g{id}(e: {error:?}) -> {error:?} {{");
        self.line("let n = 1u32;");
        let worse = self.call_as(Self::item_scope(scope), error);
        put!(
            self,
            "match {worse}{seen} {{ Ok(_) => e{seen}, Err(worse) => worse }}"
        );
        self.line("}");
        let call = self.call_as(scope, error) + seen;
        match self.random.u32(..3) {
            0 => format!("{call}.map_err(g{id}){route}"),
            1 => format!("{call}.map_err(|e| g{id}(e)){route}"),
            _ => format!("(match {call} {{ Ok(x) => Ok(x), Err(e) => Err(g{id}(e)) }}){route}"),
        }
    }

    /// A second pattern takes the error out of what the first one caught.
    pub(super) fn taken_apart(&mut self, scope: Scope, error: ErrorType) -> String {
        let mut call = self.call_as(scope, error) + scope.seen();
        let second = if self.percent(40) {
            "match e.downcast::<std::fmt::Error>() { Ok(_) => Ok(0), Err(e) => Err(e) }"
        } else {
            call += ".map_err(Layer::Inner)";
            "match e { Layer::Inner(inner) => Err(inner), Layer::Other => Ok(0) }"
        };
        let route = via("a second pattern or a downcast");
        match self.percent(50) {
            true => format!("{call}.or_else(|e| {second}){route}"),
            false => format!("(match {call} {{ Ok(x) => Ok(x), Err(e) => {second} }}){route}"),
        }
    }

    /// The result waits in a `Peekable` while other errors come and go.
    pub(super) fn buffered(&mut self, scope: Scope, error: ErrorType) -> String {
        let id = self.id();
        put!(self, "let mut i{id} = (0..2u32).map(move |n| {{");
        let call = self.call_as(scope.body(None, false), error);
        put!(self, "{call}{}{STORED}", scope.seen());
        self.line("}).peekable();");
        put!(self, "i{id}.peek();");
        self.deletable(|this| this.leave_exit_open(scope));
        format!("i{id}.next().unwrap()")
    }

    /// Each branch has a line of its own, so that the trace cannot name the one that did not run.
    pub(super) fn branch(&mut self, scope: Scope, error: ErrorType) -> String {
        let (id, chance, seen) = (self.id(), self.chance(50), scope.seen());
        let (open, close) = scope.kept();
        put!(self, "let r{id} = {open}if {chance} {{");
        let first = self.call_as(scope, error);
        put!(self, "{first}{seen}");
        self.line("} else {");
        let second = self.call_as(scope, error);
        put!(self, "{second}{seen}");
        put!(self, "}}.map_err(|e| e){seen}{close};");
        format!("r{id}{}", via("a branch"))
    }

    /// Work that passes a check, and may then be dropped where it waits.
    pub(super) fn cancelled(&mut self, scope: Scope, error: ErrorType) -> String {
        let (id, chance, inner) = (self.id(), self.chance(20), scope.body(Some(error), true));
        put!(self, "let b{id} = async move {{");
        put!(self, "ensure!(!{chance}, {});", inner.raised(error));
        self.line("pause().await;");
        let call = self.call_as(inner, error);
        put!(self, "{call}{}", scope.seen());
        self.line("};");
        let (polls, late) = (self.pick(&[1, 2, 9]), error.value());
        format!("within({polls}, b{id}, || ‹{late}›«FRESH.made()»).await{UNANNOTATED}")
    }
}
