//! The errors in a list that the program prints.

use crate::fingerprint::Erased;
use crate::names;
use crate::retain::TABLE;

/// The items of a `Vec`, a slice or an `Option`, if errors of their type have been stored.
pub(crate) fn items(list: Erased<'_>) -> Option<impl Iterator<Item = Erased<'_>>> {
    let name = names::peel_references(list.name);
    let item = [
        ("alloc::vec::Vec<", '>'),
        ("core::option::Option<", '>'),
        ("[", ']'),
    ]
    .iter()
    .find_map(|&(start, end)| name.strip_prefix(start)?.strip_suffix(end))
    .filter(|item| item.contains("::"))?;
    super::refresh();
    let mut table = TABLE.lock()?;
    let groups = table
        .groups()
        .iter()
        .filter(|group| group.error_type == Some(item));
    let mut samples = groups.filter_map(|group| group.errors.last()?.history.last.fingerprint);
    samples.find_map(|sample| sample.items_like(list))
}
