//! Errors that reach a site by way of a closure, an adapter, a wrapper or a macro, and exits that
//! no site takes, which such a site could mistake for its own.

use super::calls::{COLLECTED, with_ticket};
use super::errors::ErrorType;
use super::items::Shape;
use super::scope::{Cause, STORED, Scope, UNANNOTATED, via};
use super::{Generator, put};

const MACRO: &str = "a macro";
const WRAPPED: &str = "an `Option` or a `Poll`";

/// A family of code that an entry point may use.
#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    PassedClosure,
    StdAdapter,
    IdleAdapter,
    Wrapped,
    Macro,
    Conversion,
    OtherTask,
    Pair,
    Choice,
    Kept,
    Given,
    TakenApart,
    Buffered,
    Branch,
    Cancelled,
}

impl Form {
    pub(super) const ALL: [Self; 15] = [
        Self::PassedClosure,
        Self::StdAdapter,
        Self::IdleAdapter,
        Self::Wrapped,
        Self::Macro,
        Self::Conversion,
        Self::OtherTask,
        Self::Pair,
        Self::Choice,
        Self::Kept,
        Self::Given,
        Self::TakenApart,
        Self::Buffered,
        Self::Branch,
        Self::Cancelled,
    ];
}

impl Generator {
    /// A statement that drops an error where no site may see it.
    pub(super) fn leave_exit_open(&mut self, scope: Scope) {
        let call = self.call(scope.body(None, false)).0;
        match self.random.u32(..8) {
            0 => put!(self, "v ^= (0..2u32).flat_map(|n| {call}).count() as u32;"),
            1 => put!(self, "(0..2u32).map(|n| {call}).next();"),
            2 => put!(self, "assert!({call}.is_err() || n < 4);"),
            3 => put!(self, "swallow(|| {call});"),
            4 => put!(self, "ignore!({call});"),
            5 => put!(self, "std::hint::black_box({call});"),
            _ => match self.function_name(None) {
                Some(name) => put!(self, "v ^= (0..2u32).flat_map({name}).count() as u32;"),
                None => put!(self, "Some(n).map(|n| {call});"),
            },
        }
    }

    /// The latest function that can be passed to an adapter by name.
    fn function_name(&self, error: Option<ErrorType>) -> Option<String> {
        let function = self.functions.iter().rfind(|function| {
            let has_type = error.is_none_or(|error| error == function.error);
            function.shape == Shape::Free && !function.is_async && has_type
        })?;
        Some(format!("f{}", function.id))
    }

    /// A function's name or a closure, from `u32` to a result.
    fn callback(&mut self, scope: Scope, error: ErrorType) -> String {
        match self.function_name(Some(error)) {
            Some(name) if self.percent(40) => name,
            _ => {
                let call = self.call_as(scope.body(None, false), error);
                format!("|_: u32| {call}{}", scope.seen())
            }
        }
    }

    pub(super) fn indirect(&mut self, scope: Scope) -> (String, ErrorType) {
        if self.percent(40) {
            self.deletable(|this| this.leave_exit_open(scope));
        }
        let error = self.error_type();
        let text = match self.pick(&self.forms.clone()) {
            Form::PassedClosure => self.passed_closure(scope, error),
            Form::StdAdapter => self.std_adapter(scope, error),
            Form::IdleAdapter => self.idle_adapter(scope, error),
            Form::Wrapped => self.wrapped(scope, error),
            Form::Macro => self.in_macro(scope, error),
            Form::Conversion => self.conversion(scope, error),
            Form::OtherTask if scope.is_async => self.beside_task(scope, error),
            Form::Given => self.given_away(scope, error),
            Form::TakenApart => self.taken_apart(scope, error),
            Form::Buffered => self.buffered(scope, error),
            Form::Branch => self.branch(scope, error),
            Form::Cancelled if scope.is_async => self.cancelled(scope, error),
            Form::Choice => return self.either_error(scope),
            Form::OtherTask | Form::Cancelled | Form::Pair | Form::Kept => return self.call(scope),
        };
        (text, error)
    }

