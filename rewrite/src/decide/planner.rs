//! The state of the walk over one function, and the ways to add to its plan.

use super::origin::Raising;
use super::returns::Returns;
use super::scope::Scope;
use super::source::{Held, Source};
use crate::context::Context;
use crate::plan::{Edit, Event, Frame, FrameType, Hook, Node, Plan, Prelude, Step};
use crate::survey::Survey;
use crate::table::{Numbering, Site};
use crate::{hygiene, marks, shape};
use proc_macro2::Span;
use smartcatch_protocol::{Action, Flags, Role, Row};
use std::collections::{HashMap, HashSet};
use syn::{Attribute, Block, Expr, Lifetime, Safety, Signature};

pub(crate) struct Setup {
    pub(crate) returns: Returns,
    pub(crate) is_async: bool,
    pub(crate) has_self: bool,
}

/// Plans a function's own body. Returns the steps that must start it too, or `None` if it needs no change.
pub(crate) fn plan(
    block: &Block,
    survey: Survey,
    setup: Setup,
    signature: &Signature,
    context: &Context<'_>,
    is_test: bool,
) -> Option<(Plan, Vec<Step>)> {
    let mut planner = Planner::new(survey, setup, signature, context, is_test);
    planner.own_body(block);
    planner.finish()
}

pub(super) struct Planner<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) signature: &'a Signature,
    runtime_name: String,
    pub(super) is_test: bool,
    pub(super) plan: Plan,
    pub(super) scope: Scope,
    pub(super) body: Body,
    /// How many closures and async blocks are around.
    pub(super) level: usize,
    pub(super) counts: Counts,
    /// How many `skip`s are around.
    pub(super) skipped: usize,
    pub(super) unsafety: usize,
    /// That of the sites which are found now.
    pub(super) numbering: Numbering,
    /// The innermost value that may be an error, while one is being read.
    pub(super) raising: Option<Raising>,
    /// The condition of the assertion that is being read.
    pub(super) asserted: Option<Node>,
    /// The matched value whose `None` would cause an error.
    pub(super) demanded: Option<Node>,
    /// The number of each closure and async block.
    pub(super) bodies: HashMap<Node, usize>,
    /// The closures that code without hooks may call.
    pub(super) lookalikes: HashSet<usize>,
    /// The names in the rules of the macros that the function defines.
    pub(super) macro_names: Vec<String>,
    /// The names in patterns whose variables are made from a secret.
    pub(super) secret_bindings: HashSet<Node>,
    /// The variables that a secret is made from, and the copies of a token.
    pub(super) secret_sources: HashMap<String, Role>,
    /// With values, whether the function has an `#[expect(..)]` or is under one, and whether it has a `#[cfg(..)]`.
    pub(super) expects_lint: bool,
    pub(super) has_cfg: bool,
    /// This is the body of a macro with a log macro's name, whose caller reports what it prints.
    pub(super) is_log_reported: bool,
    /// In a macro's body, whether its rule and its input each have a variable of this name.
    pub(super) has_two_meanings: &'a dyn Fn(&str) -> bool,
    /// In a macro's body, the relay of its value.
    pub(super) macro_value: Option<usize>,
    /// The last macro call whose value a hook takes.
    pub(super) taken_macro: Option<Node>,
}

/// What the walk has seen so far. The difference between two readings tells what lay between.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    /// Calls that may look an error up or end the process.
    pub(super) effects: usize,
    /// Macros that print, log or panic.
    pub(super) outputs: usize,
    pub(super) edits: usize,
    bodies: usize,
    locals: usize,
}

