//! Both ends of an [`Offer`]: the call of a macro, and the plan for what it expands to.

use super::handler::extends_temporary;
use super::planner::{Breakable, Handling, Planner, Setup, Sink};
use super::returns::Returns;
use super::scope::{Content, Holding, Tracked, Variable};
use super::source::{Held, Source};
use crate::context::Context;
use crate::known::{self, MacroKind, MethodKind};
use crate::offer::{Lent, Offer};
use crate::plan::{Node, Plan, Since, Step};
use crate::shape::{self, Variant};
use crate::survey::Survey;
use crate::{hygiene, namesakes};
use proc_macro2::{Ident, Span};
use smartcatch_protocol::{Action, Flags, name_hash};
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::{Block, Expr, Macro, Signature, Stmt};

/// One statement of a macro's body.
pub(crate) struct Expansion<'a> {
    pub(crate) offer: &'a Offer,
    /// The body's brackets.
    pub(crate) span: Span,
    /// The variables of the statements before it.
    pub(crate) declared: Vec<Ident>,
    /// Its value is the macro's.
    pub(crate) is_value: bool,
    pub(crate) has_two_meanings: &'a dyn Fn(&str) -> bool,
}

/// A struct of `bool`s that travels in an offer as one number.
macro_rules! facts {
    ($(#[$doc:meta])* $name:ident { $($fact:ident),* $(,)? }) => {
        $(#[$doc])*
        struct $name {
            $($fact: bool),*
        }

        impl $name {
            fn pack(self) -> u32 {
                let facts = [$(self.$fact),*].into_iter().rev();
                facts.fold(0, |bits, fact| bits << 1 | u32::from(fact))
            }

            fn unpack(bits: u32) -> Self {
                let [$($fact),*] = std::array::from_fn(|index| bits >> index & 1 == 1);
                Self { $($fact),* }
            }
        }
    };
}

facts! {
    /// What is known where a macro is called.
    CallFacts {
        can_fail, is_async, borrows, may_outlive_borrows, may_return_closure, is_test, is_unsafe,
        is_taken, is_log_reported, is_probe, is_secret,
    }
}

facts! {
    /// What is known of a variable that the macro may use.
    VariableFacts {
        is_own, is_reference, is_value, is_result, is_error, is_handler, is_suspected, is_mutable,
        is_parameter, is_borrowed, is_plain, may_be_text, is_stream, is_secret,
    }
}

/// What a site's row has for the macro that it takes its error from.
pub(super) fn callee_name(call: &Macro) -> u32 {
    name_hash(&format!("{}!", namesakes::true_name(call)))
}

impl Planner<'_> {
    /// Lets the body of the macro be traced, if the command has prepared it.
    pub(super) fn offer(&mut self, call: &Macro, kind: MacroKind) {
        if !self.context.is_under_command() || self.skipped > 0 || self.body.may_be_constant {
            return;
        }
        let mut given = BTreeSet::new();
        shape::any_variable_name(&call.tokens, &mut |name| {
            given.extend(self.scope.find(&name));
            false
        });
        let others = (self.macro_names.iter()).filter_map(|name| self.scope.find(name));
        let named: BTreeSet<usize> = others.chain(given.iter().copied()).collect();
        let mut events = Vec::new();
        let mut lend = |this: &mut Self, since: Since| {
            let name = hygiene::local(&format!("__lent{}", this.new_local()));
            events.push((name.clone(), since));
            name
        };
        let mut variables = Vec::new();
        for id in named {
            let since = self.since_of(id).filter(|_| given.contains(&id));
            variables.push(Lent {
                name: self.scope.names[id].to_string(),
                facts: self.facts_of(id, given.contains(&id)).pack(),
                event: since.map(|since| lend(self, since)),
            });
        }
        let handling = self.body.handlers.last().filter(|handling| {
            self.body.can_fail()
                && (handling.probe_depth).is_none_or(|depth| depth == self.body.depth)
        });
        let facts = CallFacts {
            can_fail: self.body.can_fail(),
            is_async: self.body.setup.is_async,
            borrows: self.body.borrows,
            may_outlive_borrows: self.body.may_outlive_borrows,
            may_return_closure: self.may_return_closure(),
            is_test: self.is_test,
            is_unsafe: self.unsafety > 0,
            is_taken: self.taken_macro == Some(Node::of(call)),
            is_log_reported: self.is_log_reported || kind == MacroKind::Logs,
            is_probe: handling.is_some_and(|handling| handling.probe_depth.is_some()),
            is_secret: self.names_secret(&call.tokens),
        };
        let handled = handling.map(|handling| handling.held.since.clone());
        let offer = Offer {
            name: namesakes::true_name(call),
            function: self.context.name_of(self.signature),
            place: (self.context.macro_use.as_ref()).map_or(call.path.span(), |(_, place)| *place),
            facts: facts.pack(),
            handled: handled.map(|since| lend(self, since)),
            variables,
        };
        self.body.arming.push(Step::Offer(offer, events));
    }

    /// A variable that is not `given` may be another than the one that the macro's rules name.
    fn facts_of(&self, id: usize, is_given: bool) -> VariableFacts {
        let variable = &self.scope.variables[id];
        let tracked = variable.tracked.as_ref();
        let has = |content| tracked.is_some_and(|tracked| tracked.content == content);
        VariableFacts {
            is_own: variable.level == self.level,
            is_reference: variable.holding == Holding::Reference,
            is_value: variable.holding == Holding::Value,
            is_result: has(Content::Result),
            is_error: has(Content::Error),
            is_handler: tracked.is_some_and(|tracked| tracked.held.is_handler),
            is_suspected: variable.is_suspected || !is_given,
            is_mutable: variable.is_mutable,
            is_parameter: variable.is_parameter,
            is_borrowed: variable.is_borrowed,
            is_plain: variable.is_plain,
            may_be_text: variable.may_be_text,
            is_stream: variable.is_stream,
            is_secret: variable.is_secret,
        }
    }

    fn declare_lent(&mut self, lent: &Lent) {
        let facts = VariableFacts::unpack(lent.facts);
        let tracked = lent.event.clone().map(|event| Tracked {
            content: match (facts.is_result, facts.is_error) {
                (true, _) => Content::Result,
                (_, true) => Content::Error,
                _ => Content::Derived,
            },
            held: Held {
                since: Since::Lent(event),
                is_handler: facts.is_handler,
            },
        });
        let variable = Variable {
            level: usize::from(facts.is_own),
            holding: match (facts.is_reference, facts.is_value) {
                (true, _) => Holding::Reference,
                (_, true) => Holding::Value,
                _ => Holding::Unknown,
            },
            tracked,
            is_suspected: facts.is_suspected,
            is_mutable: facts.is_mutable,
            is_parameter: facts.is_parameter,
            is_borrowed: facts.is_borrowed,
            is_plain: facts.is_plain,
            may_be_text: facts.may_be_text,
            is_stream: facts.is_stream,
            is_secret: facts.is_secret,
            ..Variable::default()
        };
        let name = match lent.name.strip_prefix("r#") {
            Some(name) => Ident::new_raw(name, Span::call_site()),
            None => Ident::new(&lent.name, Span::call_site()),
        };
        self.scope.declare(&name, variable);
        self.macro_names
            .extend(facts.is_suspected.then(|| lent.name.clone()));
    }
}

/// Plans a `block` that has nothing but the statement's expression.
pub(crate) fn plan_expansion(
    block: &Block,
    expansion: &Expansion<'_>,
    context: &Context<'_>,
) -> Option<(Plan, Vec<Step>)> {
    let [Stmt::Expr(expr, _)] = &block.stmts[..] else {
        return None;
    };
    let offer = expansion.offer;
    let facts = CallFacts::unpack(offer.facts);
    let output = facts
        .may_return_closure
        .then(|| quote::quote!(-> impl Sized));
    let mut signature: Signature = syn::parse_quote!(fn body() #output);
    signature.fn_token.span = expansion.span;
    let mut survey = Survey::of_block(block);
    // The function's guard sees what leaves through further macros.
    survey.needs_guard = false;
    let setup = Setup {
        returns: if facts.can_fail {
            Returns::Unknown
        } else {
            Returns::Never
        },
        is_async: facts.is_async || shape::has_word(&quote::quote!(#expr), &["await"]),
        has_self: false,
    };
    // The caller may await later, and the call may be in a loop.
    survey.awaits += usize::from(setup.is_async);
    let mut planner = Planner::new(survey, setup, &signature, context, facts.is_test);
    // The first row has no event. It ends the traces that end in the macro.
    planner.add_site(offer.place, Action::Keep, 0, &Source::default());
    planner.counts.edits = 0;
    planner.body.breakables.push(Breakable {
        label: None,
        is_loop: true,
        sink: None,
    });
    (planner.body.borrows, planner.body.may_outlive_borrows) =
        (facts.borrows, facts.may_outlive_borrows);
    (planner.level, planner.unsafety) = (1, usize::from(facts.is_unsafe));
    planner.is_log_reported = facts.is_log_reported;
    planner.has_two_meanings = expansion.has_two_meanings;
    (offer.variables.iter()).for_each(|lent| planner.declare_lent(lent));
    for name in &expansion.declared {
        let variable = Variable {
            level: 1,
            is_secret: facts.is_secret,
            ..Variable::default()
        };
        planner.scope.declare(name, variable);
    }
    planner
        .body
        .handlers
        .extend(offer.handled.clone().map(|event| Handling {
            held: Held {
                since: Since::Lent(event),
                is_handler: true,
            },
            is_used: false,
            probe_depth: facts.is_probe.then_some(0),
        }));
    let value = (expansion.is_value
        && (facts.is_taken || may_make_error(expr))
        && !extends_temporary(expr))
    .then(|| planner.new_body());
    planner.macro_value = value;
    planner.find_secrets(block);
    planner.flow(expr, value.map(Sink::Relay));

    for (name, variable) in (planner.scope.names.iter()).zip(&mut planner.scope.variables) {
        variable.is_tainted |=
            variable.tracked.is_some() && (expansion.has_two_meanings)(&name.to_string());
    }
    for site in &mut planner.plan.table.sites {
        let (body, row) = (site.row.body as usize, &mut site.row);
        if row.action == Action::Exit && body == 0 || Some(body) == value {
            (row.action, row.flags) = (Action::Exit, row.flags | Flags::LEAVES_MACRO);
        } else if row.action == Action::Exit {
            // The function's own closures have the same type name.
            row.flags |= Flags::LOOKALIKE;
        }
    }
    planner.finish()
}

/// Whether `value` is plainly a `Result` whose error may be made or changed here.
fn may_make_error(value: &Expr) -> bool {
    let mut makes_error = false;
    shape::for_each_leaf(value, &mut |leaf| {
        makes_error |= match leaf {
            Expr::MethodCall(call) => matches!(
                known::kind_of(call),
                MethodKind::Wraps | MethodKind::MapsError | MethodKind::Raises
            ),
            other => shape::is_variant(other, Variant::Err),
        }
    });
    makes_error
}