    pub(super) fn indirect_statement(&mut self, scope: Scope) {
        let (hop, nests) = (scope.hop(), scope.nesting > 0);
        match (self.pick(&self.forms.clone()), scope.exit) {
            (Form::StdAdapter | Form::IdleAdapter, Some(error)) => self.each_result(scope, error),
            (Form::Wrapped, Some(error)) => self.propagate_wrapped(scope, error),
            (Form::Macro, Some(error)) => {
                let call = self.call_as(scope, error);
                put!(self, "v ^= info!({call}{hop}{});", via(MACRO));
            }
            (Form::Pair, _) if nests => self.handle_pair(scope),
            (Form::Choice, _) if nests => self.handle_another(scope),
            (Form::Kept, Some(error)) => self.return_kept(scope, error),
            _ => self.leave_exit_open(scope),
        }
    }

    fn passed_closure(&mut self, scope: Scope, error: ErrorType) -> String {
        let (inner, chance) = (scope.body(None, false), self.chance(70));
        let body = match self.random.u32(..6) {
            0 => format!(
                "(Operand(|| ‹{}›«FRESH») & {chance}){UNANNOTATED}",
                error.value()
            ),
            1 => format!(
                "(if {chance} {{ Ok(1) }} else {{ Outcome::<{error:?}>::Err({}) }})",
                inner.fresh(error)
            ),
            _ => self.call_as(inner, error),
        };
        let route = via("a closure that is passed on");
        format!("transact(|| {body}{}){route}", scope.seen())
    }

    fn std_adapter(&mut self, scope: Scope, error: ErrorType) -> String {
        if self.percent(30) {
            let call = self.call_as(scope.body(None, false), error) + scope.seen();
            let route = via("`try_fold` or `try_for_each`");
            return match self.percent(50) {
                true => format!("(0..2u32).try_fold(0, |_, n| {call}){route}"),
                false => format!("(0..2u32).try_for_each(|n| {call}.map(drop)).map(|()| 1){route}"),
            };
        }
        let callback = self.callback(scope, error);
        match self.percent(50) {
            true => format!(
                "Some(n).map({callback}).transpose().map(|x| x.unwrap_or(0)){}",
                via("`transpose`")
            ),
            false => format!(
                "(0..2u32).map({callback}).collect::<Result<Vec<u32>, _>>().map(|all| all[0]){}",
                via(COLLECTED)
            ),
        }
    }

    /// An adapter whose function may never run, or whose result is not its function's.
    fn idle_adapter(&mut self, scope: Scope, error: ErrorType) -> String {
        let first = self.call_as(scope, error) + scope.seen();
        let (next, chance) = (self.callback(scope, error), self.chance(50));
        match self.random.u32(..6) {
            0 | 1 => format!("proceed({first}{STORED}, {next}){UNANNOTATED}"),
            2 => format!("Some({first}{STORED}).unwrap().and_then({next}){UNANNOTATED}"),
            3 => format!("{chance}.then_some(n).map_or({first}, {next}){UNANNOTATED}"),
            4 => format!("{chance}.then_some(n).map({next}).unwrap_or({first}){UNANNOTATED}"),
            _ => {
                let name = self.pick(&["and_then", "or_else"]);
                format!("Contrary({first}).{name}({next}){UNANNOTATED}")
            }
        }
    }

    /// The scope of a function that is declared inside a body.
    pub(super) fn item_scope(scope: Scope) -> Scope {
        scope.body(None, false).caused(Cause::None)
    }

    /// A call of a new function that returns its result inside an `Option` or a `Poll`.
    fn wrapping_call(&mut self, scope: Scope, error: ErrorType, is_poll: bool) -> String {
        let (wrapper, some, none) = match is_poll {
            true => ("Poll", "Poll::Ready", "Poll::Pending"),
            false => ("Option", "Some", "None"),
        };
        let (id, chance) = (self.id(), self.chance(25));
        put!(
            self,
            "fn g{id}(n: u32) -> {wrapper}<Result<u32, {error:?}>> {{"
        );
        self.line("let n = n % 4;");
        put!(self, "if {chance} {{ return {none}; }}");
        let call = self.call_as(Self::item_scope(scope), error);
        match self.percent(50) {
            true => put!(self, "{some}({call}{})", scope.seen()),
            false if is_poll => put!(self, "{some}(Ok({call}{}?))", scope.hop()),
            false => {
                put!(self, "if let Err(e) = {call}{} {{", scope.hop());
                put!(self, "return Some(Err(e{}));", scope.seen());
                self.line("}");
                self.line("Some(Ok(n))");
            }
        }
        self.line("}");
        with_ticket(&format!("g{id}({})", self.ticket("n"))) + &via(WRAPPED)
    }

