//! The hook of a value that may be a `None`, in a build with values.

use super::arguments::Arguments;
use super::frame::Frame;
use super::handler::has_events;
use super::source::Callee;
use crate::event::Since;
use crate::journal::{self, OwnList, Tagged};
use crate::site::{Action, Flags, Site};
use crate::types::{self, Describe, Unnamed, describe};
use crate::{announce, fingerprint, record};

/// A value that is returned, unwrapped, matched or made into a `Result`, with the arguments of its call.
#[inline]
pub fn optional<R, C: ?Sized, F: Frame>(
    value: R,
    since: Since,
    _: Callee<C>,
    _: F,
    site: &'static Site,
    arguments: Option<&mut Arguments>,
) -> R {
    if fingerprint::is_none(&value) {
        see_none(
            site,
            describe::<F::Signature, C, types::None, false>,
            since,
            arguments,
        );
    }
    value
}

#[inline(never)]
extern "C" fn see_none(
    site: &'static Site,
    types: Describe,
    since: Since,
    arguments: Option<&mut Arguments>,
) {
    let ring = Some(journal::ring()).filter(|ring| ring.is_live());
    let Some(mut last) = ring
        .or_else(|| record::make_room())
        .and_then(|ring| ring.last_none.try_lock())
    else {
        return;
    };
    if site.action() == Action::Exit || site.has(Flags::NAMED) {
        return last.leave(site, types, arguments.map_or(&[], Arguments::so_far));
    }
    let mut own = None;
    let arguments = arguments.unwrap_or_else(|| own.insert(Arguments::of(site)));
    arguments.extend(last.path_to(site, types));
    drop(last);
    // With nothing to add, the panic or the error says it all.
    let is_telling = has_events(since) || !arguments.so_far().is_empty();
    // A relay leaves its path to the event of the error.
    if site.action() == Action::Relay || !is_telling || site.has(Flags::SKIPPED) {
        return;
    }
    let event = record::append(Tagged::new(site), types, since);
    arguments.finish();
    if site.action() == Action::Unwrap && event.ring.is_some() {
        record::aside(|| announce::expect_panic(event.position, "unwrapped"));
    }
}

/// The arguments of a `let` live as long as its variable, and have the path of its `None`.
impl Arguments {
    /// Just after the `let`.
    #[inline(never)]
    pub extern "C" fn __keep_none(&mut self) {
        let ring = Some(journal::ring()).filter(|ring| ring.is_live());
        if let Some(mut last) = ring.and_then(|ring| ring.last_none.try_lock()) {
            self.extend(last.take_from(self.site));
        }
    }

    /// For the error that the variable may be made into.
    #[inline(never)]
    pub extern "C" fn __recall_none(&mut self, kept: &Self) {
        self.extend(kept.list.as_ref().map_or(&[], OwnList::as_slice));
    }

    #[inline(never)]
    pub extern "C" fn __unwrap_none(&self, site: &'static Site) {
        if self.list.is_some() {
            let mut own = Self::of(site);
            own.__recall_none(self);
            let types = describe::<(), Unnamed, types::None, false>;
            see_none(site, types, Since::NONE, Some(&mut own));
        }
    }
}
