//! What nightly cargo is about to make the default. These tests need a nightly toolchain.

use crate::support::{FAILING_HOPS, Project, Ran, kept, repository};

/// The new layout, and metadata in files of its own under both names of that setting.
pub const NEXT: [(&str, &str); 3] = [
    ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true"),
    ("CARGO_UNSTABLE_NO_EMBED_METADATA", "true"),
    ("CARGO_UNSTABLE_EMBED_METADATA", "false"),
];

#[test]
fn the_cached_runtime_works_from_another_folder() {
    let (project, elsewhere) = (Project::failing(""), Project::failing(""));
    let Some(mut run) = elsewhere.nightly("--strict run -m") else {
        return;
    };
    let ran = Ran::of(run.arg(project.path("Cargo.toml")).envs(NEXT)).exits(1);
    project.assert_hops(&ran.stderr, FAILING_HOPS);
}

#[test]
fn the_projects_own_runtime_reaches_crates_that_do_not_depend_on_it() {
    let project = Project::new("annotated");
    let Some(mut run) = project.nightly("--strict run --features logs marked") else {
        return;
    };
    let runtime = format!("{:?}", repository().join("runtime"));
    project.write(
        "Cargo.toml",
        project
            .read("Cargo.toml")
            .replace("\"../../../runtime\"", &runtime),
    );
    std::fs::copy(repository().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    let ran = Ran::of(run.envs(NEXT).env("CARGO_TARGET_DIR", kept("next"))).exits(0);
    project.assert_hops(&ran.stdout, &["plain", "marked"]);
}
