//! What has been compiled once, by cargo or by the command, is not compiled again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use fs4::fs_std::FileExt;

use crate::support::{Project, Ran};

const NOTHING: [&str; 0] = [];

/// `app` uses `middle`, which uses `leaf`. That one has a build script. Only tests use `extra`.
fn layered() -> Project {
    let project = Project::failing(
        "[dependencies]\nmiddle.path = 'middle'\n[dev-dependencies]\nextra.path = 'extra'",
    );
    project.write(
        "src/main.rs",
        "\nfn main() -> Result<(), u8> {\n    middle::pass()?; //~ main\n    Ok(())\n}\n",
    );
    let uses_leaf = "[dependencies]\nleaf.path = '../leaf'";
    for name in ["middle", "extra"] {
        project.package(name, name, uses_leaf);
        let library = "\npub fn pass() -> Result<(), u8> {\n    leaf::fail()\n}\n";
        project.write(&format!("{name}/src/lib.rs"), library);
    }
    project.package("leaf", "leaf", "");
    script_writes(&project, "\"const CODE: u8 = 7;\"");
    project.write(
        "leaf/src/lib.rs",
        "include!(concat!(env!(\"OUT_DIR\"), \"/code.rs\"));\n\npub fn fail() -> Result<(), u8> {\n    Err(CODE) //~ leaf\n}\n",
    );
    project
}

fn script_writes(project: &Project, text: &str) {
    let script = format!(
        "fn main() {{ let out = std::env::var(\"OUT_DIR\").unwrap(); std::fs::write(out.clone() + \"/code.rs\", {text}).unwrap() }}"
    );
    project.write("leaf/build.rs", script);
}

fn times(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        found.insert(entry.path(), entry.metadata().unwrap().modified().unwrap());
        if entry.path().is_dir() {
            found.extend(times(&entry.path()));
        }
    }
    found
}

fn has_file_of(project: &Project, name: &str) -> bool {
    let files = times(&project.path("target/smartcatch"));
    (files.keys()).any(|file| file.file_name().unwrap().to_string_lossy().contains(name))
}

/// `cargo` makes the plain command, and `traced` ours.
fn goes_back_and_forth(
    project: &Project,
    cargo: impl Fn(&str) -> Command,
    traced: impl Fn(&str) -> Command,
) {
    let run = |options: &str| Ran::of(&mut traced(&format!("--strict {options} run"))).exits(1);
    Ran::of(&mut cargo("test")).exits(0);
    let before = times(&project.path("target/debug"));

    assert_eq!(run("").says("Error: 7").compiled(), ["app"]);
    assert!(!has_file_of(project, "libextra"));
    let deeper = run("--deps=leaf");
    assert_eq!(deeper.compiled(), ["app", "leaf", "middle"]);
    project.assert_hops(&deeper.stderr, &["leaf", "main"]);
    assert_eq!(run("--no-values").compiled(), ["app"]);

    for (options, hops) in [("--deps=leaf", &["leaf", "main"][..]), ("", &["main"])] {
        let again = run(options);
        assert_eq!(again.compiled(), NOTHING);
        project.assert_hops(&again.stderr, hops);
    }
    assert_eq!(Ran::of(&mut traced("test")).exits(0).compiled(), ["app"]);
    assert_eq!(times(&project.path("target/debug")), before);
    assert_eq!(Ran::of(&mut cargo("test")).exits(0).compiled(), NOTHING);

    // What waits on the shelf is judged as well.
    project.append("middle/src/lib.rs", "// An edit.\n");
    assert_eq!(run("--deps=leaf").compiled(), ["app", "middle"]);
}

#[test]
fn only_traced_packages_are_compiled_and_each_variant_once() {
    let project = layered();
    goes_back_and_forth(
        &project,
        |line| project.cargo(line),
        |line| project.command(line),
    );
}

#[test]
fn the_same_holds_in_the_next_cargos_layout() {
    let project = layered();
    let Some(nightly) = project.nightly("") else {
        return;
    };
    let tool = |name: &str| {
        let mut variables = nightly.get_envs();
        variables.find(|(key, _)| *key == name).unwrap().1.unwrap()
    };
    let next = |mut command: Command| {
        command.envs(["CARGO", "RUSTC"].map(|name| (name, tool(name))));
        command.envs(crate::next_cargo::NEXT);
        command
    };
    let cargo = |line: &str| {
        let mut command = project.isolated(tool("CARGO"));
        command.arg(line);
        next(command)
    };
    goes_back_and_forth(&project, cargo, |line| next(project.command(line)));
}

#[test]
fn a_build_folder_a_target_and_a_profile_are_followed() {
    let project = layered();
    project.write(".cargo/config.toml", "build.build-dir = 'target/apart'");
    let line = "build --release --target host-tuple";
    project.plain(line).exits(0);
    assert_eq!(project.run(line).exits(0).compiled(), ["app"]);
}

#[test]
fn install_reuses_too_but_never_for_a_traced_dependency() {
    let project = Project::failing("[dependencies]\nitoa = '1'");
    project.plain("build --offline").exits(0);
    let install = |options: &str| {
        let line = format!("{options} install --offline --debug --path . --root target/root");
        project.run(&line).exits(0)
    };
    assert_eq!(install("").compiled(), ["app"]);
    assert_eq!(install("--deps=itoa").compiled(), ["app", "itoa"]);
}

#[test]
fn a_running_plain_build_is_left_alone_and_never_mixed_with_ours() {
    let project = layered();
    project.plain("test").exits(0);
    let lock = File::open(project.path("target/debug/.cargo-lock")).unwrap();
    FileExt::lock_exclusive(&lock).unwrap();
    let built = project.run("build").exits(0);
    assert_eq!(built.compiled(), ["app", "leaf", "middle"]);
    FileExt::unlock(&lock).unwrap();
    // The plain `extra` would not fit our `leaf`.
    assert_eq!(project.run("test").exits(0).compiled(), ["app", "extra"]);
}

#[test]
fn a_scripts_output_that_names_the_plain_folder_is_not_copied() {
    let project = layered();
    script_writes(&project, "format!(\"const CODE: u8 = 7; // {out}\")");
    project.plain("build").exits(0);
    let built = project.run("build").exits(0);
    assert_eq!(built.compiled(), ["app", "leaf", "middle"]);
}

#[test]
fn a_plain_copy_gives_way_even_while_the_folder_is_in_use() {
    let project = layered();
    project.plain("build").exits(0);
    project.run("build").exits(0);
    let lock = File::open(project.path("target/smartcatch/.in-use")).unwrap();
    FileExt::lock_shared(&lock).unwrap();
    let ran = project.run("--strict --deps=leaf run").exits(1);
    project.assert_hops(&ran.stderr, &["leaf", "main"]);
    FileExt::unlock(&lock).unwrap();
    project.assert_hops(&project.run("--strict run").exits(1).stderr, &["main"]);
}
