//! The `.d` file, from which cargo learns what a crate must be rebuilt for.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::call::Call;

/// Makes the crate depend on the value of each variable, or on its absence.
pub fn add_variables(call: &Call, variables: &[impl AsRef<str>]) -> Result<()> {
    let escape = |value: String| {
        format!(
            "={}",
            value
                .replace('\\', "\\\\")
                .replace('\n', "\\n")
                .replace('\r', "\\r")
        )
    };
    let line = |variable: &str| {
        let value = std::env::var(variable).map(escape).unwrap_or_default();
        format!("# env-dep:{variable}{value}\n")
    };
    let lines: String = variables.iter().map(AsRef::as_ref).map(line).collect();
    edit(call, |text| format!("{text}\n{lines}"))
}

/// Replaces `from` with `to` at the start of every path.
pub fn replace_path(call: &Call, from: &Path, to: &Path) -> Result<()> {
    let escape = |path: &Path| path.to_string_lossy().replace(' ', "\\ ");
    edit(call, |text| text.replace(&escape(from), &escape(to)))
}

fn edit(call: &Call, change: impl FnOnce(&str) -> String) -> Result<()> {
    let path = call.sibling("d");
    // From half a file, cargo would learn that no edit matters.
    let draft = call.sibling("d-draft");
    let edited = fs::read_to_string(&path)
        .and_then(|text| fs::write(&draft, change(&text)))
        .and_then(|()| fs::rename(&draft, &path));
    edited.with_context(|| format!("cannot update {}", path.display()))
}
