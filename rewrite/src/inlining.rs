//! Keeping a small generic function inlined.
//!
//! The optimizer inlines across codegen units only what is very small, or marked. Hooks take a
//! function past that size, and every call would then pay for a frame, on success too.

use crate::marks;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Macro, Signature};

/// The most expressions in a small function. Closures are compiled apart, and count as one.
const MOST_EXPRESSIONS: usize = 20;

/// Attributes that neither rule on inlining nor turn the function into something else.
const NEUTRAL: &[&str] = &[
    "allow",
    "cfg",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "forbid",
    "must_use",
    "track_caller",
    "warn",
];

/// Whether the function, as written, is small and says nothing about inlining.
pub(crate) fn is_small(attributes: &[Attribute], signature: &Signature, block: &Block) -> bool {
    let is_neutral = |attribute: &Attribute| {
        NEUTRAL.iter().any(|name| attribute.path().is_ident(name))
            || marks::trace_arguments(attribute).is_some()
    };
    let mut size = Size(0);
    size.visit_block(block);
    size.0 <= MOST_EXPRESSIONS && signature.asyncness.is_none() && attributes.iter().all(is_neutral)
}

struct Size(usize);

impl Visit<'_> for Size {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0 += 1;
        if !matches!(expr, Expr::Closure(_)) {
            visit::visit_expr(self, expr);
        }
    }

    /// It may expand to anything.
    fn visit_macro(&mut self, _: &Macro) {
        self.0 += MOST_EXPRESSIONS + 1;
    }
}
