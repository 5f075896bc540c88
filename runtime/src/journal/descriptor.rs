//! A copy of the thread's pointer to its ring, and of that ring's `is_hushed`.
//!
//! In a library `thread_local!` compiles to a call, around which every function would save its
//! registers, on success too. A TLS descriptor changes no other register.
//!
//! Each shared object has its own copy. In a Rust `dylib` that does not hold the runtime it is never
//! set, so marks there say nothing, and more links are inferred.

use super::ring::{FULL, Ring, rarely};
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
            "{full}_current: .quad {full}, 0",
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

/// Whether the newest event of the thread's ring is a barrier.
#[inline(always)]
pub(crate) fn is_hushed() -> bool {
    // SAFETY: the offset is this thread's.
    unsafe {
        asm!("cmp byte ptr fs:[{} + 8], 0", "je {}", in(reg) offset(), label { rarely(); return false }, options(readonly, nostack));
    }
    true
}

#[inline]
pub(super) fn set_hushed(is_hushed: bool) {
    // SAFETY: the offset is this thread's.
    unsafe {
        asm!("mov fs:[{} + 8], {}", in(reg) offset(), in(reg_byte) u8::from(is_hushed), options(nostack, preserves_flags))
    };
}

#[inline]
pub(super) fn set(ring: &'static Ring) {
    // SAFETY: the offset is this thread's.
    unsafe {
        asm!("mov fs:[{}], {}", in(reg) offset(), in(reg) ring, options(nostack, preserves_flags))
    };
}
