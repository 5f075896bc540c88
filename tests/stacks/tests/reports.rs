//! Checks the native stack that each scenario reports, with or without frame pointers.
//!
//! `__SMARTCATCH_RUNNER` is a command to run the scenarios under, such as qemu or valgrind, and
//! `__SMARTCATCH_BINUTILS` is the prefix of the target's `strip`, `addr2line` and `readelf`.

#![cfg(supported)]

use std::env;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_scenarios");
const TABLES: &str = "(unwind tables):";
const FASTEST: &str = if cfg!(frame_pointers) {
    "(frame pointers):"
} else {
    TABLES
};

fn output(command: &mut Command) -> String {
    let ran = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&ran.stderr);
    assert!(
        ran.status.success(),
        "{command:?}: {}\n{errors}",
        ran.status
    );
    String::from_utf8(ran.stdout).unwrap()
}

fn run(program: &Path, trace: &str, scenarios: &[&str]) -> Vec<String> {
    let runner = env::var("__SMARTCATCH_RUNNER").unwrap_or_default();
    let mut command = Command::new("env");
    command
        .args(runner.split_whitespace())
        .arg(program)
        .args(scenarios);
    let text = output(command.env("SMARTCATCH_TRACE", trace));
    text.split_terminator("====\n").map(str::to_owned).collect()
}

fn stack_section(report: &str) -> String {
    let start = report.find("native stack, ");
    report[start.unwrap_or_else(|| panic!("no stack in:\n{report}"))..].to_owned()
}

/// The scenario's stack as the thread's first error, and again after an ordinary one.
fn stacks(scenario: &str) -> [String; 2] {
    let reports = run(PROGRAM.as_ref(), "1", &[scenario]);
    let later = run(PROGRAM.as_ref(), "1", &["plain", scenario]);
    [stack_section(&reports[0]), stack_section(&later[1])]
}

#[track_caller]
fn assert_in_order(stack: &str, parts: &[&str]) {
    let mut rest = stack;
    for part in parts {
        let found = rest.split_once(part);
        rest = found
            .unwrap_or_else(|| panic!("`{part}` is missing from:\n{stack}"))
            .1;
    }
}

/// Either the way back to `main` is all there, or the report says that it may not be.
#[track_caller]
fn assert_whole_or_honest(stack: &str) {
    assert_in_order(stack, &["places::raise", "places::report"]);
    if !stack.contains("incomplete") {
        assert_in_order(
            stack,
            &["places::report", "places::enter", "scenarios::main"],
        );
    }
}

#[test]
fn stacks_are_off_unless_asked_for() {
    let report = &run(PROGRAM.as_ref(), "", &["plain"])[0];
    assert_in_order(
        report,
        &["no stack trace; set SMARTCATCH_TRACE=1 to capture one"],
    );
}

#[test]
fn the_main_thread_s_stack_is_whole() {
    for stack in stacks("plain") {
        let frames = [
            "places::raise",
            "places::report",
            "places::enter",
            "scenarios::main",
        ];
        assert_in_order(&stack, &frames);
        assert_in_order(
            &stack,
            &[FASTEST, "scenarios::main", "runtime frames folded"],
        );
        for unwanted in ["incomplete", "std::rt", "smartcatch::"] {
            assert!(!stack.contains(unwanted), "{stack}");
        }
    }
}

#[test]
fn a_spawned_thread_s_stack_is_whole() {
    for stack in stacks("thread") {
        assert_in_order(
            &stack,
            &[FASTEST, "places::raise", "places::enter", "folded"],
        );
        assert!(
            !stack.contains("incomplete") && !stack.contains("scenarios::main"),
            "{stack}"
        );
    }
}

#[test]
#[cfg_attr(not(line_tables), ignore = "needs debug information")]
fn inlined_frames_and_lines_are_shown() {
    let frames = ["inlined_helper (inlined)", "places.rs:", "places::report"];
    assert_in_order(&stacks("plain")[0], &frames);
}

