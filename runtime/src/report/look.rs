//! Chooses a report's form from where it is going.

use std::env;
use std::ffi::OsString;
use std::fmt::Formatter;
use std::io::{IsTerminal, stderr, stdout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Look {
    pub(super) one_line: bool,
    pub(super) colour: bool,
    pub(super) source_lines: bool,
    /// Paths in dependencies are shortened, and runs of their hops folded.
    pub(super) is_brief: bool,
}

impl Look {
    pub(super) const PLAIN: Self = Self {
        one_line: false,
        colour: false,
        source_lines: false,
        is_brief: false,
    };
    pub(super) const ONE_LINE: Self = Self {
        one_line: true,
        ..Self::PLAIN
    };

    /// A formatter does not tell where it writes, so it gets no colour, and source lines only if
    /// both streams are terminals.
    pub(super) fn for_formatter(formatter: &Formatter<'_>) -> Self {
        if formatter.alternate() {
            return Self::ONE_LINE;
        }
        let terminal = stderr().is_terminal() && stdout().is_terminal();
        Self {
            colour: false,
            ..Self::choose(terminal, &|name| env::var_os(name))
        }
    }

    pub(super) fn for_stderr() -> Self {
        Self {
            source_lines: true,
            is_brief: true,
            ..Self::choose(stderr().is_terminal(), &|name| env::var_os(name))
        }
    }

    pub(super) fn choose(terminal: bool, variable: &dyn Fn(&str) -> Option<OsString>) -> Self {
        let set = |name| variable(name).filter(|value| !value.is_empty());
        let forced = set("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        let capable = match set("TERM") {
            Some(name) => name != "dumb",
            // The old Windows console prints escape sequences as text.
            None => !cfg!(windows) || set("WT_SESSION").is_some(),
        };
        let wanted = set("CLICOLOR").is_none_or(|value| value != "0");
        Self {
            one_line: false,
            colour: set("NO_COLOR").is_none() && (forced || terminal && capable && wanted),
            source_lines: terminal || forced,
            is_brief: false,
        }
    }
}
