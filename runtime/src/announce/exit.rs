//! The last report of a program that fails.

use super::{output, repeats, test_run, text, untaken};
use crate::config::{self, Level};
use crate::event::Event;
use crate::journal::{self, Journal};
use crate::link::{self, History};
use crate::lock::Lock;
use crate::lookup::Found;
use crate::site::{Action, Flags, Origin};
use crate::trace::HopKind;
use crate::variables::{EXIT_DIR, TESTS_DIR};
use std::borrow::Cow;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// How many of the errors that were printed before a failing exit are shown. The last may be a failed clean-up.
const MOST_TOLD: usize = 3;

/// What became of an error.
type Heading = Cow<'static, str>;

/// The last errors that were printed or panicked on, one for each path, and what to say of each if
/// its trace is still due.
static TOLD: Lock<Vec<(Found, Option<Heading>)>> = Lock::new(Vec::new());
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_PRINTING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn remember(found: Found, due_as: Option<Heading>) {
    if let Some(mut told) = TOLD.lock() {
        told.retain(|(other, _)| !other.history.has_path_of(&found.history));
        if told.len() == MOST_TOLD {
            told.remove(0);
        }
        told.push((found, due_as));
    }
}

pub(super) fn has_been_shown(found: &Found) -> bool {
    let is_shown =
        |told: &(Found, Option<Heading>)| told.1.is_none() && told.0.identity() == found.identity();
    found.was_looked_up() || TOLD.lock().is_some_and(|told| told.iter().any(is_shown))
}

/// Whether a report has named this error as one that its own may be.
pub(super) fn has_been_candidate(found: &Found) -> bool {
    let is_same = |other: &History| other.start == found.history.start;
    TOLD.lock().is_some_and(|told| {
        told.iter()
            .any(|told| told.0.candidates.iter().any(is_same))
    })
}

/// Traced code has made a failing exit code, which it may return after its handler has ended.
pub(crate) fn chose_failure() -> Option<()> {
    let (found, what) = being_handled("the program chose its exit code")?;
    (!has_been_shown(&found)).then(|| remember(found, Some(what.into())))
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

/// `main` or a test has returned the error of `history`.
pub(crate) fn returned(history: History, what: &str) {
    let found = Found::from_copy(history).resolved();
    output::print(&text(&found, what));
    remember(found, None);
}

/// The error of this thread's innermost running handler, and the heading for it `when` something happened.
pub(super) fn being_handled(when: &str) -> Option<(Found, String)> {
    let journal = journal::own()?;
    let window = journal.read()?;
    let mut handlers = window
        .held(usize::MAX)
        .filter(|event| event.site.action() == Action::Catch);
    let handler = handlers.next()?;
    // `unwrap_err` starts no handler that ends, so the next one only hides the last.
    let is_extracted = handler.site.has(Flags::NAMED);
    if is_extracted
        && handlers
            .next()
            .is_some_and(|other| other.site.has(Flags::NAMED))
    {
        return None;
    }
    drop(handlers);
    drop(window);
    // A handler that awaits may be another task's.
    let what = match is_extracted || handler.site.has(Flags::ASYNC) {
        true => format!("caught before {when}, which may be unrelated"),
        false => format!("being handled when {when}"),
    };
    let found = Found::at(journal, handler.position);
    found
        .history
        .steps
        .iter()
        .any(|step| !step.is_hidden)
        .then_some((found, what))
}

/// The program is ending. A failure `is_explained` if its error has been returned or panicked on.
pub(crate) fn end_of_program(has_failed: bool, is_explained: bool) {
    if !HAS_ENDED.swap(true, Relaxed) {
        let report = if has_failed {
            last_report(is_explained)
        } else if config::level() == Level::All {
            untaken::report(&|_, _| true)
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
    let has_told = !told.is_empty();
    let causes: Vec<(Found, Heading)> = match being_handled("the program exited") {
        _ if is_explained => Vec::new(),
        Some((found, what)) => vec![(found, what.into())],
        // Programs that ship often fail for reasons of their own, and must not cry wolf.
        None if !has_told && config::level() > Level::Uncaught => {
            let what = "the last one caught before the program failed, which may be unrelated";
            Vec::from_iter(last_caught().map(|found| (found, what.into())))
        }
        None => Vec::from_iter(
            told.into_iter()
                .filter_map(|(found, due_as)| Some((found, due_as?))),
        ),
    };
    let mut report = String::new();
    for (found, what) in causes {
        if !has_been_shown(&found) {
            report += &text(&found, &what);
            remember(found, None);
        }
    }
    if !test_run::is_test_process() {
        report += &untaken::report(&untaken::may_have_ended_work);
    }
    if report.is_empty() && !has_told {
        dropped()
    } else {
        report
    }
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
            // A `Result` that no call gave and no site raised is the program's data.
            let found = Found::at(journal, position);
            let first = found.history.steps.first()?;
            let is_data = first.kind == HopKind::Received
                && (first.site.origin() == Origin::Stored
                    || first.site.has(Flags::CONSUMES)
                    || first.site.origin() == Origin::Variable);
            (!is_data).then_some(found)
        })
}

/// A line that counts the errors which were dropped on purpose, for a failure that no trace explains.
fn dropped() -> String {
    let (mut count, mut is_partial) = (0, false);
    for window in journal::all().filter_map(Journal::read) {
        let is_dropped = |event: &Event| {
            (event.site.action() == Action::Discard
                || event.site.action() == Action::Catch && event.site.has(Flags::IGNORED))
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
    if config::level() > Level::Uncaught || config::is_set(EXIT_DIR) || config::is_set(TESTS_DIR) {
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
        if pause.is_nested() || config::level() == Level::Off || HAS_ENDED.load(Relaxed) {
            return None;
        }
        if test_run::is_test_process() {
            return test_run::is_doctest().then(untaken::in_doctest);
        }
        let has_failed = IS_PRINTING.try_with(Cell::get) == Ok(true);
        end_of_program(has_failed, false);
        let folder = std::env::var_os(EXIT_DIR).filter(|_| !has_failed)?;
        let file = std::path::Path::new(&folder).join(std::process::id().to_string());
        std::fs::write(file, last_report(false)).ok()
    });
}