/// A function's own code, a closure or an async block: what `return` and `?` leave.
pub(super) struct Body {
    /// 0 for the function's own.
    pub(super) number: usize,
    pub(super) setup: Setup,
    pub(super) survey: Survey,
    /// It, or a body around it, borrows the variables that it uses from outside.
    pub(super) borrows: bool,
    /// It does so, and may be kept for longer than the expression that makes it.
    pub(super) may_outlive_borrows: bool,
    /// The present expression may have to be a constant, so nothing can run inside it.
    pub(super) may_be_constant: bool,
    pub(super) traces_nones: bool,
    pub(super) uses_frame: bool,
    pub(super) has_polled: bool,
    pub(super) holds: Vec<usize>,
    pub(super) awaits: Vec<Await>,
    pub(super) shields: usize,
    /// The loops and labelled blocks around.
    pub(super) breakables: Vec<Breakable>,
    pub(super) handlers: Vec<Handling>,
    /// How many conditions and loops are around.
    pub(super) depth: usize,
    /// The steps that prepare for a macro. They go before the nearest expression that is not a place.
    pub(super) arming: Vec<Step>,
}

/// A place where a body may be suspended.
#[derive(Clone, Copy)]
pub(super) enum Await {
    /// The operand of `.await`, its start, and the keyword.
    Future(Node, Span, Span),
    /// The same, once its polls take a mark.
    Marked,
    /// A macro that is sure to await.
    Macro,
    UnknownMacro,
}

pub(super) struct Breakable {
    pub(super) label: Option<Lifetime>,
    pub(super) is_loop: bool,
    /// Where its `break` values go.
    pub(super) sink: Option<Sink>,
}

/// A handler whose code is being read.
pub(super) struct Handling {
    pub(super) held: Held,
    /// An error raised inside continues its history.
    pub(super) is_used: bool,
    /// For an `else` or a `_`, its [`Body::depth`]. That only tries another way, so an error is due to
    /// this one only if no further test stands between them.
    pub(super) probe_depth: Option<usize>,
}

/// Where the value of an expression goes.
#[derive(Clone, Copy)]
pub(super) enum Sink {
    /// It is returned.
    Exit,
    /// It is returned inside a `Some` or a `Ready`.
    NestedExit,
    /// It is returned only under some `cfg`s, so its type is open.
    PossibleExit,
    /// It is returned as an `Option`.
    OptionalExit,
    /// It is the value of a branching expression that a hook is waiting for.
    Relay(usize),
    /// It is the async block that the function returns.
    OwnFuture,
}

impl Body {
    pub(super) fn new(
        number: usize,
        mut survey: Survey,
        setup: Setup,
        context: &Context<'_>,
    ) -> Self {
        // The command has read the crate's own macros.
        survey.needs_guard |= survey.has_bare_log && !context.is_under_command()
            || context.macro_use.is_none() && survey.has_namesake_exit(context);
        Self {
            number,
            setup,
            survey,
            borrows: false,
            may_outlive_borrows: false,
            may_be_constant: false,
            traces_nones: false,
            uses_frame: false,
            has_polled: false,
            holds: Vec::new(),
            awaits: Vec::new(),
            shields: 0,
            breakables: Vec::new(),
            handlers: Vec::new(),
            depth: 0,
            arming: Vec::new(),
        }
    }

    pub(super) fn can_fail(&self) -> bool {
        self.setup.returns.can_fail()
    }

    /// Where its value goes.
    pub(super) fn sink(&self) -> Option<Sink> {
        (self.can_fail().then_some(Sink::Exit)).or(self.traces_nones.then_some(Sink::OptionalExit))
    }

    pub(super) fn has_guard(&self) -> bool {
        self.can_fail() && self.survey.needs_guard
    }

