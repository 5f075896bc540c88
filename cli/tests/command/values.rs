//! The values of a failed call, and the secrets among them.

use std::process::Command;

use crate::support::{Project, Ran};

/// No value is spelled in the source, which reports quote.
const LOGIN: &str = r#"
fn log_in(_: &str, _: &str, _: u32, _: u16) -> Result<(), ()> {
    Err(())
}

fn main() -> Result<(), ()> {
    let url = format!("db://app:hunter{}@db-{}.example/shop?page=2&token=t{}", 22, 5, 44);
    let password = format!("sesame{}", 33);
    let (pin, port) = (4000 + 711, 5000 + 432);
    log_in(&url, &password, pin, port)?;
    Ok(())
}
"#;

fn project(main: &str) -> Project {
    let project = Project::failing("");
    project.write("src/main.rs", main);
    project
}

#[test]
fn run_shows_values_and_build_does_not_unless_told_otherwise() {
    let project = project(LOGIN);
    project.run("--strict run -q").exits(1).says("= port: 5432");
    let without = project.run("--strict run --no-values -q").exits(1);
    without.says("error trace").never_says("5432");

    let built = |line: &str| {
        project.run(line).exits(0);
        let program = project.path("target/smartcatch/debug/app");
        Ran::of(&mut Command::new(program)).exits(1)
    };
    built("build").says("error trace").never_says("5432");
    built("build --values").says("= port: 5432");
}

#[test]
fn secrets_are_hidden_by_name_in_urls_and_by_configuration() {
    let project = project(LOGIN);
    project
        .run("--strict run -q")
        .says("password: hidden")
        .says("\"db://app:hidden@db-5.example/shop?page=2&token=hidden\"")
        .says("= pin: 4711")
        .never_says("hunter22")
        .never_says("sesame33")
        .never_says("t44");
    project.append(
        "Cargo.toml",
        "[package.metadata.smartcatch]\nsecrets = ['pin']\n",
    );
    project
        .run("--strict run -q")
        .says("= pin: hidden")
        .says("= port: 5432")
        .never_says("4711");
}

#[test]
fn a_replaced_error_keeps_its_type_and_text() {
    let main = r#"
        fn main() -> Result<(), ()> {
            "x".parse::<u8>().map_err(|_| ())?;
            Ok(())
        }"#;
    let ran = project(main).run("--strict run -q").exits(1);
    ran.says("ParseIntError: invalid digit found in string");
}
