//! The loads at small sizes, and faults in the code and streams around the runtime.

use smartcatch::{Full, smartcatch, trace_of};
use std::fmt;
use std::panic::catch_unwind;
use std::process::{Command, Stdio};

const BINARY: &str = env!("CARGO_BIN_EXE_smartcatch-load");

#[cfg(target_os = "linux")]
mod memory_is_flat {
    use smartcatch_load::{Growth, Scenario};

    fn check(scenario: Scenario, size: u32, stacks: bool) {
        let growth = Growth::measure(super::BINARY.as_ref(), scenario, size, stacks).unwrap();
        assert!(growth.is_flat(), "{growth:?}");
    }

    #[test]
    fn under_many_errors() {
        check(Scenario::Errors, 40_000, false);
    }

    #[test]
    fn under_many_errors_with_native_stacks() {
        check(Scenario::Errors, 10_000, true);
    }

    #[test]
    fn under_short_lived_threads() {
        check(Scenario::Threads, 24, false);
    }

    #[test]
    fn under_tasks_cancelled_in_handlers() {
        check(Scenario::Tasks, 2_000, false);
    }

    #[test]
    fn under_a_server_that_prints_every_trace() {
        check(Scenario::Server, 3_000, false);
    }

    #[test]
    fn under_look_ups_that_race_with_writers() {
        check(Scenario::Race, 200, false);
    }

    #[test]
    fn under_deep_propagation() {
        check(Scenario::Depth, 10_000, false);
    }
}

#[derive(Debug, PartialEq)]
struct Touchy(u32);

impl fmt::Display for Touchy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        assert_ne!(self.0, 0, "Display panics");
        write!(out, "touchy {}", self.0)
    }
}

#[smartcatch(filter = |error: &Touchy| 10 / error.0 == 1)]
fn filtered(number: u32) -> Result<(), Touchy> {
    Err(Touchy(number))
}

#[smartcatch]
fn raise(number: u32) -> Result<(), Touchy> {
    Err(Touchy(number))
}

#[smartcatch]
fn raised_in_filtered(number: u32) -> bool {
    match filtered(number) {
        Ok(()) => unreachable!(),
        Err(error) => {
            assert_eq!(error, Touchy(number));
            let trace = trace_of(&error);
            trace
                .hops()
                .iter()
                .any(|hop| hop.function().ends_with("::filtered"))
        }
    }
}

#[test]
fn a_panicking_filter_does_not_match_and_works_again_afterwards() {
    assert!(raised_in_filtered(0));
    assert!(!raised_in_filtered(10));
    assert!(raised_in_filtered(1));
}

#[smartcatch]
fn describe(number: u32) -> String {
    match raise(number) {
        Ok(()) => unreachable!(),
        Err(error) => error.full().to_string(),
    }
}

#[test]
fn a_panic_in_display_reaches_the_caller_and_leaves_later_reports_intact() {
    let before = describe(1);
    assert!(
        before.starts_with("touchy 1") && before.contains("raise"),
        "{before}"
    );
    for _ in 0..3 {
        assert!(catch_unwind(|| describe(0)).is_err());
        assert_eq!(describe(1), before);
    }
}

/// Each of these has the runtime write to standard error, and must end with this exit code.
const WRITERS: [(&[&str], &str, i32); 4] = [
    (&["fail"], "", 1),
    (&["fail"], "1", 1),
    (&["unwrap"], "", 101),
    (&["run", "errors", "4", "1"], "not a setting", 0),
];

fn check_exit_codes(command: impl Fn() -> Command) {
    for (arguments, setting, code) in WRITERS {
        let mut command = command();
        command.args(arguments).env("SMARTCATCH_TRACE", setting);
        let status = command.stdout(Stdio::null()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{arguments:?} with {setting:?}");
    }
}

#[test]
fn standard_error_without_a_reader_changes_no_exit_code() {
    check_exit_codes(|| {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = Command::new(BINARY);
        command.stderr(writer);
        command
    });
}

#[cfg(unix)]
#[test]
fn closed_standard_error_changes_no_exit_code() {
    check_exit_codes(|| {
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec "$0" "$@" 2>&-"#, BINARY]);
        command
    });
}
