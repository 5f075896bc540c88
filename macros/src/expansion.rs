//! What each attribute expands to. `cargo smartcatch` compiles this file too, to answer the relay.

use proc_macro2::TokenStream;
use smartcatch_rewrite::Host;

pub(crate) fn expand(
    attribute: &str,
    arguments: TokenStream,
    item: TokenStream,
    host: &dyn Host,
) -> TokenStream {
    let expanded = match attribute {
        "smartcatch" => smartcatch_rewrite::rewrite(arguments, item.clone(), host)
            .map(|rewritten| rewritten.tokens),
        "rule" => smartcatch_rewrite::rewrite_macro_body(item.clone(), host),
        "skip" => smartcatch_rewrite::skip(arguments, item.clone()),
        "inert" => smartcatch_rewrite::check_arguments(arguments)
            .map(|()| smartcatch_rewrite::without_marks(item.clone())),
        _ => unreachable!("there is no attribute `{attribute}`"),
    };
    // The item stays, so that editors keep completing in it and its users report no errors of their own.
    expanded.unwrap_or_else(|error| {
        let mut tokens = error.into_compile_error();
        tokens.extend(smartcatch_rewrite::without_marks(item));
        tokens
    })
}
