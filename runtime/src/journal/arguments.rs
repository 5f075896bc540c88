//! A ring's lists of arguments: those of its events, and empty ones for the next calls. Without the
//! empty ones, every call that may fail would allocate.

use super::ring::{LEN, index};
use super::sync::{self, AtomicU64};
use crate::event::Position;
use crate::lock::Lock;
use crate::memory::{Boxed, List, boxed, list};
use crate::value::Argument;
use std::cell::UnsafeCell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A future may give back on one thread what it took on another, so there must be a bound.
const MOST_SPARE: usize = 64;

/// A box that must be freed by hand. Code that moves one about then has nothing to drop.
#[repr(transparent)]
pub(crate) struct OwnList(NonNull<List<Argument>>);

// SAFETY: it is a box.
unsafe impl Send for OwnList {}
// SAFETY: as above.
unsafe impl Sync for OwnList {}

impl OwnList {
    pub(crate) fn new() -> Self {
        Self(Boxed::leak(boxed(list())).into())
    }

    #[inline(always)]
    pub(crate) fn get(&mut self) -> &mut List<Argument> {
        // SAFETY: it owns the list.
        unsafe { self.0.as_mut() }
    }

    pub(crate) fn as_slice(&self) -> &[Argument] {
        // SAFETY: it owns the list.
        unsafe { self.0.as_ref() }
    }

    #[cold]
    #[inline(never)]
    pub(crate) extern "C" fn free(self) {
        // SAFETY: `new` has leaked just such a box.
        drop(unsafe { Boxed::from_raw_in(self.0.as_ptr(), allocator_api2::alloc::System) });
    }
}

/// All zero bytes are a valid one, with no list.
pub(crate) struct Lists {
    /// Never waited for, since a signal handler may have interrupted the holder.
    spare: Lock<Stack>,
    attached: [Attached; LEN],
}

struct Stack {
    len: usize,
    lists: [Option<OwnList>; MOST_SPARE],
}

struct Attached {
    /// One more than the position of the event whose list this is. It is written after the list.
    owner: AtomicU64,
    list: UnsafeCell<Option<OwnList>>,
}

impl Lists {
    #[inline(always)]
    pub(crate) fn take_spare(&self) -> Option<OwnList> {
        let stack = &mut *self.spare.try_lock()?;
        let top = stack.lists.get_mut(stack.len.wrapping_sub(1))?;
        stack.len -= 1;
        top.take()
    }

    #[inline(always)]
    pub(crate) fn give_back(&self, mut list: OwnList) {
        list.get().clear();
        let Some(mut stack) = self.spare.try_lock().filter(|stack| stack.len < MOST_SPARE) else {
            return list.free();
        };
        let Stack { len, lists } = &mut *stack;
        lists[*len] = Some(list);
        *len += 1;
    }

    /// Gives the event a list, unless it has one: that of an inner call, or of another task. Returns
    /// the list that is left over.
    ///
    /// # Safety
    /// The caller is the ring's thread, and the event is the ring's newest.
    #[inline(always)]
    pub(super) unsafe fn attach(&self, position: Position, list: OwnList) -> Option<OwnList> {
        let place = &self.attached[index(position)];
        if place.owner.load(Relaxed) == position + 1 {
            return Some(list);
        }
        sync::writes(&place.list);
        // SAFETY: what is there belongs to an event that has been overwritten, which no reader asks for.
        let old = unsafe { place.list.get().replace(Some(list)) };
        place.owner.store(position + 1, Release);
        old
    }

    /// # Safety
    /// The event is not overwritten while the reference lives.
    #[inline]
    pub(super) unsafe fn of(&self, position: Position) -> &[Argument] {
        let place = &self.attached[index(position)];
        if place.owner.load(Acquire) != position + 1 {
            return &[];
        }
        sync::reads(&place.list);
        // SAFETY: the list is complete, and is replaced only for a later event in the same place.
        unsafe {
            (*place.list.get())
                .as_ref()
                .map_or(&[], |list| list.0.as_ref())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::STEP;
    use crate::memory::forever;
    use crate::value::{Label, Value};
    use smartcatch_protocol::Role;

    fn lists() -> Lists {
        // SAFETY: zero bytes are valid.
        unsafe { std::mem::zeroed() }
    }

    fn one(source: &'static str) -> OwnList {
        let (mut list, value) = (OwnList::new(), Value::None);
        let label = forever(Label(source, Role::Plain));
        list.get().push(Argument { label, value });
        list
    }

    #[test]
    fn a_bounded_number_of_lists_come_back_empty_and_with_their_room() {
        let lists = lists();
        (0..2 * MOST_SPARE).for_each(|_| lists.give_back(one("path")));
        let spare: Vec<_> = std::iter::from_fn(|| lists.take_spare()).collect();
        assert_eq!(spare.len(), MOST_SPARE);
        for mut list in spare {
            assert!(list.get().is_empty() && list.get().capacity() > 0);
            list.free();
        }
    }

    #[test]
    fn an_event_keeps_its_first_list_and_never_gets_that_of_another_lap() {
        let (lists, next_lap) = (lists(), LEN as Position * STEP);
        let name = |mut list: OwnList| (list.get()[0].label.0, list.free()).0;
        // SAFETY: there is one thread, and no reference outlives its statement.
        unsafe {
            assert!(lists.of(0).is_empty());
            assert_eq!(lists.attach(0, one("inner")).map(name), None);
            assert_eq!(lists.attach(0, one("outer")).map(name), Some("outer"));
            assert_eq!(lists.of(0)[0].label.0, "inner");
            assert!(lists.of(next_lap).is_empty());
            assert_eq!(lists.attach(next_lap, one("new")).map(name), Some("inner"));
            assert_eq!(lists.of(next_lap)[0].label.0, "new");
            assert_eq!(
                (*lists.attached[0].list.get()).take().map(name),
                Some("new")
            );
        }
    }
}
