//! The slow unwinder, which reads the unwind tables and works in any build.

use std::hint::black_box;

use super::{Bounds, CAPACITY, End, Method, RawStack, backend, keeping_errno};

/// libgcc reports one last frame at address zero if the tables themselves say that the stack ends.
const MARKS_THE_END: bool = cfg!(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(miri)
));

/// More than the frames of this module and of the backend take up together.
const OWN_FRAMES_SIZE: usize = 4096;

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub(super) address: usize,
    pub(super) stack_pointer: usize,
}

#[inline(never)]
pub(super) fn capture(bounds: Bounds, into: &mut RawStack) {
    let marker = 0u8;
    let here = black_box(&raw const marker).addr();
    let mut len = 0;
    into.end = keeping_errno(|| {
        trace(bounds, &mut |frame| {
            if len == 0 && here.wrapping_sub(frame.stack_pointer) < OWN_FRAMES_SIZE {
                return true;
            }
            if len == CAPACITY {
                return false;
            }
            into.addresses[len] = frame.address;
            len += 1;
            true
        })
    });
    into.len = len as u8;
    into.method = Method::UnwindTables;
}

/// The fourth frame from the outside, and its caller. The C library starts a thread with at most three.
#[allow(dead_code, reason = "some architectures have no walker")]
pub(super) fn outermost_frames(bounds: Bounds) -> Option<(Frame, Frame)> {
    if !bounds.are_known() {
        return None;
    }
    let mut last = [Frame::default(); 4];
    // Faulty tables can describe a loop.
    let mut allowance = 1u32 << 20;
    let end = trace(bounds, &mut |frame| {
        last = [last[1], last[2], last[3], frame];
        allowance -= 1;
        allowance > 0
    });
    (end == End::Complete).then_some((last[0], last[1]))
}

/// Visits frames from the inside out, until `visit` returns false.
fn trace(bounds: Bounds, visit: &mut dyn FnMut(Frame) -> bool) -> End {
    let mut outermost = 0;
    let mut marked = false;
    let mut stopped = false;
    backend::trace(|frame| {
        marked = frame.address == 0;
        if !marked {
            outermost = frame.stack_pointer;
            stopped = !visit(frame);
        }
        !(marked || stopped)
    });
    if stopped {
        End::CutShort
    } else if !bounds.are_known() {
        End::Unchecked
    } else if !bounds.contains(outermost) {
        End::OtherStack
    } else if MARKS_THE_END && !marked {
        End::NoTables
    } else {
        End::Complete
    }
}
