//! A build that worked still works, and the compiler's messages are the usual ones.

use crate::support::{Project, Ran};

#[test]
fn an_item_that_cannot_be_traced_is_built_as_it_is() {
    let project = Project::new("app");
    let too_deep = "[".repeat(300) + &"]".repeat(300);
    project.append(
        "src/lib.rs",
        &format!("\npub fn deep() -> &'static str {{\n    stringify!({too_deep})\n}}\n"),
    );
    let built = project.run("build --all-targets").exits(0);
    let warning = "warning: smartcatch cannot trace the item at src/lib.rs:12: ";
    assert_eq!(built.stderr.matches(warning).count(), 1, "{}", built.stderr);

    let ran = project.run("run none").exits(1);
    project.assert_hops(&ran.stderr, &["parse", "start", "serve", "main"]);
    project
        .run("--strict build")
        .exits(101)
        .says("error: smartcatch cannot trace the item at src/lib.rs:12: ");
}

#[test]
fn a_crate_is_built_as_it_is_if_no_item_is_to_blame() {
    let project = Project::new("app");
    // Once it has passed through an attribute, a macro may not hide one of the prelude.
    let hiding =
        "\npub fn holder() {\n    #[macro_export]\n    macro_rules! line { () => { 1 } }\n}\n";
    project.append("src/lib.rs", hiding);
    project.append("src/lib.rs", "pub const ONE: u8 = line!();\n");
    let ran = project
        .run("run none")
        .exits(1)
        .says("cannot trace the crate at src/lib.rs: ");
    project.assert_hops(&ran.stderr, &["serve", "main"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let project = Project::new("app");
    project.write("src/unused.rs", "fn half( {");
    project.append("src/lib.rs", "#[cfg(any())]\nmod unused;\n");
    project
        .run("build")
        .exits(0)
        .says("cannot trace src/unused.rs: an unbalanced bracket");
    project.run("--strict build").exits(101);
}

#[test]
fn an_item_with_unknown_syntax_is_named() {
    let project = Project::new("app");
    project.append(
        "src/lib.rs",
        "\n#[cfg(any())]\nfn call(_: Box<FnBox(u8)>) {}\n",
    );
    let warning = "cannot trace the item at src/lib.rs:12: ";
    project.run("build").exits(0).says(warning);
    project.run("sites").exits(0).says(warning);
    project.run("--strict build").exits(101).says(warning);
}

#[test]
fn errors_and_warnings_are_those_of_plain_cargo() {
    let project = Project::new("app");
    let original = project.read("src/port.rs");
    let mistakes = [
        ("use std::fmt;\nfn unused() {}\n", 0),
        (
            "use std::fmt;\npub fn wrong() -> Result<u8, ()> { Ok(\"1\".parse()?) }\n",
            101,
        ),
        ("pub fn half( {\n", 101),
    ];
    for (mistake, code) in mistakes {
        project.write("src/port.rs", original.clone() + mistake);
        let plain = project.plain("check -q").exits(code).says("src/port.rs:");
        assert_eq!(project.run("check -q").exits(code).stderr, plain.stderr);

        let messages = |ran: Ran| -> Vec<String> {
            let lines = ran
                .stdout
                .lines()
                .filter(|line| line.contains("compiler-message"));
            lines.map(str::to_owned).collect()
        };
        project.append("src/port.rs", "\n");
        let line = "check --message-format=json";
        assert_eq!(messages(project.run(line)), messages(project.plain(line)));
    }
}

#[test]
fn a_program_without_std_is_built_as_it_is() {
    let project = Project::new("freestanding");
    project
        .run("build")
        .exits(0)
        .says("warning: smartcatch cannot trace src/lib.rs");
    project.run("--strict build").exits(101).says("`no_std`");
}

#[test]
fn two_rust_dylibs_still_link() {
    let project = Project::new("dylibs");
    let ran = project.run("run").exits(0).says("only one Rust dylib");
    assert_eq!(ran.stdout, "Ok(1) Ok(2)\n");
}
