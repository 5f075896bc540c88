//! What a site appends for an error that a filter has matched: mostly nothing.

use super::frame::Frame;
use super::{append_in_place, is_outlined};
use crate::event::Since;
use crate::journal::{self, FILTERED, FOLLOWED, Record, Tagged, rarely};
use crate::record::{self, Appended};
use crate::types::{Describe, Signature, Unnamed};

/// A filter has matched an error.
pub struct Hidden {
    /// A barrier stands for it already.
    pub(super) ends_with_barrier: bool,
    /// It may go on as another error, which no filter hides.
    is_followed: bool,
    /// Its type is so large that its sites have no code for appending.
    is_outlined: bool,
}

impl Hidden {
    #[inline(always)]
    pub(super) fn new<X>(ends_with_barrier: bool) -> Self {
        Self {
            ends_with_barrier,
            is_followed: false,
            is_outlined: const { is_outlined::<X>() },
        }
    }

    inlined!(
        pub(super) fn append(self, record: Record) -> Appended {
            if self.is_followed {
                let site = record.site.with(FILTERED | FOLLOWED);
                return record::append(site, record.types, record.since);
            }
            if self.ends_with_barrier {
                return Appended::NOWHERE;
            }
            rarely();
            let site = record.site.with(FILTERED);
            if self.is_outlined {
                return append_outlined(site, record.types, record.since);
            }
            append_filtered(Record { site, ..record })
        }
    );

    #[inline(always)]
    pub(super) fn followed_if(self, is_followed: bool) -> Self {
        Self {
            is_followed,
            ..self
        }
    }
}

/// Whether an `E` that leaves the function of `F` is converted on its way.
#[inline(always)]
pub(super) fn is_converted<E, F: Frame>() -> bool {
    let declared = typeid::of::<<F::Signature as Signature>::Declared>();
    declared != typeid::of::<E>() && declared != typeid::of::<Unnamed>()
}

#[inline(always)]
fn append_filtered(record: Record) -> Appended {
    let ring = journal::ring();
    // An error with no past gets a barrier.
    if record.since.is_before(ring.mark()) || ring.is_off() {
        append_in_place(record, None)
    } else {
        record::append_fingerprinted(record.site, record.types, record.since, None)
    }
}

#[cold]
#[inline(never)]
extern "C" fn append_outlined(site: Tagged, types: Describe, since: Since) -> Appended {
    append_filtered(Record { site, types, since })
}
