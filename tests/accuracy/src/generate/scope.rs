//! What the code being written may do, and how it tells the oracle about it.

use super::errors::ErrorType;

#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    pub(super) annotated: bool,
    pub(super) is_async: bool,
    /// The error type that `?` and `return` leave with, where they are allowed.
    pub(super) exit: Option<ErrorType>,
    pub(super) cause: Cause,
    /// How many more blocks may be opened inside this one.
    pub(super) nesting: u32,
}

/// What led to an error that is raised here. The oracle keeps it in a variable, `cause`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    None,
    /// The trace must continue that of the error being handled.
    Handled,
    /// Another error led here, but not through an `Err` pattern of this body.
    Possible,
}

impl Scope {
    pub(super) fn nested(self) -> Self {
        let nesting = self.nesting.saturating_sub(1);
        Self { nesting, ..self }
    }

    pub(super) fn caused(self, cause: Cause) -> Self {
        let cause = if self.annotated { cause } else { Cause::None };
        Self { cause, ..self }
    }

    /// The scope of a closure or async block written here.
    pub(super) fn body(self, exit: Option<ErrorType>, is_async: bool) -> Self {
        let cause = match self.cause {
            Cause::None => Cause::None,
            _ => Cause::Possible,
        };
        Self {
            exit,
            is_async,
            cause,
            ..self.nested()
        }
    }

    /// Marks a line that the trace must show.
    pub(super) fn hop(self) -> &'static str {
        self.mark("«.hop(@)»")
    }

    /// Marks a line that the trace may show.
    pub(super) fn seen(self) -> &'static str {
        self.mark("«.seen(@)»")
    }

    /// Goes around the value of a `let` of several lines, whose first the trace may show.
    pub(super) fn kept(self) -> (&'static str, &'static str) {
        if self.annotated {
            ("«kept_at(@, »", "«)»")
        } else {
            ("", "")
        }
    }

    fn mark(self, mark: &'static str) -> &'static str {
        if self.annotated { mark } else { UNANNOTATED }
    }

    /// An expression for a new error.
    pub(super) fn fresh(self, error: ErrorType) -> String {
        let before = match self.cause {
            Cause::None => "FRESH",
            Cause::Handled => "cause",
            Cause::Possible => "cause.loosened()",
        };
        format!("‹{}›«{before}.made()»", error.value())
    }

    /// An expression for a new error that is raised on this line.
    pub(super) fn raised(self, error: ErrorType) -> String {
        self.fresh(error) + self.hop()
    }
}

pub(super) const UNANNOTATED: &str = r#"«.via("unannotated")»"#;
pub(super) const STORED: &str = r#"«.via("stored")»"#;
pub(super) const SENT: &str = r#"«.via("sent")»"#;
pub(super) const DYNAMIC: &str = r#"«.via("`dyn` or a function pointer")»"#;

/// Marks a path as going through a form that has a row of its own in the tally.
pub(super) fn via(form: &str) -> String {
    format!("«.via({form:?})»")
}
