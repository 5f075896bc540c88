//! The rewriter behind `#[smartcatch]` and `cargo smartcatch`.
//!
//! It is a crate of its own because a procedural macro crate cannot export functions.

mod arguments;
mod chain;
mod context;
mod decide;
mod derived;
mod edition_2015;
mod emit;
mod filter;
mod fragments;
mod function;
mod host;
mod hygiene;
mod inlining;
mod items;
mod known;
mod log_input;
mod macro_body;
mod macro_input;
mod marks;
mod namesakes;
mod offer;
mod patterns;
mod pieces;
mod plan;
mod shape;
mod survey;
mod syntax;
mod table;
mod wrappers;

pub use host::{Host, ListedSite, Position};
pub use hygiene::{Spans, use_spans};
pub use known::{is_result_method, macro_meets_errors, may_trace_body};
pub use macro_body::rewrite_macro_body;
pub use marks::without_marks;
pub use namesakes::namesake;
pub use syntax::parse;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;

/// A rewritten item.
pub struct Rewritten {
    /// The item's new tokens.
    pub tokens: TokenStream,
    /// Its sites, in source order.
    pub sites: Vec<ListedSite>,
}

/// Rewrites `item` as `#[smartcatch(arguments)]` asks.
///
/// Under the attribute, an item that does not parse comes back as it is: either the compiler has already said what is
/// wrong with it, or it is newer syntax that must keep compiling.
pub fn rewrite(
    arguments: TokenStream,
    item: TokenStream,
    host: &dyn Host,
) -> syn::Result<Rewritten> {
    let mut arguments = arguments::Arguments::parse(arguments)?;
    syntax::check_nesting(&item)?;
    let Some(input) = arguments.derived_from.take() else {
        return rewrite_item(arguments, item, None, host);
    };
    let rewritten = derived::Subject::new(input, host).map(|subject| {
        let placed = derived::mark_reexports(subject.place(item.clone()));
        rewrite_item(arguments, placed, Some(&subject.name), &subject)
    });
    let (module, sites) = match rewritten.transpose()? {
        Some(Rewritten { tokens, sites }) if !sites.is_empty() => {
            (derived::unmark_reexports(tokens), sites)
        }
        _ => (item, Vec::new()),
    };
    let tokens = match module.into_iter().last() {
        Some(TokenTree::Group(content)) => content.stream(),
        _ => TokenStream::new(),
    };
    Ok(Rewritten { tokens, sites })
}

/// `derived_for` is the name of the user's type, if a derive has generated the item.
fn rewrite_item(
    mut arguments: arguments::Arguments,
    item: TokenStream,
    derived_for: Option<&str>,
    host: &dyn Host,
) -> syn::Result<Rewritten> {
    arguments.namesakes.extend(namesakes::defined_in(&item));
    let has_namesakes = !arguments.namesakes.is_empty();
    let mut tokens = fragments::written_out(&item).unwrap_or_else(|| item.clone());
    if has_namesakes {
        tokens = namesakes::disguise(tokens, &arguments.namesakes);
    }
    let mut parsed = items::Marked::parse(&tokens)?;
    let is_edition_2015 = parsed.is_none();
    if is_edition_2015 {
        parsed = items::Marked::parse(&edition_2015::spell_out(tokens, edition_2015::REVERSIBLE))?;
    }
    let Some(mut parsed) = parsed else {
        if derived_for.is_some()
            || arguments
                .runtime
                .as_ref()
                .is_some_and(context::is_of_command)
        {
            // Only so can the command learn of it, and warn.
            return Err(syn::Error::new(Span::call_site(), "its syntax is unknown"));
        }
        return Ok(Rewritten {
            tokens: without_marks(item),
            sites: Vec::new(),
        });
    };
    let sites = parsed.rewrite(arguments, derived_for, host);
    let mut tokens = parsed.into_token_stream();
    if is_edition_2015 {
        tokens = edition_2015::as_written(tokens);
    }
    if has_namesakes {
        tokens = namesakes::reveal(tokens);
    }
    Ok(Rewritten { tokens, sites })
}

/// Checks `arguments` as [`rewrite`] would, for builds in which nothing is traced.
pub fn check_arguments(arguments: TokenStream) -> syn::Result<()> {
    arguments::Arguments::parse(arguments).map(drop)
}

/// What `#[smartcatch::skip]` leaves of an item: the item, without the marks that would trace it.
pub fn skip(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    if !arguments.is_empty() {
        return Err(syn::Error::new_spanned(
            arguments,
            "`skip` takes no arguments",
        ));
    }
    Ok(without_marks(marks::without_own_trace_marks(item)))
}

/// Where this crate's sources are, for the build script of `cargo smartcatch`.
#[cfg(feature = "sources")]
pub const SOURCE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
