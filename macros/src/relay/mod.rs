//! Expands an attribute with the rewriter inside `cargo smartcatch`, which saves compiling syn and
//! the rewriter for each of the user's compilers.

mod tokens;
mod wire;

use crate::compiler::Compiler;
use proc_macro::TokenStream;
use std::cell::RefCell;
use std::io::{self, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use tokens::Originals;
use wire::{Position, Reply, Request, Wire};

thread_local! {
    /// One process serves all the items of a crate.
    static IDLE: RefCell<Option<Rewriter>> = const { RefCell::new(None) };
}

/// Panics on failure, which the compiler reports as an error in the item.
pub(crate) fn expand(attribute: &str, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let relay = || {
        // After a failure the process is not used again.
        let mut rewriter = IDLE.take().map_or_else(Rewriter::start, Ok)?;
        let expanded = rewriter.expand(attribute, arguments, item)?;
        IDLE.set(Some(rewriter));
        io::Result::Ok(expanded)
    };
    relay().unwrap_or_else(|error| panic!("the rewriter of `cargo smartcatch` failed: {error}"))
}

struct Rewriter {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Rewriter {
    fn start() -> io::Result<Self> {
        let command = std::env::var_os(wire::COMMAND)
            .ok_or_else(|| io::Error::other("that command did not start this build"))?;
        let mut process = Command::new(command)
            .arg(wire::ARGUMENT)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("it is piped"));
        Ok(Self { process, replies })
    }

    fn expand(
        &mut self,
        attribute: &str,
        arguments: TokenStream,
        item: TokenStream,
    ) -> io::Result<TokenStream> {
        let mut originals = Originals::default();
        let tokens = (originals.number(arguments), originals.number(item));
        let request: Request = (attribute.to_owned(), tokens);
        self.send(&request)?;
        let compiler = Compiler::default();
        loop {
            match wire::receive(&mut self.replies)? {
                Reply::Locate(spans) => {
                    let located = spans.iter().map(|&span| {
                        let span = originals.span(span);
                        let (file, line, column) = compiler.place(span);
                        let text = compiler.line_text(span, file.clone(), line);
                        ((file, (line, column)), text)
                    });
                    self.send(&located.collect::<Vec<Position>>())
                }
                Reply::LineText(span, line) => {
                    let span = originals.span(span);
                    self.send(&compiler.line_text(span, compiler.place(span).0, line))
                }
                Reply::SourceText(span) => self.send(&originals.span(span).source_text()),
                Reply::RuntimeName => self.send(&compiler.runtime_name()),
                Reply::Expanded(tokens) => return Ok(originals.restore(&tokens)),
                Reply::Failed(message) => return Err(io::Error::other(message)),
            }?;
        }
    }

    fn send(&mut self, message: &impl Wire) -> io::Result<()> {
        wire::send(self.process.stdin.as_mut().expect("it is piped"), message)
    }
}

impl Drop for Rewriter {
    /// `wait` closes the process's input, which ends it.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
