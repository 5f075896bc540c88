//! The command sees a build through: nothing escapes the wrapper in silence, and nothing waits for it.

use crate::support::{FAILING_HOPS, Project, Ran};

const HOPS: &[&str] = &["parse", "start", "serve", "main"];

#[test]
fn a_cargo_that_drops_the_wrapper_is_found_out() {
    let project = Project::failing("");
    project.install_script(
        "cargo",
        &format!("unset RUSTC_WRAPPER; set -- '{}' \"$@\"", env!("CARGO")),
    );
    let run = |line: &str| Ran::of(project.command(line).env("CARGO", project.path("cargo")));
    project.run("check").exits(0);
    run("run")
        .exits(1)
        .says("warning: smartcatch cannot trace `app`");
    run("--strict build")
        .exits(101)
        .says("error: smartcatch cannot trace `app`");
    // What that cargo left behind is not taken for fresh.
    project.assert_hops(&project.run("--strict run").exits(1).stderr, FAILING_HOPS);
}

#[test]
fn asking_for_a_package_that_is_not_traced_gets_a_warning() {
    let project = Project::new("options");
    project
        .run("build -p outside")
        .exits(0)
        .says("cannot trace `outside`");
    project.run("--strict build -p outside").exits(101);
    project
        .run("--strict --deps=outside build -p outside")
        .exits(0);
}

#[test]
fn a_dependent_starts_on_a_traced_crates_metadata() {
    let project = Project::failing("[dependencies]\nupper = { path = 'upper' }\n[workspace]");
    project.package(
        "upper",
        "upper",
        "[dependencies]\nlower = { path = '../lower' }",
    );
    project.package("lower", "lower", "");
    project.write(
        "upper/src/lib.rs",
        "pub fn f() -> Result<(), ()> { lower::f() }",
    );
    project.write(
        "lower/src/lib.rs",
        "pub fn f() -> Result<(), ()> { Err(()) }",
    );
    // The compiler of `lower` ends only when that of `upper` has started.
    project.install_wrapper(
        r#"case "$CARGO_CRATE_NAME" in
            upper) touch "$0.started";;
            lower) "$@"; for _ in $(seq 300); do [ -e "$0.started" ] && exit; sleep 0.1; done; exit 1;;
        esac"#,
    );
    project.run("--strict build -j2").exits(0);
}

#[test]
fn a_crate_that_fails_after_its_metadata_is_built_as_it_is() {
    let project = Project::new("app");
    project.assert_hops(&project.run("run none").exits(1).stderr, HOPS);
    project.install_wrapper(r#"case "$*" in *lib.rs*__smartcatch=*) "$@"; exit 1;; esac"#);
    project.append("src/lib.rs", "// An edit.\n");
    let ran = project
        .run("run none")
        .exits(1)
        .says("cannot trace the crate at src/lib.rs");
    project.assert_hops(&ran.stderr, &HOPS[2..]);
}
