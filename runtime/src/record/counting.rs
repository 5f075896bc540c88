//! Hands each event to the profile as it is appended.

use super::entry::{Entry, FILTERED, HAS_VALUE, Tagged};
use super::journal::{Journal, SEGMENT_LEN, SEGMENTS};
use crate::link::{Earlier, Event};
use crate::site::{Describe, Origin};
use std::sync::atomic::Ordering::Relaxed;

pub(crate) const RING_LEN: usize = SEGMENTS * SEGMENT_LEN;

impl Journal {
    #[inline(never)]
    pub(super) fn count(&self, entry: &Entry, tagged: Tagged, types: Describe) {
        let Some(ring) = self.ring else { return };
        let index =
            |address: usize| address.wrapping_sub(ring.as_ptr().addr()) / size_of::<Entry>();
        let site = tagged.site();
        let event = Event {
            site,
            types: types(),
            filtered: tagged.has(FILTERED),
            reported: false,
            value: tagged.has(HAS_VALUE).then(|| entry.value.load(Relaxed)),
            earlier: match (site.origin(), entry.earlier.load(Relaxed)) {
                (Origin::Held | Origin::Macro, address @ 1..) => match index(address) {
                    // A clock read at the very end of the ring stands for its start.
                    index @ ..=RING_LEN => Earlier::At(index % RING_LEN),
                    _ => Earlier::Evicted,
                },
                _ => Earlier::Nothing,
            },
            stack: None,
        };
        self.follower.see(event, index(entry.address()));
    }
}
