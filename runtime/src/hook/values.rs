//! The hooks of a build with values: the arguments of a call, and the text of a dropped error.
//!
//! ```text
//! open(&path)?    { let mut a = Arguments::new(site); question(open(pass(&path, &mut a, "&path", false)), ..) }?
//! ```

use super::frame::{ErrorIn, Frame, View};
use super::handler::given;
use crate::event::Event;
use crate::fingerprint::Erased;
use crate::journal;
use crate::link::{Events, link};
use crate::memory::{Boxed, List, boxed, list};
use crate::site::{Action, Site};
use crate::value::{Argument, Text, Value, reader};
use crate::{names, record, report};
use std::any::TypeId;
use std::fmt::{self, Display, Write};
use std::mem::{self, ManuallyDrop};
use std::panic::{RefUnwindSafe, UnwindSafe};

/// The arguments of one call. If it fails, they go to the event of its site.
pub struct Arguments {
    site: &'static Site,
    /// The ring's address and position when the call began.
    start: (usize, u64),
    /// Boxed, since a future may have to carry it. `drop` disposes of it, so that an unoptimized
    /// program has no code of its own for that.
    all: ManuallyDrop<Option<Boxed<List<Argument>>>>,
}

impl UnwindSafe for Arguments {}
impl RefUnwindSafe for Arguments {}

fn now() -> (usize, u64) {
    let ring = journal::ring::<false>();
    (std::ptr::from_ref(ring).addr(), ring.mark())
}

impl Arguments {
    #[inline(never)]
    pub fn new(site: &'static Site) -> Self {
        Self {
            site,
            start: now(),
            all: ManuallyDrop::new(None),
        }
    }

    /// # Safety
    /// `value` must point to a value whose type has that id, but for lifetimes. It need not be aligned.
    #[inline(never)]
    unsafe fn add(&mut self, id: TypeId, value: *const (), source: &'static str, is_secret: bool) {
        let Some(read) = reader(id) else { return };
        let all = self.all.get_or_insert_with(|| {
            journal::own()
                .and_then(|journal| journal.spare.take())
                .unwrap_or_else(|| boxed(list()))
        });
        all.reserve_exact(1);
        all.push(Argument {
            source,
            value: Value::None,
        });
        if let Some(Argument { value: place, .. }) = all.last_mut() {
            // SAFETY: the reader was made for this type. Lifetimes do not matter, since it keeps no reference.
            unsafe { read(value, place) };
            if is_secret {
                *place = place.hidden();
            }
        }
    }

    /// Hands them to the newest event, if that is the call's own.
    fn attach(&self, all: &mut List<Argument>) {
        let (ring, _) = now();
        let start = if ring == self.start.0 {
            self.start.1
        } else {
            0
        };
        let newest = journal::ring::<false>().newest_since(start);
        let is_own = |&(_, site): &(_, &'static Site)| {
            std::iter::successors(Some(site), |site| site.before()).any(|site| site == self.site)
        };
        if let Some((position, _)) = newest.filter(is_own) {
            record::with_window(|window| {
                // If it has some, it is the event of an inner call or of another task.
                let notes =
                    Some(window.notes_mut(position)).filter(|notes| notes.arguments.is_empty())?;
                mem::swap(&mut notes.arguments, all);
                Some(())
            });
        }
    }
}

impl Drop for Arguments {
    #[inline(never)]
    fn drop(&mut self) {
        let Some(mut all) = self.all.take() else {
            return;
        };
        self.attach(&mut all);
        if let Some(journal) = journal::own() {
            journal.spare.give_back(all);
        }
    }
}

/// An argument that is a value.
#[inline]
pub fn pass<T>(value: T, arguments: &mut Arguments, source: &'static str, is_secret: bool) -> T {
    look(&raw const value, arguments, source, is_secret);
    value
}

/// An argument that is a variable or a field, which must stay where it is, and may be packed.
#[inline(always)]
pub fn look<T: ?Sized>(
    place: *const T,
    arguments: &mut Arguments,
    source: &'static str,
    is_secret: bool,
) {
    // SAFETY: generated code passes the address of a place that the call is about to read.
    unsafe { arguments.add(typeid::of::<T>(), place.cast(), source, is_secret) }
}

/// How to show an error, if its site could ask the compiler.
type Asked<E> = fn(&E) -> Option<&dyn Display>;

pub fn unasked<E>(_: &E) -> Option<&dyn Display> {
    None
}

/// The program is about to drop `error` unseen, and the newest event is that of `site`.
fn dropping<E>(error: &E, asked: Asked<E>, site: &'static Site) {
    note_text(
        Erased::new(error),
        asked(error),
        names::has_no_lifetime::<E>(),
        site,
    );
}

/// The same for the error in `result`, if it has one that `_frame` can reach.
#[inline]
pub fn dropping_in<R, F: Frame<View: View<R>>>(
    result: R,
    frame: F,
    asked: Asked<ErrorIn<R, F>>,
    site: &'static Site,
) -> R {
    dropping_in_place(&result, frame, asked, site);
    result
}

#[inline]
pub fn dropping_in_place<R, F: Frame<View: View<R>>>(
    result: &R,
    _frame: F,
    asked: Asked<ErrorIn<R, F>>,
    site: &'static Site,
) {
    if let Some(Some(error)) = F::View::failure(result) {
        dropping(error, asked, site);
    }
}

fn note_text(
    error: Erased<'_>,
    shown: Option<&dyn Display>,
    has_no_lifetime: bool,
    site: &'static Site,
) {
    let Some(position) = given(site).event() else {
        return;
    };
    let text = record::aside(|| {
        let window = journal::own()?.read()?;
        let event = window.get(position).filter(|event| !event.is_filtered)?;
        let earlier = |event: &Event| window.get(link(&window, event).previous()?);
        let exit = std::iter::successors(Some(event), earlier)
            .find(|event| event.site.action() == Action::Exit);
        drop(window);
        let declared = exit.and_then(|exit| Some((exit.types)().traits?()));
        let declared = declared.filter(|traits| traits.id == error.id && has_no_lifetime);
        // SAFETY: the view was made for a type with this id, which has no lifetime to differ in.
        let declared = declared.map(|traits| unsafe { (traits.as_display)(&error.pointer) });
        let mut text = Bounded(list());
        if let Some(shown) = shown.or(declared).or_else(|| report::as_std_error(error)) {
            let _ = write!(text, "{shown}");
        }
        Some(Text::new(&text.0))
    });
    record::with_window(|window| {
        window.notes_mut(position).dropped = Some((error.name, text?));
        Some(())
    });
}

/// Stops a `Display` impl that writes without end.
struct Bounded(List<u8>);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        if self.0.len() > 1 << 16 {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}
