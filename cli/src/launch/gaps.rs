//! Tells the user of code that stays untraced against their wish.

use anyhow::{Result, bail};

use crate::status;

/// A warning, or an error under `--strict`.
pub fn cannot_trace(is_strict: bool, what: String) -> Result<()> {
    if is_strict {
        bail!("smartcatch cannot trace {what}");
    }
    status::warning(format_args!("smartcatch cannot trace {what}"));
    Ok(())
}
