//! Reporting errors that nobody handled: from `main`, from a test, at `unwrap`, and at exit.

use crate::config;
use crate::hook::frame::Watcher;
use crate::link::{Links, Node};
use crate::record::{self, Pause, entry::Tagged, threads};
use crate::site::{Action, Describe, Function, Site};
use crate::trace::Trace;
use crate::{lookup, report};
use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An annotated `#[test]` has started in this process.
static IS_TEST_HARNESS: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Where the journal stood when this thread last printed a report.
    static REPORTED_AT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Lives as long as `main` or a test, and reports the error that ends it.
pub struct Entry {
    function: &'static Function,
    is_test: bool,
    has_failed: bool,
}

impl Entry {
    pub fn main(function: &'static Function) -> Self {
        #[cfg(feature = "__profile")]
        crate::profile::start();
        Self {
            function,
            is_test: false,
            has_failed: false,
        }
    }

    pub fn test(function: &'static Function) -> Self {
        IS_TEST_HARNESS.store(true, Relaxed);
        Self {
            function,
            is_test: true,
            has_failed: false,
        }
    }

    /// Sees the value of a body that may have been left through a macro.
    pub fn __finish<R>(&mut self, result: R) -> R {
        self.has_failed = crate::hook::value::is_err(&result);
        result
    }

    /// A `main` in a module or an `impl` is an ordinary function.
    fn is_entry_point(&self) -> bool {
        let path = (self.function.marker)().strip_prefix(self.function.module);
        self.is_test
            || !self.function.module.contains(':')
                && path.is_some_and(|path| path.starts_with("::main::"))
    }
}

impl Watcher for Entry {
    fn leave(&mut self, has_failed: bool) {
        self.has_failed = has_failed;
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.has_failed && self.is_entry_point() {
            let heading = if self.is_test {
                "error returned from the test"
            } else {
                "error returned from main"
            };
            let is_exit = |site: &Site| {
                std::ptr::eq(site.function, self.function)
                    && site.action() == Action::Exit
                    && site.body == 0
            };
            #[cfg(feature = "__profile")]
            threads::current().follower.uncaught(is_exit);
            print(heading, &|node| is_exit(node.site()));
        } else if self.is_test && std::thread::panicking() && !has_just_reported() {
            print(
                "last error seen before the test panicked, which may be unrelated",
                &|node| !node.site().is_marker(),
            );
        }
    }
}

/// `unwrap` or `expect` is about to panic.
#[cold]
#[inline(never)]
pub(crate) fn unwrapped(site: &'static Site, types: Describe, earlier: usize) {
    record::append(Tagged::new(site), types, None, Some(earlier));
    if !site.has(crate::site::SKIPPED) {
        print("error unwrapped", &|node| std::ptr::eq(node.site(), site));
    }
}

fn has_just_reported() -> bool {
    REPORTED_AT
        .get()
        .is_some_and(|clock| threads::own().is_some_and(|journal| journal.clock() == clock))
}

fn latest(links: &Links<'_>, matches: &dyn Fn(&Node<'_>) -> bool) -> Option<usize> {
    (links.thread_start..links.nodes.len())
        .rev()
        .find(|&index| matches(&links.nodes[index]))
}

/// The trace of this thread's latest event that `matches`. Recording must be paused.
fn latest_trace(matches: &dyn Fn(&Node<'_>) -> bool) -> Option<Trace> {
    let journal = threads::own()?;
    let history = journal
        .replay(|replay| latest(&replay.links, matches).map(|index| replay.links.history(index)))?;
    Some(lookup::complete(history, journal))
}

fn print(heading: &str, matches: &dyn Fn(&Node<'_>) -> bool) {
    let is_test_harness = IS_TEST_HARNESS.load(Relaxed);
    let pause = Pause::new();
    // Under `cargo smartcatch test`, programs that the tests spawn keep their exact output.
    if pause.is_nested() || !is_test_harness && config::is_set(c"__SMARTCATCH_TESTS") {
        return;
    }
    let Some(trace) = latest_trace(matches) else {
        return;
    };
    REPORTED_AT.set(threads::own().map(|journal| journal.clock()));
    let text = report::for_stderr(heading, &trace);
    // Only `eprint!` reaches the test harness's capture, but it panics on a broken pipe.
    if is_test_harness || is_named_like_a_test() {
        let _ = std::panic::catch_unwind(|| eprint!("{text}"));
    } else {
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}

/// Whether this may be an unannotated test: cargo builds those into a folder called `deps`.
fn is_named_like_a_test() -> bool {
    let program = std::env::args_os().next().map(std::path::PathBuf::from);
    program.is_some_and(|program| {
        program
            .parent()
            .is_some_and(|folder| folder.ends_with("deps"))
    })
}

/// Under `cargo smartcatch run`, arranges for a last report. Only the command learns the exit
/// code, so the report goes to a file, which it prints if the program failed.
pub(crate) fn watch_exit() {
    #[cfg(any(unix, windows))]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        unsafe extern "C" {
            fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
        }
        ONCE.call_once(|| {
            if config::is_set(c"__SMARTCATCH_EXIT_DIR") {
                // SAFETY: this is the C library's signature, and the callback does not unwind.
                unsafe { atexit(at_exit) };
            }
        });
    }
}

#[cfg(any(unix, windows))]
extern "C" fn at_exit() {
    let _ = std::panic::catch_unwind(|| {
        let _pause = Pause::new();
        let folder = std::env::var_os("__SMARTCATCH_EXIT_DIR").filter(|_| !has_just_reported())?;
        let (heading, trace) = last_words()?;
        let file = std::path::Path::new(&folder).join(std::process::id().to_string());
        std::fs::write(file, report::for_stderr(heading, &trace)).ok()
    });
}

/// The error that the exiting thread is handling, or else the last one that was caught.
#[cfg(any(unix, windows))]
fn last_words() -> Option<(&'static str, Trace)> {
    const LAST_CAUGHT: &str = "last error caught before the program failed, which may be unrelated";
    let is_caught = |node: &Node<'_>| !node.site().passes_on() && !node.site().is_marker();
    let handled = threads::own().and_then(|journal| {
        let history = journal.replay(|replay| {
            let handlers = journal
                .held()
                .filter_map(|slot| Some((slot, slot.handler()?.0)));
            let (slot, handler) = handlers.max_by_key(|(slot, _)| replay.index_of_held(slot))?;
            let mut history = replay.history_of(slot);
            history.caught_by(handler);
            Some(history)
        })?;
        Some((
            "error being handled when the program exited",
            lookup::complete(history, journal),
        ))
    });
    let caught = || {
        let is_handled =
            |node: &Node<'_>| is_caught(node) && node.site().action() != Action::Discard;
        Some((
            LAST_CAUGHT,
            latest_trace(&is_handled).or_else(|| latest_trace(&is_caught))?,
        ))
    };
    let caught_elsewhere = || {
        threads::all().into_iter().rev().find_map(|journal| {
            let history = journal.replay(|replay| {
                latest(&replay.links, &is_caught).map(|index| replay.links.history(index))
            })?;
            Some((LAST_CAUGHT, lookup::complete(history, journal)))
        })
    };
    handled.or_else(caught).or_else(caught_elsewhere)
}
