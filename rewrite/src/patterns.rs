//! Where in a pattern an error is, and which variable gets it.

use crate::shape::{self, Variant};
use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Local, Pat, Stmt};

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

/// The name, if the pattern binds the whole value to one, and the declared type.
pub(crate) fn simple_binding(pattern: &Pat) -> (Option<&syn::PatIdent>, Option<&syn::Type>) {
    match pattern {
        Pat::Type(typed) => (simple_binding(&typed.pat).0, Some(&typed.ty)),
        Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => (Some(name), None),
        _ => (None, None),
    }
}

/// The `let` of a variable that a block declares last and then has for its value.
pub(crate) fn returned_local(statements: &[Stmt]) -> Option<(&Local, &Expr, &Ident)> {
    let [.., Stmt::Local(local), Stmt::Expr(Expr::Path(tail), None)] = statements else {
        return None;
    };
    let name = tail.path.get_ident().filter(|_| tail.attrs.is_empty())?;
    let init = local.init.as_ref().filter(|init| init.diverge.is_none())?;
    (simple_binding(&local.pat).0?.ident == *name).then_some((local, &init.expr, name))
}

/// The names that a pattern binds, leaving out its guard.
pub(crate) fn bindings(pattern: &Pat) -> Vec<&syn::PatIdent> {
    let mut names = irrefutable_bindings(pattern);
    names.retain(|name| shape::is_variable(&name.ident) || name.mutability.is_some());
    names
}

/// The same where the pattern cannot fail, so that a name with a capital is no constant or variant.
pub(crate) fn irrefutable_bindings(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct Names<'a>(Vec<&'a syn::PatIdent>);

    impl<'a> Visit<'a> for Names<'a> {
        fn visit_pat_ident(&mut self, name: &'a syn::PatIdent) {
            self.0.push(name);
            syn::visit::visit_pat_ident(self, name);
        }

        fn visit_expr(&mut self, _: &'a Expr) {}
    }

    let mut names = Names(Vec::new());
    names.visit_pat(pattern);
    names.0
}

/// Whether a pattern plainly matches every value.
pub(crate) fn is_irrefutable(pattern: &Pat) -> bool {
    match shape::alternatives(pattern)[..] {
        [Pat::Wild(_) | Pat::Rest(_)] => true,
        [Pat::Ident(name)] => shape::is_variable(&name.ident),
        [Pat::Tuple(tuple)] => tuple.elems.iter().all(is_irrefutable),
        _ => false,
    }
}

/// Whether a pattern has no guard, and plainly matches every `Ok` or every `Err`.
pub(crate) fn covers(pattern: &Pat, variant: Variant) -> bool {
    let takes_all = |shape: &&Pat| match shape::matched_variant(shape) {
        Some((matched, inner)) => matched == variant && inner.is_none_or(is_irrefutable),
        None => is_irrefutable(shape),
    };
    !matches!(pattern, Pat::Guard(_)) && shape::alternatives(pattern).iter().any(takes_all)
}
