// An error that is dropped or written into a buffer runs no more code, and allocates no more, than before.
use smartcatch::smartcatch;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, io, io::Write};

static EFFECTS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        EFFECTS.fetch_add(1, Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Debug)]
struct Loud;

impl fmt::Display for Loud {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        EFFECTS.fetch_add(1, Relaxed);
        Ok(())
    }
}

impl std::error::Error for Loud {}

#[smartcatch]
fn fail<E>(error: E) -> Result<(), E> {
    Err(error)
}

#[smartcatch]
fn loud() -> Result<(), Loud> {
    Err(Loud)
}

#[smartcatch]
fn drop_errors(wrapped: io::Error, mut buffer: &mut [u8]) {
    loud().ok();
    assert!(loud().map_err(|_| 1).is_err());
    fail(wrapped).ok();
    fail(io::Error::from_raw_os_error(2)).ok();
    if let Err(error) = "x".parse::<u8>() {
        write!(buffer, "{error}").unwrap();
    }
}

fn main() {
    let wrapped = io::Error::other(Loud);
    let before = EFFECTS.load(Relaxed);
    drop_errors(wrapped, &mut [0; 64]);
    assert_eq!(EFFECTS.load(Relaxed), before);
}
