//! The reports that a program prints without asking: of errors that it logs, drops or dies of.
//!
//! Recording must be paused throughout.

mod exit;
mod output;
mod panic;
mod repeats;
mod swallowed;
mod test_run;
mod untaken;

pub(crate) use exit::{chose_failure, end_of_program, returned, set_printing, watch_exit};

pub(crate) use panic::{
    FAILED_ASSERTION, expect_panic, flush_expected_panic, install_panic_hook, suspect, suspect_call,
};
pub(crate) use swallowed::swallowed_in_test;
pub use test_run::TESTS_FILE;
pub(crate) use test_run::Test;
pub(crate) use untaken::in_failed_test;

use crate::config::{self, Level};
use crate::event::Position;
use crate::journal::Journal;
use crate::lookup::Found;
use crate::report::{self, Announcement};
use crate::site::{Action, Flags, Site};
use crate::trace::{Stack, Trace};

/// The report of one error. `what` says what became of it.
fn text(found: &Found, what: &str) -> String {
    report::announcement(&announcement(found, what, &found.trace()))
}

fn announcement<'a>(found: &Found, what: &'a str, trace: &'a Trace) -> Announcement<'a> {
    Announcement {
        error_type: found.history.last.error_type.or(found.history.known_type),
        what,
        trace,
    }
}

/// Traced code has printed or logged the error. Returns its report if that `goes_to_log`.
pub(crate) fn logged(found: Found, goes_to_log: bool) -> Option<String> {
    const WHAT: &str = "printed or logged";
    // An error that every site has left out is one that the user does not want to hear of.
    if found.history.steps.iter().all(|step| step.is_hidden) && !found.is_lost() {
        return None;
    }
    let is_shown = config::level() >= Level::Logged;
    let mut record = None;
    if is_shown && goes_to_log {
        record = Some(report::record(&announcement(&found, WHAT, &found.trace())));
    } else if is_shown && repeats::is_first(&found) {
        output::print(&news(&found, WHAT));
    }
    exit::remember(
        found,
        (!is_shown).then_some("printed before the program failed".into()),
    );
    record
}

/// The report of an error, without the hops that its last report had.
fn news(found: &Found, what: &str) -> String {
    let mut trace = found.trace();
    let new = repeats::new_hops(found).filter(|&new| new < trace.hops.len());
    let Some(new) = new.filter(|&new| new > 0 && trace.candidates.is_empty()) else {
        return report::announcement(&announcement(found, what, &trace));
    };
    let what = format!(
        "{what} again; this continues its trace from [{}]",
        trace.hops[0].code()
    );
    trace.hops.drain(..trace.hops.len() - new);
    (trace.stack, trace.before) = (Stack::Off, None);
    report::announcement(&announcement(found, &what, &trace))
}

/// With `--report=all`, prints the error that a new event handles or drops.
pub(crate) fn handled(
    site: &'static Site,
    journal: &'static Journal,
    position: Position,
) -> Option<()> {
    let what = match site.action() {
        _ if config::level() < Level::All || site.has(Flags::SKIPPED) => None,
        Action::Catch if !site.has(Flags::IGNORED) => Some("handled"),
        Action::Catch | Action::Discard => Some("dropped"),
        _ => None,
    }?;
    let found = Found::at(journal, position);
    let is_wanted = found
        .history
        .steps
        .last()
        .is_some_and(|last| !last.is_hidden);
    (is_wanted && repeats::is_first(&found)).then(|| output::print(&news(&found, what)))
}
