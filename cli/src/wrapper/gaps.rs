//! Tells the user of code that stays untraced against their wish.

use anyhow::{Result, ensure};

use super::call::Call;
use super::{dep_info, messages};
use crate::plan;

/// Warnings, or errors under `--strict`. The crate has been compiled.
pub fn report(call: &Call, gaps: &[String]) -> Result<()> {
    if gaps.is_empty() {
        return Ok(());
    }
    dep_info::add_variables(call, &[plan::STRICT])?;
    let is_strict = std::env::var_os(plan::STRICT).is_some();
    let say = if is_strict {
        messages::fail
    } else {
        messages::warn
    };
    for gap in gaps {
        say(&format!("smartcatch cannot trace {gap}"));
    }
    ensure!(!is_strict, "`--strict` allows no code to be left untraced");
    Ok(())
}
