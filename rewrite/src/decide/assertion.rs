//! Assertions about a `Result`: if one fails, the error in it is reported.
//!
//! ```text
//! assert!(load().is_ok())    { let a = asserting(NONE); assert!(asserted(load(), ..).is_ok()) }
//! ```

use super::planner::Planner;
use super::scope::{Content, Use};
use super::scrutinee::result_variant;
use crate::known::{self, MacroKind};
use crate::macro_input::parse_operands;
use crate::pieces::Piece;
use crate::plan::{Dropping, Edit, Hook, Node, Since, Step};
use crate::table::Numbering;
use crate::{namesakes, shape};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use smartcatch_protocol::{Action, name_hash};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Macro, Pat, Path};

impl Planner<'_> {
    /// Runs `walk` on an operand of the assertion `expr`.
    pub(super) fn assertion(&mut self, expr: &Expr, walk: impl FnOnce(&mut Self)) {
        let first_site = self.plan.table.sites.len();
        walk(self);
        if self.plan.table.sites[first_site..]
            .iter()
            .any(|site| site.row.action == Action::Discard)
        {
            self.edit(expr, Edit::Before(vec![Step::Asserting(Since::None)]));
        }
    }

    /// Says that an assertion is about the first caught error that it names.
    pub(super) fn asserted_error(&mut self, expr: &Expr, call: &Macro, kind: MacroKind) {
        if !matches!(kind, MacroKind::Assert | MacroKind::Expressions)
            || !known::macro_name(call).contains("assert")
        {
            return;
        }
        let mut since = None;
        shape::any_variable_name(&call.tokens, &mut |name| {
            let is_error = |&id: &usize| {
                self.tracked(id)
                    .is_some_and(|own| own.content != Content::Result)
            };
            since = self
                .scope
                .find(&name)
                .filter(is_error)
                .and_then(|id| self.since_of(id));
            since.is_some()
        });
        self.edit(
            expr,
            Edit::Before(Vec::from_iter(since.map(Step::Asserting))),
        );
    }

    /// Watches a macro such as `assert_matches!(load(), Ok(_))` from outside, since it may quote its input.
    pub(super) fn unknown_assertion(&mut self, call: &Macro) {
        let name = namesakes::true_name(call);
        let has_word = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
        let is_about_result =
            has_word(&["ok", "err", "error"]) || shape::has_word(&call.tokens, &["Ok", "Err"]);
        if !has_word(&["assert"])
            || !is_about_result
            || self.skipped > 0
            || shape::has_exit(&call.tokens)
        {
            return;
        }
        let first = |input: ParseStream<'_>| {
            let operand = input.parse::<Expr>()?;
            input.parse::<TokenStream>().map(|_| operand)
        };
        let first = first.parse2(call.tokens.clone()).ok();
        let mut operand = first.as_ref().map(shape::peel);
        while let Some(
            Expr::Reference(syn::ExprReference { expr: inner, .. })
            | Expr::Await(syn::ExprAwait { base: inner, .. })
            | Expr::Let(syn::ExprLet { expr: inner, .. }),
        ) = operand
        {
            operand = Some(shape::peel(inner));
        }
        let since = operand.and_then(|operand| self.since_of(self.scope.named_by(operand)?));
        let callee = match operand {
            Some(Expr::Call(call)) => shape::called_name(call),
            Some(Expr::MethodCall(call)) => Some(call.method.to_string()),
            _ => None,
        };
        self.body.arming.extend([
            Step::BeginAssertion(
                since.unwrap_or_default(),
                callee.as_deref().map_or(0, name_hash),
            ),
            Step::EndAssertion { is_now: false },
        ]);
    }

    pub(super) fn condition(&mut self, condition: &Expr) {
        let outer = self.asserted.replace(Node::of(shape::peel(condition)));
        self.place(condition, Use::Read);
        self.asserted = outer;
    }

    /// `assert!` with no message quotes its condition, so it is given that quotation as a message.
    /// That changes the type of the panic's payload at most, and is done only in tests.
    pub(super) fn bare_assertion(&mut self, expr: &Expr, call: &Macro) {
        let parse = |input: ParseStream<'_>| parse_operands(input, MacroKind::Assert);
        let Some(mut pieces) = parse
            .parse2(call.tokens.clone())
            .ok()
            .filter(|_| self.is_test)
        else {
            return;
        };
        let tested = match pieces.first().and_then(Piece::operand) {
            Some(Expr::MethodCall(test)) => (test.method == "is_ok" || test.method == "is_ok_and")
                .then(|| quote!(__sc::stringify!(#test))),
            // Quoted whole, it would get a space after the `!`.
            Some(Expr::Macro(test)) if known::macro_name(&test.mac) == "matches" => {
                let name = test.mac.path.to_token_stream().to_string().replace(' ', "") + "!";
                let input = test.to_token_stream().into_iter().last();
                Some(quote!(#name, __sc::stringify!(#input)))
            }
            _ => None,
        };
        let Some(tested) = tested.filter(|tested| {
            !shape::has_exit(tested)
                && shape::has_word(tested, &["is_ok", "is_ok_and", "Ok", "Err"])
        }) else {
            return;
        };
        pieces.truncate(1);
        pieces.extend(
            quote!(, "{}", __sc::concat!("assertion failed: ", #tested))
                .into_iter()
                .map(Piece::Token),
        );
        let before = self.counts;
        if let Some(condition) = pieces[0].operand() {
            self.numbered_later(|this| this.assertion(expr, |this| this.condition(condition)));
        }
        self.counts.effects = before.effects;
        if self.counts.edits > before.edits {
            self.plan.macro_inputs.insert(Node::of(call), pieces);
        }
    }

    /// Reads an operand of `assert_eq!` or `assert_ne!`, whose whole input is `tokens`.
    pub(super) fn compared_value(
        &mut self,
        assertion: &Expr,
        operand: &Expr,
        tokens: &TokenStream,
    ) {
        if shape::has_word(tokens, &["Err"]) && !shape::is_place(operand) {
            return self.asserted_value(assertion, operand, false);
        }
        if !shape::has_word(tokens, &["Ok", "Err"])
            || !self.is_plain_call(operand) && !self.is_kept_result(operand)
        {
            return self.place(operand, Use::Read);
        }
        // The sites inside the call are there in any case.
        let first_site = self.plan.table.sites.len();
        self.asserted_value(assertion, operand, false);
        let start = self.context.host.locate(shape::start(operand));
        if let Some(own) = self.plan.table.sites[first_site..]
            .last_mut()
            .filter(|site| {
                site.row.action == Action::Discard && self.context.host.locate(site.span) == start
            })
        {
            own.numbering = Numbering::Later;
        }
    }

    /// Reads a value that `test` is about. `notes_text` says that the panic will not show its error.
    pub(super) fn asserted_value(&mut self, test: &Expr, value: &Expr, notes_text: bool) {
        let variable = self
            .scope
            .named_by(value)
            .filter(|_| self.is_kept_result(value));
        let Some((id, name)) = variable.zip(shape::as_name(value)) else {
            // The value of `matches!` has a type that only its pattern may settle.
            let variant = match test {
                Expr::Macro(test) => matched_variant(&test.mac.tokens),
                _ => None,
            };
            self.discard_with(
                value,
                Action::Discard,
                |_, _| {},
                |this, value, source, site| {
                    if notes_text && this.has_values() {
                        this.note_text(value, source, site, variant);
                    }
                    this.hook_operand(value, Hook::Asserted { site });
                },
            );
            return;
        };
        self.place(value, Use::Read);
        let Some(source) = self.held_source(id) else {
            return;
        };
        let site = self.add_site(name.span(), Action::Discard, 0, &source);
        self.site(site).numbering = Numbering::Later;
        let notes_text = notes_text && self.has_values() && matches!(test, Expr::MethodCall(_));
        let dropping = notes_text.then(|| Dropping {
            site,
            matcher: self.new_local(),
            variant: None,
        });
        self.edit(
            test,
            Edit::Before(vec![Step::AssertedVariable {
                name: name.clone(),
                event: source.event(site),
                dropping,
            }]),
        );
    }
}

/// The `Ok` or `Err` that the pattern starts with, in the input of `matches!`.
pub(super) fn matched_variant(input: &TokenStream) -> Option<Path> {
    let parse = |input: ParseStream<'_>| {
        input.parse::<Expr>()?;
        input.parse::<syn::Token![,]>()?;
        let pattern = Pat::parse_single(input)?;
        input.parse::<TokenStream>().map(|_| pattern)
    };
    result_variant(&parse.parse2(input.clone()).ok()?).cloned()
}
