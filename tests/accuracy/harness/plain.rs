//! The plain build has no traces. It shows what the program does without smartcatch.

pub fn trace_of<E>(_: &E) {}

pub fn report(line: u32, (): ()) {
    crate::emit(format!("report {line}"));
}
