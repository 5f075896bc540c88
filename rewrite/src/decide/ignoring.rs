//! Which handlers throw an error away unseen.

use crate::patterns::{self, Nesting, find_error};
use crate::shape;
use syn::{Expr, Pat};

/// Whether a pattern that has an error binds it or tests what it is.
pub(super) fn examines(pattern: &Pat) -> bool {
    let tests = |shape: &&Pat| {
        let inner = find_error(shape, Nesting::None).and_then(|error| error.inner);
        inner.is_some_and(|inner| !is_blank(inner))
    };
    let binds = |name: &&syn::PatIdent| !name.ident.to_string().starts_with('_');
    shape::alternatives(pattern).iter().any(tests) || patterns::bindings(pattern).iter().any(binds)
}

/// Whether a function that is given an error is a closure that does not look at it.
pub(super) fn ignores_argument(function: &Expr) -> bool {
    matches!(function, Expr::Closure(closure) if closure.inputs.iter().all(is_blank))
}

fn is_blank(pattern: &Pat) -> bool {
    match shape::alternatives(pattern)[..] {
        [Pat::Wild(_) | Pat::Rest(_)] => true,
        [Pat::Ident(name)] => name.ident.to_string().starts_with('_'),
        [Pat::Tuple(unit)] => unit.elems.is_empty(),
        _ => false,
    }
}
