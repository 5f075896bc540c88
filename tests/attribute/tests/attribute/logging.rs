//! The macros of log, tracing and slog, as `src/bin/logging` calls them.

use std::process::Command;

const CALLS: &str = include_str!("../../src/bin/logging/calls.rs");

/// The records and the standard error of one run.
fn run(module: &str, variables: &[(&str, &str)]) -> (String, String) {
    let mut program = Command::new(env!("CARGO_BIN_EXE_logging"));
    let (output, records, stderr) = crate::run(program.arg(module).envs(variables.iter().copied()));
    assert!(output.status.success(), "{stderr}");
    (records.replace(&format!("::{module}"), ""), stderr)
}

/// Checks that the reports name just those lines of the calls that end in one of `fates`.
fn assert_reports(reports: &str, fates: &[&str]) {
    let is_wrong = |(line, number): &(&str, usize)| {
        let fate = line.rsplit_once(" // ").map(|(_, fate)| fate);
        let is_named = reports.contains(&format!("calls.rs:{number}:"));
        fate.is_some_and(|fate| fates.contains(&fate) != is_named)
    };
    let wrong = Vec::from_iter(CALLS.lines().zip(1..).filter(is_wrong));
    assert!(wrong.is_empty(), "{wrong:#?}\n{reports}");
}

#[test]
fn records_are_unchanged_and_those_that_are_taken_are_reported() {
    let (plain, _) = run("plain", &[]);
    assert_eq!(run("traced", &[]), (plain.clone(), String::new()));
    let (records, stderr) = run("traced", &[("SMARTCATCH_REPORT", "logged")]);
    assert_eq!(records, plain);
    assert_reports(&stderr, &["reported", "stderr"]);
}

#[test]
fn a_report_in_the_log_is_one_more_record_of_the_same_level_target_and_parent() {
    let (records, stderr) = run("traced", &[("SMARTCATCH_REPORT_TO", "log")]);
    assert_reports(&records, &["reported"]);
    assert_reports(&stderr, &["stderr"]);
    let is_report = |line: &&str| line.contains("printed or logged");
    let lines = Vec::from_iter(records.lines());
    for pair in lines.windows(2).filter(|pair| is_report(&pair[1])) {
        let [record, report] = [0, 1].map(|at| Vec::from_iter(pair[at].split([' ', ':']).take(2)));
        assert_eq!(record, report, "{pair:?}");
    }
    assert!(
        records.contains("INFO db Some(Id(7)): message=smartcatch: "),
        "{records}"
    );
    let own = Vec::from_iter(records.lines().filter(|line| !is_report(line)));
    assert_eq!(own, Vec::from_iter(run("plain", &[]).0.lines()));
}
