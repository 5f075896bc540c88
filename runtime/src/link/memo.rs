//! A journal repeats a few kinds of event, and reading type names is slow, so answers are kept.

use crate::memory::{List, list};
use std::cell::Cell;

type Place<const WORDS: usize, T> = Cell<Option<([usize; WORDS], T)>>;

/// A table of fixed size that forgets an entry when another lands in its place.
pub(super) struct Memo<const WORDS: usize, T>(List<Place<WORDS, T>>);

impl<const WORDS: usize, T: Copy> Memo<WORDS, T> {
    pub(super) fn new(len: usize) -> Self {
        let mut places = list();
        places.resize(len, Cell::new(None));
        Self(places)
    }

    fn place(&self, key: [usize; WORDS]) -> &Place<WORDS, T> {
        let mix = |hash: u64, word| {
            (hash.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        &self.0[(key.into_iter().fold(0, mix) >> 32) as usize % self.0.len()]
    }

    pub(super) fn get_or(&self, key: [usize; WORDS], find: impl FnOnce() -> T) -> T {
        let place = self.place(key);
        let known = place.get().filter(|(known, _)| *known == key);
        known.map_or_else(
            || {
                let value = find();
                place.set(Some((key, value)));
                value
            },
            |(_, value)| value,
        )
    }
}
