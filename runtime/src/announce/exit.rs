//! The last report of a program that fails.

use super::{output, repeats, text};
use crate::config::{self, Level};
use crate::event::{Event, Position, STEP};
use crate::journal::{self, Journal, Pause, Window};
use crate::link::History;
use crate::lock::Lock;
use crate::lookup::{self, Found};
use crate::retain::{Kept, TABLE};
use crate::site::{Action, Flags, Origin, Site};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many errors of other threads and tasks are shown.
const MOST_EARLIER: usize = 3;

/// The error that was printed or panicked on last, and what to say of it if its trace is still due.
static LAST_TOLD: Lock<Option<(Found, Option<&'static str>)>> = Lock::new(None);
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

pub(super) fn remember(found: Found, due_as: Option<&'static str>) {
    if let Some(mut last) = LAST_TOLD.lock() {
        *last = Some((found, due_as));
    }
}

fn has_been_shown(found: &Found) -> bool {
    let is_last =
        |last: &(Found, Option<&str>)| last.1.is_none() && last.0.identity() == found.identity();
    found.was_looked_up()
        || LAST_TOLD
            .lock()
            .is_some_and(|last| last.as_ref().is_some_and(is_last))
}

/// Prints the report of an error, unless its trace has just been shown.
pub(super) fn announce(found: Found, what: &str) {
    if !has_been_shown(&found) {
        output::print(&text(&found, what));
        remember(found, None);
    }
}

/// `main` or a test has returned the error of the event at `position`.
pub(crate) fn returned(position: Position, what: &str) -> Option<()> {
    let found = Found::at(journal::own()?, position);
    output::print(&text(&found, what));
    remember(found, None);
    Some(())
}

/// The error of this thread's innermost running handler.
pub(super) fn being_handled() -> Option<Found> {
    let journal = journal::own()?;
    let window = journal.read()?;
    let handler = window
        .held(usize::MAX)
        .find(|event| event.site.action() == Action::Catch)?;
    let may_be_suspended = handler.site.has(Flags::ASYNC) && handler.position + STEP < window.end();
    drop(window);
    Some(Found::at(journal, handler.position).doubted(may_be_suspended))
        .filter(|found| found.history.steps.iter().any(|step| !step.is_hidden))
}

/// The program is ending. A failure `is_explained` if its error has been returned or panicked on.
pub(crate) fn end_of_program(has_failed: bool, is_explained: bool) {
    if !HAS_ENDED.swap(true, Relaxed) {
        let report = if has_failed {
            last_report(is_explained)
        } else {
            String::new()
        } + &repeats::take_counts();
        if !report.is_empty() {
            output::print(&report);
        }
    }
}

fn last_report(is_explained: bool) -> String {
    let handled = being_handled().filter(|_| !is_explained);
    let last_told = LAST_TOLD.lock().and_then(|last| last.clone());
    let cause = match (handled, last_told) {
        (Some(found), _) => Some((found, "being handled when the program exited")),
        (None, Some((found, due_as))) => due_as.filter(|_| !is_explained).map(|what| (found, what)),
        // Programs that ship often fail for reasons of their own, and must not cry wolf.
        (None, None) if is_explained || config::level() == Level::Uncaught => None,
        (None, None) => last_caught().map(|found| {
            (
                found,
                "the last one caught before the program failed, which may be unrelated",
            )
        }),
    };
    let cause = cause.filter(|(found, _)| !has_been_shown(found));
    let mut report = cause
        .map(|(found, what)| text(&found, what))
        .unwrap_or_default();
    for found in unread() {
        report += &text(&found, "an earlier error, which ended a thread or task");
    }
    report + &dropped()
}

fn last_caught() -> Option<Found> {
    let is_caught = |event: &Event| {
        event.site.action() == Action::Catch
            && !event.is_filtered
            && !event.site.has(Flags::SKIPPED | Flags::MAYBE_OK)
    };
    journal::own()
        .into_iter()
        .chain(journal::all())
        .find_map(|journal| {
            let position = journal.read()?.events().find(is_caught)?.position;
            Some(Found::at(journal, position))
        })
}

/// The errors that threads and tasks ended with, and that no traced code has taken since.
fn unread() -> Vec<Found> {
    claim_fetched();
    lookup::refresh();
    let is_task = |history: &History| {
        history.steps.last().is_some_and(|last| {
            last.site.action() == Action::Exit
                && last.site.has(Flags::ASYNC)
                && is_confirmed(last.site)
        })
    };
    let mut ended: Vec<(&'static Journal, History)> = Vec::new();
    if let Some(mut table) = TABLE.lock() {
        let all = table
            .groups()
            .iter()
            .flat_map(|group| group.errors.iter().rev().take(MOST_EARLIER));
        let is_unread =
            |error: &&Kept| !error.is_claimed && (error.ends_thread || is_task(&error.history));
        let is_other = |error: &&Kept| {
            !error.ends_thread
                || journal::own().is_none_or(|own| {
                    !own.is(error.journal) || error.position + STEP < own.ring.end()
                })
        };
        ended.extend(
            all.filter(is_unread)
                .filter(is_other)
                .map(|error| (error.journal, error.history.clone())),
        );
    }
    // A thread that has returned may not have run its destructors yet, and a worker never does.
    for journal in
        journal::all().filter(|journal| journal::own().is_none_or(|own| !own.is(journal)))
    {
        let newest = |window: Window| {
            let event = window
                .events()
                .next()
                .filter(|event| event.position >= journal.indexed.load(Relaxed))?;
            let is_end = event.site.action() == Action::Exit
                && is_confirmed(event.site)
                && window.past.claimed != Some(event.position);
            is_end.then(|| (journal, History::of(&window, event.position)))
        };
        ended.extend(journal.read().and_then(newest));
    }
    let mut distinct: Vec<Found> = Vec::new();
    for (journal, history) in ended
        .into_iter()
        .filter(|(_, history)| history.steps.iter().any(|step| !step.is_hidden))
    {
        if distinct.len() < MOST_EARLIER
            && !distinct
                .iter()
                .any(|other| other.history.has_path_of(&history))
        {
            distinct.push(Found::from_copy(journal, history));
        }
    }
    distinct
}

/// A macro's guard also fires on `return Ok`, and when a future is cancelled.
fn is_confirmed(exit: &Site) -> bool {
    exit.origin() != Origin::Macro || exit.has(Flags::RAISES)
}

/// Follows back the errors that traced code has recently fetched, which claims their histories.
fn claim_fetched() {
    const MOST_FETCHES: usize = 64;
    for journal in journal::all() {
        let is_fetch =
            |event: &Event| event.site.source().origin() == Origin::Stored || event.calls_carrier();
        let fetches = journal
            .read()
            .map(|window| Vec::from_iter(window.events().filter(is_fetch).take(MOST_FETCHES)));
        fetches
            .into_iter()
            .flatten()
            .for_each(|event| drop(Found::at(journal, event.position)));
    }
}

/// A line that counts the errors which were dropped on purpose.
fn dropped() -> String {
    let (mut count, mut is_partial) = (0, false);
    for window in journal::all().filter_map(Journal::read) {
        let is_dropped = |event: &Event| {
            event.site.action() == Action::Discard
                && !event.is_filtered
                && !event.site.has(Flags::SKIPPED | Flags::MAYBE_OK)
        };
        count += window.events().filter(is_dropped).count();
        is_partial |= window.has_wrapped() || window.past.first > 0;
    }
    let (least, errors) = (
        if is_partial { "at least " } else { "" },
        if count == 1 {
            "error was"
        } else {
            "errors were"
        },
    );
    match count {
        _ if count == 0 || config::level() == Level::All => String::new(),
        _ => format!(
            "smartcatch: {least}{count} {errors} dropped on purpose; --report=all or SMARTCATCH_REPORT=all shows them\n"
        ),
    }
}

/// Arranges for a program that exits outside traced code to give its counts. Only
/// `cargo smartcatch run` learns the exit code then, so the last report goes to a file, which the
/// command prints if the program failed.
pub(crate) fn watch_exit() {
    #[cfg(any(unix, windows))]
    {
        static IS_WATCHED: AtomicBool = AtomicBool::new(false);
        unsafe extern "C" {
            fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
        }
        let is_wanted = || config::level() > Level::Uncaught || config::is_set(output::EXIT_DIR);
        if !IS_WATCHED.swap(true, Relaxed) && is_wanted() {
            // SAFETY: this is the C library's signature, and the callback does not unwind.
            unsafe { atexit(at_exit) };
        }
    }
}

#[cfg(any(unix, windows))]
extern "C" fn at_exit() {
    let _ = std::panic::catch_unwind(|| {
        let pause = Pause::new();
        if pause.is_nested() || output::is_test_process() || HAS_ENDED.load(Relaxed) {
            return None;
        }
        end_of_program(false, false);
        let file = std::path::Path::new(&std::env::var_os(output::EXIT_DIR)?)
            .join(std::process::id().to_string());
        std::fs::write(file, last_report(false)).ok()
    });
}
