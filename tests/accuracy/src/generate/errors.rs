//! The error types that programs use, as declared in `harness/errors.rs`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ErrorType {
    Unit,
    Loud,
    Text,
    Boxed,
    Wrapper,
    Io,
}

use ErrorType::{Boxed, Io, Loud, Text, Unit, Wrapper};

impl ErrorType {
    /// Unit errors are the hardest to tell apart, so they come up most.
    pub(super) const WEIGHTED: [Self; 9] = [Unit, Unit, Unit, Loud, Text, Text, Boxed, Wrapper, Io];

    /// An expression that makes such an error.
    pub(super) fn value(self) -> &'static str {
        match self {
            Unit => "Unit",
            Loud => "Loud(0)",
            Text => r#"String::from("failed")"#,
            Boxed => r#"Boxed::from("failed")"#,
            Wrapper => r#"Wrapper::Text(String::from("failed"))"#,
            Io => r#"Io::other("failed")"#,
        }
    }

    /// Whether `?` can turn this type into `target`.
    pub(super) fn converts_to(self, target: Self) -> bool {
        self == target
            || matches!(
                (self, target),
                (Unit, Loud) | (Unit | Text | Io, Wrapper | Boxed)
            )
    }

    /// The method call, if any, that turns a result with this error into one with `target`.
    pub(super) fn mapped_to(self, target: Self) -> String {
        if self == target {
            String::new()
        } else if self.converts_to(target) {
            format!("‹.map_err({target:?}::from)›")
        } else {
            format!("‹.map_err(|_| {})›«.made().seen(@)»", target.value())
        }
    }
}
