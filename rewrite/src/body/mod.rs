//! Rewriting the code of one function, with its closures and async blocks.
//!
//! Each hook names a site and a source. Where the source is a call, the hook comes straight after
//! it; where it is a variable, a hold carries the history from the call to the hook.

mod callee;
mod claim;
mod declare;
mod departure;
mod detour;
mod exit;
mod fallback;
mod frame;
mod handler;
mod hoist;
mod ignoring;
mod macros;
mod methods;
mod scope;
mod shortcut;
mod source;
mod statement;
mod subject;
mod walk;

use crate::items::Context;
use crate::survey::Survey;
use crate::table::{Action, Flag, Site, Table};
use crate::{ListedSite, emit, shape};
use departure::Temporaries;
use exit::Sink;
use proc_macro2::{Ident, Span, TokenStream};
use scope::{Scope, Variable};
use source::Source;
use syn::{Block, Expr, FnArg, Lifetime, ReceiverKind, Safety, Signature};

/// What a body returns.
pub(crate) enum Returns {
    /// Nothing that holds an error.
    Never,
    /// An `Option` that holds no `Result`, so that even `?` needs no hook.
    Option,
    /// A type that cannot be named, and may be a `Result`.
    Unknown,
    Declared {
        output: TokenStream,
        is_option: bool,
        /// What tells the runtime whether the error type has a `source()`.
        chain: TokenStream,
    },
}

pub(crate) struct Setup {
    pub(crate) returns: Returns,
    pub(crate) is_async: bool,
    pub(crate) has_self: bool,
    /// Exits tell the `__entry` guard whether they failed.
    pub(crate) reports: bool,
    /// The body settles its own type, and a `return` does just what its tail does.
    pub(crate) is_inferred: bool,
    /// Neither a `match` nor a `return` can go around the body and leave it as it was.
    pub(crate) keeps_tail: bool,
}

/// A function's own code, a closure or an async block: what `return` and `?` leave.
struct Body {
    /// 0 for the function's own.
    number: usize,
    setup: Setup,
    survey: Survey,
    /// It borrows the variables that it uses from outside.
    borrows: bool,
    /// It does so, and may be kept for longer than the expression that makes it.
    may_outlive_borrows: bool,
    uses_frame: bool,
    awaits_seen: usize,
    shields: usize,
    /// The loops and labelled blocks around, each with where its `break` values go.
    breakables: Vec<Breakable>,
    handlers: Vec<claim::Handling>,
    /// Declarations that wait for a place before the present statement.
    pending: Vec<TokenStream>,
    /// Whether they may go that far, rather than just around the hook.
    can_hoist: bool,
    /// Macro guards to arm before the nearest expression that is not a place.
    arming: Vec<(usize, TokenStream)>,
    /// The present expression may have to be a constant, so no guard is armed inside it.
    may_be_constant: bool,
    temporaries: Temporaries,
    /// The first site in the tail of the block that was rewritten last.
    first_tail_site: usize,
    dropping_outside: usize,
    parameters_drop: bool,
    /// The parameters are to be dropped before the guards are.
    watches_parameters: bool,
    has_departure: bool,
}

struct Breakable {
    label: Option<Lifetime>,
    is_loop: bool,
    sink: Option<Sink>,
}

pub(crate) struct Rewriter<'a> {
    context: &'a Context<'a>,
    runtime_name: String,
    signature: &'a Signature,
    listed: &'a mut Vec<ListedSite>,
    table: Table,
    scope: Scope,
    body: Body,
    level: usize,
    /// The last number given to a body, relay, key or hold.
    counter: usize,
    /// How many `skip`s are around.
    skipped: usize,
    unsafety: usize,
    /// How many calls have been seen that may look an error up or end the process.
    effects: usize,
    /// How many times the code has been changed.
    edits: usize,
    /// While a raised value is being read: the tracked variables that it mentions.
    raising: Option<Vec<usize>>,
    /// The oldest variable with a destructor that has been moved, since this was last reset.
    oldest_moved: usize,
    /// The same for one that has been used in any way.
    oldest_used: usize,
    /// Some closure, perhaps one from a macro, may give a `Result` without an event.
    has_untraced_closure: bool,
    /// The variables of [`Sink::ExitThrough`], where they are returned.
    returned_variables: Vec<Span>,
}

