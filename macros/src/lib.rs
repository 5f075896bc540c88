//! The attributes of smartcatch. Depend on `smartcatch`, which re-exports them.

mod compiler;
mod cursor;
#[cfg(feature = "rewriter")]
mod expansion;
#[cfg(feature = "rewriter")]
mod linked;
mod place;
#[cfg(not(feature = "rewriter"))]
mod relay;
mod rule;

#[cfg(feature = "rewriter")]
use linked::expand;
#[cfg(not(feature = "rewriter"))]
use relay::expand;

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
/// | `values` | hops show the arguments of the call that failed |
/// | `secret = "iban"` | one more name whose values are hidden |
/// | `crate = path::to::smartcatch` | where the runtime is, if it is re-exported |
///
/// `filter` and `secret` may repeat. Stable Rust allows no attribute on `mod file;`: mark the items in the file,
/// or trace the whole crate with `cargo smartcatch`.
#[proc_macro_attribute]
pub fn smartcatch(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let attribute = if is_editor() { "inert" } else { "smartcatch" };
    expand(attribute, arguments, item)
}

/// rust-analyzer completes by expanding an item twice, with and without a name at the cursor, and needs
/// both to come out alike up to there. That name can change the hooks, which change no type anyway.
fn is_editor() -> bool {
    let program = std::env::args_os().next().map(std::path::PathBuf::from);
    let name = program.as_deref().and_then(std::path::Path::file_name);
    name.is_some_and(|name| name.as_encoded_bytes().starts_with(b"rust-analyzer"))
}

/// Leaves an item, a statement, an expression or a match arm out of traces.
///
/// Errors that pass through skipped code keep the hops from before and after it.
#[proc_macro_attribute]
pub fn skip(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("skip", arguments, item)
}

/// Stands in for `#[smartcatch]` without the `std` feature: it checks the arguments and traces nothing.
#[proc_macro_attribute]
pub fn inert(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand("inert", arguments, item)
}

#[doc(hidden)]
#[proc_macro]
pub fn __place(input: TokenStream) -> TokenStream {
    place::place(input)
}

#[doc(hidden)]
#[proc_macro]
pub fn __rule(input: TokenStream) -> TokenStream {
    rule::pass_on(input)
}

#[doc(hidden)]
#[proc_macro]
pub fn __trace_rule(input: TokenStream) -> TokenStream {
    expand("rule", TokenStream::new(), input)
}

#[cfg(feature = "sources")]
mod sources;

#[cfg(feature = "sources")]
#[doc(hidden)]
#[proc_macro]
pub fn __source_folders(_: TokenStream) -> TokenStream {
    sources::folders()
}
