//! The attributes of smartcatch. Depend on `smartcatch`, which re-exports them.

mod host;

use proc_macro::TokenStream;

/// Makes the errors in an item register where they are raised and which lines they pass through.
///
/// It goes on a function, a method, an `impl`, a trait or an inline module, and covers the closures,
/// async blocks and items inside. Signatures, error types and behaviour stay as they are.
///
/// | Argument | Meaning |
/// |---|---|
/// | `filter = Parse::Backtrack \| Parse::Eof` | errors that match the pattern leave no hop here |
/// | `filter = \|e: &io::Error\| ...` | the same for errors on which the closure is true |
/// | `crate = path::to::smartcatch` | where the runtime is, if it is re-exported |
///
/// `filter` may repeat. Stable Rust allows no attribute on `mod file;`: mark the items in the file,
/// or trace the whole crate with `cargo smartcatch`.
#[proc_macro_attribute]
pub fn smartcatch(arguments: TokenStream, item: TokenStream) -> TokenStream {
    match smartcatch_rewrite::rewrite(
        arguments.into(),
        item.clone().into(),
        &host::Compiler::default(),
    ) {
        Ok(rewritten) => rewritten.tokens.into(),
        Err(error) => beside(error.into_compile_error(), item),
    }
}

/// Leaves an item, a statement, an expression or a match arm out of traces.
///
/// Errors that pass through skipped code keep the hops from before and after it.
#[proc_macro_attribute]
pub fn skip(arguments: TokenStream, item: TokenStream) -> TokenStream {
    match smartcatch_rewrite::skip(arguments.into(), item.clone().into()) {
        Ok(skipped) => skipped.into(),
        Err(error) => beside(error.into_compile_error(), item),
    }
}

/// Stands in for `#[smartcatch]` without the `std` feature: it checks the arguments and traces nothing.
#[proc_macro_attribute]
pub fn inert(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let error = smartcatch_rewrite::check_arguments(arguments.into()).err();
    beside(
        error
            .map(|error| error.into_compile_error())
            .unwrap_or_default(),
        item,
    )
}

/// The item stays, so that editors keep completing in it and its users report no errors of their own.
fn beside(mut error: proc_macro2::TokenStream, item: TokenStream) -> TokenStream {
    error.extend(smartcatch_rewrite::without_marks(item.into()));
    error.into()
}

#[cfg(feature = "sources")]
mod sources;

#[cfg(feature = "sources")]
#[doc(hidden)]
#[proc_macro]
pub fn __source_folders(_: TokenStream) -> TokenStream {
    sources::folders()
}
