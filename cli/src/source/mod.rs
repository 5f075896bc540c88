//! Reads a crate's sources and decides where attributes go. It writes nothing.
//!
//! It works on tokens, not on a syntax tree, so it reads every edition and `macro_rules!` bodies.

mod attributes;
mod extent;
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

/// Whether the crate at `root` does without `std`, so that it needs a panic handler.
///
/// Conditions are not evaluated. One on a feature is taken to mean "unless `has_features`".
pub fn is_freestanding(root: &Path, has_features: bool) -> bool {
    let mentions = std::fs::read_to_string(root).is_ok_and(|text| text.contains("no_std"));
    let read = || {
        let text = Text::read(root)?;
        let code = text.tokens.to_string();
        let has_handler = code.contains("panic_handler");
        Ok(text.no_std_attributes().any(|attribute| {
            if attribute.contains("feature") {
                has_handler && !has_features
            } else if attribute.contains("target_") {
                false // Such a target has no `std`, so no runtime is built for it.
            } else {
                (has_handler && !has_features) || !code.contains("extern crate std")
            }
        }))
    };
    mentions && with_deep_stack(read).unwrap_or(false)
}
