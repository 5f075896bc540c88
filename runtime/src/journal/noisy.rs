//! The sites whose errors a sweep passes over, until the next search for a stored error.
//!
//! Such a site has lost sight of many errors that own no memory, as a backtracking parser does.
//! Were one of them kept, little would tell it from the others.

use crate::site::Site;
use std::ptr;

const PLACES: usize = 256;
const MOST_LOST: u8 = 32;

/// A hash table that probes two places. A site for which it has no room stays quiet.
pub(crate) struct Noisy {
    /// A site's address, plus how many more errors it may lose.
    places: [usize; PLACES + 1],
    pub(crate) has_any: bool,
}

impl Default for Noisy {
    fn default() -> Self {
        Self {
            places: [0; PLACES + 1],
            has_any: false,
        }
    }
}

#[inline(always)]
fn place(site: &Site) -> (usize, usize) {
    let address = ptr::from_ref(site).addr();
    (address / size_of::<Site>() % PLACES, address)
}

impl Noisy {
    /// Notes one more lost error. Returns whether that makes the site noisy.
    pub(crate) fn count(&mut self, site: &Site) -> bool {
        let (index, address) = place(site);
        let is_own =
            |word: &&mut usize| **word == 0 || word.wrapping_sub(address) < usize::from(MOST_LOST);
        let Some(word) = self.places[index..index + 2].iter_mut().find(is_own) else {
            return false;
        };
        *word = match *word {
            0 => address + usize::from(MOST_LOST) - 1,
            _ => address.max(*word - 1),
        };
        self.has_any |= *word == address;
        *word == address
    }

    #[inline(always)]
    pub(crate) fn contains(&self, site: &Site) -> bool {
        let (index, address) = place(site);
        self.places[index] == address || self.places[index + 1] == address
    }
}

// The count lies in the bits that a site's alignment leaves free.
const _: () = assert!(MOST_LOST as usize <= align_of::<Site>());
