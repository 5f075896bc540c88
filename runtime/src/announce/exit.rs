//! The last report of a program that fails.

use super::{output, repeats, text};
use crate::config::{self, Level};
use crate::event::{Event, Position, STEP};
use crate::journal::{self, Journal, Window};
use crate::link::{self, History};
use crate::lock::Lock;
use crate::lookup::{self, Found};
use crate::retain::{Kept, TABLE};
use crate::site::{Action, Flags, Origin, Site};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many errors of other threads and tasks are shown.
const MOST_EARLIER: usize = 3;

/// How many of the errors that were printed before a failing exit are shown. The last may be a failed clean-up.
const MOST_TOLD: usize = 3;

/// The last errors that were printed or panicked on, one for each path, and what to say of each if
/// its trace is still due.
static TOLD: Lock<Vec<(Found, Option<&'static str>)>> = Lock::new(Vec::new());
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_PRINTING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn remember(found: Found, due_as: Option<&'static str>) {
    if let Some(mut told) = TOLD.lock() {
        told.retain(|(other, _)| !other.history.has_path_of(&found.history));
        if told.len() == MOST_TOLD {
            told.remove(0);
        }
        told.push((found, due_as));
    }
}

fn has_been_shown(found: &Found) -> bool {
    let is_shown =
        |told: &(Found, Option<&str>)| told.1.is_none() && told.0.identity() == found.identity();
    found.was_looked_up() || TOLD.lock().is_some_and(|told| told.iter().any(is_shown))
}

/// Traced code has made a failing exit code, which it may return after its handler has ended.
pub(crate) fn chose_failure() -> Option<()> {
    let found = being_handled().filter(|found| !has_been_shown(found))?;
    remember(
        found,
        Some("being handled when the program chose its exit code"),
    );
    Some(())
}

/// Says whether this thread is in a macro that prints an error. An exit from there is taken to be a failing one.
pub(crate) fn set_printing(is_printing: bool) {
    let _ = IS_PRINTING.try_with(|flag| flag.set(is_printing));
    if is_printing {
        call_at_exit();
    }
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
    let told = TOLD.lock().map(|told| told.clone()).unwrap_or_default();
    let causes: Vec<(Found, &str)> = match being_handled() {
        _ if is_explained => Vec::new(),
        Some(found) => vec![(found, "being handled when the program exited")],
        // Programs that ship often fail for reasons of their own, and must not cry wolf.
        None if told.is_empty() && config::level() > Level::Uncaught => {
            let what = "the last one caught before the program failed, which may be unrelated";
            Vec::from_iter(last_caught().map(|found| (found, what)))
        }
        None => Vec::from_iter(
            told.into_iter()
                .filter_map(|(found, due_as)| Some((found, due_as?))),
        ),
    };
    let causes = causes.iter().filter(|(found, _)| !has_been_shown(found));
    let mut report: String = causes.map(|(found, what)| text(found, what)).collect();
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
        let is_unread =
            |error: &&Kept| !error.is_claimed && (error.ends_thread || is_task(&error.history));
        let is_other = |error: &&Kept| {
            !error.ends_thread
                || journal::own().is_none_or(|own| {
                    !own.is(error.journal) || error.position + STEP < own.ring.end()
                })
        };
        for group in table.groups() {
            let newest = || group.errors.iter().rev().take(MOST_EARLIER);
            for error in newest().filter(is_unread).filter(is_other) {
                let mut history = error.history.clone();
                // The one that was read may have been this one.
                for twin in newest()
                    .filter(|twin| twin.is_claimed && twin.history.has_path_of(&error.history))
                {
                    history.keep_only_shared_values(&twin.history);
                }
                ended.push((error.journal, history));
            }
        }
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
                && !link::is_filtered(&window, event)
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
    if config::level() > Level::Uncaught || config::is_set(output::EXIT_DIR) {
        call_at_exit();
    }
}

fn call_at_exit() {
    #[cfg(any(unix, windows))]
    {
        static IS_WATCHED: AtomicBool = AtomicBool::new(false);
        unsafe extern "C" {
            fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
        }
        if !IS_WATCHED.load(Relaxed) && !IS_WATCHED.swap(true, Relaxed) {
            // SAFETY: this is the C library's signature, and the callback does not unwind.
            unsafe { atexit(at_exit) };
        }
    }
}

#[cfg(any(unix, windows))]
extern "C" fn at_exit() {
    let _ = std::panic::catch_unwind(|| {
        let pause = journal::Pause::new();
        if pause.is_nested()
            || config::level() == Level::Off
            || super::test_run::is_test_process()
            || HAS_ENDED.load(Relaxed)
        {
            return None;
        }
        let has_failed = IS_PRINTING.try_with(Cell::get) == Ok(true);
        end_of_program(has_failed, false);
        let folder = std::env::var_os(output::EXIT_DIR).filter(|_| !has_failed)?;
        let file = std::path::Path::new(&folder).join(std::process::id().to_string());
        std::fs::write(file, last_report(false)).ok()
    });
}
