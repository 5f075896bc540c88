// edition: 2021
// A program's first error, raised while its allocator holds a lock, does not call that allocator.
use smartcatch::smartcatch;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

static DEPTH: AtomicUsize = AtomicUsize::new(0);
static DEEPEST: AtomicUsize = AtomicUsize::new(0);

#[smartcatch]
fn pooled(size: usize) -> Result<*mut u8, usize> {
    Err(size)
}

struct Pool;
#[smartcatch]
unsafe impl GlobalAlloc for Pool {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        DEEPEST.fetch_max(DEPTH.fetch_add(1, SeqCst) + 1, SeqCst);
        let block = pooled(layout.size()).unwrap_or_else(|_| System.alloc(layout));
        DEPTH.fetch_sub(1, SeqCst);
        block
    }
    unsafe fn dealloc(&self, at: *mut u8, layout: Layout) {
        System.dealloc(at, layout)
    }
}
#[global_allocator]
static HEAP: Pool = Pool;

fn main() {
    for size in 1..5000 {
        std::hint::black_box(Vec::<u8>::with_capacity(size));
    }
    assert_eq!(DEEPEST.load(SeqCst), 1);
}
