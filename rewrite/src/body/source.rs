//! Working out where the error of an expression comes from.

use super::Rewriter;
use super::exit::Sink;
use super::scope::{Content, Tracked};
use super::walk::{Use, called_name, is_look_up};
use crate::known;
use crate::shape::{self, Variant};
use crate::table::{Action, Flag, Origin, Provenance};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::Expr;

#[derive(Clone, Default)]
pub(super) struct Source {
    pub(super) from: Provenance,
    argument: Option<Argument>,
    /// The variable that the error is taken from.
    pub(super) variable: Option<usize>,
    /// Declarations that must go just around the hook.
    pub(super) confined: Vec<TokenStream>,
    /// The variable that says when an adapter began to run other code.
    pub(super) detour: Option<Ident>,
}

/// What the hook is given.
#[derive(Clone)]
enum Argument {
    /// A variable whose type names the callee.
    Key(Ident),
    Expression(TokenStream),
}

impl Source {
    pub(super) fn new(origin: Origin, argument: Option<TokenStream>) -> Self {
        Self {
            from: Provenance {
                origin,
                ..Provenance::default()
            },
            argument: argument.map(Argument::Expression),
            ..Self::default()
        }
    }

    pub(super) fn keyed(origin: Origin, key: Ident) -> Self {
        Self {
            argument: Some(Argument::Key(key)),
            ..Self::new(origin, None)
        }
    }

    pub(super) fn unknown() -> Self {
        Self::new(Origin::Unknown, None)
    }

    pub(super) fn stored() -> Self {
        Self::new(Origin::Stored, None)
    }

