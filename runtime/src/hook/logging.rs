//! The hooks around a macro that prints or logs.
//!
//! ```text
//! eprintln!("{e} {}", self.cause)    { let p = Printing::new(false); p.held(hold);
//!                                      eprintln!("{e} {}", *p.offered(&self.cause)) }
//! ```

use crate::config::{self, Level};
use crate::event::{Position, Since};
use crate::fingerprint::{Erased, is_err};
use crate::journal::{self, Journal};
use crate::lock::Lock;
use crate::lookup::{self, Found};
use crate::memory::{Boxed, List, boxed, list};
use crate::{announce, names, record};
use std::any::type_name;
use std::cell::Cell;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    /// The event of the error whose text a running call was given.
    static TOLD: Cell<Since> = const { Cell::new(Since::NONE) };
}

/// The errors that one call of a macro is given. It reports those that are left when it is dropped.
///
/// It is `Sync`, since an operand may await.
pub struct Printing {
    /// `None` unless `has_error`, and `finish` then frees it.
    errors: ManuallyDrop<Lock<Option<Boxed<Queue>>>>,
    /// It has been given an error, at some time.
    has_error: AtomicBool,
    /// The macro has printed something, or is sure to.
    is_written: AtomicBool,
}

impl UnwindSafe for Printing {}
impl RefUnwindSafe for Printing {}

struct Queue {
    errors: List<Option<Subject>>,
    /// The one to report next.
    next: usize,
    /// The identity of the one before. A macro may be given an error twice.
    last: Option<u64>,
}

impl Queue {
    const EMPTY: Self = Self {
        errors: list(),
        next: 0,
        last: None,
    };
}

enum Subject {
    Held(&'static Journal, Position, bool),
    Found(Box<Found>),
}

impl Printing {
    /// One that `is_conditional` waits for a sign that the logger has taken the record.
    #[inline]
    pub fn new(is_conditional: bool) -> Self {
        Self {
            errors: ManuallyDrop::new(Lock::new(None)),
            has_error: AtomicBool::new(false),
            is_written: AtomicBool::new(!is_conditional),
        }
    }

    /// The error of a variable that holds the event `since`.
    pub fn held(&self, since: Since) {
        if let Some((position, journal)) = since.event().zip(journal::own()) {
            self.add(Subject::Held(journal, position, since.is_doubtful()));
        }
    }

    /// A parameter is printed, which may be the text that a caller has made of an error.
    pub fn told(&self) {
        if !self.has_error.load(Relaxed) {
            self.held(TOLD.try_with(Cell::get).unwrap_or(Since::NONE));
        }
    }

    /// A variable that may be an error, a list of errors or a failed `Result`.
    #[inline]
    pub fn value<T>(&self, value: &T) {
        self.offered(self.returned(Since::NONE, value));
    }

    #[inline]
    pub fn value_if_written<T>(&self, value: &T) {
        if self.is_written.load(Relaxed) {
            self.value(value);
        }
    }

