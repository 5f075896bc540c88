//! Memory that bypasses the global allocator, which may itself be traced and holding its lock.

use allocator_api2::alloc::System;
use std::alloc::{GlobalAlloc, Layout};

pub(crate) type List<T> = allocator_api2::vec::Vec<T, System>;
pub(crate) type Boxed<T> = allocator_api2::boxed::Box<T, System>;

pub(crate) const fn list<T>() -> List<T> {
    List::new_in(System)
}

pub(crate) fn boxed<T>(value: T) -> Boxed<T> {
    Boxed::new_in(value, System)
}

/// Moves `value` to memory that is never freed.
pub(crate) fn leak<T>(value: T) -> Option<&'static T> {
    Boxed::try_new_in(value, System)
        .ok()
        .map(|value| &*Boxed::leak(value))
}

/// Makes a test's value static, and keeps it in reach so that a leak checker passes it.
#[cfg(test)]
pub(crate) fn forever<T>(value: T) -> &'static T {
    static KEPT: crate::lock::Lock<Vec<usize>> = crate::lock::Lock::new(Vec::new());
    let value = leak(value).unwrap();
    KEPT.lock().unwrap().push(std::ptr::from_ref(value).addr());
    value
}

/// A zeroed `T` that is never freed. Its pages cost nothing until they are written.
///
/// # Safety
/// All zero bytes must be a valid `T`, and `T` must not be zero-sized.
pub(crate) unsafe fn leak_zeroed<T>() -> Option<&'static mut T> {
    // SAFETY: the caller vouches for the size and for zero bytes; the block is never freed.
    unsafe {
        // With a larger alignment, the allocator would write the zeros itself.
        let layout = Layout::array::<u8>(size_of::<T>() + align_of::<T>()).ok()?;
        let block = std::ptr::NonNull::new(std::alloc::System.alloc_zeroed(layout))?;
        Some(
            block
                .add(block.align_offset(align_of::<T>()))
                .cast::<T>()
                .as_mut(),
        )
    }
}
