//! Picks the sites whose errors look like control flow, and says how to leave them out.

use std::path::Path;

use smartcatch::__private::profile::Fate;

use super::summary::{Row, Summary};

/// Fewer errors than this cost too little to bother with.
const FEWEST_ERRORS: u64 = 1000;
const MOST_SITES: usize = 3;

pub struct Advice<'a> {
    pub origin: &'a Row,
    /// Whether the site is in the user's own sources, where it can be marked.
    pub can_skip: bool,
    /// A filter for all errors of the site's type, if that type can be spelled.
    pub filter: Option<String>,
}

/// Sites that raise at least a tenth of all errors, nine in ten of which are caught or discarded.
pub fn advise(summary: &Summary) -> Vec<Advice<'_>> {
    let is_control_flow = |row: &&Row| {
        let (total, handled) = (
            row.tally.total(),
            row.tally.of(Fate::Caught) + row.tally.of(Fate::Discarded),
        );
        total >= FEWEST_ERRORS.max(summary.all.total() / 10) && handled >= total - total / 10
    };
    let hottest = summary
        .origins
        .iter()
        .filter(is_control_flow)
        .take(MOST_SITES);
    hottest.map(advice_for).collect()
}

fn advice_for(origin: &Row) -> Advice<'_> {
    // Cargo gives the compiler relative paths for the workspace's files alone.
    let can_skip = !Path::new(&origin.place.file).has_root();
    let own_crate = origin
        .place
        .function
        .split("::")
        .next()
        .filter(|_| can_skip);
    let only_type = origin
        .error_types
        .first()
        .filter(|_| origin.error_types.len() == 1);
    let name = only_type.and_then(|name| spell(name, own_crate));
    Advice {
        origin,
        can_skip,
        filter: name.map(|name| format!("|_: &{name}| true")),
    }
}

/// A type as source code names it. A filter on a generic or catch-all type would hide too much.
fn spell(name: &str, own_crate: Option<&str>) -> Option<String> {
    let is_path = name
        .chars()
        .all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | ':'));
    let segments: Vec<&str> = name.split("::").collect();
    match segments[..] {
        _ if !is_path => None,
        [_] | ["anyhow" | "eyre", ..] | ["alloc", "string", "String"] => None,
        [root, ..] if Some(root) == own_crate => Some(name.replacen(root, "crate", 1)),
        ["std", "sync", "mpsc", ..] => Some(name.to_owned()),
        // The standard library defines its errors in private modules.
        ["std" | "core" | "alloc", module, .., last] => Some(format!("std::{module}::{last}")),
        _ => Some(name.to_owned()),
    }
}
