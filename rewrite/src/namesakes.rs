//! A project's own macros that have a known macro's name but not its manners.
//!
//! One that quotes its input or jumps goes by another name during the rewrite, which makes it an unknown
//! macro. One that only has exits of its own keeps the usual hooks, and so the codes of the sites in
//! its input. It gets a guard as well, and its name proves nothing.

use crate::known::{self, MacroKind};
use crate::shape::{self, is_punct, refilled};
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;

const DISGUISE: &str = "__smartcatch_own_";

/// What the rewriter must be told of `macro_rules! name { rules }`, if it is a namesake: its name,
/// with a `?` after it if it only has exits of its own.
pub fn namesake(name: &str, rules: &TokenStream) -> Option<String> {
    let name = name.trim_start_matches("r#");
    match needs_disguise(name, rules) {
        true => Some(name.to_owned()),
        false => has_own_exit(name, rules).then(|| format!("{name}?")),
    }
}

fn needs_disguise(name: &str, rules: &TokenStream) -> bool {
    use MacroKind::*;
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

fn has_own_exit(name: &str, rules: &TokenStream) -> bool {
    use MacroKind::*;
    match known::macro_kind(name) {
        Raises | Unknown => false,
        Try => !only_propagates(rules),
        _ => {
            shape::has_word(rules, &["return"]) && name != "ready"
                || shape::has_macro(rules, &|kind| matches!(kind, Try | Raises))
                || shape::any_token(rules, &mut |before, token, after| {
                    // `$(..)?` is a repetition.
                    let is_operand = !is_punct(before, '$') || matches!(token, TokenTree::Ident(_));
                    let is_value = matches!(token, TokenTree::Ident(_) | TokenTree::Group(_));
                    is_value && is_operand && is_punct(after.first(), '?')
                })
        }
    }
}

/// Whether the rules are like `$result?`, or like a `match` with `Err(e) => return Err(e.into())`.
fn only_propagates(rules: &TokenStream) -> bool {
    // What each `Err(..)` is made from.
    let mut errors = Vec::new();
    let does_more = shape::any_token(rules, &mut |before, token, after| {
        let word = token.to_string();
        if let ("Err", Some(TokenTree::Group(error))) = (&*word, after.first()) {
            errors.push(unconverted(&error.stream()));
        }
        ["if", "let"].contains(&&*word)
            || is_punct(before, '.') && known::is_result_method(&word)
            || matches!(token, TokenTree::Group(_))
                && is_punct(after.first(), '?')
                && !is_punct(before, '$')
    });
    let is_passed_on = |arm: &[Vec<String>]| matches!(arm, [caught, given] if caught.len() == 1 && caught == given);
    !does_more
        && (shape::has_exit(rules) || shape::has_macro(rules, &|kind| kind == MacroKind::Try))
        && (!errors.is_empty() || !shape::has_word(rules, &["return"]))
        && errors.chunks(2).all(is_passed_on)
}

/// The names in a value, but for those of a conversion that `?` would make too.
fn unconverted(value: &TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    shape::any_token(value, &mut |_, token, after| {
        if let TokenTree::Ident(name) = token
            && !is_punct(after.first(), ':')
            && name != "from"
            && name != "into"
        {
            names.push(name.to_string());
        }
        false
    });
    names
}

/// The namesakes that `item` itself defines.
pub(crate) fn defined_in(item: &TokenStream) -> Vec<String> {
    let mut names = Vec::new();
    shape::any_token(item, &mut |_, token, after| {
        if let (TokenTree::Ident(word), [_, TokenTree::Ident(name), TokenTree::Group(rules), ..]) =
            (token, after)
            && word == "macro_rules"
        {
            names.extend(namesake(&name.to_string(), &rules.stream()));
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
