//! Finding a function's real body inside the wrapper that another attribute has put around it.

use crate::{hygiene, shape};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Arm, Attribute, Block, Expr, GenericArgument, Item, Pat, PathArguments, Stmt, Type,
    TypeParamBound,
};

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
                    !matches!(block.stmts.first(), Some(Stmt::Expr(Expr::Block(inner), _)) if !starts_as_written(&inner.block))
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

/// Whether the attribute is an `#[instrument(err)]` that is still to be expanded.
pub(crate) fn will_log_errors(attribute: &Attribute) -> bool {
    shape::last_name(attribute.path()).is_some_and(|name| name == "instrument")
        && shape::has_word(&attribute.to_token_stream(), &["err"])
}

/// Finds the `Err(e) => { ::tracing::event!(..); Err(e) }` of an expanded `#[instrument(err)]`.
/// `rewrite` is given the name of the error, and the event in a block of its own.
pub(crate) fn with_error_event(wrapper: &mut Block, rewrite: &mut dyn FnMut(&Pat, &mut Block)) {
    struct Finder<'a>(&'a mut dyn FnMut(&Pat, &mut Block));

    impl VisitMut for Finder<'_> {
        fn visit_item_mut(&mut self, _: &mut Item) {}

        fn visit_arm_mut(&mut self, arm: &mut Arm) {
            if let Pat::TupleStruct(variant) = &arm.pat
                && variant.path.is_ident("Err")
                && let Some(error) = variant.elems.first()
                && let Expr::Block(body) = &mut *arm.body
                && !starts_as_written(&body.block)
                && let [event @ Stmt::Macro(_), _] = &mut body.block.stmts[..]
                && event
                    .to_token_stream()
                    .to_string()
                    .replace(' ', "")
                    .starts_with("::tracing::event!")
            {
                let mut block = syn::parse_quote!({ #event });
                (self.0)(error, &mut block);
                *event = Stmt::Item(Item::Verbatim(block.to_token_stream()));
            } else {
                visit_mut::visit_arm_mut(self, arm);
            }
        }
    }

    Finder(rewrite).visit_block_mut(wrapper);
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
