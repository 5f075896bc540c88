//! Tracing reaches every kind of module, crate and file.

use crate::support::{Project, Ran, kept, repository};

#[test]
fn modules_macros_and_editions_are_reached_but_not_libraries_on_the_host() {
    let project = Project::new("reach");
    let ran = project.run("--strict run").exits(1).never_says("warning");
    let path = [
        "bare", "old", "inner", "outer", "local", "moved", "template", "passed", "included", "main",
    ];
    project.assert_hops(&ran.stderr, &path);
    assert_eq!(
        ran.stdout,
        format!(
            "false true false\nbeside {}\n",
            project.read("src/outer.rs")
        )
    );

    let doctests = project.run("--strict test -p old --doc").exits(0);
    assert!(doctests.stdout.contains("1 passed"), "{}", doctests.stdout);
}

#[test]
fn a_crates_own_macro_with_a_known_name_quotes_what_was_written() {
    let project = Project::new("app");
    let quoting = "macro_rules! assert_eq { ($a:expr, $b:expr) => { println!(\"{}\", stringify!($a)) } }\n\
                   \nfn main() { assert_eq!(one().unwrap(), 1); }\n";
    project.write("src/main.rs", quoting);
    assert_eq!(
        project.run("--strict run").exits(0).stdout,
        "one().unwrap()\n"
    );
    let expanded = project.run("expand main").exits(0).stdout;
    assert!(
        expanded.contains("assert_eq!(one().unwrap(), 1)"),
        "{expanded}"
    );
}

#[test]
fn line_endings_marks_and_shebangs_change_nothing() {
    let project = Project::new("app");
    for (name, first_line) in [
        ("src/main.rs", "#!/usr/bin/env rust\n"),
        ("src/port.rs", "// Größe 端口\n"),
    ] {
        project.write(name, first_line.to_owned() + &project.read(name));
    }
    let clean = project.run("--strict run -q none").exits(1);
    project.assert_hops(&clean.stderr, &["parse", "start", "serve", "main"]);
    for name in ["src/main.rs", "src/lib.rs", "src/port.rs"] {
        project.write(
            name,
            format!("\u{feff}{}", project.read(name).replace('\n', "\r\n")),
        );
    }
    assert_eq!(
        project.run("--strict run -q none").exits(1).stderr,
        clean.stderr
    );
}

#[test]
fn a_parse_error_shows_its_way_through_serde_json() {
    let project = Project::new("json");
    std::fs::copy(repository().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    let mut command = project.command("--strict --deps=serde-json run");
    Ran::of(command.env("CARGO_TARGET_DIR", kept("json")))
        .exits(1)
        .says("raised at serde_json-1.")
        .says("(SMARTCATCH_UNFOLD=1 shows them)");
    let ran = Ran::of(command.env("SMARTCATCH_UNFOLD", "1"))
        .exits(1)
        .never_says("SMARTCATCH_UNFOLD")
        .says("has_next_key")
        .says("src/de.rs:")
        .says("src/value/de.rs:");
    project.assert_hops(&ran.stderr, &["main"]);
}

#[test]
fn a_project_that_uses_the_attribute_has_one_runtime() {
    let project = Project::new("annotated");
    let runtime = repository().join("runtime");
    let manifest = project
        .read("Cargo.toml")
        .replace("\"../../../runtime\"", &format!("{runtime:?}"));
    project.write("Cargo.toml", manifest);
    std::fs::copy(repository().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    // With the feature, the project's copy is the runtime. Without, ours is.
    for features in ["", "--features logs"] {
        let run = |case: &str| {
            let mut command = project.command(&format!("--strict run {features} {case}"));
            Ran::of(command.env("CARGO_TARGET_DIR", kept("annotated"))).exits(0)
        };
        project.assert_hops(&run("marked").stdout, &["plain", "marked"]);
        project.assert_hops(&run("loud").stdout, &["filtered"]);
        project.assert_hops(&run("quiet").stdout, &[]);
        project.assert_hops(&run("skipped").never_says("Compiling").stdout, &[]);
    }
}

/// As in rayon.
#[test]
fn a_name_that_two_globs_bring_leaves_neither_unused() {
    let project = Project::new("app");
    for level in ["warn", "deny"] {
        let program = "
            use self::parts::*;
            mod parts {
                pub fn part() -> Result<(), u8> {
                    Err(1)
                }
            }
            struct Whole;
            mod user {
                use super::parts::*;
                use super::*;
                pub fn run() -> Result<(), u8> { let _ = Whole; part() }
            }
            fn main() -> Result<(), u8> { user::run().and(part()) }";
        project.write(
            "src/main.rs",
            format!("#![{level}(unused_imports)]{program}"),
        );
        project
            .run("--strict run")
            .exits(1)
            .never_says("warning")
            .says("in app::user::run");
    }
}
