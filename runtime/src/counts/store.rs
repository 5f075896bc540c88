//! Writes records into the shared file, with no lock and without the global allocator.

use std::ffi::OsStr;
use std::fs::File;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::layout::{FILE_BYTES, HEADER_LEN, LAST_MOVE, STARTED, USED};
use crate::config;
use crate::lock::Once;
use crate::variables::PROFILE_FILE;

pub(crate) struct Store(&'static [AtomicU64]);

impl Store {
    /// `None` unless the program runs under `cargo smartcatch profile`.
    pub(crate) fn get() -> Option<&'static Self> {
        static STORE: Once<Option<Store>> = Once::new();
        // Only Unix has the shared file, and elsewhere even looking for it allocates.
        cfg!(unix)
            .then_some(&STORE)?
            .get_or_init(|| config::read(PROFILE_FILE, Self::open)?)
            .as_ref()
    }

    fn open(path: &OsStr) -> Option<Self> {
        let file = File::options().read(true).write(true).open(path).ok()?;
        let is_whole = file
            .metadata()
            .is_ok_and(|file| file.len() == FILE_BYTES as u64);
        let words = map(is_whole.then_some(&file)?)?;
        words[STARTED].store(1, Relaxed);
        Some(Self(words))
    }

    /// Adds one to a word of the header, or to the count of a move.
    pub(crate) fn count(&self, word: usize) {
        self.0[word].fetch_add(1, Relaxed);
    }

    pub(crate) fn is_half_full(&self) -> bool {
        self.0[USED].load(Relaxed) > self.0.len() as u64 / 2
    }

    /// `None` if the file is full.
    fn reserve(&self, len: usize) -> Option<(u64, &[AtomicU64])> {
        let start = self.0[USED].fetch_add(len as u64, Relaxed) + HEADER_LEN as u64;
        Some((
            start,
            self.0.get(usize::try_from(start).ok()?..)?.get(..len)?,
        ))
    }

    pub(crate) fn record(&self, fields: &[u64]) -> Option<u64> {
        let (start, words) = self.reserve(fields.len())?;
        words
            .iter()
            .zip(fields)
            .for_each(|(word, &field)| word.store(field, Relaxed));
        Some(start)
    }

    pub(crate) fn text(&self, text: &str) -> Option<u64> {
        let (start, words) = self.reserve(1 + text.len().div_ceil(8))?;
        words[0].store(text.len() as u64, Relaxed);
        for (word, chunk) in words[1..].iter().zip(text.as_bytes().chunks(8)) {
            let mut bytes = [0; 8];
            bytes[..chunk.len()].copy_from_slice(chunk);
            word.store(u64::from_ne_bytes(bytes), Relaxed);
        }
        Some(start)
    }

    /// Adds a move to the list that the reader walks.
    pub(crate) fn new_move(&self, from: u64, to: u64) -> Option<u64> {
        let start = self.record(&[0, from, to, 0])?;
        let link = |previous| {
            self.0[start as usize + 3].store(previous, Relaxed);
            Some(start)
        };
        self.0[LAST_MOVE]
            .fetch_update(Release, Relaxed, link)
            .ok()?;
        Some(start)
    }
}

/// `file` has `FILE_BYTES` bytes.
#[cfg(unix)]
fn map(file: &File) -> Option<&'static [AtomicU64]> {
    use std::os::fd::AsRawFd;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the kernel picks the address, so the mapping replaces no memory.
    let start = unsafe {
        libc::mmap(
            std::ptr::null_mut(),
            FILE_BYTES,
            access,
            libc::MAP_SHARED,
            file.as_raw_fd(),
            0,
        )
    };
    // SAFETY: the mapping starts at a page and is never removed. Every process that has it
    // writes only through these atomics, and none resizes the file.
    (start != libc::MAP_FAILED)
        .then(|| unsafe { std::slice::from_raw_parts(start.cast(), FILE_BYTES / 8) })
}

#[cfg(not(unix))]
fn map(_: &File) -> Option<&'static [AtomicU64]> {
    None
}
