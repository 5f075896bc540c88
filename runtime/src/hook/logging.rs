//! The hooks around a macro that prints or logs an error.
//!
//! ```text
//! warn!("{e}")    { let _l = Logging(printing(hold, true)); let e = Shown(&e); warn!("{e}") }
//! ```

use crate::config::{self, Level};
use crate::event::{Position, Since};
use crate::fingerprint::Erased;
use crate::journal::{self, Journal};
use crate::lookup::{self, Found};
use crate::{announce, record};
use std::cell::Cell;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

thread_local! {
    static WAS_FORMATTED: Cell<bool> = const { Cell::new(false) };
    /// The event of the error whose text a running call was given.
    static TOLD: Cell<Since> = const { Cell::new(Since::NONE) };
}

/// An error that a macro is about to be given.
pub struct Printing {
    error: Option<Subject>,
    /// It counts as printed only if a [`Shown`] is formatted, since the log level may be off.
    is_conditional: bool,
}

impl UnwindSafe for Printing {}
impl RefUnwindSafe for Printing {}

enum Subject {
    Held(&'static Journal, Position, bool),
    Found(Box<Found>),
}

impl Printing {
    fn new(error: Option<Subject>, is_conditional: bool) -> Self {
        let _ = WAS_FORMATTED.try_with(|flag| flag.set(false));
        announce::set_printing(error.is_some());
        Self {
            error,
            is_conditional,
        }
    }
}

impl Drop for Printing {
    fn drop(&mut self) {
        announce::set_printing(false);
    }
}

/// Lives as long as a call that is given the text of an error.
pub struct Telling(Since);

pub fn telling(since: Since) -> Telling {
    Telling(
        TOLD.try_with(|told| told.replace(since))
            .unwrap_or(Since::NONE),
    )
}

impl Drop for Telling {
    fn drop(&mut self) {
        let _ = TOLD.try_with(|told| told.set(self.0));
    }
}

/// A parameter, which if it is no error may be the text that a caller has made of one.
pub fn or_told(own: Printing) -> Printing {
    let (has_error, is_conditional) = (own.error.is_some(), own.is_conditional);
    if has_error {
        return own;
    }
    drop(own);
    printing(
        TOLD.try_with(Cell::get).unwrap_or(Since::NONE),
        is_conditional,
    )
}

/// The error of a variable that holds the event `since`.
pub fn printing(since: Since, is_conditional: bool) -> Printing {
    let held = since.event().zip(journal::own());
    Printing::new(
        held.map(|(position, journal)| Subject::Held(journal, position, since.is_doubtful())),
        is_conditional,
    )
}

/// A variable that may be an error, or may refer to one.
#[inline]
pub fn printing_value<T: ?Sized>(value: &T, is_conditional: bool) -> Printing {
    find(Erased::new(value), is_conditional)
}

fn find(value: Erased<'_>, is_conditional: bool) -> Printing {
    // Until some thread has seen an error, nothing is one.
    let is_wanted = journal::all().next().is_some() && config::level() >= Level::Logged;
    let found = is_wanted
        .then(|| record::aside(|| lookup::printed(value)))
        .flatten();
    Printing::new(
        found.map(|found| Subject::Found(Box::new(found))),
        is_conditional,
    )
}

/// Reports the error when it is dropped, after the macro.
pub struct Logging(pub Printing);

impl Drop for Logging {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            printed(&mut self.0);
        }
    }
}

/// Reports the error only if the macro, which is the second argument, does not leave the function.
#[inline(always)]
pub fn logged<T>(mut error: Printing, outcome: T) -> T {
    printed(&mut error);
    outcome
}

fn printed(printing: &mut Printing) {
    let has_run = !printing.is_conditional || WAS_FORMATTED.try_with(Cell::get).unwrap_or(false);
    if let Some(error) = printing.error.take().filter(|_| has_run) {
        record::aside(|| {
            announce::logged(match error {
                Subject::Held(journal, position, is_doubtful) => {
                    Found::at(journal, position).doubted(is_doubtful)
                }
                Subject::Found(found) => *found,
            });
            Some(())
        });
    }
}

/// An operand of a log macro, which evaluates it only if its level is on.
pub fn evaluated<T: ?Sized>(operand: &T) -> &T {
    let _ = WAS_FORMATTED.try_with(|flag| flag.set(true));
    operand
}

/// Formats as the value that it refers to does, and notes that it was formatted.
pub struct Shown<'a, T: ?Sized>(pub &'a T);

macro_rules! forward {
    ($($name:ident)*) => {$(
        impl<T: fmt::$name + ?Sized> fmt::$name for Shown<'_, T> {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                T::fmt(evaluated(self.0), out)
            }
        }
    )*};
}

forward!(Display Debug LowerHex UpperHex Binary Octal LowerExp UpperExp Pointer);
