//! Which errors get a report, and where it goes.

use std::process::{Command, Stdio};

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
fn an_error_that_is_logged_again_gets_its_new_hops_or_a_whole_record() {
    let main = r#"
        macro_rules! warn { ($message:literal) => { println!("{}", format!($message)) } }
        macro_rules! error { ($($input:tt)*) => { return Err(format!($($input)*)) } }
        fn walk(depth: u32) -> Result<(), String> {
            if depth == 0 {
                return Err("no entry".to_owned()); //~ raise
            }
            if depth > 300 {
                error!("{} is too deep", depth);
            }
            walk(depth - 1).inspect_err(|error| warn!("{error}"))?;
            Ok(())
        }
        fn main() { let _ = walk(300); }"#;
    let project = project(main);
    let ran = project.run("--strict run -q").exits(0);
    project.assert_hops(&ran.stderr, &["raise"]);
    assert_eq!(ran.stderr.matches("printed or logged again").count(), 299);
    assert_eq!(ran.stderr.matches("propagated at").count(), 599);

    let ran = project.run("--strict --report-to=log run -q").exits(0);
    assert_eq!((ran.stdout.lines().count(), &*ran.stderr), (600, ""));
    assert_eq!(ran.stdout.matches("raised at src/main.rs:6:").count(), 300);
    let refused = project.run("--report-to=file run").exits(2);
    refused.says("stderr, log");
}

