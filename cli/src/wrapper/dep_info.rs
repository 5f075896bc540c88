//! The `.d` file, from which cargo learns what a crate must be rebuilt for.

use std::path::Path;

use anyhow::{Context, Result};

use super::call::Call;

/// Makes the crate depend on the value of `variable`, or on its absence.
pub fn add_variable(call: &Call, variable: &str) -> Result<()> {
    let escape = |value: String| {
        format!(
            "={}",
            value
                .replace('\\', "\\\\")
                .replace('\n', "\\n")
                .replace('\r', "\\r")
        )
    };
    let value = std::env::var(variable).map(escape).unwrap_or_default();
    edit(call, |text| {
        format!("{text}\n# env-dep:{variable}{value}\n")
    })
}

/// Replaces `from` with `to` at the start of every path.
pub fn replace_path(call: &Call, from: &Path, to: &Path) -> Result<()> {
    let escape = |path: &Path| path.to_string_lossy().replace(' ', "\\ ");
    edit(call, |text| text.replace(&escape(from), &escape(to)))
}

fn edit(call: &Call, change: impl FnOnce(&str) -> String) -> Result<()> {
    let path = call.sibling("d");
    let edited =
        std::fs::read_to_string(&path).and_then(|text| std::fs::write(&path, change(&text)));
    edited.with_context(|| format!("cannot update {}", path.display()))
}
