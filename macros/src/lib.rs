//! The attributes of smartcatch. Depend on `smartcatch`, which re-exports them.

use proc_macro::TokenStream;

/// Records where errors are raised and how they travel.
#[proc_macro_attribute]
pub fn smartcatch(_arguments: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// Leaves an item, statement, expression or match arm out of traces.
#[proc_macro_attribute]
pub fn skip(_arguments: TokenStream, item: TokenStream) -> TokenStream {
    item
}

#[cfg(feature = "sources")]
mod sources;

#[cfg(feature = "sources")]
#[doc(hidden)]
#[proc_macro]
pub fn __source_folders(_: TokenStream) -> TokenStream {
    sources::folders()
}
