//! Turns a return address into functions and source lines, once per address.

use crate::lock::Lock;
use std::sync::Arc;

/// A function that was running. One address has several if calls were inlined.
#[derive(Debug, Default)]
pub(super) struct Symbol {
    pub(super) name: Option<String>,
    pub(super) file: Option<String>,
    pub(super) line: Option<u32>,
    pub(super) column: Option<u32>,
}

/// Sorted by address. It is bounded by the number of calls in the program.
static CACHE: Lock<Vec<(usize, Arc<[Symbol]>)>> = Lock::new(Vec::new());

/// The functions at a return address, innermost first. There is at least one, perhaps nameless.
pub(super) fn resolve(address: usize) -> Arc<[Symbol]> {
    if let Some(cache) = CACHE.lock()
        && let Ok(index) = cache.binary_search_by_key(&address, |entry| entry.0)
    {
        return cache[index].1.clone();
    }
    let symbols = look_up(address);
    if let Some(mut cache) = CACHE.lock()
        && let Err(index) = cache.binary_search_by_key(&address, |entry| entry.0)
    {
        cache.insert(index, (address, symbols.clone()));
    }
    symbols
}

fn look_up(address: usize) -> Arc<[Symbol]> {
    let mut symbols = super::backend::look_up(address);
    if symbols.is_empty() {
        symbols.push(Symbol::default());
    }
    symbols.into()
}
