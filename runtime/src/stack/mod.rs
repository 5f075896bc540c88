//! Native stacks: captured as raw addresses at the raise, symbolized when printed.

#[cfg_attr(smartcatch_symbol_table, path = "symbol_table.rs")]
#[cfg_attr(not(smartcatch_symbol_table), path = "debug_info.rs")]
mod backend;
mod bounds;
mod fold;
#[cfg_attr(
    not(all(
        any(target_arch = "x86_64", target_arch = "aarch64"),
        target_pointer_width = "64",
        not(miri)
    )),
    path = "no_frame_pointer.rs"
)]
mod frame_pointer;
mod modules;
mod symbols;
#[cfg(test)]
mod tests;
mod text;
mod unwind;

use bounds::Bounds;
use frame_pointer::Walker;

/// The most return addresses that a stack holds.
const CAPACITY: usize = 64;

/// What a thread needs to capture its own stacks. The default knows nothing, and is slow but safe.
///
/// It must only be used on the thread that made it. Nothing here uses the global allocator, panics
/// or changes `errno`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Unwinder {
    bounds: Bounds,
    walker: Walker,
}

impl Unwinder {
    /// Finds the thread's stack. This is slow: call it once per thread.
    #[cold]
    pub(crate) fn for_this_thread() -> Unwinder {
        keeping_errno(|| {
            let bounds = Bounds::of_this_thread();
            let walker = if cfg!(smartcatch_frame_pointers) {
                Walker::new(bounds)
            } else {
                Walker::default()
            };
            Unwinder { bounds, walker }
        })
    }

    /// Captures the callers of the function that this is inlined into, which may itself be left out.
    #[inline(always)]
    pub(crate) fn capture(&self, into: &mut RawStack) {
        if !(cfg!(smartcatch_frame_pointers) && self.walker.walk(into)) {
            unwind::capture(self.bounds, into);
        }
    }
}

/// Return addresses, innermost first, as plain data. All zero bytes are an empty stack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RawStack {
    addresses: [usize; CAPACITY],
    len: u8,
    method: Method,
    end: End,
}

impl RawStack {
    #[cfg(test)]
    pub(crate) const EMPTY: RawStack = RawStack {
        addresses: [0; CAPACITY],
        len: 0,
        method: Method::UnwindTables,
        end: End::Complete,
    };

    fn addresses(&self) -> &[usize] {
        &self.addresses[..usize::from(self.len).min(CAPACITY)]
    }
}

/// Which unwinder found the addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Method {
    UnwindTables = 0,
    #[allow(dead_code, reason = "some architectures have no walker")]
    FramePointers,
}

/// Why the unwinder stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum End {
    /// It reached the code that started the thread.
    Complete = 0,
    /// There were more than [`CAPACITY`] frames.
    CutShort,
    /// It ended on a stack that is not the thread's own.
    OtherStack,
    /// It met code that has no unwind tables.
    NoTables,
    /// It ended, and the thread's bounds are not known, so nothing says where.
    Unchecked,
}

/// A captured stack. `Display` symbolizes it and prints the stack section of a report.
#[derive(Clone, Debug)]
pub(crate) struct NativeStack {
    addresses: Box<[usize]>,
    method: Method,
    end: End,
}

impl NativeStack {
    pub(crate) fn new(raw: &RawStack) -> NativeStack {
        NativeStack {
            addresses: raw.addresses().into(),
            method: raw.method,
            end: raw.end,
        }
    }
}

/// The program may be about to call `io::Error::last_os_error`.
#[inline(always)]
fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(any(unix, windows))]
    let saved = errno::errno();
    let result = work();
    #[cfg(any(unix, windows))]
    errno::set_errno(saved);
    result
}
