//! The many ways in which a program prints an error, or fails because of one.

use std::process::Command;

use crate::support::{Project, Ran};

const READ: &str = r#"
#![deny(warnings)]
fn read(path: &str) -> std::io::Result<String> {
    std::fs::read_to_string(path) //~ read
}
"#;

fn project(rest: &str) -> Project {
    let project = Project::failing("");
    project.write("src/main.rs", format!("{READ}{rest}"));
    project
}

#[test]
fn an_error_is_logged_as_text_as_a_field_and_by_the_projects_macros() {
    let project = project(
        r#"
        macro_rules! complain { ($($input:tt)*) => { eprintln!($($input)*) } }
        macro_rules! or_default { ($($input:tt)*) => {{ eprintln!($($input)*); String::new() }} }
        struct Failure { error: std::io::Error }
        fn warn(message: &str) { eprintln!("warning: {message}") }
        fn ignore(_message: &str) {}

        fn main() {
            if let Err(e) = read("a") { warn(&format!("cannot read: {e}")) } //~ text
            if let Err(e) = read("b") { ignore(&e.to_string()) } //~ ignored
            warn("about something else");
            if let Err(e) = read("c") { //~ tested
                let retry = e.kind() == std::io::ErrorKind::Interrupted;
                println!("{retry}");
            }
            for path in ["d"] {
                match read(path) { Ok(_) => {} Err(e) => complain!("{}", e) } //~ looped
            }
            let _text = 0 + match read("e") { Ok(text) => text, Err(e) => or_default!("{e}") }.len(); //~ valued
            let mut failures = Vec::new();
            if let Err(error) = read("f") { failures.push(Failure { error }) } //~ stored
            for failure in &failures { eprintln!("{}", failure.error) }
        }"#,
    );
    let ran = project.run("--strict run -q").exits(0);
    let due = ["text", "looped", "valued", "stored"].map(|handler| ["read", handler]);
    project.assert_hops(&ran.stderr, due.as_flattened());
}

#[test]
fn a_built_program_names_the_error_behind_its_exit_code() {
    let project = project(
        r#"
        use std::process::{ExitCode, exit};
        macro_rules! fatal { ($($input:tt)*) => {{ eprintln!($($input)*); exit(1) }} }

        fn main() -> std::io::Result<ExitCode> {
            let way = std::env::args().nth(1).unwrap();
            if way == "macro" {
                let text = match read("a") { Ok(text) => text, Err(e) => fatal!("{}", e) }; //~ macro
                println!("{text}");
            } else if way == "test" {
                if read("a").is_err() { exit(1) } //~ test
            } else if way == "wildcard" {
                match read("a") { Ok(_) => {} _ => return Ok(ExitCode::FAILURE) } //~ wildcard
            }
            if let Err(e) = read("a") { eprintln!("{e}") } //~ first
            if let Err(e) = read("b") { eprintln!("cannot clean up: {e}") } //~ last
            exit(1)
        }"#,
    );
    project.run("--strict build").exits(0);
    let run = |way| {
        let ran = Ran::of(Command::new(project.path("target/smartcatch/debug/app")).arg(way));
        ran.exits(1).never_says("may be unrelated").stderr
    };
    for way in ["macro", "test", "wildcard"] {
        project.assert_hops(&run(way), &["read", way]);
    }
    project.assert_hops(&run("both"), &["read", "first", "read", "last"]);
}

#[test]
fn a_threads_error_that_was_looked_at_is_not_called_unread() {
    let project = project(
        r#"
        fn main() -> Result<(), ()> {
            let _text = std::thread::spawn(|| read("a")).join().unwrap().unwrap_or_default();
            Err(()) //~ main
        }"#,
    );
    project.assert_hops(&project.run("--strict run -q").exits(1).stderr, &["main"]);
}

#[test]
fn a_failed_assertion_shows_its_error_and_keeps_its_message() {
    let project = project(
        r#"
        fn main() { let _ = read("a"); }
        #[cfg(test)]
        mod tests {
            #[derive(Debug, PartialEq)]
            struct Odd(u8);
            fn even(n: u8) -> Result<u8, Odd> {
                Err(Odd(n + 1)) //~ odd
            }
            #[test]
            fn compared() {
                let result = even(0);
                assert_eq!(result, Ok(0));
            }
            #[test]
            fn named() {
                match even(0) { Ok(_) => {} other => panic!("{other:?}") }
            }
            #[test]
            fn tested() {
                let result = even(6);
                assert!(result.is_ok());
            }
            #[test]
            fn nested() {
                let wrapped = |n| Some(even(n));
                assert!(matches!(wrapped(1), Some(Err(_))));
                assert!(matches!(wrapped(1), Some(Ok(_)) | Some(Err(Odd(2)))));
            }
            #[test]
            #[should_panic(expected = "assertion failed: matches!(even(2), Ok(_))")]
            fn quoted() {
                assert!(matches!(even(2), Ok(_)));
            }
        }"#,
    );
    let output = project.run("--strict test").exits(101).stdout;
    assert_eq!(output.matches("//~ odd").count(), 3, "{output}");
    assert!(output.contains("= dropped app::tests::Odd\n"), "{output}");
    assert!(output.contains("2 passed; 3 failed"), "{output}");
}

#[test]
fn a_test_with_no_harness_shows_the_report_of_the_program_that_it_started() {
    let project = Project::failing("[[test]]\nname = 'own'\nharness = false");
    let test = r#"
        fn main() {
            let program = env!("CARGO_BIN_EXE_app");
            assert!(std::process::Command::new(program).output().unwrap().status.success());
        }"#;
    project.write("tests/own.rs", test);
    let failed = project.run("--strict test --test own").exits(101);
    project.assert_hops(&failed.stderr, &["port", "main"]);
}

#[test]
fn an_own_error_out_of_stds_containers_is_a_guess_and_an_error_is_counted_once() {
    let project = project(
        r#"
        #[derive(Clone, Copy, Debug)]
        enum Fault { Busy, _Down }
        fn refuse(_id: u32) -> Result<(), Fault> { Err(Fault::Busy) }
        fn fetch(id: u32) -> Result<(), Fault> { refuse(id) }
        fn swap(slot: &mut Result<(), Fault>, id: u32) -> Result<(), Fault> { std::mem::replace(slot, fetch(id)) }
        fn main() -> Result<(), Fault> {
            match std::env::args().nth(1).unwrap().as_str() {
                "swapped" => { let mut slot = Ok(()); swap(&mut slot, 333)?; swap(&mut slot, 555) }
                "placeholder" => { let mut all = vec![Err(Fault::Busy); 2]; all[1] = fetch(7); all.into_iter().collect() }
                _ => {
                    let mut errors = Vec::new();
                    for path in ["a", "b"] { if let Err(e) = read(path) { eprintln!("{e}"); errors.push(e) } }
                    for e in errors { eprintln!("{e}") }
                    Ok(())
                }
            }
        }"#,
    );
    let run = |way| project.run(&format!("--strict run -q -- {way}"));
    run("swapped").says("inferred").says("id: missing");
    run("placeholder").says("inferred");
    run("twice").says("2 errors took the path");
}
