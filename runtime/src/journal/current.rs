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

#[inline]
pub(crate) fn set_state(state: State) {
    let ring = match state {
        State::Recording(journal) => journal.ring,
        _ => &FULL,
    };
    let _ = STATE.try_with(|cell| cell.set(state));
    let _ = RING.try_with(|cell| cell.set(ring.into()));
    #[cfg(all(
        target_arch = "x86_64",
        target_pointer_width = "64",
        target_os = "linux",
        not(miri)
    ))]
    descriptor::set(ring);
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
///
/// Generic code is mostly compiled into the program itself, where `thread_local!` is one instruction.
#[inline(always)]
pub(crate) fn ring<const IS_GENERIC: bool>() -> &'static Ring {
    #[cfg(all(
        target_arch = "x86_64",
        target_pointer_width = "64",
        target_os = "linux",
        not(miri)
    ))]
    if !IS_GENERIC {
        return descriptor::get();
    }
    // SAFETY: it is always made from a `&'static Ring`.
    RING.try_with(|ring| unsafe { ring.get().as_ref() })
        .unwrap_or(&FULL)
}

/// While it lives, the thread records nothing.
pub(crate) struct Pause(State);

impl Pause {
    #[inline]
    pub(crate) fn new() -> Self {
        let pause = Self(state());
        set_state(State::Paused(own()));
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
        set_state(self.0);
    }
}

/// A second pointer to the ring. In a library `thread_local!` compiles to a call, around which every
/// function would save its registers, on success too. A TLS descriptor changes no other register.
///
/// Each shared object has its own copy. In a Rust `dylib` that does not hold the runtime it is never
/// set, so marks there say nothing, and more links are inferred.
#[cfg(all(
    target_arch = "x86_64",
    target_pointer_width = "64",
    target_os = "linux",
    not(miri)
))]
mod descriptor {
    use super::{FULL, Ring};
    use std::arch::asm;

    /// The pointer's offset from the thread's base.
    #[inline(always)]
    #[allow(
        named_asm_labels,
        reason = "`.ifndef` and the section group define it once"
    )]
    fn offset() -> usize {
        let offset;
        // SAFETY: this is the ABI's sequence for a TLS descriptor, whose function changes only `rax`
        // and the flags, and in old versions of glibc the vector registers.
        unsafe {
            asm!(
                ".ifndef {full}_current",
                ".pushsection .tdata.{full}_current,\"awTG\",@progbits,{full}_current,comdat",
                ".weak {full}_current; .hidden {full}_current; .p2align 3",
                "{full}_current: .quad {full}",
                ".popsection",
                ".endif",
                "lea rax, [rip + {full}_current@tlsdesc]",
                "call [rax + {full}_current@tlscall]",
                full = sym FULL,
                out("rax") offset,
                out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
                out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
                out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
                out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
                options(pure, readonly),
            );
        }
        offset
    }

    #[inline(always)]
    pub(super) fn get() -> &'static Ring {
        let ring: *const Ring;
        // SAFETY: the offset is this thread's, and the pointer there is always a `&'static Ring`.
        unsafe {
            asm!("mov {0}, fs:[{0}]", inout(reg) offset() => ring, options(pure, readonly, nostack, preserves_flags));
            &*ring
        }
    }

    #[inline]
    pub(super) fn set(ring: &'static Ring) {
        // SAFETY: the offset is this thread's.
        unsafe {
            asm!("mov fs:[{}], {}", in(reg) offset(), in(reg) ring, options(nostack, preserves_flags))
        };
    }
}
