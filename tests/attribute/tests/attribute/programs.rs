//! The whole programs in `programs/`. Its README gives their format.

use crate::compile::{RUNTIME, output_of, rustc};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Fails with all that `faults` finds in the programs of a folder.
fn check_all(folder: &str, faults: impl Fn(&Path) -> Vec<String>) {
    let mut report = String::new();
    for program in &programs(folder) {
        for fault in faults(program) {
            report += &format!("{}: {fault}\n", program.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

fn programs(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("programs")
        .join(folder);
    let entries = folder.read_dir().unwrap();
    let programs = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    assert!(!programs.is_empty());
    programs
}

/// The source without its attributes. Nothing else moves, because some programs assert columns.
fn without_attribute(source: &str) -> String {
    let mut source = source.to_owned();
    while let Some(start) = source.find("#[smartcatch") {
        let length = source[start..].find(']').unwrap() + 1;
        source.replace_range(start..start + length, &" ".repeat(length));
    }
    source
}

fn with_values(source: &str) -> String {
    source
        .replace("#[smartcatch(", "#[smartcatch(values, ")
        .replace("#[smartcatch]", "#[smartcatch(values)]")
}

/// An edited copy of all of `unchanged/`, because one program includes another.
fn edited(edit: fn(&str) -> String) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for program in programs("unchanged") {
        let source = std::fs::read_to_string(&program).unwrap();
        let copy = folder.path().join(program.file_name().unwrap());
        std::fs::write(copy, edit(&source)).unwrap();
    }
    folder
}

/// The programs assert what they expect. The plain build shows that Rust itself behaves so.
#[test]
fn programs_compile_cleanly_and_behave_alike_plain_annotated_and_with_values() {
    let [plain, annotated, values] = [without_attribute, str::to_owned, with_values].map(edited);
    check_all("unchanged", |program| {
        let run = |folder: &TempDir, flags: &[&str]| {
            let copy = folder.path().join(program.file_name().unwrap());
            let mut rustc = rustc(&copy, "smartcatch", &RUNTIME);
            rustc.arg(format!("--remap-path-prefix={}=", folder.path().display()));
            // Copying debug information takes a third of the time.
            rustc.arg("-Cstrip=debuginfo").args(flags);
            output_of(rustc)
        };
        // The attribute's `use` and the types of its filters are left unused.
        let expected = match run(&plain, &["--cap-lints=allow"]) {
            Ok(output) => output,
            Err(failure) => return vec![format!("without the attribute: {failure}")],
        };
        let builds = [("annotated", &annotated), ("with values", &values)];
        let faults = builds.map(|(build, folder)| match run(folder, &[]) {
            Ok(output) if output == expected => None,
            Ok(output) => Some(format!("{build}: printed {output:?}, not {expected:?}")),
            Err(failure) => Some(format!("{build}: {failure}")),
        });
        faults.into_iter().flatten().collect()
    });
}

#[test]
fn the_edits_reach_attributes_with_and_without_arguments() {
    let source = "#[smartcatch] a #[smartcatch(filter = A)] b";
    assert_eq!(
        without_attribute(source),
        "              a                           b"
    );
    assert_eq!(
        with_values(source),
        "#[smartcatch(values)] a #[smartcatch(values, filter = A)] b"
    );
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
    check_all("traces", |program| {
        let output = match output_of(rustc(program, "smartcatch", &RUNTIME)) {
            Ok(output) => output,
            Err(failure) => return vec![failure],
        };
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
    let (expected, earlier) = expected
        .split_once("; earlier:")
        .map_or((expected, None), |(hops, earlier)| (hops, Some(earlier)));
    let expected: Vec<&str> = expected.split_whitespace().collect();
    let source = std::fs::read_to_string(program).unwrap();
    let marks: Vec<Option<&str>> = source
        .lines()
        .map(|line| Some(line.split_once("//~ ")?.1.trim()))
        .collect();

    let file = format!("{}:", program.file_name().unwrap().display());
    let named_in = |is_earlier: bool| {
        let lines = report
            .lines()
            .filter(|line| line.trim_start().starts_with("earlier:") == is_earlier);
        let places = lines.flat_map(|line| line.split(&file).skip(1));
        let numbers = places.filter_map(|rest| rest.split(':').next()?.parse::<usize>().ok());
        let mut named: Vec<&str> = numbers.filter_map(|line| marks[line - 1]).collect();
        named.dedup();
        named
    };
    if earlier.is_some_and(|names| !names.split_whitespace().eq(named_in(true))) {
        return false;
    }
    let named = named_in(false);
    let doubts = report.contains("inferred") || report.contains("ambiguous");
    let mut remaining = expected.iter();
    match level {
        "proven" => named == expected && !doubts,
        "found" => named == expected,
        "honest" if !expected.is_empty() && !report.contains(&file) => false,
        "honest" => {
            doubts
                || named
                    .iter()
                    .all(|name| remaining.any(|wanted| wanted == name))
        }
        _ => panic!("unknown level {level}"),
    }
}
