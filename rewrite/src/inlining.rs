//! Keeping a thin generic wrapper inlined.
//!
//! The optimizer inlines across codegen units only what is very small, or marked. Hooks take a
//! wrapper past that size, and every call would then pay for a frame, on success too.

use crate::marks;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Signature, Stmt};

/// The most expressions in a thin wrapper. Closures are compiled apart, and count as one.
const MOST_EXPRESSIONS: usize = 12;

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

/// Whether the function, as written, is one short call and says nothing about inlining.
pub(crate) fn is_thin_wrapper(
    attributes: &[Attribute],
    signature: &Signature,
    block: &Block,
) -> bool {
    let is_neutral = |attribute: &Attribute| {
        NEUTRAL.iter().any(|name| attribute.path().is_ident(name))
            || marks::trace_arguments(attribute).is_some()
    };
    let [Stmt::Expr(call @ (Expr::Call(_) | Expr::MethodCall(_)), None)] = &block.stmts[..] else {
        return false;
    };
    let mut size = Size(0);
    size.visit_expr(call);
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
}
