//! Which handlers throw an error away unseen. Only a profile tells them from those that catch it.

use super::scope;
use super::subject::Subject;
use crate::patterns::{Nesting, find_error};
use crate::shape::{self, Variant};
use crate::table::Flag;
use syn::{Expr, Pat};

/// Whether a pattern that has an error binds it or tests what it is.
pub(super) fn examines(pattern: &Pat) -> bool {
    let tests = |shape: &&Pat| {
        let inner = find_error(shape, Nesting::None).and_then(|error| error.inner);
        inner.is_some_and(|inner| !is_blank(inner))
    };
    let binds = |name: &&syn::PatIdent| !name.ident.to_string().starts_with('_');
    shape::alternatives(pattern).iter().any(tests) || scope::bindings(pattern).iter().any(binds)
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

/// Whether some error reaches no arm that examines it, and each arm that does can say so.
fn may_ignore(patterns: &[&Pat]) -> bool {
    let is_error = |shape: &&Pat| matches!(shape::matched_variant(shape), Some((Variant::Err, _)));
    let is_anything = |shape: &&Pat| matches!(shape, Pat::Wild(_) | Pat::Ident(_));
    let takes_all = |shape: &&Pat| match shape::matched_variant(shape) {
        Some((Variant::Err, Some(Pat::Ident(name)))) if shape::is_variable(&name.ident) => {
            name.subpat.is_none()
        }
        Some((Variant::Err, inner)) => inner.is_none_or(is_blank),
        _ => is_anything(shape),
    };
    let mut ignores = false;
    for pattern in patterns {
        let shapes = shape::alternatives(pattern);
        if !shapes.iter().any(|s| is_error(s) || is_anything(s)) {
            continue;
        }
        if !examines(pattern) {
            ignores = true;
        } else if !shapes.iter().all(is_error) {
            return false;
        }
        if !matches!(pattern, Pat::Guard(_)) && shapes.iter().any(takes_all) {
            return ignores;
        }
    }
    // A `match` has no other way out, but an `if let` has.
    ignores || patterns.len() == 1
}

impl Subject {
    /// Marks a value whose error counts as discarded, unless an arm reports that it examined it.
    pub(super) fn mark_if_ignored(&mut self, patterns: &[&Pat]) {
        if let Self::Value { source, .. } = self
            && may_ignore(patterns)
        {
            source.from.flags.push(Flag::Ignored);
        }
    }

    pub(super) fn is_ignored(&self) -> bool {
        matches!(self, Self::Value { source, .. } if source.from.flags.contains(&Flag::Ignored))
    }
}
