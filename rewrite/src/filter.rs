//! A `filter` argument, and the test that each function builds from it.

use crate::hygiene;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, ExprClosure, ExprLit, Ident, Lit, Pat, Token, Type, parse_quote};

#[derive(Clone)]
pub(crate) struct Filter {
    as_written: TokenStream,
    test: TokenStream,
    kind: Kind,
    /// How many modules lie between the attribute and the function.
    pub(crate) depth: usize,
}

/// Each is named after the runtime's `Test`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// `|_: &Error| true`, which needs no look at the error.
    Type,
    /// A pattern without a guard.
    Pattern,
    /// It runs the user's code.
    Code,
}

const EXPECTED: &str =
    "expected a pattern such as `Error::Eof`, or a closure such as `|e: &io::Error| ...`";

impl Parse for Filter {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if input.peek(Token![|]) || input.peek(Token![move]) {
            let closure: ExprClosure = input.parse()?;
            let (kind, test) = (closure_kind(&closure)?, closure.into_token_stream());
            return Ok(Self {
                as_written: test.clone(),
                test,
                kind,
                depth: 0,
            });
        }
        let mut pattern =
            Pat::parse_multi(input).map_err(|error| Error::new(error.span(), EXPECTED))?;
        let guard = input
            .parse::<Option<Token![if]>>()?
            .map(|_| input.parse::<Expr>())
            .transpose()?;
        if !input.is_empty() && !input.peek(Token![,]) {
            return Err(input.error(EXPECTED));
        }
        if matches!(&pattern, Pat::Ident(name) if name.subpat.is_none() && crate::shape::is_variable(&name.ident))
            || matches!(pattern, Pat::Wild(_))
        {
            return Err(Error::new_spanned(
                pattern,
                format!("this pattern names no error type: {EXPECTED}"),
            ));
        }

        let kind = guard.as_ref().map_or(Kind::Pattern, |_| Kind::Code);
        let guard = guard.map(|guard| quote!(if #guard));
        let as_written = quote!(#pattern #guard);
        let mut parts = Parts {
            names_wildcards: !matches!(pattern, Pat::Or(_)),
            ..Parts::default()
        };
        parts.visit_pat_mut(&mut pattern);
        let error = hygiene::local("__error");
        let subject = if parts.has_bindings || !parts.wildcards.is_empty() {
            quote!(#error)
        } else {
            quote!(*#error)
        };
        let wildcards = &parts.wildcards;
        // A type parameter that only `_` stands for takes the fallback of the `return` beside it.
        let test = quote! {
            |#error: &_| match #subject {
                #pattern #guard => {
                    #(if false { let _ = if true { __sc::like(#wildcards) } else { return false }; })*
                    true
                }
                _ => false,
            }
        };
        Ok(Self {
            as_written,
            test,
            kind,
            depth: 0,
        })
    }
}

fn closure_kind(closure: &ExprClosure) -> syn::Result<Kind> {
    let is_typed = |input: &Pat| matches!(input, Pat::Type(typed) if matches!(*typed.ty, Type::Reference(_) | Type::Group(_)));
    if closure.inputs.len() != 1 || !closure.inputs.iter().all(is_typed) {
        let message =
            "a filter closure takes one reference and names its type, as in `|e: &io::Error| ...`";
        return Err(Error::new(closure.inputs_begin.span, message));
    }
    Ok(match &*closure.body {
        Expr::Lit(ExprLit {
            lit: Lit::Bool(answer),
            ..
        }) if answer.value => Kind::Type,
        _ => Kind::Code,
    })
}

#[derive(Default)]
struct Parts {
    has_bindings: bool,
    /// Alternatives would have to bind the same names, so theirs stay as they are.
    names_wildcards: bool,
    wildcards: Vec<Ident>,
}

impl VisitMut for Parts {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Ident(name) => self.has_bindings |= crate::shape::is_variable(&name.ident),
            Pat::Or(_) => self.names_wildcards = false,
            Pat::TupleStruct(variant)
                if self.names_wildcards
                    && variant
                        .elems
                        .iter()
                        .all(|field| matches!(field, Pat::Wild(_))) =>
            {
                for field in &mut variant.elems {
                    let name = hygiene::local(&format!("__field{}", self.wildcards.len()));
                    *field = parse_quote!(#name);
                    self.wildcards.push(name);
                }
                return;
            }
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pattern);
    }
}

impl Filter {
    pub(crate) fn as_written(&self) -> &TokenStream {
        &self.as_written
    }

    pub(crate) fn hides_a_type(&self) -> bool {
        self.kind == Kind::Type
    }

    /// An expression for `frame` with this filter added.
    pub(crate) fn added_to(&self, frame: &TokenStream) -> TokenStream {
        let test = &self.test;
        let kind = Ident::new(&format!("{:?}", self.kind), Span::call_site());
        let filtered = quote!(__sc::filter(#frame, __sc::Test::#kind, #test).__frame());
        let Some(below_marked) = self.depth.checked_sub(1) else {
            return filtered;
        };
        // On a module, names may be meant as inside it or, failing that, as beside the attribute.
        let up = std::iter::repeat_n(quote!(::super), below_marked).collect::<TokenStream>();
        quote!({ use self #up::super::*; { use self #up::*; #filtered } })
    }
}
