//! The errors that left traced code and never came back, such as that of a task which nobody awaits.

use super::{exit, output, text};
use crate::config::{self, Level};
use crate::event::{Event, Position, STEP};
use crate::journal::{self, Journal};
use crate::link::History;
use crate::lookup::{self, Found};
use crate::retain::{Claim, Kept, TABLE};
use crate::site::{Action, Flags, Function, Origin, Site};

/// How many of them are shown, unless all errors are.
const MOST_SHOWN: usize = 3;
/// How many of a site's newest errors are looked at.
const MOST_READ: usize = 8;

/// Whether an error that left by `exit` was the end of a task, or the last thing that another thread did.
pub(super) fn may_have_ended_work(exit: &Site, error: &Kept) -> bool {
    // A thread that has returned may not have run its destructors yet, and a worker never does.
    let is_last = error.at.position + STEP == error.journal.ring.end();
    let is_own_last =
        is_last && journal::own().is_some_and(|own| own.is(error.journal)) && !error.ends_thread;
    exit.has(Flags::ASYNC)
        || (error.ends_thread || is_last) && !is_own_last
        || config::level() == Level::All
}

/// A test has failed. Prints the errors that ended the tasks of its thread `since` it began.
pub(crate) fn in_failed_test(test: &Function, since: Position) {
    let own = journal::own();
    let is_of_task = |exit: &Site, error: &Kept| {
        own.is_some_and(|own| own.is(error.journal))
            && error.at.position >= since
            && exit.has(Flags::ASYNC)
            && !(std::ptr::eq(exit.function(), test) && exit.body() == 0)
    };
    let report = report(&is_of_task);
    if !report.is_empty() {
        output::print(&report);
    }
}

/// A doctest has ended, and rustdoc will show this if it has failed. Its own code is not traced, so
/// nothing tells what it did with the errors that it got.
#[cfg(any(unix, windows))]
pub(super) fn in_doctest() {
    const WHAT: &str = "the last error that the doctest got, which may be unrelated";
    let is_last = |_: &Site, error: &Kept| error.at.position + STEP == error.journal.ring.end();
    let last = report_as(WHAT, &is_last);
    output::print(&match last.is_empty() {
        true => report(&|_, _| true),
        false => last,
    });
}

/// The reports of those that are wanted, one for each path.
pub(super) fn report(is_wanted: &dyn Fn(&Site, &Kept) -> bool) -> String {
    const WHAT: &str = "an earlier error that no traced code took, which may be unrelated";
    report_as(WHAT, is_wanted)
}

fn report_as(what: &str, is_wanted: &dyn Fn(&Site, &Kept) -> bool) -> String {
    claim_fetched();
    lookup::refresh();
    let mut untaken: Vec<History> = Vec::new();
    for group in TABLE.lock().iter_mut().flat_map(|table| table.groups()) {
        let newest = group.errors.iter().rev().take(MOST_READ);
        let exit = group.site;
        let is_untaken = |error: &&Kept| {
            let before = error.history.steps.iter().nth_back(1);
            exit.action() == Action::Exit
                && (exit.is_confirmed()
                    || before.is_some_and(|step| step.site.has(Flags::LEAVES_MACRO)))
                && error.claim == Claim::None
                && !error.is_confused
                && is_wanted(exit, error)
        };
        for history in newest.filter(is_untaken).map(|error| &error.history) {
            let is_visible = history.steps.iter().any(|step| !step.is_hidden);
            if is_visible && !untaken.iter().any(|other| other.has_path_of(history)) {
                untaken.push(History::clone(history));
            }
        }
    }
    let most = if config::level() == Level::All {
        usize::MAX
    } else {
        MOST_SHOWN
    };
    let all = untaken
        .into_iter()
        .map(|history| Found::from_copy(history).resolved());
    let new = all
        .filter(|found| !exit::has_been_shown(found) && !exit::has_been_candidate(found))
        .take(most);
    new.map(|found| text(&found, what)).collect()
}

/// Follows back the errors that traced code has recently fetched, which claims their histories.
fn claim_fetched() {
    const MOST_FETCHES: usize = 64;
    let is_fetch =
        |event: &Event| event.site.source().origin() == Origin::Stored || event.calls_carrier();
    for journal in journal::all() {
        let newest = |window: journal::Window| {
            Vec::from_iter(window.events().filter(is_fetch).take(MOST_FETCHES))
        };
        let fetches = Journal::read(journal).map(newest).unwrap_or_default();
        fetches
            .iter()
            .for_each(|event| drop(Found::at(journal, event.position)));
    }
}