impl Body {
    fn new(number: usize, survey: Survey, setup: Setup) -> Self {
        Self {
            number,
            setup,
            survey,
            borrows: false,
            may_outlive_borrows: false,
            uses_frame: false,
            awaits_seen: 0,
            shields: 0,
            breakables: Vec::new(),
            handlers: Vec::new(),
            pending: Vec::new(),
            can_hoist: false,
            arming: Vec::new(),
            may_be_constant: false,
            temporaries: Temporaries::default(),
            first_tail_site: 0,
            dropping_outside: 0,
            parameters_drop: false,
            watches_parameters: false,
            has_departure: false,
        }
    }

    fn can_fail(&self) -> bool {
        matches!(
            self.setup.returns,
            Returns::Unknown | Returns::Declared { .. }
        )
    }

    fn has_guard(&self) -> bool {
        self.can_fail() && self.survey.needs_guard
    }

    fn is_in_loop(&self) -> bool {
        self.breakables.iter().any(|breakable| breakable.is_loop)
    }
}

/// A closure or async block that is about to be rewritten.
struct Inner {
    number: usize,
    is_async: bool,
    borrows: bool,
    /// It is run where it stands.
    is_immediate: bool,
    /// Its value is known to be a `Result`, or known to be none.
    can_fail: Option<bool>,
}

impl<'a> Rewriter<'a> {
    pub(crate) fn new(
        context: &'a Context<'a>,
        signature: &'a Signature,
        listed: &'a mut Vec<ListedSite>,
    ) -> Self {
        let setup = Setup {
            returns: Returns::Never,
            is_async: false,
            has_self: false,
            reports: false,
            is_inferred: false,
            keeps_tail: false,
        };
        Self {
            context,
            runtime_name: context.runtime_name(),
            signature,
            listed,
            table: Table::default(),
            scope: Scope::default(),
            body: Body::new(0, Survey::default(), setup),
            level: 0,
            counter: 0,
            skipped: 0,
            unsafety: usize::from(matches!(signature.safety, Safety::Unsafe(_))),
            effects: 0,
            edits: 0,
            raising: None,
            oldest_moved: usize::MAX,
            oldest_used: usize::MAX,
            has_untraced_closure: false,
            returned_variables: Vec::new(),
        }
    }

    /// Rewrites the function's own body. Returns the statements that must come before it.
    pub(crate) fn own_body(
        &mut self,
        block: &mut Block,
        survey: Survey,
        setup: Setup,
        may_rebind: bool,
    ) -> Vec<TokenStream> {
        self.body = Body::new(0, survey, setup);
        for input in &self.signature.inputs {
            match input {
                FnArg::Receiver(receiver) => {
                    let is_borrowed = matches!(receiver.kind, ReceiverKind::Reference(..));
                    self.body.parameters_drop |= !is_borrowed;
                    for name in ["self", "__self"] {
                        let variable = Variable {
                            is_borrowed,
                            drops: !is_borrowed,
                            ..Variable::default()
                        };
                        self.scope
                            .declare(&Ident::new(name, Span::call_site()), variable);
                    }
                }
                FnArg::Typed(input) => self.declare_parameter(&input.pat, Some(&input.ty)),
            }
        }
        self.body.dropping_outside = self.scope.dropping;
        self.body.watches_parameters = self.body.parameters_drop && may_rebind;
        let first_site = self.table.sites.len();
        if !self.own_future(block) {
            let sink = self.body.can_fail().then_some(Sink::Exit);
            self.body_block(block, sink);
        }
        let mut prelude = self.prelude();
        if self.rebinds_parameters() {
            prelude.extend(crate::parameters::rebindings(self.signature));
        } else if self.body.parameters_drop {
            self.flag_late_drops(first_site);
        }
        prelude
    }

