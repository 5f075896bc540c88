//! A project's own macros that have a known macro's name but not its manners.
//!
//! Their calls go by another name during the rewrite, which makes them unknown macros.

use crate::known::{self, MacroKind};
use crate::shape::{self, is_punct, refilled};
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;

const DISGUISE: &str = "__smartcatch_own_";

/// Whether `macro_rules! name { rules }` does what the rewriter assumes that no such macro does.
pub fn is_namesake(name: &str, rules: &TokenStream) -> bool {
    use MacroKind::*;
    let name = name.trim_start_matches("r#");
    let has = |words| shape::has_word(rules, words);
    let quotes_or_jumps = || has(&["stringify", "break", "continue"]);
    match known::macro_kind(name) {
        // With `ref` it may be given a place that cannot be moved.
        Try => quotes_or_jumps() || has(&["ref"]),
        Expressions | Panics | Logs | Assert | Matches | Select => {
            quotes_or_jumps() || name != "ready" && name != "error" && has(&["return"])
        }
        Quotes | Inert | Raises | Unknown => false,
    }
}

/// The namesakes that `item` itself defines.
pub(crate) fn defined_in(item: &TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    shape::any_token(item, &mut |_, token, after| {
        if let (TokenTree::Ident(word), [_, TokenTree::Ident(name), TokenTree::Group(rules), ..]) =
            (token, after)
            && word == "macro_rules"
            && is_namesake(&name.to_string(), &rules.stream())
        {
            names.push(name.unraw().to_string());
        }
        false
    });
    names
}

pub(crate) fn disguise(tokens: TokenStream, names: &[String]) -> TokenStream {
    rename_calls(tokens, &|name| {
        names
            .iter()
            .any(|own| own == name)
            .then(|| format!("{DISGUISE}{name}"))
    })
}

/// The name by which the user calls a macro.
pub(crate) fn true_name(call: &syn::Macro) -> String {
    let name = known::macro_name(call);
    name.trim_start_matches(DISGUISE).to_owned()
}

pub(crate) fn reveal(tokens: TokenStream) -> TokenStream {
    rename_calls(tokens, &|name| {
        name.strip_prefix(DISGUISE).map(str::to_owned)
    })
}

fn rename_calls(tokens: TokenStream, rename: &dyn Fn(&str) -> Option<String>) -> TokenStream {
    let is_call = |after: &[TokenTree]| {
        is_punct(after.first(), '!') && matches!(after.get(1), Some(TokenTree::Group(_)))
    };
    rename_before(tokens, &is_call, rename)
}

/// Renames each name whose following tokens pass `test`.
pub(crate) fn rename_before(
    tokens: TokenStream,
    test: &dyn Fn(&[TokenTree]) -> bool,
    rename: &dyn Fn(&str) -> Option<String>,
) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let renamed = tokens.iter().enumerate().map(|(at, token)| match token {
        TokenTree::Group(group) => refilled(group, rename_before(group.stream(), test, rename)),
        TokenTree::Ident(name) if test(&tokens[at + 1..]) => {
            match rename(&name.unraw().to_string()) {
                Some(new) if name.to_string().starts_with("r#") => {
                    Ident::new_raw(&new, name.span()).into()
                }
                Some(new) => Ident::new(&new, name.span()).into(),
                None => token.clone(),
            }
        }
        _ => token.clone(),
    });
    renamed.collect()
}
