//! Macros that may return an error from their own body, which a guard on the function then sees.

use super::planner::Planner;
use super::scope::Content;
use super::source::Source;
use crate::known::{self, MacroKind};
use crate::plan::{Since, Step};
use crate::{shape, survey};
use proc_macro2::TokenStream;
use quote::ToTokens;
use smartcatch_protocol::{Flags, Origin, name_hash};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Macro, Token};

impl Planner<'_> {
    /// Arms the guard with a site for this macro.
    pub(super) fn guard(&mut self, call: &Macro, kind: MacroKind, mentioned: &[usize]) {
        let may_raise = matches!(
            kind,
            MacroKind::Unknown | MacroKind::Raises | MacroKind::Logs
        );
        let may_call = kind != MacroKind::Raises || shape::has_exit(&call.tokens);
        let (held, flags) = match mentioned
            .last()
            .and_then(|&id| Some((id, self.since_of(id)?)))
        {
            Some((id, since)) => {
                self.scope.variables[id].is_relied_on = true;
                let is_error = may_raise
                    && self
                        .tracked(id)
                        .is_some_and(|tracked| tracked.content != Content::Result);
                let since = if is_error && !self.may_choose_other(call, id) {
                    since
                } else {
                    Since::Doubted(Box::new(since))
                };
                (since, Flags::CONVERTED.when(is_error))
            }
            None if may_raise => {
                let handled = self.fresh();
                let older = Flags::MAYBE_KEPT.when(self.is_given_kept_error(call, kind))
                    | self.caught_earlier(self.carried_by_input(&call.tokens));
                (handled.since, handled.flags | older)
            }
            None => (Since::None, Flags::NONE),
        };
        let continues_error = flags.has(Flags::CONVERTED | Flags::REPLACED);
        let held = if continues_error && may_call && self.is_given_call(call, mentioned) {
            Since::Doubted(Box::new(held))
        } else {
            held
        };
        let may_await = self.body.setup.is_async && survey::may_await(call);
        // `ensure!` may still be armed when its future is cancelled.
        let only_raises = kind == MacroKind::Raises
            && (!self.body.setup.is_async || known::macro_name(call) == "bail");
        let flags = flags
            | Flags::CALLBACK.when(may_call)
            | Flags::RAISES.when(only_raises)
            | Flags::STALE_MARK.when(may_await);
        let (callee_name, receiver) = sole_callee(&call.tokens)
            .map_or((0, Flags::NONE), |(name, receiver)| {
                (name_hash(&name), receiver)
            });
        let source = Source {
            callee_name,
            ..Source::new(Origin::Macro).with(receiver)
        };
        let site = self.exit_site(call.path.span(), &source.with(flags));
        self.body.uses_frame = true;
        self.body.arming.push(Step::Enter {
            site,
            held,
            may_call,
            may_await,
        });
    }

    /// Whether a macro may pass on the error of a call in its input, which leaves no event if it is
    /// untraced. What a message has a place for is only formatted.
    fn is_given_call(&self, call: &Macro, errors: &[usize]) -> bool {
        let Some(operands) = operands_of(call) else {
            return true;
        };
        let mut places = 0;
        operands
            .iter()
            .map(shape::peel)
            .any(|operand| match operand {
                Expr::Lit(text) if places == 0 => {
                    let all = shape::placeholders(&text.to_token_stream().to_string());
                    places = all
                        .iter()
                        .filter(|name| name.chars().all(|letter| letter.is_ascii_digit()))
                        .count();
                    false
                }
                _ if places > 0 => {
                    places -= 1;
                    false
                }
                Expr::Call(call) => !shape::is_constructor(call),
                Expr::MethodCall(call) => {
                    let root = self.scope.root_of(&call.receiver);
                    let converts =
                        call.method == "into" || known::returns_no_result(&call.method.to_string());
                    !(converts && root.is_some_and(|id| errors.contains(&id)))
                }
                place if shape::is_place(place) => false,
                Expr::Macro(inner) => self.is_given_call(&inner.mac, errors),
                _ => !shape::is_no_result(operand),
            })
    }

    /// Whether a macro that is given the error in a variable may return another that it is given too.
    fn may_choose_other(&self, call: &Macro, id: usize) -> bool {
        let own = self.tracked(id).map(|tracked| &tracked.held.since);
        let errors = self.carried_by_input(&call.tokens);
        errors.iter().any(|error| Some(error) != own)
            || sole_error(call)
                .filter(|error| !matches!(error, Expr::Lit(_)))
                .is_some_and(|error| self.doubt_about(&error, &[id]).has(Flags::DOUBTFUL))
    }

    /// Whether a macro that may return an error is given one that existed before, and no message.
    fn is_given_kept_error(&self, call: &Macro, kind: MacroKind) -> bool {
        let Some(error) = sole_error(call) else {
            return false;
        };
        // Another macro may as well be given a token or a position.
        let may_be_error = kind == MacroKind::Raises
            || self
                .scope
                .root_of(&error)
                .is_some_and(|id| self.scope.variables[id].may_be_error);
        may_be_error && self.may_be_kept(&error)
    }
}

fn operands_of(call: &Macro) -> Option<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated).ok()
}

/// The name of the function or method, and what its receiver is, if a macro's input is one call.
fn sole_callee(input: &TokenStream) -> Option<(String, Flags)> {
    let mut expr: Expr = syn::parse2(input.clone()).ok()?;
    loop {
        expr = match expr {
            Expr::Call(call) if shape::is_constructor(&call) => return None,
            Expr::Call(call) => return Some((shape::called_name(&call)?, Flags::NONE)),
            Expr::MethodCall(call) => {
                let is_own = shape::as_name(&call.receiver).is_some_and(|name| name == "self");
                let receiver = if is_own {
                    Flags::ON_SELF
                } else {
                    Flags::ON_OTHER
                };
                return Some((call.method.to_string(), receiver));
            }
            Expr::Await(syn::ExprAwait { base: inner, .. })
            | Expr::Group(syn::ExprGroup { expr: inner, .. }) => *inner,
            _ => return None,
        };
    }
}

/// The only operand of a macro, apart from the condition of `ensure!`.
fn sole_error(call: &Macro) -> Option<Expr> {
    let conditions = usize::from(known::macro_name(call) == "ensure");
    let operands = operands_of(call).filter(|all| all.len() == conditions + 1)?;
    operands.into_iter().last()
}
