//! The path of an open file. Asking for it takes a system call, so that waits until a call has failed.

use super::Value;
use std::fs::File;

pub(crate) type Descriptor = std::ffi::c_int;

impl Value {
    pub(super) fn of_file(_file: &File) -> Self {
        #[cfg(unix)]
        return Self::File(std::os::fd::AsRawFd::as_raw_fd(_file));
        #[cfg(not(unix))]
        Self::File(-1)
    }

    /// Turns a file into its path, if the system knows one.
    #[inline]
    pub(crate) fn name_file(&mut self) {
        if let Self::File(descriptor) = *self {
            self.set_path_of(descriptor);
        }
    }

    #[cold]
    #[inline(never)]
    fn set_path_of(&mut self, descriptor: Descriptor) {
        let mut buffer = [0; 1024];
        let length = crate::stack::keeping_errno(|| read_path(descriptor, &mut buffer));
        match length.filter(|&length| length < buffer.len() && buffer[0] == b'/') {
            Some(length) => self.set_path(&buffer[..length]),
            // A later attempt could find another file with this number.
            None => *self = Self::File(-1),
        }
    }
}

/// std's `read_link` would use the global allocator.
#[cfg(target_os = "linux")]
fn read_path(descriptor: Descriptor, path: &mut [u8; 1024]) -> Option<usize> {
    use std::io::Write;
    let mut link = [0_u8; 32];
    write!(&mut link[..], "/proc/self/fd/{descriptor}").ok()?;
    // SAFETY: `link` ends in a zero, and no more is written than `path` has room for.
    let length =
        unsafe { libc::readlink(link.as_ptr().cast(), path.as_mut_ptr().cast(), path.len()) };
    length.try_into().ok()
}

#[cfg(target_os = "macos")]
fn read_path(descriptor: Descriptor, path: &mut [u8; 1024]) -> Option<usize> {
    // SAFETY: the call writes at most `MAXPATHLEN` bytes, which is 1,024.
    let status = unsafe { libc::fcntl(descriptor, libc::F_GETPATH, path.as_mut_ptr()) };
    path.iter()
        .position(|&byte| byte == 0)
        .filter(|_| status != -1)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn read_path(_: Descriptor, _: &mut [u8; 1024]) -> Option<usize> {
    None
}
