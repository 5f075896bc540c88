//! The environment variables, each read once.

use std::ffi::CStr;
use std::io::Write;
use std::sync::OnceLock;

/// What `SMARTCATCH_TRACE` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Off,
    Sites,
    Stacks,
}

const BAD_VALUE: &str = "warning: SMARTCATCH_TRACE is ignored: its values are 0 (record nothing), \
    1 (sites and native stacks), and empty or unset (sites only)\n";

pub(crate) fn mode() -> Mode {
    static MODE: OnceLock<Mode> = OnceLock::new();
    *MODE.get_or_init(|| {
        with_variable(c"SMARTCATCH_TRACE", |value| match value {
            b"" => Mode::Sites,
            b"0" => Mode::Off,
            b"1" => Mode::Stacks,
            _ => {
                let _ = std::io::stderr().write_all(BAD_VALUE.as_bytes());
                Mode::Sites
            }
        })
    })
}

pub(crate) fn is_set(name: &CStr) -> bool {
    with_variable(name, |value| !value.is_empty())
}

/// `std::env` would allocate, and the first error may be raised inside the global allocator.
#[cfg(unix)]
pub(crate) fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: `name` is NUL-terminated. The result is null or a C string that stays valid until the
    // environment changes, which `set_var`'s own contract rules out while other threads read it.
    read(
        unsafe {
            std::ptr::NonNull::new(libc::getenv(name.as_ptr()))
                .map_or(c"", |value| CStr::from_ptr(value.as_ptr()))
        }
        .to_bytes(),
    )
}

#[cfg(not(unix))]
pub(crate) fn with_variable<T>(name: &CStr, read: impl FnOnce(&[u8]) -> T) -> T {
    let value = name
        .to_str()
        .ok()
        .and_then(std::env::var_os)
        .unwrap_or_default();
    read(value.as_encoded_bytes())
}
