//! What std does on Windows in a way that the traced program could notice.

use std::ffi::{CStr, c_char};

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetEnvironmentVariableA(name: *const c_char, buffer: *mut u8, size: u32) -> u32;
}

/// Reads a variable without the global allocator, which std uses even for one that is unset.
/// A value that does not fit comes back as the whole buffer, with nothing of it there.
pub(crate) fn variable<'a>(name: &str, buffer: &'a mut [u8; 16]) -> &'a [u8] {
    let mut spelled = [0; 32];
    spelled[..name.len()].copy_from_slice(name.as_bytes());
    let name = CStr::from_bytes_until_nul(&spelled).unwrap_or_default();
    // SAFETY: the name ends with a zero, and the size is the buffer's.
    let length = unsafe { GetEnvironmentVariableA(name.as_ptr(), buffer.as_mut_ptr(), 16) };
    &buffer[..buffer.len().min(length as usize)]
}

/// With the GNU toolchain, reaching a thread-local clears the last error, which the program may be
/// about to ask for. This takes the place of std's macro throughout the crate.
#[cfg(target_env = "gnu")]
macro_rules! thread_local {
    ($($(#[$attribute:meta])* static $name:ident: $type:ty = const $value:block $(;)?)*) => {$(
        $(#[$attribute])*
        const $name: $crate::windows::Local<$type> = {
            std::thread_local!(static KEY: $type = const $value);
            $crate::windows::Local(&KEY)
        };
    )*};
}

#[cfg(target_env = "gnu")]
pub(crate) struct Local<T: 'static>(pub(crate) &'static std::thread::LocalKey<T>);

#[cfg(target_env = "gnu")]
impl<T> Local<T> {
    #[inline(always)]
    pub(crate) fn try_with<R>(
        self,
        work: impl FnOnce(&T) -> R,
    ) -> Result<R, std::thread::AccessError> {
        crate::stack::keeping_errno(|| self.0.try_with(work))
    }
}
