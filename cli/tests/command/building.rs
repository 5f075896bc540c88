//! The build leaves the project alone, rebuilds only what it must, and follows cargo's settings.

use std::process::Stdio;

use crate::support::{Project, Ran};

const NOTHING: [&str; 0] = [];

#[test]
fn only_what_changed_is_rebuilt() {
    let project = Project::new("options");
    project.plain("build").exits(0);
    let before = project.files();
    assert_eq!(project.run("build").exits(0).compiled(), ["options"]);
    assert_eq!(project.run("build").exits(0).compiled(), NOTHING);
    assert_eq!(project.run("--strict build").exits(0).compiled(), NOTHING);
    assert_eq!(
        project.run("--deps=outside build").exits(0).compiled(),
        ["options", "outside"]
    );
    assert_eq!(project.run("--deps=all build").exits(0).compiled(), NOTHING);
    assert_eq!(project.run("build").exits(0).compiled(), NOTHING);
    assert_eq!(project.plain("build").exits(0).compiled(), NOTHING);
    assert_eq!(project.files(), before);

    project.append("src/generated.rs", "// An edit.\n");
    assert_eq!(project.run("build").exits(0).compiled(), ["options"]);
    project.append(
        "Cargo.toml",
        "[package.metadata.smartcatch]\nexclude = ['generated.rs']\n",
    );
    assert_eq!(project.run("build").exits(0).compiled(), ["options"]);
}

#[test]
fn two_runs_at_once_both_work() {
    let project = Project::new("app");
    let start = || {
        project
            .command("--strict run none")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in [start(), start()] {
        let ran = Ran::from(child.wait_with_output().unwrap()).exits(1);
        project.assert_hops(&ran.stderr, &["parse", "start", "serve", "main"]);
    }
}

#[test]
fn cargos_settings_are_followed() {
    let project = Project::new("app");
    let flags =
        "[build]\nrustflags = ['-Cdebug-assertions=no', '--remap-path-prefix=src=source']\n";
    project.write("from/.cargo/config.toml", flags);
    let run = |words: &str| {
        let line = format!(
            "--strict run --offline --target host-tuple --manifest-path ../Cargo.toml --target-dir out {words}"
        );
        Ran::of(project.command(&line).current_dir(project.path("from")))
    };
    assert_eq!(run("flag").exits(0).stdout, "false\n");
    run("none").exits(1).says("source/port.rs:4:");
    assert!(project.path("from/out/smartcatch").exists() && !project.path("target").exists());
}

#[cfg(unix)]
#[test]
fn the_users_wrapper_gets_the_traced_call() {
    let project = Project::new("app");
    project.install_wrapper("echo \"$@\" >> \"$0.log\"");
    Ran::of(
        project
            .command("--strict build")
            .env_remove("RUSTC_WRAPPER"),
    )
    .exits(0);
    assert!(
        project
            .read("wrapper.log")
            .contains("--extern=__smartcatch=")
    );
}

#[cfg(unix)]
#[test]
fn a_wrapper_on_the_command_line_is_found_as_cargo_finds_it() {
    let project = Project::new("app");
    project.install_wrapper("echo \"$@\" >> \"$0.log\"");
    project.write(".cargo/config.toml", "");
    let mut build = project.command("--strict build --config build.rustc-wrapper='../wrapper'");
    build.current_dir(project.path("src"));
    Ran::of(build.env("RUSTC_WRAPPER", "")).exits(0);
    assert!(!project.path("wrapper.log").exists());
    project.append("src/main.rs", "// An edit.\n");
    Ran::of(build.env_remove("RUSTC_WRAPPER")).exits(0);
    assert!(
        project
            .read("wrapper.log")
            .contains("--extern=__smartcatch=")
    );
}

#[test]
fn an_option_of_ours_among_cargos_is_named_before_any_build() {
    Project::new("app")
        .run("run --release --deps=all")
        .exits(101)
        .says("`--deps` must come before `run`")
        .never_says("Tracing");
}
