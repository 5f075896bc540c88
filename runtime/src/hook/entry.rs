//! The hooks of `main`, of tests and of `process::exit`.

use super::source::mark;
use crate::announce::{self, Test};
use crate::counts::store::Store;
use crate::event::Since;
use crate::link::{History, unsettled};
use crate::site::{Action, Function, Sites};
use crate::{config, fingerprint, journal, profile, record};
use std::any::Any;
use std::process::ExitCode;

/// Lives as long as `main` or a test, and reports the error that ends it.
pub struct Entry {
    function: &'static Function,
    role: Role,
    since: Since,
    /// Whether the body gave an `Err`, where that was seen. Otherwise its events tell.
    returns_error: Option<bool>,
    returns_failure: bool,
}

enum Role {
    /// In a test with no harness, it is that test too.
    Main(Option<Test>),
    Test(Test),
    /// An ordinary function that is called `main`.
    None,
}

impl Entry {
    /// `is_sure` says that the command knows this to be the entry point.
    pub fn main(sites: Sites, is_sure: bool, is_test_target: bool) -> Self {
        let function = sites.function();
        // A `main` in a module or an `impl` is an ordinary function.
        let path = (function.marker)().strip_prefix(function.module());
        let is_at_root = !function.module().contains(':')
            && path.is_some_and(|path| path.starts_with("::main::"));
        let role = record::aside(|| {
            (is_sure || is_at_root).then_some(())?;
            // The program may clear its environment, or hold its allocator's lock at its first error.
            let _ = (config::mode(), config::level(), Store::get());
            announce::watch_exit();
            announce::install_panic_hook();
            Some(Role::Main(is_test_target.then(Test::begin_without_harness)))
        });
        Self::new(function, role)
    }

    pub fn test(sites: Sites) -> Self {
        let role = record::aside(|| {
            announce::install_panic_hook();
            Some(Role::Test(Test::begin()))
        });
        Self::new(sites.function(), role)
    }

    fn new(function: &'static Function, role: Option<Role>) -> Self {
        Self {
            function,
            role: role.unwrap_or(Role::None),
            since: mark(),
            returns_error: None,
            returns_failure: false,
        }
    }

    /// Sees the value of a body that may be left through a macro, or with an exit code.
    pub fn __finish<R: 'static>(&mut self, result: R) -> R {
        self.returns_error = Some(fingerprint::is_err(&result));
        self.returns_failure = is_failure(&result);
        result
    }

    /// The same for a `Result`, which may have an exit code inside.
    pub fn __finish_result<T: 'static, E: 'static>(
        &mut self,
        result: Result<T, E>,
    ) -> Result<T, E> {
        self.returns_error = Some(result.is_err());
        self.returns_failure = result.as_ref().is_ok_and(|code| is_failure(code));
        result
    }

    /// Reports the error that the body returned. `None` if there is none.
    fn report_returned(&self, what: &str) -> Option<()> {
        let window = journal::own()
            .filter(|_| self.returns_error != Some(false))?
            .read()?;
        let exit = unsettled(&window, self.since.0, window.end()).find(|event| {
            event.site.action() == Action::Exit
                && event.site.body() == 0
                && std::ptr::eq(event.site.function(), self.function)
        })?;
        if let Some(store) = Store::get() {
            profile::count_uncaught(store, &window, &exit);
        }
        let mut history = History::of(&window, exit.position);
        history.note_call(&window, self.since.0..window.end(), Some(exit.position));
        drop(window);
        announce::returned(history, what);
        Some(())
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        record::aside(|| {
            let what = match self.role {
                Role::Main(_) => "returned from main",
                Role::Test(_) => "returned from the test",
                Role::None => return None,
            };
            let is_panicking = std::thread::panicking();
            let is_explained = if is_panicking {
                announce::flush_expected_panic()
            } else {
                self.report_returned(what).is_some()
            };
            let has_failed = is_panicking
                || is_explained
                || self.returns_failure
                || self.returns_error == Some(true);
            if let (Role::Test(test) | Role::Main(Some(test)), true) = (&self.role, has_failed) {
                // The report of a returned error has these among its own `earlier:` lines.
                if is_panicking {
                    announce::swallowed_in_test(self.function, self.since.0);
                }
                announce::in_failed_test(self.function, self.since.0);
                test.fail();
            }
            // An exit code may be hidden in a type of the program's own.
            let may_yet_fail = !has_failed && self.returns_error.is_some();
            (matches!(self.role, Role::Main(_)) && !may_yet_fail)
                .then(|| announce::end_of_program(has_failed, is_explained || is_panicking))
        });
    }
}

fn is_failure(code: &dyn Any) -> bool {
    code.downcast_ref()
        .is_some_and(|code: &ExitCode| *code != ExitCode::SUCCESS)
}

/// An `ExitCode` that a handler makes.
pub fn exit_code<C: 'static>(code: C) -> C {
    if is_failure(&code) {
        record::aside(announce::chose_failure);
    }
    code
}

/// The argument of `process::exit`.
pub fn exiting<C: 'static>(code: C) -> C {
    let has_failed = (&code as &dyn Any)
        .downcast_ref::<i32>()
        .map(|&code| code != 0);
    record::aside(|| has_failed.map(|has_failed| announce::end_of_program(has_failed, false)));
    code
}
