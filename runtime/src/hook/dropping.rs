//! The hooks that note the text of an error which is about to be dropped, in a build with values.

use super::frame::{ErrorIn, Frame, View};
use super::handler::given;
use crate::event::Event;
use crate::fingerprint::Erased;
use crate::journal;
use crate::link::{Events, link};
use crate::memory::{List, list};
use crate::site::{Action, Site};
use crate::value::Text;
use crate::{names, record, report};
use std::fmt::{self, Display, Write};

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
