//! What is noted before `main`, while the process has one thread and is as its parent made it.

use crate::lock::Once;
use crate::memory::list;
use crate::variables;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

#[used]
#[cfg(not(miri))]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static AT_START: extern "C" fn() = note_all;

/// Those that recording reads. Later only std can read one safely, and it would use the global allocator.
const NAMES: [&str; 8] = [
    variables::TRACE,
    variables::REPORT,
    variables::REPORT_TO,
    variables::VALUES,
    variables::CI,
    variables::EXIT_DIR,
    variables::TESTS_DIR,
    variables::PROFILE_FILE,
];

static VALUES: [Once<&OsStr>; NAMES.len()] = [const { Once::new() }; NAMES.len()];

extern "C" fn note_all() {
    stderr_is_original();
    for (name, kept) in NAMES.iter().zip(&VALUES) {
        let mut spelled = [0_u8; 32];
        spelled[..name.len()].copy_from_slice(name.as_bytes());
        // SAFETY: the name ends with a zero.
        let value = unsafe { libc::getenv(spelled.as_ptr().cast()) };
        if !value.is_null() {
            let mut copy = list();
            // SAFETY: so does the value, which nothing changes while the program is being loaded.
            copy.extend_from_slice(unsafe { CStr::from_ptr(value) }.to_bytes());
            kept.get_or_init(|| OsStr::from_bytes(copy.leak()));
        }
    }
}

/// `None` if the variable was not set then, or is not one of those that are noted.
pub(crate) fn variable(name: &str) -> Option<&'static OsStr> {
    VALUES[NAMES.iter().position(|&noted| noted == name)?]
        .get()
        .copied()
}

/// Once a program has closed standard error, the next file that it opens gets that descriptor.
pub(crate) fn stderr_is_original() -> bool {
    static ORIGINAL: Once<Option<libc::stat>> = Once::new();
    let mut status = std::mem::MaybeUninit::uninit();
    // SAFETY: where the call succeeds, it has filled in the status.
    let now = unsafe { (libc::fstat(2, status.as_mut_ptr()) == 0).then(|| status.assume_init()) };
    let both = ORIGINAL.get_or_init(|| now).zip(now);
    both.is_some_and(|(then, now)| (then.st_dev, then.st_ino) == (now.st_dev, now.st_ino))
}
