//! The call that a site makes when its ring has no room.
//!
//! It is rare, but an ordinary call would make the function save its registers every time, on success
//! too. Stable Rust has no calling convention in which the callee saves them, so here is one.
//! A walk of frame pointers needs the function's frame to be set up, which only an ordinary call ensures.

use crate::fingerprint::Fingerprint;
use crate::journal::Record;
use crate::record::{self, Appended};

#[cfg(not(all(
    target_arch = "x86_64",
    target_pointer_width = "64",
    target_os = "linux",
    not(any(miri, smartcatch_frame_pointers))
)))]
#[inline(always)]
pub(super) fn append(record: Record, error: Option<&Fingerprint>) -> Appended {
    record::append_fingerprinted(record.site, record.types, record.since, error)
}

#[cfg(all(
    target_arch = "x86_64",
    target_pointer_width = "64",
    target_os = "linux",
    not(any(miri, smartcatch_frame_pointers))
))]
#[inline(always)]
pub(super) fn append(record: Record, error: Option<&Fingerprint>) -> Appended {
    use std::arch::{asm, naked_asm};

    /// Takes its arguments in `r8` to `r11`, answers in `r8` and `r9`, and keeps the other integer registers.
    #[unsafe(naked)]
    extern "C" fn saving_registers() {
        naked_asm!(
                    ".cfi_startproc",
                    "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
                    "mov rbp, rsp; .cfi_def_cfa_register rbp",
                    "push rax; push rcx; push rdx; push rsi; push rdi",
                    // The compiler may put an `asm!` before its function's prologue, where the stack is not aligned.
                    "and rsp, -16",
                    "mov rdi, r8; mov rsi, r9; mov rdx, r10; mov rcx, r11",
                    "call [rip + {append}@GOTPCREL]",
                    "mov r8, rax; mov r9, rdx",
                    "lea rsp, [rbp - 40]",
                    "pop rdi; pop rsi; pop rdx; pop rcx; pop rax",
                    "pop rbp; .cfi_def_cfa rsp, 8",
                    "ret",
                    ".cfi_endproc",
        append = sym record::append_fingerprinted,
                )
    }

    let (ring, position): (*const (), u64);
    // SAFETY: this calls `append_fingerprinted`, which never unwinds, with its own arguments. Every register
    // that the C convention lets it change is either saved or named here. It answers with an `Appended`.
    unsafe {
        asm!(
            "call [rip + {entry}@GOTPCREL]",
            entry = sym saving_registers,
            inout("r8") record.site.as_ptr() => ring,
            in("r9") record.types, lateout("r9") position,
            inout("r10") record.since.0 => _,
            inout("r11") error.map_or(std::ptr::null(), std::ptr::from_ref) => _,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _, out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _, out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            out("xmm16") _, out("xmm17") _, out("xmm18") _, out("xmm19") _, out("xmm20") _, out("xmm21") _, out("xmm22") _, out("xmm23") _,
            out("xmm24") _, out("xmm25") _, out("xmm26") _, out("xmm27") _, out("xmm28") _, out("xmm29") _, out("xmm30") _, out("xmm31") _,
            out("k0") _, out("k1") _, out("k2") _, out("k3") _, out("k4") _, out("k5") _, out("k6") _, out("k7") _,
            out("mm0") _, out("mm1") _, out("mm2") _, out("mm3") _, out("mm4") _, out("mm5") _, out("mm6") _, out("mm7") _,
            out("tmm0") _, out("tmm1") _, out("tmm2") _, out("tmm3") _, out("tmm4") _, out("tmm5") _, out("tmm6") _, out("tmm7") _,
            out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _, out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
        );
        Appended {
            ring: ring.cast::<crate::journal::Ring>().as_ref(),
            position,
        }
    }
}
