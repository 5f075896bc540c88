//! Errors that report themselves.

use smartcatch::smartcatch;
use std::process::Command;

fn failing(way: &str) -> (Option<i32>, String) {
    let (output, stdout, stderr) = crate::run(Command::new(env!("CARGO_BIN_EXE_failing")).arg(way));
    assert_eq!(stdout, "");
    (output.status.code(), stderr)
}

fn assert_in_order(text: &str, parts: &[&str]) {
    let found = parts
        .iter()
        .try_fold(text, |rest, part| Some(rest.split_once(part)?.1));
    assert!(
        found.is_some() && !text.contains("inferred"),
        "wanted {parts:?} in:\n{text}"
    );
}

#[test]
fn main_reports_its_error_and_keeps_the_usual_ending() {
    let (code, stderr) = failing("question");
    assert_eq!(code, Some(1));
    assert_in_order(
        &stderr,
        &[
            "returned from main",
            "failing.rs:13:",
            "failing.rs:19:",
            "\nError: \"no such user\"\n",
        ],
    );
}

#[test]
fn a_macro_that_leaves_main_is_reported_only_if_it_fails() {
    let stderr = failing("macro-err").1;
    let is_reported = stderr.contains("returned from main") && stderr.contains("failing.rs:20:");
    assert!(is_reported, "{stderr}");
    assert_eq!(failing("macro-ok"), (Some(0), String::new()));
}

#[test]
fn unwrap_and_expect_report_before_the_usual_panic() {
    let (code, stderr) = failing("unwrap");
    assert_eq!(code, Some(101));
    assert_in_order(
        &stderr,
        &[
            "failing.rs:13:",
            "failing.rs:22:",
            "failing.rs:22:38:\ncalled `Result::unwrap()` on an `Err` value",
        ],
    );
    assert_in_order(
        &failing("expect-kept").1,
        &[
            "failing.rs:13:",
            "failing.rs:25:",
            "a user: \"no such user\"",
        ],
    );
}

#[test]
fn tokio_main_reports_in_either_order() {
    for program in [
        env!("CARGO_BIN_EXE_tokio_outside"),
        env!("CARGO_BIN_EXE_tokio_inside"),
    ] {
        let (output, _, stderr) = crate::run(&mut Command::new(program));
        assert_eq!(output.status.code(), Some(1));
        assert_in_order(
            &stderr,
            &["returned from main", "side.rs:6:22", "Error: ParseIntError"],
        );
        assert_eq!(stderr.matches("side.rs:").count(), 1, "{stderr}");
    }
}

/// Tests that only the two below run, in a process of their own.
mod subjects {
    use super::smartcatch;

    #[smartcatch]
    fn fail() -> Result<(), u8> {
        Err(1)
    }

    #[test]
    #[ignore = "run by another test"]
    #[smartcatch]
    fn failing_test_first() -> Result<(), u8> {
        fail()
    }

    #[smartcatch]
    #[test]
    #[ignore = "run by another test"]
    fn failing_test_last() -> Result<(), u8> {
        fail()
    }

    #[tokio::test]
    #[ignore = "run by another test"]
    #[smartcatch]
    async fn failing_tokio_first() -> Result<(), u8> {
        fail()
    }

    #[smartcatch]
    #[tokio::test]
    #[ignore = "run by another test"]
    async fn failing_tokio_last() -> Result<(), u8> {
        fail()
    }

    #[smartcatch]
    #[test]
    #[ignore = "run by another test"]
    fn passing_after_an_error() -> Result<(), u8> {
        fail().or(Ok(()))
    }

    #[smartcatch]
    #[test]
    #[ignore = "run by another test"]
    #[should_panic = "called `Result::unwrap()` on an `Err` value: 1"]
    fn passing_by_panic() {
        fail().unwrap();
    }
}

fn run_subjects(prefix: &str) -> String {
    let mut tests = Command::new(std::env::current_exe().unwrap());
    let (_, stdout, stderr) =
        crate::run(tests.args(["--ignored", &format!("uncaught::subjects::{prefix}")]));
    stdout + &stderr
}

#[test]
fn a_failing_test_shows_its_trace_in_either_order() {
    let output = run_subjects("failing");
    assert!(
        output.contains("0 passed; 4 failed") && !output.contains("inferred"),
        "{output}"
    );
    assert_eq!(
        output.matches("returned from the test").count(),
        4,
        "{output}"
    );
    assert_eq!(output.matches("subjects::fail ").count(), 4, "{output}");
}

#[test]
fn a_passing_test_prints_nothing() {
    let output = run_subjects("passing");
    assert!(
        output.contains("2 passed") && !output.contains("uncaught.rs"),
        "{output}"
    );
}
