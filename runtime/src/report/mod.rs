//! Turns a [`Trace`] into text and data.

mod dependencies;

mod fold;
mod full;
#[cfg(feature = "serde")]
mod json;
mod look;
mod source_line;
mod sources;
#[cfg(test)]
mod tests;
mod text;
mod type_name;

pub use dependencies::UNTRACED_PACKAGES;
pub use full::{Full, Report};

use crate::site::{Flags, Origin};
use crate::trace::{HopKind, Place, Trace};
use look::Look;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use text::Printer;

/// A report that the program did not ask for.
pub(crate) struct Announcement<'a> {
    pub(crate) error_type: Option<&'a str>,
    /// What became of the error.
    pub(crate) what: &'a str,
    pub(crate) trace: &'a Trace,
}

/// Its text for standard error, ending in a newline.
pub(crate) fn announcement(report: &Announcement<'_>) -> String {
    report.render(Look::for_stderr(), names_stacks()) + way_to_values(report.trace)
}

/// The `earlier:` lines of `trace` under a heading, for standard error.
pub(crate) fn earlier_errors(heading: &str, trace: &Trace) -> String {
    let mut printer = Printer::new(Look::for_stderr());
    printer.heading(heading);
    (trace.before.as_deref()).inspect(|before| printer.before(before));
    printer.finish() + "\n"
}

/// Says once how to see what untraced code was given, if the error began there.
fn way_to_values(trace: &Trace) -> &'static str {
    static HAS_TOLD: AtomicBool = AtomicBool::new(false);
    let origin = (trace.hops.first())
        .filter(|hop| matches!(hop.kind, HopKind::Received | HopKind::Unwrapped));
    let Some(Place::Site(site)) = origin.map(|hop| &hop.place) else {
        return "";
    };
    let would_help =
        matches!(site.origin(), Origin::Call | Origin::Method) && !site.has(Flags::VALUES);
    match site.has(Flags::WHOLE_CRATE) {
        _ if !would_help || HAS_TOLD.swap(true, Relaxed) => "",
        true => "no values; build with --values to see the failed call's arguments\n",
        false => "no values; #[smartcatch(values)] or --values shows the failed call's arguments\n",
    }
}

/// Its text for a log: one line, and no source file is read for it.
pub(crate) fn record(report: &Announcement<'_>) -> String {
    let look = Look {
        is_brief: true,
        ..Look::ONE_LINE
    };
    let mut text = report.render(look, names_stacks());
    text.pop();
    text
}

/// Only the first report says how to get a native stack.
fn names_stacks() -> bool {
    static HAS_NAMED_STACKS: AtomicBool = AtomicBool::new(false);
    !HAS_NAMED_STACKS.swap(true, Relaxed)
}

impl Announcement<'_> {
    fn render(&self, look: Look, names_stacks: bool) -> String {
        let mut printer = Printer::new(look);
        printer.heading(&format!(
            "{}, {}",
            type_name::familiar(self.error_type.unwrap_or("an error")),
            self.what
        ));
        printer.trace(self.trace, names_stacks);
        printer.finish() + "\n"
    }
}
