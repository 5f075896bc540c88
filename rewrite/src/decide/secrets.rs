//! In a build with values: which variables hold a secret, and how a function tells its callers.
//!
//! ```text
//! fn login(password: &str) { .. }    { let mut a = Arguments::secrets(); look(&raw const password, &mut a, ..); .. }
//! ```

use super::planner::Planner;
use super::values::last_name;
use crate::plan::{Argument, Step};
use crate::{patterns, shape};
use proc_macro2::{Delimiter, Ident, TokenTree};
use quote::ToTokens;
use smartcatch_protocol::{Role, is_path_name, secrecy};
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Member, Pat};

impl Planner<'_> {
    pub(super) fn is_listed(&self, name: &str) -> bool {
        let bare = |name: &str| name.to_lowercase().replace('_', "");
        (self.context.secrets.iter()).any(|secret| bare(name).contains(&bare(secret)))
    }

    pub(super) fn is_secret(&self, name: &str) -> bool {
        secrecy(name) == Role::Secret
            || self
                .scope
                .find(name)
                .is_some_and(|id| self.scope.variables[id].is_secret)
    }

    /// Whether a value that is made by these tokens may have a secret in it.
    pub(super) fn names_secret(&self, tokens: &impl ToTokens) -> bool {
        self.names_secret_or(tokens, &HashSet::new())
    }

    /// The same where the `others` are secrets too.
    pub(super) fn names_secret_or(&self, tokens: &impl ToTokens, others: &HashSet<String>) -> bool {
        if !self.has_values() {
            return false;
        }
        let is_secret =
            |name: &str| self.is_secret(name) || self.is_listed(name) || others.contains(name);
        let is_secrets_name =
            |name: &str| matches!(self.role_of(name), Role::Secret | Role::Listed);
        // As in `form["password"]`. Deeper down, as in `.arg(Arg::new("password"))`, it selects nothing.
        let is_key = |token| match token {
            TokenTree::Group(key) => (syn::parse2(key.stream()).ok())
                .and_then(|key| name_in(&key))
                .is_some_and(|key| is_secrets_name(&key)),
            _ => false,
        };
        let tokens = tokens.to_token_stream();
        shape::any_token(
            &tokens,
            &mut |_, token, after| match (token, after.first()) {
                (TokenTree::Literal(text), _) => shape::placeholders(&text.to_string())
                    .iter()
                    .any(|name| is_secret(name)),
                // `read_password()` gives one, but not `check_password(user)` or a lexer's `next_token()`.
                (TokenTree::Ident(name), Some(TokenTree::Group(input)))
                    if input.delimiter() == Delimiter::Parenthesis =>
                {
                    let (name, mut input) = (name.to_string(), input.stream().into_iter());
                    input.all(|token| matches!(token, TokenTree::Literal(_)))
                        && !name.ends_with("token")
                        && is_secrets_name(&name)
                }
                (TokenTree::Ident(name), next) => {
                    !shape::is_punct(next, ':') && is_secret(&name.to_string())
                }
                _ => false,
            },
        ) || tokens.into_iter().any(is_key)
    }

    /// What is known of the variable or field `name` without its value.
    pub(super) fn role_of(&self, name: &str) -> Role {
        match self.secret_sources.get(name) {
            _ if self.is_listed(name) => Role::Listed,
            _ if is_path_name(name) => Role::Path,
            Some(&role) if secrecy(name) != Role::Secret => role,
            _ => secrecy(name),
        }
    }

    /// Finds the variables that are made from a secret, and those that one is made from: the `line`
    /// of `let password = line.trim()` and of `Login { password: line }`.
    pub(super) fn find_secrets(&mut self, block: &Block) {
        if !self.has_values() {
            return;
        }
        let signature = self.signature;
        self.spread_secrets(|spreading| {
            spreading.visit_signature(signature);
            spreading.visit_block(block);
        });
        let mut named = NamedValues::default();
        named.visit_signature(signature);
        named.visit_block(block);
        self.expects_lint =
            self.context.expects_lint || named.attributes.iter().copied().any(shape::expects_lint);
        self.has_cfg = named
            .attributes
            .iter()
            .any(|own| own.path().is_ident("cfg"));
        // Only a whole token is followed, since a parser makes all its values from tokens.
        for (name, value) in named.whole {
            let mut is_token = |name: String| self.role_of(&name) == Role::Token;
            let has_token = match shape::peel(value) {
                Expr::Macro(call) if call.mac.path.is_ident("format") => {
                    shape::any_token(&call.mac.tokens, &mut |_, word, _| match word {
                        TokenTree::Literal(text) => shape::placeholders(&text.to_string())
                            .into_iter()
                            .any(&mut is_token),
                        TokenTree::Ident(name) => is_token(name.to_string()),
                        _ => false,
                    })
                }
                other => last_name(other).is_some_and(is_token),
            };
            self.secret_sources
                .extend(has_token.then(|| (name.to_string(), Role::Token)));
        }
        for (name, value) in named.values.into_iter().rev() {
            let source = match self.role_of(&name) {
                Role::Secret | Role::Listed => root(value).zip(Some(Role::Secret)),
                // A lexer cuts its tokens out of a text that is no secret.
                Role::Token => last_name(value).zip(Some(Role::Token)),
                _ => None,
            };
            self.secret_sources.extend(source);
        }
    }

    /// Whether a look at the parameter may leave an `#[expect(unused_variables)]` unfulfilled.
    fn must_stay_unused(&self, name: &Ident) -> bool {
        // Its only use may be under a `cfg`.
        let may_be_unused = |id: usize| self.has_cfg || !self.scope.variables[id].is_mentioned;
        self.expects_lint && self.scope.find(name).is_some_and(may_be_unused)
    }

    /// After a body has been read: the steps that make the secrets among a body's `parameters` known,
    /// since its caller may have other names for them.
    pub(super) fn note_secrets<'p>(
        &mut self,
        parameters: impl Iterator<Item = &'p Pat>,
    ) -> Vec<Step> {
        if !self.has_values() {
            return Vec::new();
        }
        let (mut steps, mut list) = (Vec::new(), None);
        let surely_exist =
            parameters.filter(|pattern| !shape::has_word(&pattern.to_token_stream(), &["cfg"]));
        for syn::PatIdent { ident, .. } in surely_exist.flat_map(patterns::bindings) {
            let role = self.role_of(&ident.to_string());
            if matches!(role, Role::Secret | Role::Token | Role::Listed)
                && !self.must_stay_unused(ident)
            {
                let label = Argument {
                    arguments: *list.get_or_insert_with(|| self.new_local()),
                    text: String::new(),
                    role,
                    may_be_consumed: false,
                };
                steps.push(Step::Look(syn::parse_quote!(#ident), label));
            }
        }
        self.plan.argument_sites.extend(list.zip(Some(0)));
        list.map(Step::Secrets).into_iter().chain(steps).collect()
    }
}

/// The variables and fields of a body, each with a value that it is given or is cut out of.
#[derive(Default)]
struct NamedValues<'a> {
    values: Vec<(String, &'a Expr)>,
    /// The variables that get all of their value, or of what is in its `Some`.
    whole: Vec<(&'a Ident, &'a Expr)>,
    attributes: Vec<&'a syn::Attribute>,
}

impl<'a> NamedValues<'a> {
    fn bind(&mut self, pattern: &'a Pat, value: &'a Expr) {
        for (pattern, value) in super::local::parts(pattern, value) {
            let inner = patterns::wrapped_pattern(pattern).unwrap_or(pattern);
            self.whole
                .extend(patterns::whole_binding(inner).zip(Some(value)));
            let names = patterns::bindings(pattern).into_iter();
            self.values
                .extend(names.map(|name| (name.ident.to_string(), value)));
        }
    }
}

impl<'a> Visit<'a> for NamedValues<'a> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_attribute(&mut self, attribute: &'a syn::Attribute) {
        self.attributes.push(attribute);
    }

    fn visit_local(&mut self, local: &'a syn::Local) {
        (local.init.iter()).for_each(|init| self.bind(&local.pat, &init.expr));
        visit::visit_local(self, local);
    }

    fn visit_field_value(&mut self, field: &'a syn::FieldValue) {
        if let Member::Named(name) = &field.member {
            self.values.push((name.to_string(), &field.expr));
        }
        self.visit_expr(&field.expr);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Let(test) => self.bind(&test.pat, &test.expr),
            Expr::Match(choice) => {
                (choice.arms.iter()).for_each(|arm| self.bind(&arm.pat, &choice.expr))
            }
            Expr::Assign(set) => self
                .values
                .extend(last_name(&set.left).zip(Some(&*set.right))),
            // As in `settings.set("password", line)`.
            Expr::Call(syn::ExprCall { args, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args, .. }) => {
                let pairs = args.iter().zip(args.iter().skip(1));
                (self.values).extend(pairs.filter_map(|(name, value)| Some((key(name)?, value))));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}

/// The text of a literal that may be a name, and is no sentence or path.
fn key(literal: &Expr) -> Option<String> {
    match literal {
        Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) => name_in(text),
        _ => None,
    }
}

fn name_in(text: &syn::LitStr) -> Option<String> {
    Some(text.value()).filter(|text| !text.contains([' ', '/']))
}

/// The variable that `value` is made from by its own methods, or by a wrapper such as `Some`.
fn root(value: &Expr) -> Option<String> {
    match shape::peel(value) {
        Expr::Reference(syn::ExprReference { expr: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. })
        | Expr::Try(syn::ExprTry { expr: inner, .. }) => root(inner),
        Expr::MethodCall(call) => root(&call.receiver),
        Expr::Call(call) if call.args.len() == 1 => {
            let builds =
                shape::called_name(call).is_some_and(|name| name == "from" || name == "new");
            root(&call.args[0]).filter(|_| builds || shape::is_constructor(call))
        }
        other => shape::as_name(other).map(ToString::to_string),
    }
}
