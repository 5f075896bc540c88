//! Which errors get a report, and where it goes.

use std::process::Command;

use crate::support::{Project, Ran};

/// It logs one error three times, handles one, drops one, and exits with its argument.
const SERVICE: &str = r#"
fn number(text: &str) -> Result<u8, std::num::ParseIntError> {
    Ok(text.parse()?) //~ number
}

fn flag(text: &str) -> Result<bool, std::str::ParseBoolError> {
    Ok(text.parse()?) //~ flag
}

fn tidy() -> std::io::Result<()> {
    Ok(std::fs::remove_file("absent")?) //~ tidy
}

fn main() {
    for text in ["a", "b", "c"] {
        if let Err(error) = number(text) { //~ logged
            eprintln!("skipping {text}: {error}");
        }
    }
    if let Err(error) = flag("maybe") { //~ handled
        std::hint::black_box(error.clone());
    }
    let _ = tidy(); //~ dropped
    println!("done");
    std::process::exit(std::env::args().nth(1).map_or(0, |code| code.len() as i32));
}
"#;
const LOGGED: &[&str] = &["number", "logged"];
const ALL: &[&str] = &["number", "logged", "flag", "handled", "tidy", "dropped"];

fn project(main: &str) -> Project {
    let project = Project::failing("");
    project.write("src/main.rs", main);
    project
}

#[test]
fn a_logged_path_is_printed_at_once_and_then_counted() {
    let project = project(SERVICE);
    let ran = project
        .run("--strict run -q")
        .exits(0)
        .says("ParseIntError, printed or logged")
        .says("3 errors took the path from app::number")
        .never_says("inferred");
    project.assert_hops(&ran.stderr, LOGGED);
    assert_eq!(ran.stdout, "done\n");
    assert_eq!(ran.stderr.matches("error trace").count(), 1);
    let places = ["skipping a", "error trace", "skipping b"].map(|text| ran.stderr.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{}", ran.stderr);
}

#[test]
fn a_default_that_is_printed_in_an_errors_place_is_no_logged_error() {
    let main =
        "fn main() { let port = \"x\".parse::<u8>(); println!(\"{}\", port.unwrap_or(80)); }";
    let ran = project(main).run("run -q").exits(0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("80\n", ""));
}

#[test]
fn the_level_comes_from_the_option_or_else_the_variable() {
    let project = project(SERVICE);
    for (option, variable, expected) in [
        ("--report=uncaught", None, &[][..]),
        ("--report=all", None, ALL),
        ("", Some("all"), ALL),
        ("--report logged", Some("uncaught"), LOGGED),
    ] {
        let mut command = project.command(&format!("{option} run -q"));
        let ran = Ran::of(command.envs(variable.map(|level| ("SMARTCATCH_REPORT", level))));
        project.assert_hops(&ran.exits(0).stderr, expected);
    }
}

#[test]
fn a_bad_level_gets_the_list_of_levels() {
    let project = project(SERVICE);
    let refused = project.run("--report=some run").exits(2);
    assert_eq!(refused.says("uncaught, logged, all").stdout, "");

    let warned = Ran::of(project.command("run -q").env("SMARTCATCH_REPORT", "some")).exits(0);
    assert_eq!(warned.stderr.matches("uncaught, logged and all").count(), 1);
    assert_eq!(warned.stdout, "done\n");
}

#[test]
fn a_built_program_is_quiet_until_it_fails_or_is_asked() {
    let project = project(SERVICE);
    project.run("--strict build").exits(0);
    let program = || {
        let mut command = Command::new(project.path("target/smartcatch/debug/app"));
        command.env_clear();
        command
    };
    Ran::of(&mut program()).exits(0).never_says("smartcatch");

    let asked = Ran::of(program().env("SMARTCATCH_REPORT", "logged")).exits(0);
    project.assert_hops(&asked.stderr, LOGGED);

    let failed = Ran::of(program().arg("xx"))
        .exits(2)
        .says("printed before the program failed")
        .says("1 error was dropped on purpose; --report=all")
        .never_says("may be unrelated");
    project.assert_hops(&failed.stderr, LOGGED);
}

#[test]
fn a_program_that_a_test_starts_reports_only_if_the_test_fails() {
    let project = Project::failing("");
    let tests = r#"
        fn output() -> std::process::Output {
            std::process::Command::new(env!("CARGO_BIN_EXE_app")).env_clear().output().unwrap()
        }
        #[test]
        fn passes() {
            assert_eq!(output().stderr, b"Error: ParseIntError { kind: InvalidDigit }\n");
        }
        #[test]
        fn fails() {
            assert!(output().status.success());
        }"#;
    project.write("tests/cli.rs", tests);
    let passed = project.run("--strict test --test cli passes").exits(0);
    project.assert_hops(&(passed.stdout + &passed.stderr), &[]);
    let failed = project.run("--strict test --test cli fails").exits(101);
    project.assert_hops(&failed.stdout, &["port", "main"]);
    assert!(failed.stdout.contains("a program that this test started"));
    assert!(!project.path("target/smartcatch/running-tests").exists());
}

#[test]
fn an_untraced_dependency_is_named_with_its_option() {
    let project = Project::failing(
        "[dependencies]\nfar-away = { path = 'far' }\n[workspace]\nexclude = ['far']",
    );
    project.package("far", "far-away", "");
    project.write(
        "far/src/lib.rs",
        "\npub fn f() -> Result<(), u8> {\n    Err(1) //~ far\n}\n",
    );
    project.write(
        "src/main.rs",
        "\nfn main() -> Result<(), u8> {\n    far_away::f()?; //~ main\n    Ok(())\n}\n",
    );
    project.run("run -q").exits(1).says("--deps=far-away");
    let ran = project.run("--deps=far-away run -q").exits(1);
    project.assert_hops(&ran.never_says("--deps").stderr, &["far", "main"]);
}

/// Behind a runner, the command cannot tell the program's report by its process id.
#[cfg(unix)]
#[test]
fn a_build_scripts_error_is_not_taken_for_the_programs() {
    let project = project("fn main() { std::process::abort() }");
    let script = r#"
        fn main() -> std::process::ExitCode {
            if let Err(error) = std::fs::read("absent") { //~ script
                std::hint::black_box(error.kind());
            }
            let _ = std::fs::read("absent");
            std::process::ExitCode::SUCCESS
        }"#;
    project.write("build.rs", script);
    project.install_script("runner", "");
    project.write(
        ".cargo/config.toml",
        "[target.'cfg(unix)']\nrunner = './runner'\n",
    );
    let ran = project.run("--strict run -q").never_says("smartcatch:");
    assert!(!ran.status.success());
}
