//! What a traced function tells the body of a `macro_rules!` macro that it calls.
//!
//! The command has each rule that is worth tracing hand its body to `__smartcatch_here!`. That gives
//! the body back as it is, except where a function has just defined a macro of that name:
//!
//! ```text
//! macro_rules! __smartcatch_here { ($($rule:tt)*) => { trace!{ (arguments) (offer) $($rule)* } } }
//! require!(size > 0);
//! ```
//!
//! So a macro that is used in a constant, a type, a pattern or untraced code is never changed.

use crate::context::Context;
use crate::hygiene::local;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{LitInt, LitStr};

#[derive(Clone)]
pub(crate) struct Offer {
    /// The macro, without its `!`.
    pub(crate) name: String,
    /// The function that calls it.
    pub(crate) function: String,
    /// Where the function calls it, or the macro that does.
    pub(crate) place: Span,
    /// What the planner knows of the body around the call.
    pub(crate) facts: u32,
    /// The variable that has the event of the error which is being handled.
    pub(crate) handled: Option<Ident>,
    pub(crate) variables: Vec<Lent>,
}

/// A variable of the function's that the macro may name.
#[derive(Clone)]
pub(crate) struct Lent {
    pub(crate) name: String,
    pub(crate) facts: u32,
    /// The variable that has the event of its error.
    pub(crate) event: Option<Ident>,
}

impl Offer {
    /// The runtime links a macro's exits to its use by this name.
    pub(crate) fn table_name(&self) -> String {
        format!("{}::{}!", self.function, self.name)
    }

    pub(crate) fn definition(&self, context: &Context<'_>) -> TokenStream {
        let Self {
            name,
            function,
            place,
            facts,
            handled,
            variables,
        } = self;
        let variables =
            (variables.iter()).map(|Lent { name, facts, event }| quote!(#name #facts #event));
        let (runtime, arguments) = (&context.runtime, context.as_arguments());
        let name = LitStr::new(name, *place);
        let offer = quote!(#name #function #facts #handled #(#variables)*);
        define(
            quote!(#runtime::__macro_rules::trace),
            quote!((#arguments) (#offer)),
        )
    }

    /// Ends the offer before the statements that follow.
    pub(crate) fn withdrawal(context: &Context<'_>) -> TokenStream {
        let runtime = &context.runtime;
        define(quote!(#runtime::__macro_rules::plain), quote!())
    }
}

fn define(callee: TokenStream, prefix: TokenStream) -> TokenStream {
    let rule = local("rule");
    quote!(
        macro_rules! __smartcatch_here { ($($#rule:tt)*) => { #callee! { #prefix $($#rule)* } } }
    )
}

impl Parse for Offer {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let text = || input.parse::<LitStr>().map(|text| text.value());
        let facts = || input.parse::<LitInt>()?.base10_parse();
        let mut offer = Self {
            place: input.span(),
            name: text()?,
            function: text()?,
            facts: facts()?,
            handled: input.parse()?,
            variables: Vec::new(),
        };
        while !input.is_empty() {
            offer.variables.push(Lent {
                name: text()?,
                facts: facts()?,
                event: input.parse()?,
            });
        }
        Ok(offer)
    }
}
