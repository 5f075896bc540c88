//! Appending an event when that takes more than writing it, and ending holds.
//!
//! The functions that hooks call are `extern "C"` to promise that they never unwind, which spares
//! every site a landing pad.

use crate::config::{self, Level, Mode};
use crate::counts::store::Store;
use crate::event::{Position, Since};
use crate::fingerprint::Fingerprint;
use crate::journal::{
    self, FILTERED, FOLLOWED, Journal, NoRoom, Pause, Record, Ring, Saved, State, Tagged, Window,
};
use crate::link::{Events, History};
use crate::memory::boxed;
use crate::site::{Action, Flags, Origin, Site, own_site};
use crate::types::{Describe, Unnamed, describe};
use crate::{announce, lock, profile, retain, thread_end};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

/// Where an event was appended; no ring if the thread is not recording.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Appended {
    pub(crate) ring: Option<&'static Ring>,
    pub(crate) position: Position,
}

impl Appended {
    pub(crate) const NOWHERE: Self = Self {
        ring: None,
        position: 0,
    };
}

/// Runs the runtime's own code: with recording paused, the last OS error kept, and any panic contained.
pub(crate) fn aside<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    // Not generic, or the optimizer would go over each `work` once for each of these layers.
    #[inline(never)]
    fn run(work: &mut dyn FnMut()) {
        crate::stack::keeping_errno(|| {
            let pause = Pause::new();
            if !pause.is_nested() {
                // Dropping the payload could run the user's code again.
                std::mem::forget(catch_unwind(AssertUnwindSafe(work)));
            }
        });
    }
    let (mut work, mut outcome) = (Some(work), None);
    run(&mut || outcome = work.take().and_then(|work| work()));
    outcome
}

/// Appends an event for which the site has no room of its own, or no code.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn append(site: Tagged, types: Describe, since: Since) -> Appended {
    append_with(Record { site, types, since }, || None)
}

#[cold]
#[inline(never)]
pub(crate) extern "C" fn append_fingerprinted(
    site: Tagged,
    types: Describe,
    since: Since,
    error: Option<&Fingerprint>,
) -> Appended {
    append_slowly(site, types, since, error, Since::NONE)
}

#[inline(always)]
pub(crate) fn append_with(
    record: Record,
    fingerprint: impl Fn() -> Option<Fingerprint>,
) -> Appended {
    let ring = journal::ring();
    match ring.vacancy(record.since) {
        Ok(vacancy) => Appended {
            ring: Some(ring),
            position: vacancy.fill(record, fingerprint(), None),
        },
        Err(NoRoom::Ever) => Appended::NOWHERE,
        Err(NoRoom::Here) => append_fingerprinted(
            record.site,
            record.types,
            record.since,
            fingerprint().as_ref(),
        ),
    }
}

/// Takes a thread's first event, the first after a sweep, and those that may need a native stack or a
/// count. A macro's has the event that is `held` beside its mark.
///
/// A filtered error with no past leaves only a *barrier*, which stands for all such errors until
/// another event follows. It tells the linker that any function may have been left unseen.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn append_slowly(
    mut site: Tagged,
    types: Describe,
    since: Since,
    error: Option<&Fingerprint>,
    held: Since,
) -> Appended {
    let mut ring = journal::ring();
    let Some(vacancy) = ring.vacancy_if_recording().or_else(|| {
        ring = make_room()?;
        ring.vacancy_if_recording()
    }) else {
        return Appended::NOWHERE;
    };
    ring.forget_barrier();
    let row = site.site();
    let has_past = since.is_before(ring.mark()) || held.event().is_some();
    if site.has(FILTERED) && !site.has(FOLLOWED) && !has_past && !ring.is_watched() {
        let site = Tagged::new(own_site()).with(FILTERED);
        vacancy.fill(
            Record {
                site,
                types,
                since: Since::NONE,
            },
            None,
            None,
        );
        ring.note_barrier();
        return Appended::NOWHERE;
    }
    let is_first = row.origin() == Origin::New
        || since.event().or(held.event()).is_none() && !vacancy.continues(since);
    if is_first
        && !site.has(FILTERED)
        && !row.has(Flags::SKIPPED)
        && row.action() != Action::Discard
    {
        site = vacancy.with_stack(site);
    }
    let position = vacancy.fill(Record { site, types, since }, error.copied(), Some(held));
    if ring.is_watched() {
        watch(row, position);
    }
    Appended {
        ring: Some(ring),
        position,
    }
}

