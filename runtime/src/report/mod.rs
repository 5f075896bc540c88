//! Turns a [`Trace`] into text and data.

mod escape;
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

pub use full::{Full, Report};
pub(crate) use sources::sources_of;

use crate::trace::Trace;
use look::Look;
use text::Printer;

/// The report of an uncaught error, ending in a newline.
pub(crate) fn for_stderr(heading: &str, trace: &Trace) -> String {
    uncaught(heading, trace, Look::for_stderr())
}

fn uncaught(heading: &str, trace: &Trace, look: Look) -> String {
    let mut printer = Printer::new(look);
    printer.heading(heading);
    printer.trace(trace);
    printer.finish() + "\n"
}