    pub(super) fn held(hold: &Ident, handler: Option<usize>) -> Self {
        let mut source = if super::shortcut::is_no_hold(hold) {
            Self::new(Origin::Held, None).with(Flag::Adjacent)
        } else {
            Self::new(Origin::Held, Some(quote!(&#hold)))
        };
        source.from.handler = handler;
        source
    }

    /// Prefers the open exit of a closure or relay to any other origin.
    pub(super) fn or_from_body(mut self, body: usize) -> Self {
        self.from.from_body = body;
        self
    }

    pub(super) fn with(mut self, flag: Flag) -> Self {
        self.from.flags.push(flag);
        self
    }

    /// For a hook that comes after more of the user's code. A key's type may name the lifetimes of
    /// the call's borrows, so it is made anew: while it has no value in use, they are free to end.
    pub(super) fn delayed(mut self) -> Self {
        if let Some(Argument::Key(key)) = &self.argument {
            let renewed = quote!({ #key = __sc::Callee::NEW; #key });
            self.argument = Some(Argument::Expression(renewed));
        }
        self
    }

    pub(super) fn argument(&self) -> TokenStream {
        let argument = match &self.argument {
            Some(Argument::Key(key)) => quote!(#key),
            Some(Argument::Expression(tokens)) => tokens.clone(),
            None => quote!(()),
        };
        match &self.detour {
            Some(start) => quote!((#argument, #start)),
            None => argument,
        }
    }

    /// Whether the value may come from storage or another thread.
    pub(super) fn may_be_sent(&self) -> bool {
        self.from.origin == Origin::Stored || self.from.flags.contains(&Flag::Awaited)
    }

    /// Whether an earlier event may be waiting for a site to take its error.
    pub(super) fn is_open(&self) -> bool {
        self.from.from_body != 0
            || matches!(
                self.from.origin,
                Origin::Call | Origin::Method | Origin::Unknown | Origin::Macro
            )
    }
}

impl Rewriter<'_> {
    /// Rewrites an expression whose value a hook is about to take, and says where its error comes from.
    pub(super) fn source(&mut self, expr: &mut Expr) -> Source {
        let marks = self.marks(shape::attributes(expr));
        self.attributed(marks, |this| this.unmarked_source(expr))
    }

    fn unmarked_source(&mut self, expr: &mut Expr) -> Source {
        match expr {
            Expr::Paren(inner) => self.source(&mut inner.expr),
            Expr::Cast(cast) => self.source(&mut cast.expr),
            _ if shape::branches(expr) || self.is_select(expr) => {
                let relay = self.next_number();
                self.leaf_or_branches(expr, Sink::Relay(relay));
                Source::unknown().or_from_body(relay)
            }
            _ if is_look_up(expr) => {
                // If it gives an error, it is a function of the user's with the same name.
                self.look_up(expr);
                Source::unknown()
            }
            Expr::Path(_) => self.variable_source(expr),
            Expr::Call(call) => match shape::built_variant(call) {
                Some(Variant::Err) => self.raised(&mut call.args[0]),
                _ if shape::is_constructor(call) && !self.is_local(&call.func) => {
                    self.call_parts(call);
                    // Only these names can build a `Result`; other capitals may be a function's.
                    match called_name(call).as_deref() {
                        Some("Ok" | "Err" | "Some" | "Ready") => Source::default(),
                        _ => Source::unknown(),
                    }
                }
                _ => self.call_source(expr),
            },
            Expr::MethodCall(_) => self.method_source(expr),
            Expr::Await(future) => {
                let source = self.future_source(&mut future.base);
                self.awaited();
                source.with(Flag::Awaited)
            }
            Expr::Macro(call) => {
                let is_try =
                    known::macro_kind(&known::macro_name(&call.mac)) == known::MacroKind::Try;
                self.macro_expression(expr);
                if is_try {
                    Source::stored()
                } else {
                    Source::unknown()
                }
            }
            _ => {
                self.walk(expr, Use::Move);
                if matches!(expr, Expr::Binary(_)) {
                    Source::unknown()
                } else {
                    Source::stored()
                }
            }
        }
    }

    /// The variable of this name, if this body can use its hold.
    pub(super) fn tracked(&self, name: &Ident) -> Option<(usize, Tracked)> {
        let id = self.scope.find(&name.to_string())?;
        let variable = &self.scope.variables[id];
        Some((
            id,
            variable
                .tracked
                .clone()
                .filter(|_| variable.level == self.level)?,
        ))
    }

    pub(super) fn held_source(&self, id: usize) -> Option<Source> {
        let variable = &self.scope.variables[id];
        let tracked = variable
            .tracked
            .as_ref()
            .filter(|_| variable.level == self.level)?;
        Some(Source {
            variable: Some(id),
            ..Source::held(&tracked.hold, tracked.handler)
        })
    }

    pub(super) fn variable_source(&mut self, expr: &Expr) -> Source {
        let Some(id) = self.scope.named_by(expr) else {
            let is_constant = matches!(shape::peel(expr), Expr::Path(path) if shape::last_name(&path.path).is_some_and(|name| !shape::is_variable(name)));
            return if is_constant {
                Source::default()
            } else {
                Source::stored()
            };
        };
        self.note_use(id, Use::Move);
        let variable = &mut self.scope.variables[id];
        variable.is_mentioned = true;
        if variable
            .tracked
            .as_ref()
            .is_some_and(|tracked| tracked.content == Content::Result)
            && variable.level == self.level
        {
            return self.held_source(id).unwrap_or_default();
        }
        variable.escapes = true;
        if variable.is_parameter {
            Source::new(Origin::Argument, None)
        } else {
            Source::stored()
        }
    }

    /// Rewrites the `e` of `Err(e)`.
    pub(super) fn raised(&mut self, error: &mut Expr) -> Source {
        let stored = self.stored_error(error);
        let source = self.derived(error, |this, error| this.consumed([error], Self::value));
        if source.variable.is_some() {
            return source;
        }
        stored.unwrap_or_else(|| self.fresh())
    }

    /// A new error, which continues the history of the one being handled, if any.
    pub(super) fn fresh(&mut self) -> Source {
        let Some(handling) = self.body.handlers.last_mut() else {
            return Source::default();
        };
        handling.is_used = true;
        Source::held(&handling.hold, Some(handling.site)).with(Flag::Replaced)
    }

    /// The source of an error that existed before this expression, if that is what it looks like.
    fn stored_error(&self, error: &Expr) -> Option<Source> {
        match shape::peel(error) {
            Expr::MethodCall(call) if known::fetches_stored(&call.method.to_string()) => {
                Some(Source::stored())
            }
            Expr::MethodCall(call) if call.method == "clone" => self.stored_error(&call.receiver),
            Expr::MethodCall(call) if call.method == "into" => self
                .stored_error(&call.receiver)
                .map(|source| source.with(Flag::Converted)),
            Expr::Call(call)
                if matches!(called_name(call).as_deref(), Some("take" | "replace")) =>
            {
                Some(Source::stored())
            }
            Expr::Macro(_) => None,
            place if shape::is_place(place) => {
                let root = shape::place_root(place);
                let variable = root
                    .and_then(|root| self.scope.find(&root.to_string()))
                    .map(|id| &self.scope.variables[id]);
                match (variable, shape::as_name(place)) {
                    (Some(variable), Some(_)) if variable.is_fresh && !variable.is_mutable => None,
                    (Some(variable), Some(_)) if variable.is_parameter => {
                        Some(Source::new(Origin::Argument, None))
                    }
                    (None, _) if matches!(place, Expr::Path(_)) => None,
                    _ => Some(Source::stored()),
                }
            }
            _ => None,
        }
    }

    /// Runs `rewrite` on a value, and finds the caught error that it is made from, if any.
    pub(super) fn derived(
        &mut self,
        value: &mut Expr,
        rewrite: impl FnOnce(&mut Self, &mut Expr),
    ) -> Source {
        let is_bare = shape::as_name(value).is_some();
        let mut has_other_value = matches!(shape::peel(value), Expr::Call(call) if matches!(called_name(call).as_deref(), Some("replace" | "take")));
        let mut named_values = Vec::new();
        shape::for_each_leaf(value, &mut |leaf| {
            if self.stored_error(leaf).is_some() {
                named_values.push(self.scope.named_by(leaf));
            }
        });
        let outer = self.raising.replace(Vec::new());
        rewrite(self, value);
        let mentioned = std::mem::replace(&mut self.raising, outer).unwrap_or_default();
        // What a block declared is out of scope here, and so is its hold.
        let mentioned: Vec<usize> = mentioned
            .into_iter()
            .filter(|&id| self.scope.is_visible(id))
            .collect();
        let Some(mut source) = mentioned.last().and_then(|&id| self.held_source(id)) else {
            return Source::default();
        };

        let hold = |id: usize| {
            self.scope.variables[id]
                .tracked
                .as_ref()
                .map(|tracked| &tracked.hold)
        };
        let id = mentioned[mentioned.len() - 1];
        has_other_value |= shape::branches(shape::peel(value))
            && named_values.iter().any(|&named| named != Some(id));
        if has_other_value || mentioned.iter().any(|&other| hold(other) != hold(id)) {
            source = source.with(Flag::Loose);
        }
        let is_whole = self.scope.variables[id]
            .tracked
            .as_ref()
            .is_some_and(|tracked| tracked.content == Content::Error);
        if is_bare && is_whole {
            source
        } else {
            source.with(Flag::Converted)
        }
    }

    /// Hands the error of `expr` to a later site of the same expression.
    pub(super) fn relay(&mut self, expr: &mut Expr, span: Span, source: Source) -> Source {
        let relay = self.next_number();
        self.note(shape::peel_mut(expr), span, Action::Relay, relay, &source);
        Source::unknown().or_from_body(relay)
    }
}
