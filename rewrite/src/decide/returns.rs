//! Whether a body can return an error.

use crate::survey::Survey;
use crate::{known, shape};
use proc_macro2::TokenStream;
use quote::ToTokens;
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::{GenericArgument, Item, PathArguments, Type};

/// What a body returns.
pub(crate) enum Returns {
    /// Nothing that holds an error.
    Never,
    /// An `Option` that holds no `Result`, so that even `?` needs no hook.
    Option,
    /// A type that cannot be named, and may be a `Result`.
    Unknown,
    Declared {
        output: TokenStream,
        is_option: bool,
        /// Other code shows that the name is a struct's, and no alias of a `Result`.
        is_struct: bool,
        /// The compiler can safely be asked which traits the error type has.
        may_probe: bool,
    },
}

impl Returns {
    pub(crate) fn can_fail(&self) -> bool {
        matches!(self, Self::Unknown | Self::Declared { .. })
    }
}

/// What the signature says about failure. An alias can hide a `Result`, so the last word is the
/// compiler's; this only spares the functions that plainly cannot fail.
pub(crate) fn classify(
    output: &Type,
    survey: &Survey,
    may_probe: bool,
    structs: &HashSet<String>,
) -> Returns {
    let named = match shape::peel_type(output) {
        Type::Path(named) => named.path.segments.last(),
        Type::Macro(_) => None,
        Type::ImplTrait(_) if survey.fails || survey.succeeds => return Returns::Unknown,
        _ => return Returns::Never,
    };
    let name = named.map(|last| last.ident.to_string()).unwrap_or_default();
    let says_result = |ty: &Type| ty.to_token_stream().to_string().contains("Result");
    let argument = named.and_then(|last| match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.first(),
        _ => None,
    });
    let wraps_result = matches!(argument, Some(GenericArgument::Type(inner)) if says_result(inner) || shape::has_word(&inner.to_token_stream(), &["Item"]));
    if name == "Option" && !wraps_result {
        return Returns::Option;
    }
    let shows_result = survey.fails || survey.succeeds || name.contains("Result");
    if !shows_result && (known::is_plain_type(&name) || survey.returns_plain || name == "Self") {
        return Returns::Never;
    }
    if shape::is_opaque(output) {
        Returns::Unknown
    } else {
        Returns::Declared {
            output: output.to_token_stream(),
            is_option: name == "Option" || survey.gives_option,
            is_struct: !shows_result && structs.contains(&name),
            may_probe,
        }
    }
}

/// The structs that `item` builds or takes apart by their bare names.
pub(crate) fn structs_in(item: &Item) -> HashSet<String> {
    struct Finder(HashSet<String>);

    impl Visit<'_> for Finder {
        fn visit_expr_struct(&mut self, literal: &syn::ExprStruct) {
            self.0
                .extend(literal.path.get_ident().map(ToString::to_string));
            visit::visit_expr_struct(self, literal);
        }

        fn visit_pat_struct(&mut self, pattern: &syn::PatStruct) {
            self.0
                .extend(pattern.path.get_ident().map(ToString::to_string));
        }
    }

    let mut finder = Finder(HashSet::new());
    finder.visit_item(item);
    finder.0
}
