//! The fast unwinder, for x86_64 and aarch64.
//!
//! Each function keeps a *record* on the stack: its caller's frame pointer, then its return address.
//! Code built without frame pointers can put anything in that chain, zero included, so a walk counts
//! only if it arrives exactly at the *root*: a record that lives as long as the thread does.

use std::arch::asm;

use super::{Bounds, CAPACITY, End, Method, RawStack, unwind};

const WORD: usize = size_of::<usize>();
const UNROLLED: usize = 8;
const _: () = assert!(CAPACITY.is_multiple_of(UNROLLED));

/// `low..root + 2 * WORD` is part of the thread's stack, or both are zero and every walk fails.
#[derive(Clone, Copy, Default)]
pub(super) struct Walker {
    low: usize,
    root: usize,
}

impl Walker {
    pub(super) fn new(bounds: Bounds) -> Walker {
        let low = bounds.low;
        find_root(bounds).map_or_else(Walker::default, |root| Walker { low, root })
    }

    /// Returns false, with `into` in no useful state, if the chain cannot be trusted.
    #[inline(always)]
    pub(super) fn walk(&self, into: &mut RawStack) -> bool {
        // SAFETY: the record is that of the running function.
        unsafe { self.walk_from(current_record(), into) }
    }

    /// # Safety
    /// If `record` is in `low..root`, all from there to the end of the root must be readable.
    #[inline(always)]
    unsafe fn walk_from(&self, mut record: usize, into: &mut RawStack) -> bool {
        let Walker { low, root } = *self;
        if record.wrapping_sub(low) >= root - low {
            return false;
        }
        // Alignment is checked once, at the end: a misaligned load is harmless on these processors.
        let mut all_bits = 0;
        let mut done = 0;
        let len = 'walk: loop {
            // The compiler unrolls this, which saves a third of the instructions.
            for index in done..done + UNROLLED {
                // SAFETY: `record` is at or above the first one, and below the root.
                let (caller, address) = unsafe { (load::<0>(record), return_address(record)) };
                into.addresses[index] = address;
                all_bits |= record;
                if caller <= record {
                    return false;
                }
                record = caller;
                if record >= root {
                    break 'walk opaque(done) + (index - done) + 1;
                }
            }
            done += UNROLLED;
            if done >= CAPACITY {
                break CAPACITY;
            }
        };
        if record > root || all_bits % WORD != 0 {
            return false;
        }
        into.method = Method::FramePointers;
        (into.len, into.end) = if len < CAPACITY {
            // SAFETY: the loop ended early, so this is the root, which lies within the stack.
            into.addresses[len] = unsafe { return_address(root) };
            (len as u8 + 1, End::Complete)
        } else {
            (CAPACITY as u8, End::CutShort)
        };
        true
    }
}

/// Keeps what is computed from `value` out of the loop. Unlike `black_box`, it costs nothing.
#[inline(always)]
fn opaque(mut value: usize) -> usize {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(reg) value, options(nomem, nostack, preserves_flags)) };
    value
}

/// Asks the unwind tables for the outermost frame that is sure to be past the C library's start-up
/// code, and finds its record by the return address in it.
fn find_root(bounds: Bounds) -> Option<usize> {
    let (frame, caller) = unwind::outermost_frames(bounds)?;
    let (bottom, top) = (frame.stack_pointer, caller.stack_pointer);
    let here = current_record();
    // On a borrowed stack the frames still lie on the thread's own, and are still alive.
    if !bounds.contains(bottom) || !bounds.contains(top) || (bounds.contains(here) && top < here) {
        return None;
    }
    let mut record = top.checked_sub(2 * WORD)?;
    while record >= bottom {
        // SAFETY: both words lie in a live frame on this thread's stack.
        if unsafe { return_address(record) } == caller.address {
            return Some(record);
        }
        record = record.checked_sub(WORD)?;
    }
    None
}

