//! The error that a panic is about. Its report comes from a panic hook, so that a program which
//! silences its panics silences that too.

use super::{exit, output, text};
use crate::event::Position;
use crate::journal::{self, Pause};
use crate::link::Events;
use crate::lock::Once;
use crate::lookup::Found;
use crate::site::Action;
use smartcatch_protocol::name_hash;
use std::any::type_name;
use std::cell::Cell;
use std::panic::{self, PanicHookInfo};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) const FAILED_ASSERTION: &str = "which failed an assertion";

type Hook = Box<dyn Fn(&PanicHookInfo<'_>) + Send + Sync>;

static EARLIER_HOOK: Once<Hook> = Once::new();

thread_local! {
    /// The event of an error on which the thread is about to panic, and what became of it.
    static EXPECTED: Cell<Option<(Position, &'static str)>> = const { Cell::new(None) };
    /// The mark from before a running assertion whose input has no hooks, and the hash of what it calls.
    static ASSERTED: Cell<Option<(Position, u32)>> = const { Cell::new(None) };
}

pub(crate) fn install_panic_hook() {
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
    if std::thread::panicking() || IS_INSTALLED.swap(true, Relaxed) {
        return;
    }
    EARLIER_HOOK.get_or_init(panic::take_hook);
    panic::set_hook(Box::new(|info| {
        let pause = Pause::new();
        // The runtime was running an error's `Display`, and will catch this.
        if pause.is_nested() && cfg!(panic = "unwind") {
            return;
        }
        if !pause.is_nested()
            && !flush_expected_panic()
            && let Some((found, what)) = failed_formatting(info)
                .or_else(failed_assertion)
                .or_else(|| exit::being_handled("the thread panicked"))
        {
            exit::announce(found, &what);
        }
        drop(pause);
        if let Some(earlier) = EARLIER_HOOK.get() {
            earlier(info);
        }
    }));
}

/// The error of a `Display` on which `to_string`, `format!` or `println!` panics. No site gets it back
/// from those, so it is the one that has just left a function.
fn failed_formatting(info: &PanicHookInfo<'_>) -> Option<(Found, String)> {
    let owned = info.payload().downcast_ref::<String>().map(String::as_str);
    let message = owned.or(info.payload().downcast_ref::<&str>().copied())?;
    let journal =
        journal::own().filter(|_| message.contains("implementation returned an error"))?;
    let (position, _) = journal.ring.newest()?;
    let exit = journal.read()?.get(position)?;
    let is_open = exit.site.action() == Action::Exit && !exit.is_filtered;
    (is_open && exit.outgoing() == Some(type_name::<std::fmt::Error>())).then(|| {
        let found = Found::at(journal, position).doubted(true);
        (found, "on which formatting panicked".to_owned())
    })
}

/// The error that has just left a function for an assertion. Only that function's name can show that
/// no other code came between.
fn failed_assertion() -> Option<(Found, String)> {
    let (mark, callee) = ASSERTED.try_with(Cell::take).ok()??;
    let journal = journal::own()?;
    let (position, _) = journal
        .ring
        .newest()
        .filter(|(newest, _)| *newest >= mark)?;
    let exit = journal.read()?.get(position)?;
    let is_called = exit.site.body() == 0 && name_hash(exit.site.function().last_name()) == callee;
    (exit.site.action() == Action::Exit && !exit.is_filtered).then(|| {
        (
            Found::at(journal, position).doubted(!is_called),
            FAILED_ASSERTION.to_owned(),
        )
    })
}

/// Says that a panic from now on would be about what a call since the mark has returned.
pub(crate) fn suspect_call(call: Option<(Position, u32)>) {
    let _ = ASSERTED.try_with(|asserted| asserted.set(call));
}

/// Names the error that a panic from now on would be about.
pub(crate) fn suspect(error: Option<(Position, &'static str)>) {
    let _ = EXPECTED.try_with(|expected| expected.set(error));
}

/// The thread is about to panic on the error of the event at `position`.
pub(crate) fn expect_panic(position: Position, what: &'static str) -> Option<()> {
    suspect(Some((position, what)));
    if EARLIER_HOOK.get().is_none() {
        flush_expected_panic();
    } else {
        // The program may have replaced our hook, and then fail because this thread has.
        exit::remember(Found::at(journal::own()?, position), Some(what.into()));
    }
    Some(())
}

/// Prints the report that is waiting, if there is one.
pub(crate) fn flush_expected_panic() -> bool {
    let expected = EXPECTED.try_with(Cell::take).ok().flatten();
    let Some(((position, what), journal)) = expected.zip(journal::own()) else {
        return false;
    };
    let found = Found::at(journal, position);
    output::print(&text(&found, what));
    exit::remember(found, None);
    true
}
