//! The reports that a program prints without asking: of errors that it logs, drops or dies of.
//!
//! Recording must be paused throughout.

mod exit;
mod output;
mod panic;
mod repeats;
mod test_run;

pub(crate) use exit::{chose_failure, end_of_program, returned, set_printing, watch_exit};

pub use output::EXIT_DIR;
pub(crate) use output::write_to_stderr;
pub(crate) use panic::{expect_panic, flush_expected_panic, install_panic_hook, suspect};
pub(crate) use test_run::Test;
pub use test_run::{TESTS_DIR, TESTS_FILE};

use crate::config::{self, Level};
use crate::event::Position;
use crate::journal::Journal;
use crate::lookup::Found;
use crate::report::{self, Announcement};
use crate::site::{Action, Flags, Site};

/// The report of one error. `what` says what became of it.
fn text(found: &Found, what: &str) -> String {
    report::announcement(&Announcement {
        error_type: found.history.last.error_type.or(found.history.known_type),
        what,
        trace: &found.trace(),
    })
}

/// Traced code has printed or logged the error.
pub(crate) fn logged(found: Found) {
    // An error that every site has left out is one that the user does not want to hear of.
    if found.history.steps.iter().all(|step| step.is_hidden) && !found.history.steps.is_empty() {
        return;
    }
    let is_shown = config::level() >= Level::Logged;
    if is_shown && repeats::is_first(&found) {
        output::print(&text(&found, "printed or logged"));
    }
    exit::remember(
        found,
        if is_shown {
            None
        } else {
            Some("printed before the program failed")
        },
    );
}

/// With `--report=all`, prints the error that a new event handles or drops.
pub(crate) fn handled(
    site: &'static Site,
    journal: &'static Journal,
    position: Position,
) -> Option<()> {
    let what = match site.action() {
        _ if config::level() < Level::All || site.has(Flags::SKIPPED) => None,
        Action::Catch => Some("handled"),
        Action::Discard => Some("dropped"),
        _ => None,
    }?;
    let found = Found::at(journal, position);
    let is_wanted = found
        .history
        .steps
        .last()
        .is_some_and(|last| !last.is_hidden);
    (is_wanted && repeats::is_first(&found)).then(|| output::print(&text(&found, what)))
}