    /// In a function that returns an async block and nothing else, that block's exits are its own.
    fn own_future(&mut self, block: &mut Block) -> bool {
        fn is_future(expr: &Expr) -> bool {
            match expr {
                Expr::Async(_) => true,
                Expr::Call(call) => {
                    matches!(&*call.func, Expr::Path(path) if shape::last_name(&path.path).is_some_and(|name| name == "pin"))
                        && call.args.len() == 1
                        && matches!(call.args[0], Expr::Async(_))
                }
                Expr::MethodCall(call) => {
                    call.method == "boxed" && matches!(*call.receiver, Expr::Async(_))
                }
                _ => false,
            }
        }
        let is_only_value = !self.body.survey.returns_early && !self.body.setup.is_async;
        if !is_only_value
            || !matches!(block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if is_future(tail))
        {
            return false;
        }
        self.body.setup.returns = Returns::Never;
        self.block(block, Some(Sink::OwnFuture));
        true
    }

    pub(crate) fn has_sites(&self) -> bool {
        !self.table.sites.is_empty()
    }

    pub(crate) fn has_edits(&self) -> bool {
        self.edits > 0
    }

    pub(crate) fn finish(mut self) -> Table {
        self.scope.settle(&mut self.table);
        if self.has_untraced_closure {
            let inner_exits = self
                .table
                .sites
                .iter_mut()
                .filter(|site| site.action == Action::Exit && site.body != 0);
            inner_exits.for_each(|site| site.flag(Flag::Lookalike));
        }
        self.table
    }

    /// Runs `rewrite` inside a closure or async block. Returns the statements that must start it.
    fn inner_body(
        &mut self,
        inner: Inner,
        survey: Survey,
        rewrite: impl FnOnce(&mut Self, Option<Sink>),
    ) -> Vec<TokenStream> {
        let may_fail =
            survey.fails || survey.succeeds || survey.returns_call && !survey.returns_plain;
        let returns = if inner.can_fail.unwrap_or(may_fail) {
            Returns::Unknown
        } else {
            Returns::Never
        };
        // Its errors would leave no event, yet its type has the same name as the closures that do.
        self.has_untraced_closure |=
            inner.can_fail.is_none() && !may_fail && survey.returns_place && !survey.returns_plain;
        let has_self = inner.number == 0 && self.body.setup.has_self;
        let mut body = Body::new(
            inner.number,
            survey,
            Setup {
                returns,
                is_async: inner.is_async,
                has_self,
                reports: false,
                is_inferred: true,
                keeps_tail: false,
            },
        );
        body.borrows = inner.borrows;
        body.may_outlive_borrows =
            inner.borrows && !inner.is_immediate || self.body.may_outlive_borrows;
        body.dropping_outside = self.scope.dropping;

        let outer = std::mem::replace(&mut self.body, body);
        let (mark, raising) = (self.scope.mark(), self.raising.take());
        self.level += 1;
        let first_site = self.table.sites.len();
        let owns_captures =
            self.captures(|this| rewrite(this, this.body.can_fail().then_some(Sink::Exit)));
        if owns_captures || self.body.parameters_drop {
            self.flag_late_drops(first_site);
        }
        let prelude = self.prelude();
        self.level -= 1;
        self.scope.close(mark);
        (self.body, self.raising) = (outer, raising);
        prelude
    }

    fn next_number(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    fn new_local(&mut self, stem: &str) -> Ident {
        let number = self.next_number();
        emit::local(&format!("__{stem}{number}"))
    }

    /// Adds a row to the table.
    fn add_site(&mut self, span: Span, action: Action, body: usize, source: &Source) -> usize {
        let index = self.table.sites.len();
        let mut site = Site {
            span,
            action,
            body,
            from: source.from.clone(),
        };
        if self.skipped > 0 {
            site.flag(Flag::Skipped);
        }
        if let Some(variable) = source.variable {
            self.scope.variables[variable].dependents.push(index);
        }
        self.table.sites.push(site);
        self.edits += 1;
        index
    }

    /// The start of `expr` as a span of the user's, even if a generated token stands there by now.
    fn user_span(&self, expr: &Expr) -> Span {
        crate::hygiene::located_at(self.signature.fn_token.span, shape::start(expr))
    }

    /// Wraps `expr` in a hook that only notes a failure.
    fn note(
        &mut self,
        expr: &mut Expr,
        span: Span,
        action: Action,
        body: usize,
        source: &Source,
    ) -> usize {
        let site = self.add_site(span, action, body, source);
        emit::operand_hook(
            expr,
            "note",
            self.user_span(expr),
            &[source.argument(), self.locator(site)],
        );
        site
    }
}
