//! The attribute's arguments.

use crate::filter::Filter;
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, LitStr, Path, Token};

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) filters: Vec<Filter>,
    pub(crate) values: bool,
    /// More names of secrets.
    pub(crate) secrets: Vec<String>,
    pub(crate) runtime: Option<Path>,
    /// From `__namesake = "name"`, by which the command tells what it saw elsewhere in the crate.
    pub(crate) namesakes: Vec<String>,
    /// From `__entry`: the command knows that the item is, or has, the program's `main`.
    pub(crate) is_entry: bool,
    /// From `__whole`: the command traces all code of the crate.
    pub(crate) is_whole_crate: bool,
    /// From `__derived = { .. }`: the item is a module around what a derive made of this type.
    pub(crate) derived_from: Option<TokenStream>,
}

const EXPECTED: &str = "expected `filter`, `values`, `secret` or `crate`";

impl Arguments {
    /// Reports all mistakes together.
    pub(crate) fn parse(tokens: TokenStream) -> syn::Result<Self> {
        crate::syntax::check_nesting(&tokens)?;
        let mut arguments = Self::default();
        let mut errors = Vec::new();
        let parser = |input: ParseStream<'_>| {
            while !input.is_empty() {
                if let Err(error) = arguments.parse_one(input) {
                    errors.push(error);
                    skip_to_next_argument(input)?;
                }
            }
            Ok(())
        };
        let leftover = parser.parse2(tokens).err();
        let combined = errors.into_iter().reduce(|mut first, next| {
            first.combine(next);
            first
        });
        combined.or(leftover).map_or(Ok(arguments), Err)
    }

    fn parse_one(&mut self, input: ParseStream<'_>) -> syn::Result<()> {
        let name = input
            .call(Ident::parse_any)
            .map_err(|error| Error::new(error.span(), EXPECTED))?;
        let value = |example: &str| match input.parse::<Token![=]>() {
            Ok(_) if !input.is_empty() => Ok(input),
            _ => Err(Error::new(
                name.span(),
                format!("`{name}` needs a value, as in `{name} = {example}`"),
            )),
        };
        match &*name.to_string() {
            "filter" => self.filters.push(value("Error::Eof")?.parse()?),
            "values" => self.values = true,
            "secret" => self
                .secrets
                .push(value("\"pin\"")?.parse::<LitStr>()?.value()),
            "crate" => {
                let path = value("path::to::smartcatch")?.call(Path::parse_mod_style)?;
                if self.runtime.replace(path).is_some() {
                    return Err(Error::new(name.span(), "`crate` is given twice"));
                }
            }
            "__namesake" => self
                .namesakes
                .push(value("\"name\"")?.parse::<LitStr>()?.value()),
            "__derived" => self.derived_from = Some(value("{}")?.parse::<Group>()?.stream()),
            "__entry" => self.is_entry = true,
            "__whole" => self.is_whole_crate = true,
            _ => {
                return Err(Error::new(
                    name.span(),
                    format!("unknown argument `{name}`: {EXPECTED}"),
                ));
            }
        }
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(())
    }
}

fn skip_to_next_argument(input: ParseStream<'_>) -> syn::Result<()> {
    while !input.is_empty() {
        if matches!(input.parse()?, TokenTree::Punct(punct) if punct.as_char() == ',') {
            break;
        }
    }
    Ok(())
}
