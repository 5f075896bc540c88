//! Reads a crate's sources and decides where attributes go. It writes nothing.
//!
//! It works on tokens, not on a syntax tree, so it reads every edition and `macro_rules!` bodies.

mod attributes;
pub mod columns;
mod derives;
mod entry;
mod extent;
mod items;
mod level;
mod macros;
mod modules;
pub mod rules;
mod skip;
pub mod sysroot;
mod text;

pub use attributes::{Arguments, INJECTED};
pub use items::Item;
pub use modules::{Crate, File, read_crate};
pub use text::{Edit, Text, lex};

/// Room for recursion over the deepest nesting that [`lex`] accepts.
const STACK_BYTES: usize = 128 << 20;

pub fn with_deep_stack<T: Send>(
    work: impl FnOnce() -> anyhow::Result<T> + Send,
) -> anyhow::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work)?;
        thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
