//! Hands each event to the profile as it is appended.

use super::entry::Entry;
use super::journal::{Journal, SEGMENT_LEN, SEGMENTS};
use crate::link::Earlier;

pub(crate) const RING_LEN: usize = SEGMENTS * SEGMENT_LEN;

impl Journal {
    #[inline(never)]
    pub(super) fn count(&self, entry: &Entry) {
        let Some(ring) = self.ring else { return };
        let index =
            |address: usize| address.wrapping_sub(ring.as_ptr().addr()) / size_of::<Entry>();
        let resolve = |address| match index(address) {
            // A clock read at the very end of the ring stands for its start.
            index @ ..=RING_LEN => Earlier::At(index % RING_LEN),
            _ => Earlier::Evicted,
        };
        if let Some(event) = entry.event(resolve) {
            self.follower.see(event, index(entry.address()));
        }
    }
}