#[test]
fn a_deep_stack_is_cut_short() {
    assert_in_order(
        &stacks("deep")[0],
        &["cut short", "places::raise", "places::descend"],
    );
}

#[test]
fn an_executor_s_frames_are_folded() {
    let stack = &stacks("tokio")[0];
    assert_in_order(stack, &["places::report", " executor", "folded"]);
    assert!(!stack.contains(": tokio::"), "{stack}");
}

#[test]
fn c_that_overwrites_the_frame_pointer_is_unwound_by_the_tables() {
    for stack in ["c-zero", "c-wild", "c-stack-data"]
        .into_iter()
        .flat_map(stacks)
    {
        let frames = [
            TABLES,
            "places::report",
            "c_overwrites",
            "places::enter",
            "scenarios::main",
        ];
        assert_in_order(&stack, &frames);
    }
}

#[test]
fn c_that_hides_its_caller_is_marked() {
    let next = if cfg!(frame_pointers) {
        "may be incomplete here"
    } else {
        "places::enter"
    };
    for stack in stacks("c-preserves") {
        assert_in_order(
            &stack,
            &["places::report", "c_preserves", next, "scenarios::main"],
        );
    }
}

#[test]
#[cfg(target_env = "gnu")]
fn c_that_neither_unwinder_can_pass_ends_an_incomplete_stack() {
    for stack in stacks("c-without-tables") {
        assert_in_order(
            &stack,
            &["incomplete", "places::report", "c_without_tables"],
        );
    }
}

#[test]
fn a_callback_from_the_c_library_is_whole_or_says_otherwise() {
    stacks("qsort")
        .iter()
        .for_each(|stack| assert_whole_or_honest(stack));
}

#[test]
fn a_borrowed_stack_is_left_to_the_tables() {
    for stack in ["stacker", "coroutine", "signal-stack"]
        .into_iter()
        .flat_map(stacks)
    {
        assert_in_order(&stack, &["(unwind tables"]);
        assert_whole_or_honest(&stack);
    }
}

#[test]
#[cfg(target_env = "gnu")]
fn a_coroutine_with_no_way_back_is_incomplete() {
    for stack in stacks("ucontext") {
        assert_in_order(
            &stack,
            &[
                "incomplete: it ends outside the thread's own",
                "places::report",
            ],
        );
    }
}

#[test]
fn a_signal_handler_on_the_thread_s_stack_is_whole_or_says_otherwise() {
    stacks("signal")
        .iter()
        .for_each(|stack| assert_whole_or_honest(stack));
}

#[test]
fn a_first_error_in_a_callback_does_not_slow_the_later_ones() {
    for first in ["c-zero", "stacker", "signal-stack"] {
        let later = &run(PROGRAM.as_ref(), "1", &[first, "plain"])[1];
        assert_in_order(later, &[FASTEST, "scenarios::main"]);
    }
}

#[test]
fn addr2line_resolves_the_report_of_a_stripped_program() {
    let tool =
        |name: &str| Command::new(env::var("__SMARTCATCH_BINUTILS").unwrap_or_default() + name);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let stripped = folder.path().join("stripped");
    output(tool("strip").arg("-o").arg(&stripped).arg(PROGRAM));
    let stack = stack_section(&run(&stripped, "1", &["plain"])[0]);

    let notes = output(tool("readelf").args(["-n", PROGRAM]).env("LC_ALL", "C"));
    let build_id = match notes.split_once("Build ID: ") {
        Some((_, rest)) => format!("build id {}", rest.lines().next().unwrap()),
        None => "no build id".to_owned(),
    };
    assert_in_order(&stack, &[&format!("stripped, {build_id}")]);

    let addresses = stack
        .lines()
        .filter_map(|line| Some(line.split_once("stripped+")?.1));
    let resolved = output(tool("addr2line").args(["-Cfie", PROGRAM]).args(addresses));
    assert_in_order(
        &resolved,
        &["places::raise", "places::enter", "scenarios::main"],
    );
}
