//! Where generated declarations go, and how the user's attributes limit that.

use super::Rewriter;
use crate::emit;
use syn::Expr;

impl Rewriter<'_> {
    /// Runs `rewrite`, and puts the declarations that it needs around `expr` if they cannot be hoisted.
    pub(super) fn scoped<T>(
        &mut self,
        expr: &mut Expr,
        rewrite: impl FnOnce(&mut Self, &mut Expr) -> T,
    ) -> T {
        let mark = self.body.pending.len();
        let outcome = rewrite(self, expr);
        if !self.body.can_hoist {
            emit::precede(expr, self.body.pending.split_off(mark));
        }
        outcome
    }

    /// Runs `rewrite` on code that may be compiled out or run again, so that nothing is hoisted from it.
    pub(super) fn unhoisted<T>(&mut self, rewrite: impl FnOnce(&mut Self) -> T) -> T {
        let could_hoist = std::mem::replace(&mut self.body.can_hoist, false);
        let outcome = rewrite(self);
        self.body.can_hoist = could_hoist;
        outcome
    }

    /// Runs `rewrite` under the attributes of an expression, an arm or a field.
    pub(super) fn attributed<T>(
        &mut self,
        attributes: Marks,
        rewrite: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.skipped += usize::from(attributes.is_skipped);
        let outcome = if attributes.has_others {
            self.unhoisted(rewrite)
        } else {
            rewrite(self)
        };
        self.skipped -= usize::from(attributes.is_skipped);
        outcome
    }

    pub(super) fn marks(&mut self, attributes: Option<&mut Vec<syn::Attribute>>) -> Marks {
        let Some(attributes) = attributes.filter(|attributes| !attributes.is_empty()) else {
            return Marks::default();
        };
        let is_skipped = crate::marks::take_skip(attributes, &self.runtime_name);
        self.edits += usize::from(is_skipped);
        Marks {
            is_skipped,
            has_others: !attributes.is_empty(),
        }
    }
}

/// What a node's attributes mean for the rewrite.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    pub(super) is_skipped: bool,
    has_others: bool,
}