/// The output is a callee-saved register, so the compiler cannot put off the prologue until later.
#[inline(always)]
fn current_record() -> usize {
    let record;
    // SAFETY: it only copies a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov r14, rbp", out("r14") record, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mov x20, x29", out("x20") record, options(nomem, nostack, preserves_flags));
    }
    record
}

/// Reads a word that may be padding or belong to another frame, which Rust code may not do.
///
/// # Safety
/// The word at `base + OFFSET` must be readable.
#[inline(always)]
unsafe fn load<const OFFSET: usize>(base: usize) -> usize {
    let word;
    // SAFETY: the caller vouches for the address.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, [{} + {}]", lateout(reg) word, in(reg) base, const OFFSET,
            options(readonly, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("ldr {}, [{}, #{}]", lateout(reg) word, in(reg) base, const OFFSET,
            options(readonly, nostack, preserves_flags));
    }
    word
}

/// # Safety
/// Both words of `record` must be readable.
#[inline(always)]
unsafe fn return_address(record: usize) -> usize {
    // SAFETY: the caller vouches for the record.
    let address = unsafe { load::<WORD>(record) };
    #[cfg(target_arch = "aarch64")]
    let address = {
        let plain;
        // SAFETY: `xpaclri` removes a pointer-authentication code, and is a no-op on older processors.
        unsafe {
            asm!("hint #7", inout("x30") address => plain,
                options(pure, nomem, nostack, preserves_flags));
        }
        plain
    };
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Walks a made-up stack of `records` records, the last of them the root, after `damage`.
    fn walk(records: usize, damage: impl FnOnce(&mut [usize], usize)) -> Option<RawStack> {
        // On the heap and of the exact size, so that memcheck sees any read outside it.
        let mut stack = vec![0; 2 * records].into_boxed_slice();
        let low = stack.as_mut_ptr().expose_provenance();
        for (index, record) in stack.chunks_mut(2).enumerate() {
            record.copy_from_slice(&[low + (index + 1) * 2 * WORD, 100 + index]);
        }
        damage(&mut stack, low);
        let root = stack.as_ptr().expose_provenance() + (records - 1) * 2 * WORD;
        let mut raw = RawStack::EMPTY;
        // SAFETY: `stack` covers `low` to the end of the root.
        unsafe { Walker { low, root }.walk_from(low, &mut raw) }.then_some(raw)
    }

    #[test]
    fn follows_a_chain_of_any_length() {
        for records in 2..CAPACITY + 5 {
            let raw = walk(records, |_, _| {}).unwrap();
            let expected: Vec<usize> = (100..100 + records.min(CAPACITY)).collect();
            assert_eq!(raw.addresses(), expected);
            assert_eq!(raw.end == End::CutShort, records > CAPACITY);
        }
    }

    #[test]
    fn rejects_a_link_that_is_null_backward_circular_or_out_of_bounds() {
        let links: [fn(usize) -> usize; 6] = [
            |_| 0,
            |low| low - 16,
            |low| low,
            |low| low + 16,
            |low| low + 5 * 16 - WORD,
            |_| usize::MAX - 7,
        ];
        for link in links {
            assert!(walk(5, |stack, low| stack[2] = link(low)).is_none());
        }
    }

    #[test]
    fn rejects_a_misaligned_record_that_leads_to_the_root() {
        let raw = walk(5, |stack, low| {
            let root = low + 4 * 16;
            stack[0] = low + 16 + 1;
            stack[2] = root << 8;
            stack[3] = root >> 56;
        });
        assert!(raw.is_none());
    }

    #[test]
    fn does_not_start_outside_the_bounds() {
        let mut raw = RawStack::EMPTY;
        let (low, root) = (0x1000, 0x2000);
        for record in [0, low - WORD, root, usize::MAX] {
            // SAFETY: no record is in `low..root`.
            assert!(!unsafe { Walker { low, root }.walk_from(record, &mut raw) });
        }
        assert!(!Walker::default().walk(&mut raw));
    }
}
