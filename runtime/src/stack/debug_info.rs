//! Frames and symbols from the `backtrace` crate, which reads debug information on every platform.

use std::ptr;

use super::symbols::Symbol;
use super::unwind::Frame;

/// Visits frames from the inside out, until `visit` returns false.
#[inline(always)]
pub(super) fn trace(mut visit: impl FnMut(Frame) -> bool) {
    let step = |frame: &backtrace::Frame| {
        visit(Frame {
            address: frame.ip().addr(),
            stack_pointer: frame.sp().addr(),
        })
    };
    // 32-bit Windows unwinds with dbghelp, which needs the lock.
    if cfg!(all(windows, target_pointer_width = "32")) {
        backtrace::trace(step);
    } else {
        // SAFETY: the other unwinders are thread-safe. The lock is avoided because a thread that is
        // symbolizing holds it while it allocates, and this may run inside the allocator.
        unsafe { backtrace::trace_unsynchronized(step) };
    }
}

/// The functions at a return address, innermost first.
pub(super) fn look_up(address: usize) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    backtrace::resolve(ptr::without_provenance_mut(address), |symbol| {
        symbols.push(Symbol {
            // The alternate form leaves out the hash.
            name: symbol.name().map(|name| format!("{name:#}")),
            file: (symbol.filename()).map(|file| file.to_string_lossy().into_owned()),
            line: symbol.lineno(),
            column: symbol.colno().filter(|&column| column != 0),
        });
    });
    symbols
}
