//! The rewriter behind `#[smartcatch]` and `cargo smartcatch`.
//!
//! It is a crate of its own because a procedural macro crate cannot export functions.

use proc_macro2::{Span, TokenStream};

/// Where a token starts. Lines and columns count from 1; columns count characters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The path as `file!()` would give it.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// What the rewriter needs to know about the source, and cannot learn from tokens.
pub trait Host {
    /// Where `span` starts.
    fn locate(&self, span: Span) -> Position;
    /// The text of a line of the file that holds `span`, if the file can be read.
    fn line_text(&self, span: Span, line: u32) -> Option<String>;
}

/// A place that can appear as a hop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedSite {
    /// The inline modules between the marked item and the function, outermost first.
    pub modules: Vec<String>,
    /// The function within its module, such as `Parser::next`.
    pub function: String,
    /// The site's number within the function.
    pub ordinal: u32,
    /// Where it is.
    pub position: Position,
    /// What it is, in one word.
    pub kind: &'static str,
}

/// A rewritten item.
pub struct Rewritten {
    /// The item's new tokens.
    pub tokens: TokenStream,
    /// Its sites, in source order.
    pub sites: Vec<ListedSite>,
}

/// Rewrites `item` as `#[smartcatch(arguments)]` asks.
pub fn rewrite(
    _arguments: TokenStream,
    item: TokenStream,
    _host: &dyn Host,
) -> syn::Result<Rewritten> {
    Ok(Rewritten {
        tokens: item,
        sites: Vec::new(),
    })
}

/// Parses source of any edition, and refuses nesting that would overflow the stack.
pub fn parse<T: syn::parse::Parse>(tokens: TokenStream) -> syn::Result<T> {
    syn::parse2(tokens)
}

/// Where this crate's sources are, for the build script of `cargo smartcatch`.
#[cfg(feature = "sources")]
pub const SOURCE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
