//! Where an item starts and ends among tokens. `fragments` is set inside a `macro_rules!` body.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenTree};

use super::level::Level;
use super::macros::Fragments;

const QUALIFIERS: &[&str] = &[
    "async", "auto", "const", "default", "extern", "pub", "safe", "unsafe",
];

/// The first token of the macro call whose arguments are at `arguments`.
pub fn call_start(level: &Level, arguments: usize) -> usize {
    let mut start = arguments.saturating_sub(2);
    while start >= 3 && level.is_punct(start - 1, ':') && level.word(start - 3).is_some() {
        start -= 3;
    }
    while start >= 2 && level.outer_attribute(start - 2).is_some() {
        start -= 2;
    }
    start
}

/// The kind of the metavariable whose name is at `index`.
fn fragment<'a>(level: &Level, index: usize, fragments: Option<&'a Fragments>) -> Option<&'a str> {
    let name = level
        .word(index)
        .filter(|_| level.is_punct(index.wrapping_sub(1), '$'))?;
    fragments?.get(&name).map(String::as_str)
}

/// Whether the group at `index` is a `$(..)` in a place where an item may start.
pub fn is_repeated_items(level: &Level, index: usize, fragments: Option<&Fragments>) -> bool {
    fragments.is_some()
        && level.is_punct(index.wrapping_sub(1), '$')
        && starts_item(level, index - 1, fragments)
}

/// The contents of the `$(..)*` that ends just before `index`.
fn repetition_before(level: &Level, index: usize) -> Option<Level> {
    let is_operator = ['*', '+', '?']
        .into_iter()
        .any(|mark| level.is_punct(index.wrapping_sub(1), mark));
    let group = level.delimited(index.wrapping_sub(2), Delimiter::Parenthesis)?;
    (is_operator && level.is_punct(index.wrapping_sub(3), '$')).then(|| Level::inside(group))
}

/// Whether what comes before `index` is complete.
fn starts_item(level: &Level, index: usize, fragments: Option<&Fragments>) -> bool {
    let Some(previous) = index.checked_sub(1) else {
        return true;
    };
    level.is_punct(previous, ';')
        || level.braces(previous).is_some()
        || level.inner_attribute(index.wrapping_sub(3)).is_some()
        || matches!(fragment(level, previous, fragments), Some("item" | "block"))
        || repetition_before(level, index)
            .is_some_and(|inner| starts_item(&inner, inner.len(), fragments))
}

/// Steps back from `keyword` over qualifiers and attributes. `None` if no item starts there.
pub fn start_index(level: &Level, keyword: usize, fragments: Option<&Fragments>) -> Option<usize> {
    let mut start = keyword;
    while !starts_item(level, start, fragments) {
        let back = |distance: usize| start.wrapping_sub(distance);
        start -= if repetition_before(level, start).is_some() {
            3
        } else if level.outer_attribute(back(2)).is_some()
            || fragment(level, back(1), fragments).is_some()
            || (level.is_word(back(2), "pub") && level.group(back(1)).is_some())
            || (level.is_word(back(2), "extern")
                && matches!(level.trees[back(1)], TokenTree::Literal(_)))
        {
            2
        } else if QUALIFIERS.iter().any(|word| level.is_word(back(1), word)) {
            1
        } else {
            return None;
        };
    }
    Some(start)
}

/// Whether `header` has a metavariable that is not known to be a visibility.
pub fn has_loose_variable(
    level: &Level,
    mut header: Range<usize>,
    fragments: Option<&Fragments>,
) -> bool {
    header.any(|index| fragment(level, index, fragments).is_some_and(|kind| kind != "vis"))
}

/// The index of the body of the item at `keyword`, if it has one.
pub fn body_index(level: &Level, keyword: usize, fragments: Option<&Fragments>) -> Option<usize> {
    let mut angles = 0_usize;
    for index in keyword + 1..level.len() {
        let is_braces = level.braces(index).is_some() && level.macro_name(index).is_none();
        let is_variable = match fragment(level, index, fragments) {
            Some("block") => true,
            Some("tt") => index + 1 == level.len(),
            _ => false,
        };
        if level.is_punct(index, ';') {
            break;
        } else if level.is_punct(index, '<') {
            angles += 1;
        } else if level.is_punct(index, '>') && !level.is_punct(index - 1, '-') {
            angles = angles.saturating_sub(1);
        } else if angles == 0 && (is_braces || (is_variable && level.is_word(keyword, "fn"))) {
            return Some(index);
        }
    }
    None
}
