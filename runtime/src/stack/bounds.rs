//! Where the calling thread's own stack lies.

/// The addresses `low..high`; empty if they are not known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bounds {
    pub(super) low: usize,
    pub(super) high: usize,
}

impl Bounds {
    pub(super) fn of_this_thread() -> Bounds {
        ask_the_system().unwrap_or_default()
    }

    pub(super) fn are_known(self) -> bool {
        self.low < self.high
    }

    pub(super) fn contains(self, address: usize) -> bool {
        (self.low..self.high).contains(&address)
    }
}

#[cfg(all(any(target_os = "linux", target_os = "android"), not(miri)))]
fn ask_the_system() -> Option<Bounds> {
    /// Under `ulimit -s unlimited` the main thread's stack is said to reach down to the next mapping,
    /// which may grow into that range. Linux keeps at least this much free for the stack.
    const RESERVED: usize = 128 << 20;

    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut start, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are only read and destroyed after the first call has initialized them.
    let status = unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        status
    };
    let high = start.addr().checked_add(size)?;
    let low = high - size.min(RESERVED);
    (status == 0).then_some(Bounds { low, high })
}

#[cfg(all(target_vendor = "apple", not(miri)))]
fn ask_the_system() -> Option<Bounds> {
    // SAFETY: both calls only read the descriptor of the calling thread, which is alive.
    let (high, size) = unsafe {
        let thread = libc::pthread_self();
        (
            libc::pthread_get_stackaddr_np(thread).addr(),
            libc::pthread_get_stacksize_np(thread),
        )
    };
    let low = high.checked_sub(size)?;
    Some(Bounds { low, high })
}

#[cfg(any(
    miri,
    not(any(target_os = "linux", target_os = "android", target_vendor = "apple"))
))]
fn ask_the_system() -> Option<Bounds> {
    None
}