    /// An operand that may be an error or a list of errors.
    #[inline]
    pub fn offered<'a, T: ?Sized>(&self, operand: &'a T) -> &'a T {
        self.find(Erased::new(operand));
        operand
    }

    /// An operand that may be a `Result` which a call has returned since `mark`.
    #[inline]
    pub fn returned<'a, T>(&self, mark: Since, operand: &'a T) -> &'a T {
        if is_err(operand) {
            self.failed(mark, type_name::<T>());
        }
        operand
    }

    /// An operand of tracing's, which evaluates it only for a record that is wanted.
    #[inline]
    pub fn evaluated<'a, T: ?Sized>(&self, operand: &'a T) -> &'a T {
        self.is_written.store(true, Relaxed);
        operand
    }

    /// An operand that the logger formats if it takes the record.
    #[inline]
    pub fn shown<'a, T: ?Sized>(&'a self, operand: &'a T) -> Shown<'a, T> {
        Shown(operand, &self.is_written)
    }

    /// A macro that has a value is no logger's, but builds an error under the same name.
    #[inline]
    pub fn gave<T>(&self, _: &T) {
        if size_of::<T>() > 0 {
            self.is_written.store(false, Relaxed);
        }
    }

    /// The report that the macro is to log next, under `SMARTCATCH_REPORT_TO=log`.
    #[inline]
    pub fn next_report(&self) -> Option<String> {
        self.has_error
            .load(Relaxed)
            .then(|| self.report_for_log())?
    }

    #[cold]
    fn report_for_log(&self) -> Option<String> {
        config::reports_to_log().then(|| self.report(true))?
    }

    #[cold]
    fn finish(&mut self) {
        announce::set_printing(false);
        if !std::thread::panicking() {
            self.report(false);
        }
        *self.errors = Lock::new(None);
    }

    fn find(&self, value: Erased<'_>) {
        if is_looking() {
            record::aside(|| {
                // The whole list may be one error.
                let whole = lookup::printed(value);
                let items = whole.is_none().then(|| lookup::items(value)).flatten();
                let items = items.into_iter().flatten().filter_map(lookup::printed);
                for found in whole.into_iter().chain(items) {
                    self.add(Subject::Found(Box::new(found)));
                }
                Some(())
            });
        }
    }

    /// The newest event is taken for that of a `Result`'s error, if it has that type.
    fn failed(&self, mark: Since, result: &str) -> Option<()> {
        let journal = journal::own().filter(|_| is_looking())?;
        let newest = record::aside(|| journal.read()?.events().next())?;
        let is_same = newest.outgoing() == names::error_of_result(result);
        (is_same && newest.site.passes_on() && mark != super::source::mark())
            .then(|| self.add(Subject::Held(journal, newest.position, true)))
    }

    fn add(&self, error: Subject) {
        if let Some(mut queue) = self.errors.try_lock() {
            let queue = queue.get_or_insert_with(|| boxed(Queue::EMPTY));
            queue.errors.push(Some(error));
        }
        self.has_error.store(true, Relaxed);
        announce::set_printing(true);
    }

    /// Reports errors, until there is a report that `goes_to_log`.
    fn report(&self, goes_to_log: bool) -> Option<String> {
        let mut queue = (self.errors.try_lock()).filter(|_| self.is_written.load(Relaxed))?;
        let Queue { errors, next, last } = queue.as_deref_mut()?;
        record::aside(|| {
            errors[*next..].iter_mut().find_map(|error| {
                *next += 1;
                let found = match error.take()? {
                    Subject::Held(journal, position, is_doubtful) => {
                        Found::at(journal, position).doubted(is_doubtful)
                    }
                    Subject::Found(found) => *found,
                };
                let is_new =
                    last.replace(found.identity()) != *last || found.has_twins() || found.is_lost();
                is_new.then(|| announce::logged(found, goes_to_log))?
            })
        })
    }
}

/// Until some thread has seen an error, nothing is one.
fn is_looking() -> bool {
    journal::all().next().is_some() && config::level() >= Level::Logged
}

impl Drop for Printing {
    #[inline]
    fn drop(&mut self) {
        if *self.has_error.get_mut() {
            self.finish();
        }
    }
}

/// Gives the value of a macro's second call the type of the first.
#[inline(always)]
pub fn alike<T>(_: &T, _: &T) {}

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

/// Formats as the value that it refers to does, and notes that it was formatted.
pub struct Shown<'a, T: ?Sized>(&'a T, &'a AtomicBool);

/// A project's own log macro may also call the value's methods.
impl<T: ?Sized> Deref for Shown<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

macro_rules! forward {
    ($($name:ident)*) => {$(
        impl<T: fmt::$name + ?Sized> fmt::$name for Shown<'_, T> {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.1.store(true, Relaxed);
                T::fmt(self.0, out)
            }
        }
    )*};
}

forward!(Display Debug LowerHex UpperHex Binary Octal LowerExp UpperExp Pointer);
