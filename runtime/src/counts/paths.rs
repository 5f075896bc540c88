//! The tree of paths that errors have taken in this process, shared by all threads.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, ptr};

use super::layout::{Fate, INFERRED, LOST, SHORTENED, UNCONFIRMED};
use super::store::Store;
use crate::lock::Once;
use crate::memory;
use crate::site::{Flags, Site};

/// A map that only grows, for a few keys. Reading it takes no lock.
struct Chain<K: 'static, V: 'static>(Once<Option<&'static Link<K, V>>>);
type Link<K, V> = (K, V, Chain<K, V>);

impl<K: Copy + PartialEq, V> Chain<K, V> {
    const fn new() -> Self {
        Self(Once::new())
    }

    fn get(&'static self, key: K) -> Option<&'static V> {
        let next = |chain: &'static Self| *chain.0.get()?;
        iter::successors(next(self), |link| next(&link.2))
            .find(|link| link.0 == key)
            .map(|link| &link.1)
    }

    fn get_or_make(&'static self, key: K, make: impl Fn() -> Option<V>) -> Option<&'static V> {
        let mut chain = self;
        loop {
            let (known, value, rest) = (*chain
                .0
                .get_or_init(|| memory::leak((key, make()?, Self::new()))))?;
            if *known == key {
                return Some(value);
            }
            chain = rest;
        }
    }
}

/// An error's arrival at a site.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(crate) site: &'static Site,
    pub(crate) fate: Fate,
    /// The error's type, if it may go on from here unseen; empty if it is not known.
    pub(crate) left_as: Option<&'static str>,
}

impl PartialEq for Arrival {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.site, other.site) && (self.fate, self.left_as) == (other.fate, other.left_as)
    }
}

/// What is known of an error where its path begins.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Start {
    /// Empty if it is not known.
    pub(crate) error_type: &'static str,
    /// The type that it came with, if it may have existed before.
    pub(crate) fetched_as: Option<&'static str>,
    pub(crate) is_unconfirmed: bool,
}

/// An arrival, and the path's flags.
type Step = (Arrival, u64);

struct SiteRecord {
    id: u64,
    /// The paths that begin here.
    origins: Chain<(Arrival, Start), Path>,
}

pub(crate) struct Path {
    id: u64,
    before: Option<&'static Path>,
    step: Step,
    next: Chain<Step, Path>,
    /// The moves that end here, by the path that they leave.
    moves: Chain<u64, u64>,
}

/// The text of a type's name, which many paths share; 0 for none.
fn type_text(store: &Store, name: Option<&'static str>) -> Option<u64> {
    static TYPES: [Chain<&str, u64>; 61] = [const { Chain::new() }; 61];
    let Some(name) = name else { return Some(0) };
    let text = TYPES[name.len() % TYPES.len()].get_or_make(name, || store.text(name));
    text.copied()
}

