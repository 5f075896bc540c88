//! Expands an attribute with the rewriter that is linked into this crate.

use crate::compiler::Compiler;
use proc_macro::TokenStream;
use proc_macro2::Span;
use smartcatch_rewrite::{Host, Position};

pub(crate) fn expand(attribute: &str, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let host = Compiler::default();
    crate::expansion::expand(attribute, arguments.into(), item.into(), &host).into()
}

impl Host for Compiler {
    fn locate(&self, span: Span) -> Position {
        let (file, line, column) = self.place(span.unwrap());
        Position { file, line, column }
    }

    fn line_text(&self, span: Span, line: u32) -> Option<String> {
        Compiler::line_text(self, span.unwrap(), self.locate(span).file, line)
    }

    fn runtime_name(&self) -> String {
        Compiler::runtime_name(self)
    }
}
