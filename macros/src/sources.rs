//! Where our sources are, for the build script of `cargo smartcatch`.

use proc_macro::{Literal, TokenStream};

/// An array of the folders of this crate and of the rewriter.
pub(crate) fn folders() -> TokenStream {
    let [macros, rewrite] = [
        env!("CARGO_MANIFEST_DIR"),
        smartcatch_rewrite::SOURCE_FOLDER,
    ]
    .map(Literal::string);
    format!("[{macros}, {rewrite}]")
        .parse()
        .expect("an array of literals is valid Rust")
}
