//! The attribute's arguments.

use crate::filter::Filter;
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Path, Token};

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) filters: Vec<Filter>,
    pub(crate) runtime: Option<Path>,
    /// From `__namesake = name`, by which the command tells what it saw elsewhere in the crate.
    pub(crate) namesakes: Vec<String>,
}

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
        let name = input.call(Ident::parse_any).map_err(|error| {
            Error::new(error.span(), "expected `filter = ...` or `crate = ...`")
        })?;
        if name == "values" || name == "__entry" || name == "secret" {
            if name == "secret" {
                input.parse::<Token![=]>()?;
                input.parse::<syn::LitStr>()?;
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
            return Ok(());
        }
        if name != "filter" && name != "crate" && name != "__namesake" {
            return Err(Error::new(
                name.span(),
                format!("unknown argument `{name}`: expected `filter` or `crate`"),
            ));
        }
        if input.parse::<Token![=]>().is_err() || input.is_empty() {
            let example = if name == "filter" {
                "Error::Eof"
            } else {
                "path::to::smartcatch"
            };
            return Err(Error::new(
                name.span(),
                format!("`{name}` needs a value, as in `{name} = {example}`"),
            ));
        }
        if name == "filter" {
            self.filters.push(input.parse()?);
        } else if name == "__namesake" {
            self.namesakes
                .push(input.call(Ident::parse_any)?.unraw().to_string());
        } else if self
            .runtime
            .replace(input.call(Path::parse_mod_style)?)
            .is_some()
        {
            return Err(Error::new(name.span(), "`crate` is given twice"));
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
