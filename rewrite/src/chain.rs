//! When the compiler can be asked whether a function's error type implements `Error`.
//!
//! It picks an `impl` without looking at lifetimes, and then rejects the program if they do not
//! fit. So it is asked only about types that depend on no parameter.

use crate::shape;
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{GenericArgument, Generics, PathArguments, Type};

/// `is_in_generic` is `None` if the attribute cannot see what is around the function.
pub(crate) fn has_plain_error(
    output: &Type,
    generics: &Generics,
    is_in_generic: Option<bool>,
) -> bool {
    let Type::Path(named) = shape::peel_type(output) else {
        return false;
    };
    let mut segments = named.path.segments.iter().rev();
    let Some(last) = segments.next().filter(|_| named.qself.is_none()) else {
        return false;
    };
    let arguments: Vec<&GenericArgument> = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    };
    // The runtime knows std's errors without asking.
    let module = segments.next().map(|module| module.ident.to_string());
    match arguments[..] {
        [_, GenericArgument::Type(error)] if last.ident == "Result" => {
            matches!(shape::peel_type(error), Type::Path(error) if error.qself.is_none()
                && error.path.segments.iter().all(|segment| segment.arguments.is_none())
                && (error.path.segments.len() == 1 || !may_be_parameter(&error.path.segments[0].ident, generics)))
        }
        _ if matches!(module.as_deref(), Some("fmt" | "io")) => false,
        _ if matches!(module.as_deref(), Some("anyhow" | "eyre")) => true,
        [] => !may_be_parameter(&named.path.segments[0].ident, generics),
        // An alias may build its error from any of its arguments.
        _ => {
            is_in_generic != Some(true)
                && !shape::any_token(&output.to_token_stream(), &mut |_, token, _| match token {
                    TokenTree::Ident(name) if name == "Self" => is_in_generic.is_none(),
                    TokenTree::Ident(name) => may_be_parameter(name, generics),
                    token => shape::is_punct(Some(token), '\''),
                })
        }
    }
}

/// An `impl` that the attribute cannot see has parameters too, mostly with short names.
fn may_be_parameter(name: &syn::Ident, generics: &Generics) -> bool {
    name == "Self"
        || name.to_string().len() <= 2 && !shape::is_variable(name)
        || generics.type_params().any(|own| own.ident == *name)
}