fn site_record(store: &Store, site: &'static Site) -> Option<&'static SiteRecord> {
    static SITES: [Chain<usize, SiteRecord>; 1021] = [const { Chain::new() }; 1021];
    let address = ptr::from_ref(site).addr();
    SITES[address % SITES.len()].get_or_make(address, || {
        let function = site.function();
        let id = store.record(&[
            site.line().into(),
            site.column().into(),
            site.ordinal().into(),
            store.text(site.file_name())?,
            store.text(function.module())?,
            store.text(function.name)?,
            if site.has(Flags::BARE_NAME) {
                store.text((function.marker)())?
            } else {
                0
            },
        ])?;
        Some(SiteRecord {
            id,
            origins: Chain::new(),
        })
    })
}

impl Path {
    pub(crate) fn origin(store: &Store, at: Arrival, start: Start) -> Option<&'static Self> {
        let origins = &site_record(store, at.site)?.origins;
        origins.get_or_make((at, start), || {
            let flags = if start.is_unconfirmed { UNCONFIRMED } else { 0 };
            Self::new(store, None, (at, flags), Some(start))
        })
    }

    fn then(&'static self, store: &Store, at: Arrival, inferred: bool) -> Option<&'static Self> {
        let flags = self.step.1 & !UNCONFIRMED | if inferred { INFERRED } else { 0 };
        let ancestors = || iter::successors(Some(self), |path| path.before);
        // Recursion returns to the earlier visit, which keeps the tree finite.
        if let Some(known) = self
            .next
            .get((at, flags))
            .or_else(|| ancestors().find(|path| path.step == (at, flags)))
        {
            return Some(known);
        }
        // The rest of the file goes to origins and ends, so that their counts stay exact.
        let (before, step) = match self.before.is_some() && store.is_half_full() {
            true => (ancestors().last()?, (at, flags | SHORTENED)),
            false => (self, (at, flags)),
        };
        before
            .next
            .get_or_make(step, || Self::new(store, Some(before), step, None))
    }

    fn new(
        store: &Store,
        before: Option<&'static Self>,
        step: Step,
        start: Option<Start>,
    ) -> Option<Self> {
        let (at, flags) = step;
        Some(Self {
            id: store.record(&[
                before.map_or(0, |path| path.id),
                site_record(store, at.site)?.id,
                at.fate as u64,
                flags,
                type_text(store, at.left_as)?,
                type_text(store, start.map(|start| start.error_type))?,
                type_text(store, start.and_then(|start| start.fetched_as))?,
            ])?,
            before,
            step,
            next: Chain::new(),
            moves: Chain::new(),
        })
    }

    pub(crate) fn end(&self) -> Arrival {
        self.step.0
    }
}

/// Where each recent error is counted now: its number above a path's id. Two sites can take the
/// same event's error, as in `if let Err(e) = &result {..} result?`, so the event cannot tell.
static COUNTED_AT: [AtomicU64; 1 << 16] = [const { AtomicU64::new(0) }; 1 << 16];
const ID_BITS: u32 = 24;

/// One error, as one event saw it.
#[derive(Clone, Copy)]
pub(crate) struct Counted {
    number: u64,
    pub(crate) path: &'static Path,
    /// Where it was counted after that event; 0 if nowhere yet.
    counted_at: u64,
    /// A guess lies on its way, maybe at a site that is no hop.
    pub(crate) inferred: bool,
}

impl Counted {
    /// A new error, not yet counted.
    pub(crate) fn new(path: &'static Path) -> Self {
        static ERRORS: AtomicU64 = AtomicU64::new(1);
        Self {
            number: ERRORS.fetch_add(1, Relaxed) << ID_BITS,
            path,
            counted_at: 0,
            inferred: false,
        }
    }

    pub(crate) fn then(self, store: &Store, at: Arrival) -> Option<Self> {
        Some(Self {
            path: self.path.then(store, at, self.inferred)?,
            ..self
        })
    }

    fn cell(self) -> &'static AtomicU64 {
        &COUNTED_AT[(self.number >> ID_BITS) as usize % COUNTED_AT.len()]
    }

    /// Whether another site is known to have taken the error since.
    pub(crate) fn is_outdated(self) -> bool {
        let latest = self.cell().load(Relaxed) ^ self.number;
        latest >> ID_BITS == 0 && latest != self.counted_at
    }

    /// Counts the error at its path, and no longer where it was.
    pub(crate) fn counted(self, store: &Store) -> Self {
        let latest = self.cell().swap(self.number | self.path.id, Relaxed) ^ self.number;
        let from = if latest >> ID_BITS == 0 {
            latest
        } else {
            self.counted_at
        };
        if from != self.path.id {
            let counter = self
                .path
                .moves
                .get_or_make(from, || store.new_move(from, self.path.id));
            store.count(counter.map_or(LOST, |&counter| counter as usize));
        }
        Self {
            counted_at: self.path.id,
            ..self
        }
    }
}

/// The error that an event saw.
#[derive(Clone, Copy, Default)]
pub(crate) enum Followed {
    #[default]
    Nothing,
    /// It has been at no listed site since it was fetched, as this type, from where it was stored.
    Fetched(&'static str),
    /// A `filter` or `skip` hid its origin; `true` once it is counted.
    Hidden(bool),
    At(Counted),
}
