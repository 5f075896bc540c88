//! The bodies of `macro_rules!`, and assertion macros.

use crate::support::{Project, Ran};

#[test]
fn a_hop_in_a_macro_is_followed_by_its_use_and_nothing_else_changes() {
    let project = Project::new("macros");
    let ran = project.run("--strict --report=off run -q").exits(0);
    assert_eq!(ran.stdout, project.plain("run -q").exits(0).stdout);
    assert_eq!(ran.stderr, "");

    let program = project.path("target/smartcatch/debug/app");
    let run = |case: &str| {
        let mut command = project.isolated(&program);
        Ran::of(command.arg(case).env("SMARTCATCH_REPORT", "logged"))
    };
    for (case, hops) in [
        ("parse", "parse use-parse"),
        ("empty", "empty use-empty"),
        ("exported", "fail attempt use-exported"),
        ("kept", "fail kept attempt use-kept"),
        ("nested", "bail use-nested"),
        ("bail", "bail use-bail"),
        ("error", "error use-error"),
        ("operand", "fail use-operand"),
        ("loop", "fail twice use-loop"),
        ("handling", "fail use-handling bail use-handling"),
        ("converted", "fail converted use-converted"),
        ("value", "refusal use-value"),
        ("question", "refusal use-question"),
        ("let", "fail declare use-let"),
        ("local", "local use-local"),
        ("async", "fail later attempt awaits"),
        ("warn", "fail use-warn"),
        ("loud", "fail"),
        ("dbg", "fail dbg use-dbg"),
        ("env", "env use-env"),
        ("tri", "fail use-tri"),
        ("same-name", "fail use-give_up give_up use-give_up"),
        ("elements", "fail attempt use-first"),
        ("printed", "other use-printed"),
        ("statements", "fail use-statements"),
    ] {
        let ran = run(case).never_says("inferred").never_says("ambiguous");
        assert_eq!(project.hops(&ran.stderr).join(" "), hops, "{}", ran.stderr);
    }
    run("value")
        .says("raised at src/main.rs:28:22 in app::run::refusal! ")
        .says("in the macro used at src/main.rs:");
    run("warn")
        .says(" in app::run::or_warn! [")
        .says(" in app::run [");
    project.assert_hops(&run("matched").stderr, &["refusal", "use-matched"]);
    assert_eq!(run("quiet").stderr, "");
    // The first is an `earlier:` line.
    project.assert_hops(
        &run("pointer").says("earlier: ").stderr,
        &["other", "fail", "attempt", "after-lost"],
    );
    // This `try!` is no `?`.
    project.assert_hops(&run("try").says("inferred").stderr, &["fail", "use-try"]);
    project.assert_hops(&run("try-ok").says("inferred").stderr, &["use-try-ok"]);
    // The macro's `error` is not the caller's.
    run("hygiene").says("inferred");

    let failed = |test: &str| {
        let ran = project.run(&format!("--strict test -q --bin app {test}"));
        let ran = ran.exits(101);
        ran.stdout + &ran.stderr
    };
    for (test, hop) in [("on_a_call", "fail"), ("on_a_variable", "other")] {
        let report = failed(test);
        project.assert_hops(&report, &[hop]);
        assert!(report.contains("which failed an assertion"), "{report}");
        assert!(!report.contains("inferred"), "{report}");
    }
    assert!(!failed("after_an").contains("which failed an assertion"));
    project.run("--strict test -q -p rules --doc").exits(0);
}

#[test]
fn a_body_that_cannot_be_traced_costs_only_the_bodies() {
    let project = Project::failing("");
    let constant = "
macro_rules! or_zero {
    ($result:expr) => { match $result { Ok(value) => value, Err(_) => 0 } };
}
pub fn both() -> [u8; 1] {
    [or_zero!(port(\"1\")) as u8; or_zero!(Ok::<usize, ()>(1))].map(|_| {
        if or_zero!(port(\"1\")) > const { or_zero!(Ok::<u16, ()>(1)) } { 1 } else { 0 }
    })
}
pub fn inside() -> u16 {
    or_zero!(port(const { if or_zero!(CHECKED) > 0 { \"1\" } else { \"2\" } }))
}
const CHECKED: Result<u8, ()> = Ok(1);
";
    project.append("src/main.rs", constant);
    let ran = project.run("run").exits(1);
    let ran = ran.says("cannot trace the bodies of macros in the crate at src/main.rs: ");
    project.assert_hops(&ran.stderr, crate::support::FAILING_HOPS);
}

#[test]
fn a_filter_and_a_skip_reach_into_a_macro() {
    let project =
        Project::failing("[package.metadata.smartcatch]\nfilter = ['crate::Stop::Quiet']");
    let main = "
#[derive(Debug)]
enum Stop { Quiet, Loud }
macro_rules! stop {
    ($why:expr) => { Err($why) }; //~ macro
}
fn run(case: &str) -> Result<(), Stop> {
    match case {
        \"filtered\" => stop!(Stop::Quiet), //~ filtered
        // smartcatch: skip
        \"skipped\" => stop!(Stop::Loud), //~ skipped
        _ => stop!(Stop::Loud), //~ shown
    }
}
fn main() -> Result<(), Stop> {
    run(&std::env::args().nth(1).unwrap())
}
";
    project.write("src/main.rs", main);
    for (case, hops) in [
        ("filtered", &[][..]),
        ("skipped", &[]),
        ("shown", &["macro", "shown"]),
    ] {
        let ran = project.run(&format!("--strict run -q {case}")).exits(1);
        project.assert_hops(&ran.stderr, hops);
    }
}
