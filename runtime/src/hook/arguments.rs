//! The hooks that copy the arguments of a call, in a build with values.
//!
//! ```text
//! open(&path)?    { let mut a = Arguments::new(SITES, 0); passed(question(open(pass(&path, &mut a, ..)), ..), a) }?
//! ```
//!
//! They run whether the call fails or not, and mostly in debug builds. There the generic ones are not
//! optimized, and pay for each parameter and each inlined call. The others leave all rare work to
//! separate functions, so that they need to save no registers.

use crate::journal::{self, OwnList, Ring};
use crate::site::{Site, Sites, own_site, site};
use crate::value::{self, Argument, Label, Name, Readers, Value};
use smartcatch_protocol::Role;
use std::any::{TypeId, type_name};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr;

/// The arguments of one call. If it fails, they go to the event of its site.
#[repr(C)]
pub struct Arguments {
    pub(super) site: &'static Site,
    /// The [`stamp`] when the call began.
    start: u64,
    /// Not in place, since a future may have to carry it.
    pub(super) list: Option<OwnList>,
}

impl UnwindSafe for Arguments {}
impl RefUnwindSafe for Arguments {}

impl Arguments {
    #[inline(never)]
    pub extern "C" fn new(sites: Sites, index: usize) -> Self {
        Self::of(site(sites, index))
    }

    /// For the parameters that a function knows as secrets. Its callers learn of them when it ends.
    #[inline(never)]
    pub extern "C" fn secrets() -> Self {
        Self::of(own_site())
    }

    #[inline(always)]
    pub(super) fn of(site: &'static Site) -> Self {
        Self {
            site,
            start: stamp(journal::ring()),
            list: None,
        }
    }

    pub(super) fn so_far(&mut self) -> &[Argument] {
        let Some(list) = &mut self.list else {
            return &[];
        };
        settle(list.get(), self.start);
        list.get()
    }

    pub(super) fn extend(&mut self, more: &[Argument]) {
        if !more.is_empty() {
            let spare = || journal::ring().spare_list().unwrap_or_else(OwnList::new);
            self.list
                .get_or_insert_with(spare)
                .get()
                .extend_from_slice(more);
        }
    }

    /// # Safety
    /// `value` must point to a value whose type has that id and name, but for lifetimes. It need not be aligned.
    #[inline(never)]
    unsafe fn add(&mut self, id: TypeId, name: Name, value: *const (), label: &'static Label) {
        let Some(readers) = Readers::if_made() else {
            // SAFETY: the caller's promise.
            return unsafe { self.make_room_and_add(id, name, value, label) };
        };
        let Some(reader) = readers.get(id, name) else {
            return;
        };
        if self.list.is_none() {
            self.list = journal::ring().spare_list();
        }
        let list = self.list.as_mut().map(OwnList::get);
        let Some(list) = list.filter(|list| list.len() < list.capacity()) else {
            // SAFETY: the caller's promise.
            return unsafe { self.make_room_and_add(id, name, value, label) };
        };
        // SAFETY: there is room. The reader was made for this type, and lifetimes do not matter, since
        // it keeps no reference.
        unsafe {
            list.as_mut_ptr().add(list.len()).write(Argument {
                label,
                value: Value::None,
            });
            list.set_len(list.len() + 1);
            reader.read(value, list);
        }
        if !matches!(label.1, Role::Plain | Role::Path) {
            value::hide_last(list);
        }
    }

    /// # Safety
    /// As for [`Self::add`].
    #[cold]
    #[inline(never)]
    unsafe fn make_room_and_add(
        &mut self,
        id: TypeId,
        name: Name,
        value: *const (),
        label: &'static Label,
    ) {
        Readers::make();
        let list = self.list.get_or_insert_with(OwnList::new);
        list.get().reserve_exact(1);
        // SAFETY: the caller's promise.
        unsafe { self.add(id, name, value, label) }
    }

    /// The call may be given the last argument for good, and may close it.
    #[inline(never)]
    extern "C" fn name_last_file(&mut self) {
        if let Some(last) = self.list.as_mut().and_then(|list| list.get().last_mut()) {
            last.value.name_file();
        }
    }
}

/// A number that changes with each event, and when a task moves to another thread.
#[inline(always)]
fn stamp(ring: &Ring) -> u64 {
    (ptr::from_ref(ring).addr() as u64).rotate_left(32) ^ ring.mark()
}

/// Completes the arguments of a call that began at the stamp `start`, and has failed.
#[inline(never)]
fn settle(arguments: &mut [Argument], start: u64) {
    let ring = journal::ring();
    // The stamp of another thread gives no mark of this one.
    let mark = Some(start ^ stamp(ring) ^ ring.mark()).filter(|&mark| mark <= ring.mark());
    for argument in arguments {
        argument.value.name_file();
        argument.value.hide_if_left_since(mark.unwrap_or(0));
    }
}

impl Drop for Arguments {
    #[inline(never)]
    fn drop(&mut self) {
        self.finish();
    }
}

impl Arguments {
    /// Hands them to the site's event, if the call has failed.
    #[inline(always)]
    pub(super) fn finish(&mut self) {
        let Some(mut list) = self.list.take() else {
            return;
        };
        let ring = journal::ring();
        if self.site == own_site() {
            value::leave_secrets(list.get(), ring.mark());
            return ring.give_back(list);
        }
        let is_own =
            |(_, site): (_, &'static Site)| site == self.site || site.source() == self.site;
        match stamp(ring) != self.start && ring.newest().is_some_and(is_own) {
            true => {
                settle(list.get(), self.start);
                ring.attach(list)
            }
            false => ring.give_back(list),
        }
    }
}

/// An argument that is a value.
#[inline]
pub fn pass<T>(value: T, arguments: &mut Arguments, label: &'static Label) -> T {
    // SAFETY: it is a `T`.
    unsafe {
        arguments.add(
            typeid::of::<T>(),
            type_name::<T>,
            &raw const value as *const (),
            label,
        )
    };
    if const { std::mem::needs_drop::<T>() } {
        arguments.name_last_file();
    }
    value
}

/// An argument that is a variable or a field, which must stay where it is, and may be packed.
///
/// # Safety
/// `place` must point to a `T`. It need not be aligned.
#[inline]
pub unsafe fn look<const MAY_BE_CONSUMED: bool, T: ?Sized>(
    place: *const T,
    arguments: &mut Arguments,
    label: &'static Label,
) {
    // SAFETY: the caller's promise.
    unsafe { arguments.add(typeid::of::<T>(), type_name::<T>, place as *const (), label) };
    if const { MAY_BE_CONSUMED && std::mem::needs_drop::<T>() } {
        arguments.name_last_file();
    }
}

/// The call has ended, and its site has seen the `outcome`.
#[inline(always)]
pub fn passed<T>(outcome: T, _: Arguments) -> T {
    outcome
}
