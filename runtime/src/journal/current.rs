//! Finding the calling thread's ring.

use super::Journal;
use super::ring::{FULL, Ring};
use std::cell::Cell;
use std::ptr::NonNull;

#[derive(Clone, Copy)]
pub(crate) enum State {
    /// The thread has seen no error yet.
    New,
    Recording(&'static Journal),
    /// The runtime itself is running, or a filter is.
    Paused(Option<&'static Journal>),
    /// The thread is ending, and has given its journal back.
    Ended(&'static Journal),
    Off,
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State::New) };
    // In Rust 1.88 a constant cannot hold a reference to a static that has cells. A pointer that may be
    // null would cost every site a test.
    static RING: Cell<NonNull<Ring>> =
        const { Cell::new(NonNull::new((&raw const FULL).cast_mut()).unwrap()) };
}

#[inline]
pub(crate) fn state() -> State {
    STATE.try_with(Cell::get).unwrap_or(State::Off)
}

pub(crate) fn set_state(state: State) {
    match state {
        State::Recording(journal) => set(state, journal.ring),
        State::Off => set(state, Ring::off()),
        _ => set(state, &FULL),
    }
}

#[inline]
fn set(state: State, ring: &'static Ring) {
    let _ = STATE.try_with(|cell| cell.set(state));
    let _ = RING.try_with(|cell| cell.set(ring.into()));
}

/// The thread's journal, also during a pause.
pub(crate) fn own() -> Option<&'static Journal> {
    match state() {
        State::Recording(journal) | State::Ended(journal) => Some(journal),
        State::Paused(journal) => journal,
        State::New | State::Off => None,
    }
}

/// The thread's ring, or one that is always full if it is not recording.
// LLVM takes AVX-512's upper registers to survive the loader's call for a thread-local. They do not.
#[cfg_attr(target_feature = "avx512f", inline(never))]
#[cfg_attr(not(target_feature = "avx512f"), inline(always))]
pub(crate) extern "C" fn ring() -> &'static Ring {
    // SAFETY: it is always made from a `&'static Ring`.
    RING.try_with(|ring| unsafe { ring.get().as_ref() })
        .unwrap_or(&FULL)
}

/// While it lives, the thread records nothing.
pub(crate) struct Pause(State, &'static Ring);

impl Pause {
    #[inline]
    pub(crate) fn new() -> Self {
        let pause = Self(state(), ring());
        set(State::Paused(own()), &FULL);
        pause
    }

    /// Whether the runtime was running already, so that its locks may be held.
    pub(crate) fn is_nested(&self) -> bool {
        matches!(self.0, State::Paused(_))
    }
}

impl Drop for Pause {
    #[inline]
    fn drop(&mut self) {
        set(self.0, self.1);
    }
}
