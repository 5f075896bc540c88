//! Our role as the rewriter of a running compiler.
//!
//! The attributes of the runtime that we build have no rewriter. They start this command, and relay
//! each item to it over a pipe.

mod spans;
#[cfg(test)]
mod tests;
mod tokens;

// The modules `expansion` and `wire` of smartcatch-macros, which as a macro crate cannot export them.
include!(concat!(env!("OUT_DIR"), "/shared.rs"));

use std::io::{self, ErrorKind};
use std::panic;
use std::process::ExitCode;

use anyhow::Result;
use proc_macro2::Span;
use smartcatch_rewrite::{Host, Position, Spans};

use self::tokens::Originals;
pub use self::wire::{ARGUMENT, COMMAND};
use self::wire::{Reply, Request, Wire};

/// Answers requests until the compiler ends.
pub fn serve() -> Result<ExitCode> {
    smartcatch_rewrite::use_spans(&Compiler);
    // The message goes to the compiler instead.
    panic::set_hook(Box::new(|_| {}));
    loop {
        let request = match wire::receive(&mut io::stdin()) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(ExitCode::SUCCESS),
            request => request?,
        };
        wire::send(&mut io::stdout(), &reply(&request))?;
    }
}

fn reply((attribute, (arguments, item)): &Request) -> Reply {
    let expanded = panic::catch_unwind(|| {
        spans::forget();
        let mut originals = Originals::default();
        let (arguments, item) = (originals.read(arguments), originals.read(item));
        originals.write(expansion::expand(attribute, arguments, item, &Compiler))
    });
    expanded.map(Reply::Expanded).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied());
        Reply::Failed(message.unwrap_or("it panicked").to_owned())
    })
}

/// The compiler at the other end of the pipe.
struct Compiler;

fn ask<T: Wire>(question: &Reply) -> T {
    wire::send(&mut io::stdout(), question)
        .and_then(|()| wire::receive(&mut io::stdin()))
        .expect("the compiler does not answer")
}

impl Host for Compiler {
    fn locate(&self, span: Span) -> Position {
        self.locate_with_lines(&[span]).remove(0).0
    }

    fn locate_with_lines(&self, spans: &[Span]) -> Vec<(Position, Option<String>)> {
        let spans = spans.iter().copied().map(spans::meaning).collect();
        let located: Vec<wire::Position> = ask(&Reply::Locate(spans));
        let read = |((file, (line, column)), text)| (Position { file, line, column }, text);
        located.into_iter().map(read).collect()
    }

    fn line_text(&self, span: Span, line: u32) -> Option<String> {
        ask(&Reply::LineText(spans::meaning(span), line))
    }

    fn runtime_name(&self) -> String {
        ask(&Reply::RuntimeName)
    }
}

impl Spans for Compiler {
    fn mixed_site(&self) -> Span {
        spans::stand_in(wire::Span::of(wire::MIXED_SITE))
    }

    fn located_at(&self, span: Span, place: Span) -> Span {
        spans::stand_in(wire::Span {
            hygiene: spans::meaning(span).hygiene,
            ..spans::meaning(place)
        })
    }

    fn source_text(&self, span: Span) -> Option<String> {
        ask(&Reply::SourceText(spans::meaning(span)))
    }
}
