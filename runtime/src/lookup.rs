//! Finds the trace that belongs to an error value.

#[derive(Default)]
pub(crate) struct Found {
    pub(crate) trace: crate::Trace,
    pub(crate) sources: Option<Vec<String>>,
}

pub(crate) fn find<T: ?Sized>(_: &T) -> Found {
    Found::default()
}
