//! Reads a crate's sources and decides where attributes go. It writes nothing.
//!
//! It works on tokens, not on a syntax tree, so it reads every edition and `macro_rules!` bodies.

mod attributes;
mod items;
mod level;
mod macros;
mod modules;
mod skip;
mod text;

use std::path::{Component, Path, PathBuf};

pub use items::Item;
pub use modules::{Crate, File, read_crate};
pub use text::{Edit, Text, lex};

/// Room for recursion over the deepest nesting that [`lex`] accepts.
const STACK_BYTES: usize = 256 << 20;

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

/// Removes `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// Whether the crate at `root` is `no_std` and never links `std`, so that it needs a panic handler.
pub fn is_freestanding(root: &Path) -> bool {
    let mentions = std::fs::read_to_string(root).is_ok_and(|text| text.contains("no_std"));
    let read = || {
        let text = Text::read(root)?;
        Ok(text.is_no_std()
            && !text.tokens.to_string().contains("extern crate std")
            && !text.is_no_std_by_feature())
    };
    mentions && with_deep_stack(read).unwrap_or(false)
}