    fn wrapped(&mut self, scope: Scope, error: ErrorType) -> String {
        let (is_poll, seen) = (self.percent(35), scope.seen());
        let call = self.wrapping_call(scope, error, is_poll) + seen;
        let other = self.call_as(scope.body(None, false), error) + seen;
        let other = other + &via(WRAPPED);
        if is_poll {
            let adapter = match self.random.u32(..3) {
                0 => format!(".map(|_| {other})"),
                1 => format!(".map(|r| r.and({other}))"),
                _ => String::new(),
            };
            return format!("(match {call}{adapter} {{ Poll::Ready(r) => r, _ => Ok(0) }})");
        }
        let chance = self.chance(50);
        match self.random.u32(..7) {
            0 => format!("{call}.unwrap_or({other})"),
            1 => format!("{call}.and(Some({other})).unwrap_or(Ok(0))"),
            2 => format!("{call}.map(|_| {other}).unwrap_or(Ok(0))"),
            3 => format!("{call}.filter(|_| {chance}).unwrap_or_else(|| {other})"),
            4 => format!("{call}.filter(|_| {chance}).or(Some({other})).unwrap()"),
            5 => format!("{call}.and_then(|_| Some({other})).unwrap_or(Ok(0))"),
            _ => format!("{call}.transpose().map(|x| x.unwrap_or(0))"),
        }
    }

    fn in_macro(&mut self, scope: Scope, error: ErrorType) -> String {
        let call = self.call_as(scope, error) + scope.seen();
        if self.percent(40) {
            return format!("pass!({call}){}", via(MACRO));
        }
        if self.percent(30) {
            let own = format!("‹{}›«FRESH.made()»{}", error.value(), scope.seen());
            return format!("replace!({call}, {own}){UNANNOTATED}");
        }
        let other = self.call_as(scope, error) + scope.seen();
        let name = self.pick(&["former", "latter"]);
        format!("{name}!({call}, {other}){UNANNOTATED}")
    }

    /// `parse` or `try_into`, which std forwards to an `impl` that is written here.
    fn conversion(&mut self, scope: Scope, error: ErrorType) -> String {
        let (id, parses) = (self.id(), self.percent(50));
        let (name, member, signature) = match parses {
            true => ("std::str::FromStr", "Err", "from_str(_: &str)"),
            false => ("TryFrom<u32>", "Error", "try_from(_: u32)"),
        };
        put!(self, "struct P{id};");
        put!(self, "impl {name} for P{id} {{");
        put!(self, "type {member} = {error:?};");
        put!(self, "fn {signature} -> Result<Self, {error:?}> {{");
        self.line("let n = 1u32;");
        let call = self.call_as(Self::item_scope(scope), error);
        put!(self, "{call}{}?;", scope.hop());
        self.line("Ok(Self)");
        self.line("}");
        self.line("}");
        let method = if parses {
            "to_string().parse"
        } else {
            "try_into"
        };
        let call = format!("{}.{method}().map(|_: P{id}| 1u32)", self.ticket("n"));
        with_ticket(&call) + &via("`parse` or `try_into`")
    }

    /// Awaits a call while another task, in the same polls, drops an error.
    fn beside_task(&mut self, scope: Scope, error: ErrorType) -> String {
        let (inner, seen) = (scope.body(None, true), scope.seen());
        let (other, own) = (self.call_as(inner, error), self.call_as(inner, error));
        let is_first = self.percent(50);
        format!(
            "beside(async {{ {other} }}, {is_first}, async {{ {own}{seen} }}).await{UNANNOTATED}"
        )
    }

    fn propagate_wrapped(&mut self, scope: Scope, error: ErrorType) {
        let (hop, seen, is_poll) = (scope.hop(), scope.seen(), self.percent(50));
        let call = self.wrapping_call(scope, error, is_poll);
        if is_poll {
            return put!(self, "let _ = {call}{hop}?;");
        }
        put!(self, "if let Some(r) = {call}{seen} {{");
        put!(self, "v ^= r{hop}?;");
        self.line("}");
    }

    fn each_result(&mut self, scope: Scope, error: ErrorType) {
        let (hop, seen, route) = (scope.hop(), scope.seen(), via("a `for` over results"));
        let items = self.callback(scope, error);
        let adapter = match self.percent(30) {
            true => format!(".and_then({})", self.callback(scope, error)),
            false => String::new(),
        };
        put!(
            self,
            "for r in (0..2u32).map({items})«.map(|r| r»{seen}«)» {{"
        );
        put!(self, "v ^= r{adapter}{hop}{route}?;");
        self.line("}");
    }
}
