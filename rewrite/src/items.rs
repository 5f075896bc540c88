//! Finding the functions in a marked item.

use crate::arguments::Arguments;
use crate::context::Context;
use crate::decide;
use crate::function::{self, Function};
use crate::host::{Host, ListedSite};
use crate::syntax::{self, Ungroup};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Error, ImplItem, Item, Path, Signature, TraitItem, TraitItemFn, Type};

/// What the attribute was put on.
pub(crate) enum Marked {
    Item(Item),
    /// A trait's method that has no body to rewrite.
    Required(TraitItemFn),
}

const SUPPORTED: &str =
    "`#[smartcatch]` goes on a function, a method, an `impl`, a trait or an inline module";
const FILE_MODULE: &str = "`#[smartcatch]` cannot reach into `mod file;`: mark the items in that file, \
    or trace the whole crate with `cargo smartcatch run`";

impl Marked {
    /// `None` if the tokens do not parse.
    pub(crate) fn parse(tokens: &TokenStream) -> syn::Result<Option<Self>> {
        let Ok(item) = syntax::parse_any_edition(tokens.clone()) else {
            return Ok(None);
        };
        match item {
            Item::Mod(module) if module.content.is_none() => {
                Err(Error::new(Span::call_site(), FILE_MODULE))
            }
            Item::Fn(_) | Item::Impl(_) | Item::Trait(_) | Item::Mod(_) => {
                Ok(Some(Self::Item(item)))
            }
            Item::Verbatim(_) => Ok(syn::parse2(tokens.clone()).ok().map(Self::Required)),
            _ => Err(Error::new(Span::call_site(), SUPPORTED)),
        }
    }

    pub(crate) fn rewrite(
        &mut self,
        arguments: Arguments,
        derived_for: Option<&str>,
        host: &dyn Host,
    ) -> Vec<ListedSite> {
        let Self::Item(item) = self else {
            return Vec::new();
        };
        let parent = (!matches!(item, Item::Fn(_))).then(String::new);
        let mut sites = Vec::new();
        Ungroup.visit_item_mut(item);
        let structs = decide::structs_in(item);
        let mut finder = Finder {
            context: Context::new(arguments, parent, &structs, host),
            sites: &mut sites,
        };
        finder.context.derived_for = derived_for;
        match derived_for {
            // The module around derived code is about to be taken away.
            Some(_) => syn::visit_mut::visit_item_mut(&mut finder, item),
            None => finder.visit_item_mut(item),
        }
        sites.sort_by_key(|site| (site.position.line, site.position.column));
        sites
    }
}

impl ToTokens for Marked {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Item(item) => item.to_tokens(tokens),
            Self::Required(method) => method.to_tokens(tokens),
        }
    }
}

/// Rewrites each function that it comes to.
struct Finder<'a, 'b> {
    context: Context<'a>,
    sites: &'b mut Vec<ListedSite>,
}

impl<'a> Finder<'a, '_> {
    fn with(&mut self, context: Context<'a>) -> Finder<'a, '_> {
        Finder {
            context,
            sites: self.sites,
        }
    }

    fn function(
        &mut self,
        attributes: &mut Vec<Attribute>,
        signature: &mut Signature,
        block: &mut Block,
    ) {
        let Some(context) = self.context.enter(attributes) else {
            return;
        };
        let name = signature.ident.unraw().to_string();
        if function::rewrite(
            Function {
                attributes,
                signature,
                block,
            },
            &context,
            self.sites,
        ) {
            self.with(context.in_function(name)).visit_block_mut(block);
        }
    }
}

impl VisitMut for Finder<'_, '_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Fn(item) => {
                let context = self.context.clone().free_standing();
                self.with(context)
                    .function(&mut item.attrs, &mut item.sig, &mut item.block);
            }
            Item::Impl(item) => {
                let Some(inner) = self.context.enter(&mut item.attrs) else {
                    return;
                };
                // A type inside a derived function, such as a visitor, means nothing to the user.
                let is_local = inner.parent.as_ref().is_some_and(|name| !name.is_empty());
                let owner = (inner.derived_for.filter(|_| is_local))
                    .map_or_else(|| type_name(&item.self_ty), str::to_owned);
                let owner = match &item.trait_ {
                    Some((name, _)) => format!("<{owner} as {}>", last_name(name)),
                    None => owner,
                };
                let mut inner = self.with(inner.within(owner, Some(&item.generics)));
                for member in &mut item.items {
                    if let ImplItem::Fn(method) = member {
                        inner.function(&mut method.attrs, &mut method.sig, &mut method.block);
                    }
                }
            }
            Item::Trait(item) => {
                let Some(inner) = self.context.enter(&mut item.attrs) else {
                    return;
                };
                let mut inner = self.with(inner.within(item.ident.unraw().to_string(), None));
                for member in &mut item.items {
                    if let TraitItem::Fn(TraitItemFn {
                        attrs,
                        sig,
                        default: Some(block),
                        ..
                    }) = member
                    {
                        inner.function(attrs, sig, block);
                    }
                }
            }
            Item::Mod(syn::ItemMod {
                attrs,
                ident,
                content: Some((_, items)),
                ..
            }) => {
                let Some(inner) = self.context.enter(attrs) else {
                    return;
                };
                let mut inner = self.with(inner.in_module(ident));
                items.iter_mut().for_each(|item| inner.visit_item_mut(item));
            }
            Item::Const(item) if self.context.derived_for.is_some() => {
                self.visit_expr_mut(&mut item.expr);
            }
            _ => {}
        }
    }
}

fn last_name(path: &Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

/// A type's name without its path, arguments or references.
fn type_name(owner: &Type) -> String {
    match owner {
        Type::Path(owner) => last_name(&owner.path),
        Type::Reference(owner) => type_name(&owner.elem),
        Type::Group(owner) => type_name(&owner.elem),
        Type::Paren(owner) => type_name(&owner.elem),
        _ => crate::edition_2015::as_written(quote!(#owner))
            .to_string()
            .replace(' ', ""),
    }
}
