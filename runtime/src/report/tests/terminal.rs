use std::fs;

use insta::assert_snapshot;

use super::{hop, trace};
use crate::code::line_hash;
use crate::report::look::Look;
use crate::report::uncaught;
use crate::trace::{Hop, HopKind};

const WITH_SOURCE: Look = Look {
    source_lines: true,
    ..Look::PLAIN
};
const TERMINAL: Look = Look {
    colour: true,
    ..WITH_SOURCE
};

/// Reports a hop that was compiled from `compiled`, while the file now holds `on_disk`.
fn report(on_disk: &str, compiled: &str, (line, column): (u32, u32), look: Look) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lib.rs");
    fs::write(&path, on_disk).unwrap();
    let file = path.to_str().unwrap().to_owned();
    let site = Hop {
        file: file.clone(),
        column,
        line_hash: line_hash(compiled),
        ..hop(HopKind::Raised, "read", line)
    };
    uncaught("error returned from main", &trace([site]), look).replace(&file, "lib.rs")
}

#[test]
fn a_terminal_gets_colour_and_the_source_line() {
    let line = "\tlet größe = return Err(Missing);";
    let report = report(
        &format!("fn read() {{\n{line}\n}}"),
        line,
        (2, 21),
        TERMINAL,
    );
    assert!(report.ends_with('\n'));
    assert_snapshot!(report.replace('\x1b', "␛"));
}

#[test]
fn a_changed_or_missing_line_is_not_shown() {
    for on_disk in ["Err(Other)", ""] {
        assert!(!report(on_disk, "Err(Missing)", (1, 1), WITH_SOURCE).contains('|'));
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let [clean, windows] = ["Err(Missing)\n", "\u{feff}Err(Missing)\r\n"]
        .map(|on_disk| report(on_disk, "Err(Missing)", (1, 1), WITH_SOURCE));
    assert_eq!(clean, windows);
    assert_snapshot!(clean);
}

#[test]
fn a_long_line_is_cut_around_the_site_and_escaped() {
    let line = format!(
        "{}f(\"\x1b[2J\")?{}",
        "a + ".repeat(100),
        " + b".repeat(100)
    );
    assert_snapshot!(report(&line, &line, (1, 410), WITH_SOURCE));
}

#[test]
fn a_path_is_found_from_a_folder_below_the_workspace() {
    let site = Hop {
        file: file!().to_owned(),
        line_hash: line_hash("use std::fs;"),
        ..hop(HopKind::Raised, "read", 1)
    };
    assert!(trace([site]).render(WITH_SOURCE).contains("| use std::fs;"));
}

#[test]
fn the_environment_decides_on_colour() {
    let choose = |terminal: bool, variables: &[(&str, &str)]| {
        Look::choose(terminal, &|name| {
            let mut all = variables.iter().chain(&[("TERM", "xterm")]);
            all.find(|(key, _)| *key == name)
                .map(|(_, value)| value.into())
        })
    };
    assert_eq!(choose(false, &[]), Look::PLAIN);
    assert_eq!(choose(false, &[("CLICOLOR_FORCE", "0")]), Look::PLAIN);
    assert_eq!(choose(false, &[("CLICOLOR_FORCE", "1")]), TERMINAL);
    assert_eq!(choose(true, &[]), TERMINAL);
    assert_eq!(choose(true, &[("NO_COLOR", "")]), TERMINAL);
    assert_eq!(
        choose(true, &[("NO_COLOR", "1"), ("CLICOLOR_FORCE", "1")]),
        WITH_SOURCE
    );
    assert_eq!(choose(true, &[("CLICOLOR", "0")]), WITH_SOURCE);
    assert_eq!(choose(true, &[("TERM", "dumb")]), WITH_SOURCE);
}
