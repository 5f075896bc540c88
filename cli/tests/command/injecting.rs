//! What the options and Cargo.toml put into the attribute and the program's environment.

use crate::support::{Project, Ran};

/// Keeps the root of the last crate that was traced, as the compiler gets it.
const KEEP_ROOT: &str =
    r#"for word; do case "$word" in */shadows/*.rs) cp "$word" "$0.rs";; esac; done"#;

#[test]
fn values_follow_the_command_and_rebuild_only_traced_crates() {
    let project = Project::new("options");
    project.install_wrapper(KEEP_ROOT);
    project.append(
        "Cargo.toml",
        "[package.metadata.smartcatch]\nsecrets = ['pin', 'a\"b']\n",
    );
    project.run("build").exits(0);
    assert!(
        project
            .read("wrapper.rs")
            .contains(r#"(secret="a\"b",secret="pin",crate="#)
    );
    for (line, has_values) in [
        ("run", true),
        ("build", false),
        ("--values build", true),
        ("run --no-values", false),
    ] {
        project.append("src/main.rs", "// An edit.\n");
        assert_eq!(project.run(line).compiled(), ["options"], "{line}");
        assert_eq!(project.read("wrapper.rs").contains("(values,"), has_values);
    }
    assert!(project.path("target/smartcatch/debug/options").exists());
}

#[test]
fn only_a_program_has_an_entry_point() {
    let project = Project::failing("[[test]]\nname = 'own'\nharness = false");
    project.install_wrapper(KEEP_ROOT);
    for file in [
        "src/lib.rs",
        "src/main.rs",
        "tests/own.rs",
        "examples/shown.rs",
    ] {
        project.write(
            file,
            "mod a { pub fn main() {} }\npub fn main() { a::main() }\n",
        );
    }
    for (line, has_entry) in [
        ("build --lib", false),
        ("build --bin app", true),
        ("test --bin app", false),
        ("test --test own", true),
        ("build --example shown", true),
    ] {
        project.run(&format!("--strict {line} -j1")).exits(0);
        let root = project.read("wrapper.rs");
        assert_eq!(
            root.matches("__entry").count(),
            usize::from(has_entry),
            "{line}"
        );
        assert_eq!(
            root.find("__entry") > root.find("a { "),
            has_entry,
            "{root}"
        );
    }
}

#[test]
fn the_level_of_reports_reaches_the_program() {
    let project = Project::failing("");
    let main = r#"fn main() { print!("{}", std::env::var("SMARTCATCH_REPORT").unwrap()) }"#;
    project.write("src/main.rs", main);
    assert_eq!(project.run("run").exits(0).stdout, "logged");
    for (line, level) in [
        ("run", "uncaught"),
        ("--report all run", "all"),
        ("run --report=logged", "logged"),
    ] {
        let ran = Ran::of(project.command(line).env("SMARTCATCH_REPORT", "uncaught"));
        assert_eq!(ran.exits(0).stdout, level);
    }
    project
        .run("--report=some run")
        .exits(2)
        .says("uncaught, logged, all");
}
