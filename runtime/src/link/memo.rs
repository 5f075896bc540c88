//! A journal repeats a few kinds of event, and reading type names is slow, so answers are kept.

use crate::memory::{List, list};
use std::cell::Cell;

type Place<const WORDS: usize, T> = Cell<Option<([usize; WORDS], T)>>;

/// How many keys can share a hash. With fewer, two busy ones could keep evicting each other.
const WAYS: usize = 8;

/// A table of fixed size that forgets old entries to make room.
pub(super) struct Memo<const WORDS: usize, T>(List<Place<WORDS, T>>);

impl<const WORDS: usize, T: Copy> Memo<WORDS, T> {
    pub(super) fn new(len: usize) -> Self {
        let mut places = list();
        places.resize(len, Cell::new(None));
        Self(places)
    }

    fn places(&self, key: [usize; WORDS]) -> &[Place<WORDS, T>] {
        let mix = |hash: u64, word| {
            (hash.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let hash = key.into_iter().fold(0, mix) >> 32;
        let start = ((hash * (self.0.len() / WAYS) as u64) >> 32) as usize * WAYS;
        &self.0[start..start + WAYS]
    }

    pub(super) fn get_or(&self, key: [usize; WORDS], find: impl FnOnce() -> T) -> T {
        let places = self.places(key);
        let mut known = places.iter().map_while(Cell::get);
        if let Some((_, value)) = known.find(|(known, _)| *known == key) {
            return value;
        }
        let value = find();
        // The oldest entry falls off the end.
        let mut entry = Some((key, value));
        for place in places {
            entry = place.replace(entry);
        }
        value
    }
}
