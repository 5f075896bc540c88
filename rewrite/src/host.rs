//! What the rewriter asks of its caller, and what it tells it about each site.

use proc_macro2::Span;

/// Where a token starts. Lines and columns count from 1; columns count characters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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
    /// Both of those for each span. A host that must ask another process can do that in one go.
    fn locate_with_lines(&self, spans: &[Span]) -> Vec<(Position, Option<String>)> {
        let located = spans.iter().map(|&span| {
            let position = self.locate(span);
            let text = self.line_text(span, position.line);
            (position, text)
        });
        located.collect()
    }
    /// Whether the crate being compiled is a binary or an example of a package.
    fn is_binary(&self) -> bool {
        std::env::var_os("CARGO_BIN_NAME").is_some()
    }
    /// The name under which the crate being compiled knows the runtime.
    fn runtime_name(&self) -> String {
        "smartcatch".to_owned()
    }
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
