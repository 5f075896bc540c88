use std::fs;

use insta::assert_snapshot;

use super::{every_detail, hop_at, place, trace};
use crate::report::Announcement;
use crate::report::look::Look;
use crate::trace::{HopKind, Spelled};
use smartcatch_protocol::line_hash;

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
    let place = Spelled {
        column,
        line_hash: line_hash(compiled),
        ..place("read", line)
    };
    report_at(on_disk, place, look)
}

fn report_at(on_disk: &str, place: Spelled, look: Look) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lib.rs");
    fs::write(&path, on_disk).unwrap();
    let file = path.to_str().unwrap();
    let place = Spelled {
        file: file.to_owned(),
        ..place
    };
    let report = Announcement {
        error_type: Some("app::Missing"),
        what: "returned from main",
        trace: &trace([hop_at(HopKind::Raised, place)]),
    };
    report.render(look, true).replace(file, "lib.rs")
}

#[test]
fn the_login_of_a_url_is_hidden_in_a_source_line() {
    let line = r#"open("db://app:sésame@db")?;"#;
    let shown = report(line, line, (1, 27), TERMINAL);
    assert!(shown.contains("open(\"db://hidden@db\")\x1b["), "{shown:?}");
    assert!(!shown.contains("same"), "{shown}");
}

#[test]
fn a_statement_of_several_lines_shows_its_start_and_its_call() {
    let source = "fn f() {\n  let file = pool\n    .get()\n    .retry(|| {\n      open(path)\n    })?\n    .open();";
    let shown = |line: u32, call_distance| {
        let place = Spelled {
            line_hash: line_hash(source.lines().nth(line as usize - 1).unwrap()),
            call_distance,
            ..place("read", line)
        };
        let report = report_at(source, place, WITH_SOURCE);
        let lines = report.lines().filter_map(|line| line.split_once("| "));
        Vec::from_iter(lines.map(|(_, source)| source.to_owned()))
    };
    let joined = ".retry(|| { ... })?";
    for call_distance in [0, 1, 2, 9] {
        assert_eq!(shown(6, call_distance), ["let file = pool ...", joined]);
    }
    assert_eq!(shown(6, 3), ["let file = pool", ".get()", joined]);
    assert_eq!(shown(5, 0), ["open(path)"]);
    assert_eq!(shown(2, -5), ["let file = pool ...", ".open();"]);
}

#[test]
fn values_and_dropped_text_stand_out_on_a_terminal() {
    assert_snapshot!(every_detail().render(TERMINAL).replace('\x1b', "␛"));
}

#[test]
fn an_announcement_names_stacks_only_when_asked_to() {
    let report = Announcement {
        error_type: None,
        what: "dropped",
        trace: &every_detail(),
    };
    let [first, later] = [true, false].map(|names_stacks| report.render(Look::PLAIN, names_stacks));
    assert!(later.starts_with("smartcatch: an error, dropped\n"));
    assert_eq!(
        first,
        later + "no stack trace; set SMARTCATCH_TRACE=1 to capture one\n"
    );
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
    let place = Spelled {
        file: file!().to_owned(),
        line_hash: line_hash("use std::fs;"),
        ..place("read", 1)
    };
    let site = hop_at(HopKind::Raised, place);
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
