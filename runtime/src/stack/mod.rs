//! Native stacks: captured as raw addresses at the raise, symbolized when printed.

/// Return addresses, innermost first, and how they were found.
#[derive(Clone, Debug)]
pub(crate) struct NativeStack {}

impl std::fmt::Display for NativeStack {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Ok(())
    }
}
