//! Turns a [`Trace`](crate::Trace) into text and data.
