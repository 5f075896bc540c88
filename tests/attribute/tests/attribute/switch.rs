//! What the environment changes in `full()`.

use std::process::Command;

const NO_STACK: &str = "no stack trace; set SMARTCATCH_TRACE=1 to capture one";

fn report(value: &str) -> (String, String) {
    let mut program = Command::new(env!("CARGO_BIN_EXE_failing"));
    let (_, stdout, stderr) = crate::run(
        program
            .env("SMARTCATCH_TRACE", value)
            .env("RUST_BACKTRACE", "1"),
    );
    (stdout, stderr)
}

#[test]
fn empty_gives_sites_and_says_how_to_get_a_stack() {
    let (report, warnings) = report("");
    assert!(
        report.contains("failing.rs:13:5") && report.contains(NO_STACK),
        "{report}"
    );
    assert_eq!(warnings, "");
}

#[test]
fn a_formatted_report_never_has_colour() {
    let mut program = Command::new(env!("CARGO_BIN_EXE_failing"));
    let (_, report, _) = crate::run(program.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"));
    assert!(
        report.contains("failing.rs:13:5") && !report.contains('\x1b'),
        "{report:?}"
    );
}

#[test]
fn one_adds_the_native_stack() {
    let (report, _) = report("1");
    assert!(
        report.contains("failing.rs:13:5")
            && report.contains("native stack")
            && !report.contains(NO_STACK),
        "{report}"
    );
}

#[test]
fn zero_records_nothing_and_says_so() {
    let (report, _) = report("0");
    assert!(
        report.contains("no such user")
            && report.contains("SMARTCATCH_TRACE=0")
            && !report.contains("failing.rs"),
        "{report}"
    );
}

#[test]
fn any_other_value_warns_once_and_gives_sites() {
    let (report, warnings) = report("full");
    assert!(
        report.contains("failing.rs:13:5") && report.contains(NO_STACK),
        "{report}"
    );
    assert_eq!(
        warnings.matches("warning: SMARTCATCH_TRACE").count(),
        1,
        "{warnings}"
    );
}