    pub(super) fn is_in_loop(&self) -> bool {
        self.breakables.iter().any(|breakable| breakable.is_loop)
    }
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        survey: Survey,
        setup: Setup,
        signature: &'a Signature,
        context: &'a Context<'a>,
        is_test: bool,
    ) -> Self {
        Self {
            context,
            signature,
            runtime_name: context.runtime_name(),
            is_test,
            plan: Plan::default(),
            scope: Scope::default(),
            body: Body::new(0, survey, setup, context),
            level: 0,
            counts: Counts::default(),
            skipped: 0,
            unsafety: usize::from(matches!(signature.safety, Safety::Unsafe(_))),
            numbering: Numbering::First,
            raising: None,
            asserted: None,
            demanded: None,
            bodies: HashMap::new(),
            lookalikes: HashSet::new(),
            macro_names: Vec::new(),
            secret_bindings: HashSet::new(),
            secret_sources: HashMap::new(),
            expects_lint: false,
            has_cfg: false,
            is_log_reported: false,
            has_two_meanings: &|_| false,
            macro_value: None,
            taken_macro: None,
        }
    }

    pub(super) fn finish(mut self) -> Option<(Plan, Vec<Step>)> {
        let prelude = self.prelude();
        self.scope.settle(&mut self.plan);
        for site in &mut self.plan.table.sites {
            site.row.flags |=
                Flags::LOOKALIKE.when(self.lookalikes.contains(&(site.row.body as usize)));
        }
        (self.counts.edits > 0 || !prelude.is_empty()).then_some((self.plan, prelude))
    }

    /// A number for a closure, an async block or a relay.
    pub(super) fn new_body(&mut self) -> usize {
        self.counts.bodies += 1;
        self.counts.bodies
    }

    /// A number for a generated variable.
    pub(super) fn new_local(&mut self) -> usize {
        self.counts.locals += 1;
        // Another attribute may yet make the function `async`.
        let may_move =
            self.body.setup.is_async || self.context.has_other_macro && self.body.survey.awaits > 0;
        self.plan
            .in_futures
            .extend(may_move.then_some(self.counts.locals));
        self.counts.locals
    }

    /// A hold that the body's prelude declares.
    pub(super) fn new_hold(&mut self) -> usize {
        let hold = self.new_local();
        self.body.holds.push(hold);
        hold
    }

    pub(super) fn add_site(
        &mut self,
        span: Span,
        action: Action,
        body: usize,
        source: &Source,
    ) -> usize {
        let index = self.plan.table.sites.len();
        let is_listed = action != Action::Relay || source.is_new;
        self.plan.table.sites.push(Site {
            span,
            call: source.call,
            numbering: if is_listed {
                self.numbering
            } else {
                Numbering::None
            },
            previous: source.previous,
            follows_handler: source.follows_handler,
            row: Row {
                action,
                origin: source.origin,
                flags: source.flags
                    | Flags::SKIPPED.when(self.skipped > 0)
                    | Flags::ASYNC.when(self.body.setup.is_async && action == Action::Exit),
                callee_name: source.callee_name,
                body: body as u32,
                from_body: source.from_body as u32,
                ..Row::default()
            },
        });
        if let Some(variable) = source.variable {
            self.scope.variables[variable].is_relied_on = true;
            self.scope.variables[variable].dependents.push(index);
        }
        self.plan
            .argument_sites
            .extend(source.arguments.map(|list| (list, index)));
        self.counts.edits += 1;
        index
    }

    /// Runs `walk` on code whose sites must not renumber the others.
    pub(super) fn numbered_later<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.numbering, Numbering::Later);
        let outcome = walk(self);
        self.numbering = outer;
        outcome
    }

    /// Runs `walk` on code that runs only after a test.
    pub(super) fn conditionally<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.body.depth += 1;
        let outcome = walk(self);
        self.body.depth -= 1;
        outcome
    }

    pub(super) fn site(&mut self, index: usize) -> &mut Site {
        &mut self.plan.table.sites[index]
    }

    pub(super) fn flag(&mut self, site: usize, flags: Flags) {
        self.site(site).row.flags |= flags;
    }

    pub(super) fn edit(&mut self, expr: &Expr, edit: Edit) {
        if !matches!(&edit, Edit::Before(steps) | Edit::Inside(steps) if steps.is_empty()) {
            self.counts.edits += 1;
            self.plan
                .expressions
                .entry(Node::of(expr))
                .or_default()
                .push(edit);
        }
    }

    /// Hooks a whole value. Lints ignore the hook.
    pub(super) fn hook(&mut self, expr: &Expr, hook: Hook) {
        self.edit(expr, Edit::Hook(hook, hygiene::near(shape::start(expr))));
    }

    /// Hooks a part of a larger expression, which must go on starting with a token of the user's.
    pub(super) fn hook_operand(&mut self, expr: &Expr, hook: Hook) {
        self.edit(expr, Edit::Hook(hook, self.user_span(expr)));
    }

    pub(super) fn user_span(&self, expr: &Expr) -> Span {
        hygiene::located_at(self.signature.fn_token.span, shape::start(expr))
    }

    /// Runs the setup of `source` before `expr`, which has all its hooks by now.
    pub(super) fn set_up(&mut self, expr: &Expr, source: Source) {
        for step in &source.setup {
            if let Step::Arguments(list) = step {
                self.hook_operand(expr, Hook::Passed(*list));
            }
        }
        self.edit(expr, Edit::Before(source.setup));
    }

    /// Gives `expr` a site whose hook only notes a failure. Its source is still to be set up.
    pub(super) fn take(
        &mut self,
        expr: &Expr,
        span: Span,
        action: Action,
        body: usize,
        source: &Source,
    ) -> Event {
        let event = source.event(self.add_site(span, action, body, source));
        let hook = Hook::Take(event.clone(), self.filters());
        self.hook_operand(expr, hook);
        event
    }

    /// The hook that gives `hold` the history of a value's error.
    pub(super) fn keeping(&mut self, event: Event, hold: usize) -> Hook {
        let frame = self.filters();
        Hook::Keep { event, frame, hold }
    }

    pub(super) fn start_block(&mut self, block: &Block, steps: Vec<Step>) {
        self.counts.edits += steps.len();
        self.plan
            .block_starts
            .entry(Node::of(block))
            .or_default()
            .splice(0..0, steps);
    }

    /// Runs `walk` under the attributes of a statement, an expression, an arm or a field.
    pub(super) fn attributed<T>(
        &mut self,
        attributes: &[Attribute],
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let skips = attributes
            .iter()
            .filter(|attribute| marks::is_skip(attribute, &self.runtime_name))
            .count();
        self.counts.edits += skips;
        self.skipped += skips;
        let outcome = walk(self);
        self.skipped -= skips;
        outcome
    }

    fn has_frame(&self) -> bool {
        let setup = &self.body.setup;
        setup.has_self
            || matches!(setup.returns, Returns::Declared { .. })
            || !self.context.filters.is_empty()
    }

    /// The frame of a hook that leaves the body.
    pub(super) fn leaving(&mut self) -> Frame {
        self.body.uses_frame = true;
        Frame {
            is_declared: self.has_frame(),
            is_blind: false,
            is_guarded: self.body.has_guard(),
        }
    }

    /// The frame of a hook that only needs the filters.
    pub(super) fn filters(&mut self) -> Frame {
        let is_declared = !self.context.filters.is_empty();
        self.body.uses_frame |= is_declared;
        Frame {
            is_declared,
            ..Frame::default()
        }
    }

    /// The steps that must start the body, now that it has been read.
    pub(super) fn prelude(&mut self) -> Vec<Step> {
        let body = &self.body;
        if !body.uses_frame && !body.has_polled && body.holds.is_empty() {
            return Vec::new();
        }
        let (output, may_probe) = match &body.setup.returns {
            Returns::Declared {
                output, may_probe, ..
            } => (Some(output.clone()), *may_probe),
            _ => (None, false),
        };
        let frame = FrameType {
            has_self: body.setup.has_self,
            output,
            may_probe,
        };
        vec![Step::Prelude(Prelude {
            frame: (body.uses_frame && self.has_frame()).then_some(frame),
            has_guard: body.uses_frame && body.has_guard(),
            has_polled: body.has_polled,
            holds: body.holds.clone(),
        })]
    }
}
