//! Finding the functions in a marked item.

use crate::arguments::Arguments;
use crate::filter::Filter;
use crate::function::{self, Function};
use crate::syntax::{self, Ungroup};
use crate::{Host, ListedSite, marks, shape};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Error, Generics, ImplItem, Item, Path, Signature, TraitItem, TraitItemFn, Type,
    parse_quote,
};

/// What the attribute was put on.
pub(crate) enum Marked {
    Item(Item),
    /// A trait's method that has no body to rewrite.
    Required(TraitItemFn),
}

/// What a function inherits from the items around it.
#[derive(Clone)]
pub(crate) struct Context<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) runtime: Path,
    pub(crate) filters: Vec<Filter>,
    pub(crate) modules: Vec<String>,
    /// The `impl`, trait or function around it, or `None` if the attribute cannot see that far.
    pub(crate) parent: Option<String>,
    /// `Self` is known to exist.
    pub(crate) has_self: bool,
    /// The function, or its `impl` or trait, has an attribute that may be a macro.
    pub(crate) has_other_macro: bool,
    /// The same for any item around the function, and under any `cfg`.
    pub(crate) may_meet_macro: bool,
    /// The function or an item around it expects one of clippy's lints.
    pub(crate) expects_clippy: bool,
    /// Whether the `impl` or trait around has parameters; `None` if the attribute cannot see.
    pub(crate) is_in_generic: Option<bool>,
    /// Some of them are known to be types or constants, as a trait's `Self` is.
    pub(crate) has_type_parameters: bool,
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

    pub(crate) fn rewrite(&mut self, arguments: Arguments, host: &dyn Host) -> Vec<ListedSite> {
        let Self::Item(item) = self else {
            return Vec::new();
        };
        let runtime = arguments.runtime.unwrap_or_else(|| {
            let name = Ident::new(&host.runtime_name(), Span::call_site());
            parse_quote!(::#name)
        });
        let parent = (!matches!(item, Item::Fn(_))).then(String::new);
        let context = Context {
            host,
            runtime,
            filters: arguments.filters,
            modules: Vec::new(),
            parent,
            has_self: false,
            has_other_macro: false,
            may_meet_macro: false,
            expects_clippy: false,
            is_in_generic: None,
            has_type_parameters: false,
        };
        let mut sites = Vec::new();
        Ungroup.visit_item_mut(item);
        context.item(item, &mut sites);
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

impl Context<'_> {
    pub(crate) fn runtime_name(&self) -> String {
        self.runtime
            .segments
            .last()
            .map(|last| last.ident.to_string())
            .unwrap_or_default()
    }

    /// Whether a function here is known to be compiled anew for each use.
    pub(crate) fn is_generic(&self, signature: &Signature) -> bool {
        self.has_type_parameters
            || has_type_parameters(&signature.generics)
            || shape::has_word(&signature.inputs.to_token_stream(), &["impl"])
    }

    pub(crate) fn item(&self, item: &mut Item, sites: &mut Vec<ListedSite>) {
        match item {
            Item::Fn(item) => {
                if let Some(mut inner) = self.enter(&mut item.attrs) {
                    inner.has_self = false;
                    inner.has_type_parameters = false;
                    inner.is_in_generic = inner.parent.as_ref().map(|_| false);
                    function::rewrite(
                        Function {
                            attributes: &mut item.attrs,
                            signature: &mut item.sig,
                            block: &mut item.block,
                        },
                        &inner,
                        sites,
                    );
                }
            }
            Item::Impl(item) => {
                let Some(inner) = self.enter(&mut item.attrs) else {
                    return;
                };
                let owner = type_name(&item.self_ty);
                let owner = match &item.trait_ {
                    Some((name, _)) => format!("<{owner} as {}>", last_name(name)),
                    None => owner,
                };
                let inner = inner.within(owner, Some(&item.generics));
                for member in &mut item.items {
                    if let ImplItem::Fn(method) = member
                        && let Some(inner) = inner.enter(&mut method.attrs)
                    {
                        function::rewrite(
                            Function {
                                attributes: &mut method.attrs,
                                signature: &mut method.sig,
                                block: &mut method.block,
                            },
                            &inner,
                            sites,
                        );
                    }
                }
            }
            Item::Trait(item) => {
                let Some(inner) = self.enter(&mut item.attrs) else {
                    return;
                };
                let inner = inner.within(item.ident.unraw().to_string(), None);
                for member in &mut item.items {
                    if let TraitItem::Fn(TraitItemFn {
                        attrs,
                        sig,
                        default: Some(block),
                        ..
                    }) = member
                        && let Some(inner) = inner.enter(attrs)
                    {
                        function::rewrite(
                            Function {
                                attributes: attrs,
                                signature: sig,
                                block,
                            },
                            &inner,
                            sites,
                        );
                    }
                }
            }
            Item::Mod(syn::ItemMod {
                attrs,
                ident,
                content: Some((_, items)),
                ..
            }) => {
                let Some(inner) = self.enter(attrs) else {
                    return;
                };
                let inner = inner.in_module(ident);
                items.iter_mut().for_each(|item| inner.item(item, sites));
            }
            _ => {}
        }
    }

    /// The context inside an item with these attributes, or `None` if it is to be left alone.
    ///
    /// The item's own marks stay. When they run, they find each function rewritten already.
    fn enter(&self, attributes: &mut Vec<Attribute>) -> Option<Self> {
        let runtime_name = self.runtime_name();
        if attributes
            .iter()
            .any(|attribute| marks::is_skip(attribute, &runtime_name))
        {
            return None;
        }
        if attributes.iter().any(marks::is_conditional_mark) {
            // The compiler settles the `cfg_attr` before it runs this new mark.
            let (runtime, filters) = (&self.runtime, self.filters.iter().map(Filter::as_written));
            attributes.insert(
                0,
                parse_quote!(#[#runtime::smartcatch(crate = #runtime #(, filter = #filters)*)]),
            );
            return None;
        }
        let own = attributes
            .iter()
            .filter_map(marks::trace_arguments)
            .filter_map(|tokens| Arguments::parse(tokens).ok());
        let mut inner = self.clone();
        inner.has_other_macro = self.has_self && self.has_other_macro
            || attributes.iter().any(marks::may_be_other_macro);
        inner.may_meet_macro |= attributes.iter().any(marks::may_become_macro);
        inner.expects_clippy |= attributes.iter().any(marks::may_expect_clippy);
        inner
            .filters
            .extend(own.flat_map(|arguments| arguments.filters));
        Some(inner)
    }

    /// `generics` are those of an `impl`, or `None` in a trait.
    fn within(self, owner: String, generics: Option<&Generics>) -> Self {
        Self {
            parent: Some(owner),
            has_self: true,
            is_in_generic: Some(generics.is_none_or(|generics| !generics.params.is_empty())),
            has_type_parameters: generics.is_none_or(has_type_parameters),
            ..self
        }
    }

    fn in_module(mut self, name: &Ident) -> Self {
        self.modules.push(name.to_string());
        self.filters.iter_mut().for_each(|filter| filter.depth += 1);
        let runtime = &self.runtime;
        self.runtime = match runtime.segments.first() {
            Some(first) if first.ident == "super" => parse_quote!(super::#runtime),
            Some(first) if first.ident == "self" => {
                let rest = runtime.segments.iter().skip(1);
                parse_quote!(super #(::#rest)*)
            }
            _ => self.runtime,
        };
        Self {
            parent: Some(String::new()),
            has_self: false,
            ..self
        }
    }
}

fn has_type_parameters(generics: &Generics) -> bool {
    generics.lifetimes().count() < generics.params.len()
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
        _ => crate::archaic::as_written(quote!(#owner))
            .to_string()
            .replace(' ', ""),
    }
}
