//! `profile`, on a program whose counts are known.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use serde_json::Value;

use crate::support::{Project, Ran, repository};

/// What every mode of the fixture does first.
const START: [&str; 3] = [
    "134 caught: backtrack innermost nested catch",
    "100 discarded: backtrack discard",
    "66 caught: backtrack innermost catch",
];

fn profile(project: &Project, mode: &str) -> Ran {
    project.run(&format!(
        "--strict profile -q --json profile.json -- {mode}"
    ))
}

fn json(project: &Project) -> Value {
    serde_json::from_str(&project.read("profile.json")).unwrap()
}

/// Each path as `count end: marked lines`.
fn paths(project: &Project) -> Vec<String> {
    let json = json(project);
    let describe = |path: &Value| {
        let place = |index: &Value| {
            let site = &json["sites"][index.as_u64().unwrap() as usize];
            format!("{}:{}:\n", site["file"].as_str().unwrap(), site["line"])
        };
        let hops = project.hops(
            &path["sites"]
                .as_array()
                .unwrap()
                .iter()
                .map(place)
                .collect::<String>(),
        );
        format!(
            "{} {}: {}",
            path["count"],
            path["end"].as_str().unwrap(),
            hops.join(" ")
        )
    };
    json["paths"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[track_caller]
fn assert_start_and(project: &Project, more: &[&str]) {
    let (mut found, mut expected) = (paths(project), [&START, more].concat());
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn counts_are_exact_across_threads_and_processes() {
    let project = Project::new("profile");
    let ran = profile(&project, "threads")
        .exits(0)
        .says("1,200,300 errors (800,200 caught, 400,100 discarded, 0 uncaught, 0 untraced)");
    assert_eq!(ran.never_says("inferred").stdout, "200\n");

    profile(&project, "child")
        .exits(0)
        .says("600 errors (400 caught, 200 discarded");

    profile(&project, "move")
        .exits(0)
        .says("30,301 errors (20,200 caught, 10,101 discarded");
    assert_eq!(
        paths(&project).last().unwrap(),
        "1 discarded: fatal kept moved"
    );

    profile(&project, "shapes").exits(0);
    let shapes = [
        "1 caught: fatal handler",
        "1 discarded: replacement",
        "1 discarded: macro",
        "1 discarded: foreign",
    ];
    assert_start_and(&project, &shapes);

    profile(&project, "nothing")
        .exits(0)
        .says("Profile: no errors");
}

#[test]
fn each_error_is_counted_once_with_its_true_fate() {
    let project = Project::new("profile");
    profile(&project, "handlers").exits(0);
    let mut handled = vec![
        "1 caught: backtrack success".to_owned(),
        "1 discarded: backtrack rest".to_owned(),
    ];
    let mut expect = |handlers: &[&str], soft: &str, hard: &str| {
        for handler in handlers {
            handled.push(format!("1 {soft}: soft {handler}"));
            handled.push(format!("1 {hard}: hard {handler}"));
        }
    };
    let ignoring = ["blank", "wildcard", "else", "closure", "let-else"];
    expect(&ignoring, "discarded", "discarded");
    expect(&["mixed", "tested", "variable"], "discarded", "caught");
    expect(&["bound"], "caught", "caught");
    assert_start_and(
        &project,
        &Vec::from_iter(handled.iter().map(String::as_str)),
    );

    // Three exits of one function are open at once. Each is counted, and the guess is marked.
    profile(&project, "cleanup")
        .exits(0)
        .says("Profile: 303 errors (200 caught, 101 discarded, 0 uncaught, 2 untraced)")
        .says("The path of 1 error is inferred");

    // Neither a panic nor a cancelled future is an error.
    profile(&project, "macros")
        .exits(0)
        .never_says("Not counted");
    let raised = [
        "1 untraced: bail",
        "1 untraced: ensure",
        "1 untraced: async-bail",
    ];
    assert_start_and(&project, &raised);

    profile(&project, "channel")
        .exits(0)
        .never_says("Not counted");
    let sent = [
        "30000 caught: common receiver",
        "10000 caught: rare receiver",
        "1 discarded: offline join joiner",
    ];
    assert_start_and(&project, &sent);

    profile(&project, "collections")
        .exits(0)
        .never_says("Not counted");
    let stored = [
        "15000 discarded: common pass drained",
        "5000 discarded: rare pass drained",
        "2 caught: foreign-item",
    ];
    assert_start_and(&project, &stored);

    profile(&project, "crossed")
        .exits(0)
        .says("Profile: 40,300 errors")
        .says("Not counted: 40,000 errors from a channel");
    let unmatched = &json(&project)["unmatched"]["counts"];
    assert_eq!(
        [&unmatched["caught"], &unmatched["discarded"]],
        [10_000, 30_000]
    );
}

#[test]
fn a_program_gives_its_profile_however_it_ends() {
    let project = Project::new("profile");
    profile(&project, "return").exits(1).says("Error: Fatal");
    assert_start_and(&project, &["1 uncaught: fatal return"]);

    profile(&project, "panic").exits(101);
    assert_start_and(&project, &["1 uncaught: fatal unwrap"]);

    assert_eq!(
        profile(&project, "abort").status.signal(),
        Some(libc::SIGABRT)
    );
    assert_start_and(&project, &[]);

    project.write("profile.json", "");
    let mut command = project.command("profile -q --json profile.json -- wait");
    let mut child = command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    assert_eq!(
        BufReader::new(child.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        "200"
    );
    // SAFETY: `killpg` touches no memory, and the group is the one that was made above.
    let sent = unsafe { libc::killpg(child.id().cast_signed(), libc::SIGINT) };
    assert_eq!(sent, 0);
    let ran = Ran::from(child.wait_with_output().unwrap()).says("Profile: 300 errors");
    assert_eq!(ran.status.signal(), Some(libc::SIGINT));
    assert_start_and(&project, &[]);
}

#[test]
fn the_suggested_filter_works_and_the_codes_can_be_explained() {
    let project = Project::new("profile");
    let ran = project
        .run("profile -q --json=profile.json --flamegraph=flames.svg -- move")
        .exits(0);
    assert!(
        project
            .read("flames.svg")
            .contains("counted::token (main.rs:19)")
    );
    for site in json(&project)["sites"].as_array().unwrap() {
        let explained = project
            .run(&format!("explain {}", site["code"].as_str().unwrap()))
            .exits(0);
        assert!(
            explained
                .stdout
                .contains(&format!("main.rs:{}:", site["line"])),
            "{site}"
        );
    }

    let (_, advice) = ran
        .stderr
        .split_once("[package.metadata.smartcatch]: ")
        .unwrap();
    let filter = advice.lines().next().unwrap();
    project.append(
        "Cargo.toml",
        &format!("\n[package.metadata.smartcatch]\n{filter}\n"),
    );
    profile(&project, "move")
        .exits(0)
        .says("Profile: no errors")
        .says("left out 30,301 other errors");
}

#[test]
fn a_hidden_type_is_neither_counted_nor_reported_at_macros_and_unnamed_handlers() {
    let project = Project::failing("[package.metadata.smartcatch]\nfilter = '|_: &Again| true'");
    project.write(
        "src/main.rs",
        "struct Again;
        macro_rules! again { () => { return Err(Again) }; }
        fn token() -> Result<u8, Again> { again!(); }
        fn main() {
            let attempt = || token();
            if let Err(_) = attempt() {}
            let _ = token().or_else(|_| Ok::<u8, ()>(0));
        }",
    );
    project
        .run("profile -q")
        .exits(0)
        .says("Profile: no errors")
        .says("left out 2 other errors")
        .never_says("dropped on purpose");
    for line in ["--report=all run -q", "--report=all --no-values run -q"] {
        project.run(line).exits(0).never_says("error trace");
    }
}

#[test]
fn a_project_with_its_own_runtime_is_counted() {
    let project = Project::new("profile");
    let runtime = toml::Value::from(repository().join("runtime").to_str().unwrap());
    project.append(
        "Cargo.toml",
        &format!(
            "\n[dependencies]\nsmartcatch = {{ path = {runtime}, features = [\"tracing\"] }}\n"
        ),
    );
    profile(&project, "start").exits(0);
    assert_start_and(&project, &[]);
}

#[test]
fn what_prevents_a_profile_is_named() {
    let project = Project::new("profile");
    project
        .run("profile --json absent/out.json")
        .exits(101)
        .says("absent/out.json")
        .never_says("Compiling");
    project
        .run("profile --flamegraph src")
        .exits(101)
        .says("it is a folder");
    Ran::of(project.command("profile").env("SMARTCATCH_TRACE", "0"))
        .exits(101)
        .says("SMARTCATCH_TRACE=0");

    project.append("src/main.rs", "const WRONG: u8 = ();");
    profile(&project, "start")
        .exits(101)
        .says("mismatched types")
        .never_says("Profile");
    assert!(!project.path("profile.json").exists());
}
