//! Keeping a small generic function inlined.
//!
//! The optimizer inlines across codegen units only what is very small, or marked. Hooks take a
//! function past that size, and every call would then pay for a frame, on success too.

use crate::marks;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Macro, Signature};

/// The most expressions in a small function. Closures are compiled apart, and count as one.
const MOST_EXPRESSIONS: usize = 20;

/// The compiler's own attributes that may rule on inlining.
const RULING: &[&str] = &["cfg_attr", "cold", "inline", "target_feature", "unsafe"];

/// Whether the function, as written, is small and says nothing about inlining.
pub(crate) fn is_small(attributes: &[Attribute], signature: &Signature, block: &Block) -> bool {
    let is_neutral = |attribute: &Attribute| {
        let name = attribute.path().get_ident();
        name.is_some_and(|name| !RULING.iter().any(|ruling| name == ruling))
            && !marks::may_be_other_macro(attribute)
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