/// Sweeps the thread's ring, or gives it one. `None` if it is not recording.
#[cold]
#[inline(never)]
pub(crate) extern "C" fn make_room() -> Option<&'static Ring> {
    let journal = match journal::state() {
        State::Recording(journal) if journal.ring.is_live() => journal,
        State::New => return attach(),
        _ => return None,
    };
    aside(|| Some(sweep(journal, false)))
}

fn sweep(journal: &'static Journal, ends_thread: bool) -> &'static Ring {
    let is_watched = Store::get().is_some() || config::level() == Level::All;
    let mut window = journal.read();
    if let Some(window) = &mut window {
        // The ring must go on even if history is lost.
        let _ = catch_unwind(AssertUnwindSafe(|| retain::sweep(window, ends_thread)));
    }
    journal.ring.end_sweep(is_watched);
    journal.ring
}

/// Gives the thread a journal.
fn attach() -> Option<&'static Ring> {
    let journal = aside(|| {
        let mode = Some(config::mode()).filter(|&mode| mode != Mode::Off)?;
        thread_end::watch(detach)?;
        lock::note_process();
        announce::watch_exit();
        let journal = Journal::take(mode == Mode::Stacks)?;
        journal.ring.adopt();
        if let Some(mut window) = journal.read() {
            window.past.first = window.end();
            window
                .past
                .saved
                .retain(|saved| !saved.event.site.passes_on());
            retain::refill(&mut window);
        }
        sweep(journal, false);
        Some(journal)
    });
    journal::set_state(journal.map_or(State::Off, State::Recording));
    Some(journal?.ring)
}

/// Gives an ending thread's journal back.
fn detach() {
    if let State::Recording(journal) = journal::state() {
        aside(|| Some(sweep(journal, true)));
        journal::set_state(State::Ended(journal));
        journal.give_back();
    }
}

/// Hands a new event to the profile, and to `--report=all`.
#[cold]
#[inline(never)]
fn watch(site: &'static Site, position: Position) {
    aside(|| {
        let journal = journal::own()?;
        if let Some(store) = Store::get() {
            profile::count(store, &mut journal.read()?, position);
        }
        announce::handled(site, journal, position)
    });
}

/// Changes what is known beside this thread's ring.
pub(crate) fn with_window(change: impl FnOnce(&mut Window) -> Option<()>) {
    aside(|| change(&mut journal::own()?.read()?));
}

fn journal_of(ring: &Ring) -> Option<&'static Journal> {
    journal::own()
        .into_iter()
        .chain(journal::all())
        .find(|journal| ptr::eq(journal.ring, ring))
}

/// Ends a hold, from any thread.
#[inline(never)]
pub(crate) extern "C" fn release(ring: &'static Ring, position: Position) {
    if ptr::eq(ring, journal::ring()) && position >= ring.swept() {
        ring.release(position);
    } else {
        release_slowly(ring, position);
    }
}

#[cold]
#[inline(never)]
extern "C" fn release_slowly(ring: &'static Ring, position: Position) {
    aside(|| {
        journal_of(ring)?
            .read()
            .map(|mut window| retain::release(&mut window, position))
    });
}

/// Where this thread's journal has a held event.
#[inline(never)]
pub(crate) extern "C" fn locate(ring: &'static Ring, position: Position) -> Since {
    if ptr::eq(ring, journal::ring()) {
        Since::held(position)
    } else {
        import(ring, position)
    }
}

/// Gives a history from another thread, which a future has brought along, an event on this one.
#[cold]
#[inline(never)]
extern "C" fn import(ring: &'static Ring, position: Position) -> Since {
    let Some(history) = aside(|| Some(History::of(&journal_of(ring)?.read()?, position))) else {
        return Since::NONE;
    };
    let stand_in = append(
        Tagged::new(own_site()),
        describe::<(), Unnamed, Unnamed, false>,
        Since::NONE,
    );
    with_window(|window| {
        let event = stand_in.ring.and(window.get(stand_in.position))?;
        window.past.saved.push(Saved {
            event,
            history: Some(boxed(history)),
        });
        window.notes_mut(event.position).followed = window.saved(event.position)?.followed;
        Some(())
    });
    stand_in
        .ring
        .map_or(Since::NONE, |_| Since::held(stand_in.position))
}
