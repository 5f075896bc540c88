//! Finding a function's real body inside the wrapper that another attribute has put around it.

use crate::{hygiene, shape};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, GenericArgument, Item, PathArguments, Stmt, Type, TypeParamBound};

/// The wrapper of tokio's `main` or `test`, of async-trait, or of tracing's `instrument`.
pub(crate) struct Wrapper {
    /// It runs the body as a future, although the function is not `async`.
    pub(crate) makes_future: bool,
    /// The function returns that future, boxed.
    pub(crate) boxes_future: bool,
}

impl Wrapper {
    pub(crate) fn of(block: &Block) -> Option<Self> {
        if starts_as_written(block) {
            return None;
        }
        let tokens = block.to_token_stream();
        let boxes_future = shape::has_word(&tokens, &["__ret"]);
        let makes_future = boxes_future || shape::has_word(&tokens, &["block_on"]);
        (makes_future || shape::has_word(&tokens, &["__tracing_attr_span"])).then_some(Self {
            makes_future,
            boxes_future,
        })
    }
}

/// Whether a block's first token stands in the source. A generated one has a span of other text.
fn starts_as_written(block: &Block) -> bool {
    let first = match block.stmts.first() {
        Some(Stmt::Local(local)) if local.attrs.is_empty() => {
            Some(local.let_token.to_token_stream())
        }
        first => first.map(ToTokens::to_token_stream),
    };
    match first.and_then(|first| first.into_iter().next()) {
        Some(TokenTree::Group(group)) => {
            hygiene::source_text(group.span())
                .is_none_or(|text| text.starts_with(['{', '(', '[', '$']))
                && {
                    // tracing wraps a block in a block of its own.
                    !matches!(block.stmts.first(), Some(Stmt::Expr(syn::Expr::Block(inner), _)) if !starts_as_written(&inner.block))
                }
        }
        // async-trait renames `self`, and the compiler turns a doc comment into an attribute.
        Some(first) => hygiene::source_text(first.span()).is_none_or(|text| {
            text == first.to_string() || text == "self" || text.starts_with("//")
        }),
        None => true,
    }
}

/// Calls `rewrite` on the first block inside `wrapper` that the user wrote. Returns whether there is one.
pub(crate) fn with_written_block(wrapper: &mut Block, rewrite: &mut dyn FnMut(&mut Block)) -> bool {
    struct Finder<'a>(Option<&'a mut dyn FnMut(&mut Block)>);

    impl VisitMut for Finder<'_> {
        fn visit_item_mut(&mut self, _: &mut Item) {}

        fn visit_block_mut(&mut self, block: &mut Block) {
            if !block.stmts.is_empty() && starts_as_written(block) {
                self.0.take().into_iter().for_each(|rewrite| rewrite(block));
            } else if self.0.is_some() {
                visit_mut::visit_block_mut(self, block);
            }
        }
    }

    let mut finder = Finder(Some(rewrite));
    finder.visit_block_mut(wrapper);
    finder.0.is_none()
}

/// The `T` in `Pin<Box<dyn Future<Output = T>>>`.
pub(crate) fn future_output(future: &Type) -> Option<&Type> {
    let path = match shape::peel_type(future) {
        Type::Path(named) => &named.path,
        Type::TraitObject(object) => match object.bounds.first()? {
            TypeParamBound::Trait(bound) => &bound.path,
            _ => return None,
        },
        _ => return None,
    };
    let PathArguments::AngleBracketed(arguments) = &path.segments.last()?.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::AssocType(output) => Some(&output.ty),
        GenericArgument::Type(inner) => future_output(inner),
        _ => None,
    }
}
