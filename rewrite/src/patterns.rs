//! Where in a pattern an error is, and which variable gets it.

use crate::shape::{self, Variant};
use proc_macro2::{Ident, Span};
use syn::Pat;
use syn::spanned::Spanned;

/// What lies between a matched value and the `Result` in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nesting {
    None,
    /// Only `Some` and `Ready`, which a function's exits see through.
    Wrapped,
    Deep,
}

pub(crate) struct ErrorPattern<'a> {
    pub(crate) span: Span,
    pub(crate) inner: Option<&'a Pat>,
    pub(crate) nesting: Nesting,
}

/// The first `Err(..)` that a pattern requires.
pub(crate) fn find_error(pattern: &Pat, nesting: Nesting) -> Option<ErrorPattern<'_>> {
    let inside = |inner, nesting: Nesting| match shape::alternatives(inner)[..] {
        [only] => find_error(only, nesting),
        _ => None,
    };
    match (shape::matched_variant(pattern), pattern) {
        (
            Some((Variant::Err, inner)),
            Pat::TupleStruct(syn::PatTupleStruct { path, .. })
            | Pat::Struct(syn::PatStruct { path, .. }),
        ) => Some(ErrorPattern {
            span: path.span(),
            inner,
            nesting,
        }),
        (Some((Variant::Wrapper, inner)), _) => inside(inner?, nesting.max(Nesting::Wrapped)),
        (_, Pat::TupleStruct(tuple)) => tuple
            .elems
            .iter()
            .find_map(|inner| inside(inner, Nesting::Deep)),
        (_, Pat::Tuple(tuple)) => tuple
            .elems
            .iter()
            .find_map(|inner| inside(inner, Nesting::Deep)),
        (_, Pat::Struct(named)) => named
            .fields
            .iter()
            .find_map(|field| inside(&field.pat, Nesting::Deep)),
        _ => None,
    }
}

/// What is inside the `Some`s and `Ready`s of a pattern, if it has any.
pub(crate) fn wrapped_pattern(pattern: &Pat) -> Option<&Pat> {
    match shape::matched_variant(pattern)? {
        (Variant::Wrapper, Some(inner)) => wrapped_pattern(inner).or(Some(inner)),
        _ => None,
    }
}

pub(crate) fn element_pattern(pattern: &Pat, index: usize, count: usize) -> Option<&Pat> {
    match pattern {
        Pat::Tuple(tuple)
            if tuple.elems.len() == count
                && !tuple
                    .elems
                    .iter()
                    .any(|element| matches!(element, Pat::Rest(_))) =>
        {
            Some(&tuple.elems[index])
        }
        _ => None,
    }
}

/// The variable that a pattern binds its whole value to.
pub(crate) fn whole_binding(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(name) if shape::is_variable(&name.ident) => Some(&name.ident),
        Pat::Guard(inner) => whole_binding(&inner.pat),
        Pat::Paren(inner) => whole_binding(&inner.pat),
        Pat::Type(inner) => whole_binding(&inner.pat),
        _ => None,
    }
}
