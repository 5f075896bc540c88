//! The whole programs in `programs/`. Its README gives their format.

use crate::compile::{RUNTIME, output_of, rustc};
use std::path::{Path, PathBuf};

/// Runs each program in a folder, and fails with all that `faults` finds in their output.
fn check_all(folder: &str, faults: fn(&Path, &str) -> Vec<String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("programs")
        .join(folder);
    let programs: Vec<PathBuf> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!programs.is_empty());
    let mut report = String::new();
    for program in &programs {
        let output = output_of(rustc(program, "smartcatch", &RUNTIME));
        for fault in output.map_or_else(|failure| vec![failure], |output| faults(program, &output))
        {
            report += &format!("{}: {fault}\n", program.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn annotated_programs_compile_cleanly_and_behave_as_before() {
    check_all("unchanged", |_, _| Vec::new());
}

#[test]
fn a_warning_that_cannot_be_denied_fails_a_program() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("labels.rs");
    let text = "#[allow(unused_labels)] fn main() { 'a: { 'a: {} } }";
    std::fs::write(&file, text).unwrap();
    let complaint = output_of(rustc(&file, "smartcatch", &RUNTIME)).unwrap_err();
    assert!(complaint.starts_with("warning: label name"), "{complaint}");
}

#[test]
fn reports_name_the_right_lines() {
    check_all("traces", |program, output| {
        let reports: Vec<&str> = output.split("== ").skip(1).collect();
        assert!(
            !reports.is_empty(),
            "{} printed no report",
            program.display()
        );
        reports
            .into_iter()
            .filter(|report| !holds(program, report))
            .map(str::to_owned)
            .collect()
    });
}

fn holds(program: &Path, report: &str) -> bool {
    let (heading, report) = report.split_once('\n').unwrap();
    let (level, expected) = heading.split_once(':').unwrap();
    let expected: Vec<&str> = expected.split_whitespace().collect();
    let source = std::fs::read_to_string(program).unwrap();
    let marks: Vec<Option<&str>> = source
        .lines()
        .map(|line| Some(line.split_once("//~ ")?.1.trim()))
        .collect();

    let file = format!("{}:", program.file_name().unwrap().display());
    let lines = report
        .split(&file)
        .skip(1)
        .filter_map(|rest| rest.split(':').next()?.parse::<usize>().ok());
    let mut named: Vec<&str> = lines.filter_map(|line| marks[line - 1]).collect();
    named.dedup();
    let doubts = report.contains("inferred") || report.contains("ambiguous");
    let mut remaining = expected.iter();
    match level {
        "proven" => named == expected && !doubts,
        "found" => named == expected,
        "honest" => {
            doubts
                || named
                    .iter()
                    .all(|name| remaining.any(|wanted| wanted == name))
        }
        _ => panic!("unknown level {level}"),
    }
}
