//! Finds the functions that define derives.

use std::ops::Range;

use proc_macro2::Delimiter;

use super::extent::body_index;
use super::level::Level;
use super::text::Text;

impl Text {
    /// The parameter and the bytes of the body of each, in the root file of a macro crate.
    pub fn derives(&self) -> Vec<(String, Range<usize>)> {
        let mut derives = Vec::new();
        (self.top_level()).walk(&mut |level, index| derives.extend(derive_at(level, index)));
        derives.dedup();
        derives
    }
}

/// The attribute at `index` may be a `cfg_attr`, and the function may be in a `macro_rules!`.
fn derive_at(level: &Level, index: usize) -> Option<(String, Range<usize>)> {
    let mut is_derive = false;
    Level::inside(level.outer_attribute(index)?)
        .walk(&mut |level, index| is_derive |= level.is_word(index, "proc_macro_derive"));
    let mut rest = is_derive.then_some(index..level.len())?;
    let keyword = rest.find(|&index| level.is_word(index, "fn"))?;
    let parameters = rest.find_map(|index| level.delimited(index, Delimiter::Parenthesis))?;
    let parameters = Level::inside(parameters);
    let input = parameters.word(usize::from(parameters.is_word(0, "mut")));
    let body = level.bytes(body_index(level, keyword, None)?);
    Some((input.filter(|name| name != "_")?, body))
}
