//! Syntax of old editions that syn refuses: `&Fn(u8)` with no `dyn`, and a parameter with no name.
//!
//! It is spelled out for parsing and put back afterwards, so the compiler sees what the user wrote.

use crate::shape::{is_punct, refilled};
use proc_macro2::{Delimiter, Ident, Punct, Spacing, TokenStream, TokenTree};

#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    /// Starts the name of a trait whose `dyn` was added.
    bare: &'static str,
    /// Names a parameter.
    unnamed: &'static str,
}

/// What [`as_written`] undoes.
pub(crate) const REVERSIBLE: Spelling = Spelling {
    bare: "__smartcatch_bare_",
    unnamed: "__smartcatch_unnamed",
};
pub(crate) const MODERN: Spelling = Spelling {
    bare: "",
    unnamed: "_",
};

pub(crate) fn spell_out(tokens: TokenStream, spelling: Spelling) -> TokenStream {
    spell_out_level(tokens.into_iter().collect(), false, spelling)
}

/// `starts_as_bound` says that the brackets around these tokens stand where a bound does.
fn spell_out_level(
    tokens: Vec<TokenTree>,
    starts_as_bound: bool,
    spelling: Spelling,
) -> TokenStream {
    let mut done: Vec<TokenTree> = Vec::new();
    let expects_bound = |before: &[TokenTree]| match before.last() {
        None => starts_as_bound,
        last => is_punct(last, ':') || is_punct(last, '+') || is_word(last, &["dyn", "impl"]),
    };
    // From a function's name to its parameters: how many `<` are open.
    let mut open_generics = None;
    for (at, token) in tokens.iter().enumerate() {
        let before = &tokens[..at];
        open_generics = open_generics.map(|open| angle_depth(open, before.last(), token));
        match token {
            TokenTree::Group(group) => {
                let mut inner: Vec<TokenTree> = group.stream().into_iter().collect();
                let is_parenthesized = group.delimiter() == Delimiter::Parenthesis;
                if is_parenthesized && open_generics.take_if(|open| *open == 0).is_some() {
                    inner = name_parameters(&inner, spelling.unnamed);
                }
                done.push(refilled(
                    group,
                    spell_out_level(inner, expects_bound(before), spelling),
                ));
            }
            TokenTree::Ident(_) if is_word(before.last(), &["fn"]) => {
                open_generics = Some(0);
                done.push(token.clone());
            }
            TokenTree::Ident(name)
                if is_word(Some(token), &["Fn", "FnMut", "FnOnce"])
                    && matches!(tokens.get(at + 1), Some(TokenTree::Group(list)) if list.delimiter() == Delimiter::Parenthesis) =>
            {
                let Some(start) =
                    trait_start(&done).filter(|&start| !expects_bound(&done[..start]))
                else {
                    done.push(token.clone());
                    continue;
                };
                done.insert(start, Ident::new("dyn", name.span()).into());
                done.push(Ident::new(&format!("{}{name}", spelling.bare), name.span()).into());
            }
            _ => done.push(token.clone()),
        }
    }
    done.into_iter().collect()
}

/// Where the `for<'a> std::ops::` before a closure trait starts. `None` for another path's `Fn`.
fn trait_start(mut before: &[TokenTree]) -> Option<usize> {
    if let Some(path) = strip_separator(before) {
        before = strip_word(path, &["ops"])?;
        if let Some(path) = strip_separator(before) {
            before = strip_word(path, &["std", "core"])?;
            before = strip_separator(before).unwrap_or(before);
        }
    }
    if is_punct(before.last(), '>')
        && let Some(open) = before.iter().rposition(|token| is_punct(Some(token), '<'))
        && let Some(rest) = strip_word(&before[..open], &["for"])
    {
        before = rest;
    }
    Some(before.len())
}

fn strip_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match tokens {
        [rest @ .., first, second] if is_joint_colon(first) && is_punct(Some(second), ':') => {
            Some(rest)
        }
        _ => None,
    }
}

fn strip_word<'a>(tokens: &'a [TokenTree], words: &[&str]) -> Option<&'a [TokenTree]> {
    let (last, rest) = tokens.split_last()?;
    is_word(Some(last), words).then_some(rest)
}

fn name_parameters(list: &[TokenTree], name: &str) -> Vec<TokenTree> {
    let (mut open, mut previous) = (0, None);
    let ends: Vec<usize> = (0..list.len())
        .filter(|&at| {
            open = angle_depth(open, previous.replace(&list[at]), &list[at]);
            open == 0 && is_punct(list.get(at), ',') || at + 1 == list.len()
        })
        .collect();
    let mut named = Vec::new();
    let mut start = 0;
    for end in ends {
        let mut parameter = &list[std::mem::replace(&mut start, end + 1)..=end];
        while parameter.len() > 2 && is_punct(parameter.first(), '#') {
            named.extend_from_slice(&parameter[..2]);
            parameter = &parameter[2..];
        }
        if is_only_type(parameter) {
            named.push(Ident::new(name, parameter[0].span()).into());
            named.push(Punct::new(':', Spacing::Alone).into());
        }
        named.extend_from_slice(parameter);
    }
    named
}

fn is_only_type(parameter: &[TokenTree]) -> bool {
    let is_separator = |end: usize| parameter.get(..end).and_then(strip_separator).is_some();
    !(0..parameter.len()).any(|at| {
        let token = parameter.get(at);
        is_punct(token, ':') && !is_separator(at + 1) && !is_separator(at + 2)
            || token.is_some_and(|token| token.to_string() == "self") && !is_separator(at + 3)
            || is_punct(token, '.')
    })
}

/// How many `<` are open after `token`.
fn angle_depth(open: usize, previous: Option<&TokenTree>, token: &TokenTree) -> usize {
    if is_punct(Some(token), '<') {
        open + 1
    } else if is_punct(Some(token), '>') && !is_punct(previous, '-') {
        open.saturating_sub(1)
    } else {
        open
    }
}

pub(crate) fn as_written(tokens: TokenStream) -> TokenStream {
    let mut done: Vec<TokenTree> = Vec::new();
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Group(group) => done.push(refilled(group, as_written(group.stream()))),
            TokenTree::Ident(name) if name == REVERSIBLE.unnamed => drop(tokens.next()),
            TokenTree::Ident(name) => match name.to_string().strip_prefix(REVERSIBLE.bare) {
                Some(own) => {
                    if let Some(added) = done.iter().rposition(|word| is_word(Some(word), &["dyn"]))
                    {
                        done.remove(added);
                    }
                    done.push(Ident::new(own, name.span()).into());
                }
                None => done.push(token),
            },
            _ => done.push(token),
        }
    }
    done.into_iter().collect()
}

fn is_word(token: Option<&TokenTree>, words: &[&str]) -> bool {
    matches!(token, Some(TokenTree::Ident(word)) if words.iter().any(|expected| word == expected))
}

fn is_joint_colon(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(colon) if colon.as_char() == ':' && colon.spacing() == Spacing::Joint)
}
