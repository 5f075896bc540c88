//! Running a function when the calling thread ends.

/// Has `at_end` run when this thread ends. `None` if it is too late for that.
///
/// glibc does not unload a library while a thread has one of its `thread_local!` destructors to run,
/// so this takes a POSIX key, and gives it back when the library goes.
#[cfg(target_os = "linux")]
pub(crate) fn watch(at_end: fn()) -> Option<()> {
    use std::ffi::{c_int, c_uint, c_void};
    use std::sync::atomic::AtomicU32;
    use std::sync::atomic::Ordering::{AcqRel, Acquire};

    const NO_KEY: c_uint = c_uint::MAX;
    static KEY: AtomicU32 = AtomicU32::new(NO_KEY);

    unsafe extern "C" {
        fn pthread_key_create(key: *mut c_uint, run: unsafe extern "C" fn(*mut c_void)) -> c_int;
        fn pthread_key_delete(key: c_uint) -> c_int;
        fn pthread_setspecific(key: c_uint, value: *const c_void) -> c_int;
        fn atexit(callback: extern "C" fn()) -> c_int;
    }

    unsafe extern "C" fn run(at_end: *mut c_void) {
        // SAFETY: the key's value is always a `fn()`.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(at_end)() }
    }

    extern "C" fn give_back() {
        // SAFETY: the key is ours, and is not used again.
        unsafe { pthread_key_delete(KEY.swap(NO_KEY, AcqRel)) };
    }

    // SAFETY: these are the C library's signatures, and each key that is used has been created.
    unsafe {
        let mut key = KEY.load(Acquire);
        if key == NO_KEY {
            (pthread_key_create(&mut key, run) == 0).then_some(())?;
            match KEY.compare_exchange(NO_KEY, key, AcqRel, Acquire) {
                Ok(_) => _ = atexit(give_back),
                Err(first) => _ = pthread_key_delete(std::mem::replace(&mut key, first)),
            }
        }
        (pthread_setspecific(key, at_end as *const c_void) == 0).then_some(())
    }
}

/// Has `at_end` run when this thread ends. `None` if it is too late for that.
#[cfg(not(target_os = "linux"))]
pub(crate) fn watch(at_end: fn()) -> Option<()> {
    use std::cell::Cell;

    struct AtEnd(Cell<fn()>);

    impl Drop for AtEnd {
        fn drop(&mut self) {
            self.0.get()();
        }
    }

    thread_local!(static AT_END: AtEnd = const { AtEnd(Cell::new(|| ())) });
    AT_END.try_with(|own| own.0.set(at_end)).ok()
}
