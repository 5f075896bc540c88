//! Comments and Cargo.toml choose what is traced.

use crate::support::Project;

fn configured(table: &str, keys: &str) -> Project {
    let project = Project::new("options");
    project.append(
        "Cargo.toml",
        &format!("[{table}.metadata.smartcatch]\n{keys}\n"),
    );
    project
}

#[test]
fn a_comment_skips_an_item_a_statement_or_an_arm() {
    let project = Project::new("options");
    let ran = project
        .run("--strict run skips")
        .exits(1)
        .never_says("warning");
    project.assert_hops(&ran.stderr, &["generated", "kept", "main"]);

    project.append("src/generated.rs", "// smartcatch: skip\n");
    project
        .run("check")
        .exits(0)
        .says("the comment at src/generated.rs:4 has no effect");
}

#[test]
fn deps_and_exclude_come_from_either_table() {
    for table in ["package", "workspace"] {
        let project = configured(table, "deps = ['outside']\nexclude = ['src/gen*.rs']");
        let ran = project.run("--strict run").exits(1);
        project.assert_hops(&ran.stderr, &["outside", "direct", "main"]);
    }
}

#[test]
fn a_filter_holds_in_every_crate_that_can_name_its_type() {
    for filter in [
        "outside::Error::Backtrack",
        "|e: &outside::Error| matches!(e, outside::Error::Backtrack)",
    ] {
        let project = configured(
            "package",
            &format!("deps = ['outside']\nfilter = '{filter}'"),
        );
        project.assert_hops(&project.run("--strict run").exits(1).stderr, &[]);
        let fatal = project.run("--strict run fatal").exits(1);
        project.assert_hops(&fatal.stderr, &["outside", "generated", "direct", "main"]);
    }
}

#[test]
fn mistakes_are_named() {
    for (keys, message) in [
        ("exlude = []", "unknown key `exlude`"),
        ("exclude = ['a[']", "bad glob `a[`"),
        ("filter = 'Error::'", "bad filter `Error::`"),
        ("filter = 'Error::Absent'", "bad filter `Error::Absent`"),
        ("deps = ['inside']", "cannot trace `inside`"),
    ] {
        configured("package", keys)
            .run("check")
            .exits(101)
            .says(message);
    }
    Project::new("options")
        .run("--deps=outside,inside check")
        .exits(101)
        .says("cannot trace `inside`");
}