#[test]
fn errors_that_are_ambiguous_between_other_origins_are_not_counted_together() {
    let main = r#"
        #[derive(Debug)] struct Busy;
        #[derive(Debug)] struct Gone;
        fn fail() -> Result<(), Busy> { Err(Busy) }
        fn refuse() -> Result<(), Busy> { Err(Busy) }
        fn lose() -> Result<(), Gone> { Err(Gone) }
        fn reject() -> Result<(), Gone> { Err(Gone) }
        fn main() {
            let (mut busy, mut gone) = (Vec::new(), Vec::new());
            if let Err(error) = fail() { busy.push(error) }
            if let Err(error) = refuse() { busy.push(error) }
            if let Err(error) = lose() { gone.push(error) }
            if let Err(error) = reject() { gone.push(error) }
            let _ = "x".parse::<u8>();
            println!("{:?} {:?}", busy[0], gone[0]);
        }"#;
    let ran = project(main).run("--strict run -q").exits(0);
    assert_eq!(ran.stderr.matches("ambiguous").count(), 2, "{}", ran.stderr);
    ran.says("app::refuse").says("app::reject");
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
        ("--report=off", Some("all"), &[]),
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
    assert_eq!(refused.says("off, uncaught, logged, all").stdout, "");

    let warned = Ran::of(project.command("run -q").env("SMARTCATCH_REPORT", "some")).exits(0);
    assert_eq!(
        warned
            .stderr
            .matches("off, uncaught, logged and all")
            .count(),
        1
    );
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
        .never_says("dropped on purpose")
        .never_says("may be unrelated");
    project.assert_hops(&failed.stderr, LOGGED);

    Ran::of(program().arg("xx").env("SMARTCATCH_REPORT", "off"))
        .exits(2)
        .never_says("smartcatch");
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
        fn passes_starting_itself() {
            if std::env::args().any(|word| word == "--exact") {
                if let Err(error) = "x".parse::<bool>() { eprint!("{}", error.to_string().len()) }
                return;
            }
            let mut own = std::process::Command::new(std::env::current_exe().unwrap());
            let child = own.args(["--exact", "passes_starting_itself", "--nocapture"]).output();
            assert!(child.unwrap().stderr.iter().all(u8::is_ascii_digit));
        }
        #[test]
        #[cfg(target_os = "linux")]
        fn passes_with_a_copy_behind_a_shell() {
            let script = "/bin/cp \"$0\" copy && ./copy; exit";
            let mut shell = std::process::Command::new("/bin/sh");
            let copy = shell.args(["-c", script, env!("CARGO_BIN_EXE_app")]).env_clear().output();
            assert_eq!(copy.unwrap().stderr, output().stderr);
        }
        #[test]
        fn waits() {
            std::fs::write("started", "").unwrap();
            while std::fs::exists("started").unwrap() {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        }
        #[test]
        fn fails() {
            assert!(output().status.success());
        }
        #[test]
        fn breaks_in_a_pipeline() {
            let words = ["-c", "\"$0\" | cat", env!("CARGO_BIN_EXE_app")];
            let shell = std::process::Command::new("/bin/sh").args(words).output();
            assert!(!shell.unwrap().stdout.is_empty());
        }"#;
    project.write("tests/cli.rs", tests);
    let passed = project.run("--strict test --test cli passes").exits(0);
    project.assert_hops(&(passed.stdout + &passed.stderr), &[]);
    let failed = project.run("--strict test --test cli fails").exits(101);
    project.assert_hops(&failed.stdout, &["port", "main"]);
    assert!(failed.stdout.contains("a program that this test started"));
    assert!(!project.path("target/smartcatch/running-tests").exists());
    if cfg!(target_os = "linux") {
        let failed = project.run("--strict test --test cli pipeline").exits(101);
        project.assert_hops(&failed.stdout, &["port", "main"]);
    }

    let mut tests = project.command("--strict test -q --test cli waits");
    let mut tests = tests.stdout(Stdio::null()).spawn().unwrap();
    while !project.path("started").exists() {
        assert_eq!(tests.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let mut program = Command::new(project.path("target/smartcatch/debug/app"));
    let by_hand = Ran::of(program.env("USER", "ann"));
    std::fs::remove_file(project.path("started")).unwrap();
    assert!(tests.wait().unwrap().success());
    project.assert_hops(&by_hand.stderr, &["port", "main"]);
}

#[cfg(unix)]
#[test]
fn a_report_neither_waits_for_standard_error_nor_lands_in_its_successor() {
    let main = r#"
        unsafe extern "C" { safe fn close(_: i32) -> i32; safe fn alarm(_: u32) -> u32; }
        fn main() {
            alarm(60);
            let held = std::io::stderr().lock();
            let worker = || if let Err(error) = "x".parse::<u8>() { println!("{error}") };
            std::thread::spawn(worker).join().unwrap();
            drop(held);
            close(2);
            let _data = std::fs::File::create("data").unwrap();
            if let Err(error) = "x".parse::<bool>() { println!("{error}") }
        }"#;
    let project = project(main);
    project
        .run("--strict run -q")
        .exits(0)
        .says("ParseIntError, printed");
    assert_eq!(std::fs::read_to_string(project.path("data")).unwrap(), "");
}

#[test]
fn a_write_is_logging_only_if_it_goes_to_a_stream() {
    let main = r#"
        use std::io::Write;
        fn describe(into: &mut impl Write) {
            if let Err(error) = "x".parse::<bool>() { write!(into, "{error}").unwrap() }
        }
        fn main() {
            describe(&mut Vec::new());
            let mut out = std::io::BufWriter::new(std::io::stdout().lock());
            if let Err(error) = "x".parse::<u8>() { writeln!(out, "{error}").unwrap() }
            if let Err(error) = "x".parse::<f32>() { writeln!(std::io::stderr(), "{error}").unwrap() }
        }"#;
    let ran = project(main).run("--strict run -q").exits(0);
    ran.says("ParseIntError, printed")
        .says("ParseFloatError, printed")
        .never_says("ParseBoolError");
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

#[test]
fn a_failure_with_no_error_of_its_own_names_those_that_came_before() {
    let main = r#"
        struct Broken;
        impl std::fmt::Display for Broken {
            fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { Err(std::fmt::Error) }
        }
        fn receipt(path: &str) -> String { std::fs::read_to_string(path).unwrap_or_default() }
        fn main() {
            assert!(receipt("absent").is_empty());
            match std::env::args().nth(1) {
                Some(_) => drop(Broken.to_string()),
                None => std::process::exit(3),
            }
        }
        #[test]
        fn is_paid() {
            assert!("expected".parse::<u8>().is_err());
            assert_eq!(receipt("absent"), "paid");
        }"#;
    let project = project(main);
    (project.run("--strict run -q").exits(3)).says("1 error was dropped on purpose; --report=all");
    (project.run("--strict run -q -- format").exits(101))
        .says("std::fmt::Error, on which formatting panicked")
        .says("raised at src/main.rs:4:")
        .never_says("dropped on purpose");
    let test = project.run("--strict test -q").exits(101);
    let earlier = Vec::from_iter(test.stdout.lines().filter(|line| line.contains("earlier:")));
    assert_eq!(
        earlier,
        ["  earlier: std::io::Error from src/main.rs:6:44, path: \"absent\""]
    );
}
