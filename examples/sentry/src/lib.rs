//! Sends an error to Sentry with its hops as stack frames. Copy this file into your project.

use std::error::Error;

use sentry::protocol::{Event, Frame, Stacktrace};
use smartcatch::{Hop, Trace};

/// Sentry's usual event for `error`, with `trace` as its stack trace.
pub fn event<E: Error + ?Sized>(error: &E, trace: &Trace) -> Event<'static> {
    let mut event = sentry::event_from_error(error);
    // Sentry wants the frame that raised the error last.
    let frames: Vec<Frame> = trace.hops().iter().rev().map(frame).collect();
    // The last exception is `error` itself, and those before it are its sources.
    if let Some(exception) = event.exception.values.last_mut() {
        exception.stacktrace = (!frames.is_empty()).then(|| Stacktrace {
            frames,
            ..Stacktrace::default()
        });
    }
    // Frames cannot show every doubt, so the report goes with them.
    let is_certain = trace.is_certain();
    (event.tags).insert("smartcatch.certain".into(), is_certain.to_string());
    (event.extra).insert("smartcatch.report".into(), trace.to_string().into());
    if let Some(origin) = trace.hops().first().filter(|_| is_certain) {
        event.tags.insert("smartcatch.origin".into(), origin.code());
    }
    event
}

fn frame(hop: &Hop) -> Frame {
    let doubt = if hop.is_inferred() { " (inferred)" } else { "" };
    let values = hop.values();
    Frame {
        function: Some(format!("{}{doubt}", hop.function())),
        filename: Some(hop.file().to_owned()),
        lineno: Some(hop.line().into()),
        colno: Some(hop.column().into()),
        vars: (values.map(|(source, value)| (source.to_owned(), value.into()))).collect(),
        ..Frame::default()
    }
}
