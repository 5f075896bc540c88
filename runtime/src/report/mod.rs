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

pub use dependencies::UNTRACED_PACKAGES;
pub use full::{Full, Report};

use crate::trace::Trace;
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
    report.render(Look::for_stderr(), names_stacks())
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
            self.error_type.unwrap_or("an error"),
            self.what
        ));
        printer.trace(self.trace, names_stacks);
        printer.finish() + "\n"
    }
}
