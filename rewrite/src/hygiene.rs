//! The operations on spans that `proc_macro2` gets right only inside the compiler.
//!
//! Under `cargo smartcatch` the rewriter runs in the command's process, where `proc_macro2` knows no
//! hygiene. So the rewriter uses these functions, and `clippy.toml` forbids the methods of `Span`.

use proc_macro2::{Ident, Span};
use std::sync::OnceLock;

/// Answers for the compiler, in a process whose spans only stand for the compiler's.
pub trait Spans: Sync {
    /// As [`Span::mixed_site`].
    fn mixed_site(&self) -> Span;
    /// A span with the hygiene and edition of `span`, at the position of `place`.
    fn located_at(&self, span: Span, place: Span) -> Span;
    /// As [`Span::source_text`].
    fn source_text(&self, span: Span) -> Option<String>;
}

static SPANS: OnceLock<&dyn Spans> = OnceLock::new();

/// Makes `spans` answer for the rest of the process. Only the first call counts.
pub fn use_spans(spans: &'static dyn Spans) {
    SPANS.get_or_init(|| spans);
}

/// A variable that the user's code cannot name.
pub(crate) fn local(name: &str) -> Ident {
    Ident::new(name, mixed_site())
}

/// A span that points at the user's code but belongs to the expansion, so that lints ignore it.
pub(crate) fn near(user: Span) -> Span {
    located_at(Span::call_site(), user)
}

pub(crate) fn mixed_site() -> Span {
    spans().mixed_site()
}

pub(crate) fn located_at(span: Span, place: Span) -> Span {
    spans().located_at(span, place)
}

pub(crate) fn source_text(span: Span) -> Option<String> {
    spans().source_text(span)
}

fn spans() -> &'static dyn Spans {
    SPANS.get().copied().unwrap_or(&Native)
}

struct Native;

#[allow(clippy::disallowed_methods)]
impl Spans for Native {
    fn mixed_site(&self) -> Span {
        Span::mixed_site()
    }

    fn located_at(&self, span: Span, place: Span) -> Span {
        span.located_at(place)
    }

    fn source_text(&self, span: Span) -> Option<String> {
        span.source_text()
    }
}
