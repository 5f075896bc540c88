//! `error.full()`: the message, its sources and the trace together.

use std::fmt::{self, Display};
use std::marker::PhantomData;

use super::look::Look;
use super::sources::{sources, text_of};
use super::text::Printer;
use crate::lookup;
use crate::trace::Trace;

/// Adds [`full`](Full::full) to every type that is `Display`.
pub trait Full {
    /// The error's message, its `source()` chain and its trace.
    ///
    /// ```
    /// use smartcatch::Full;
    ///
    /// if let Err(error) = "x".parse::<u8>() {
    ///     eprintln!("{}", error.full()); // for a person
    ///     eprintln!("{:#}", error.full()); // one line, for a log
    /// }
    /// ```
    fn full(&self) -> Report<'_>;
}

impl<T: Display + ?Sized> Full for T {
    fn full(&self) -> Report<'_> {
        // The look-up comes first: the error's own code may raise errors too.
        let trace = lookup::trace_of(self);
        let message = text_of(format_args!("{self}"));
        Report {
            sources: sources(self, &message),
            message,
            trace,
            #[cfg(feature = "tracing")]
            type_name: std::any::type_name::<T>(),
            error: PhantomData,
        }
    }
}

/// An error's message, sources and trace, as they were when [`Full::full`] was called.
///
/// `{}` and `{:?}` print the report, with source lines if standard output and
/// standard error are both terminals. `{:#}` prints it as one plain line.
#[derive(Clone)]
#[must_use = "a report does nothing until it is printed"]
pub struct Report<'a> {
    pub(super) message: String,
    pub(super) sources: Vec<String>,
    pub(super) trace: Trace,
    #[cfg(feature = "tracing")]
    type_name: &'static str,
    error: PhantomData<&'a ()>,
}

impl Report<'_> {
    /// Where the error came from.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The report with no source lines, also in a program that runs on a terminal.
    #[expect(
        clippy::inherent_to_string_shadow_display,
        reason = "a String is no terminal"
    )]
    pub fn to_string(&self) -> String {
        self.render(Look::PLAIN)
    }

    /// Emits a `tracing` event at level ERROR with OpenTelemetry's fields `exception.type`,
    /// `exception.message` and `exception.stacktrace`.
    #[cfg(feature = "tracing")]
    pub fn emit(&self) {
        let mut message = String::new();
        crate::escape::push_escaped(&mut message, &self.message);
        tracing::event!(
            name: "exception",
            target: "smartcatch",
            tracing::Level::ERROR,
            {
                "exception.type" = self.type_name,
                "exception.message" = message.as_str(),
                "exception.stacktrace" = self.to_string().as_str(),
            },
            "exception"
        );
    }

    pub(super) fn render(&self, look: Look) -> String {
        let mut printer = Printer::new(look);
        printer.error(&self.message, &self.sources);
        printer.trace(&self.trace, true);
        printer.finish()
    }
}

impl Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(Look::for_formatter(out)))
    }
}

impl fmt::Debug for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}
