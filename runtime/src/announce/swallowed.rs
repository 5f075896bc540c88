//! The errors that the code under test handled or dropped in silence, for a test that has failed.

use super::{exit, output};
use crate::config::{self, Level};
use crate::event::{Event, Position};
use crate::journal;
use crate::link::{Earlier, History};
use crate::lookup::Found;
use crate::memory::boxed;
use crate::report;
use crate::site::{Action, Function};

/// Prints those of this thread `since` the test began. What the test itself takes, it has expected.
pub(crate) fn swallowed_in_test(test: &Function, since: Position) -> Option<()> {
    // The level above has printed each of them.
    let journal = journal::own().filter(|_| config::level() == Level::Logged)?;
    let is_swallowed = |event: &Event| {
        matches!(event.site.action(), Action::Catch | Action::Discard)
            && !std::ptr::eq(event.site.function(), test)
    };
    let is_new = |error: &History| !exit::has_been_shown(&Found::from_copy(error.clone()));
    let window = journal.read()?;
    let mut earlier = Earlier::default();
    earlier.add_chosen(&window, since..window.end(), is_swallowed, is_new);
    drop(window);
    let mut history = History::default();
    history.earlier = Some(boxed(Some(earlier).filter(|all| !all.is_empty())?));
    let heading = "errors that were handled or dropped while the test ran, which may be unrelated";
    output::print(&report::earlier_errors(
        heading,
        &Found::from_copy(history).trace(),
    ));
    Some(())
}
