//! `install` gives a copy that reports its errors wherever it runs.

use std::process::Command;

use crate::support::{Project, Ran};

/// A tool whose error begins in a dependency that it also uses at build time.
fn tool() -> Project {
    let near = "near = { path = 'near' }";
    let project = Project::failing(&format!(
        "[dependencies]\n{near}\n[build-dependencies]\n{near}"
    ));
    project.package("near", "near", "");
    project.write(
        "near/src/lib.rs",
        "\npub fn f() -> Result<(), ()> {\n    Err(()) //~ near\n}\n",
    );
    project.write("build.rs", "fn main() { assert!(near::f().is_err()) }");
    project.write(
        "src/main.rs",
        "\nfn main() -> Result<(), ()> {\n    near::f()?; //~ main\n    Ok(())\n}\n",
    );
    project
}

fn installed_hops(project: &Project) -> Vec<String> {
    let ran = Ran::of(&mut Command::new(project.path("target/root/bin/app")));
    project.hops(&ran.exits(1).stderr)
}

#[test]
fn a_tool_is_installed_by_path() {
    let project = tool();
    project
        .run("--strict install --path . --root target/root")
        .exits(0);
    assert_eq!(installed_hops(&project), ["main"]);
    project
        .run("--strict --deps=near install --path . --root target/root")
        .exits(0);
    assert_eq!(installed_hops(&project), ["near", "main"]);
    project
        .run("--strict --deps=naer install --path . --root target/root")
        .exits(101)
        .says("`naer`");
    let listed = project.run("--strict install --list --root target/root");
    assert!(listed.exits(0).stdout.contains("app v0.1.0"));
}

#[test]
fn a_tool_is_installed_from_git() {
    let project = tool();
    for line in [
        "init",
        "add .",
        "-c user.name=a -c user.email=a@example.com commit -m a",
    ] {
        let mut git = Command::new("git");
        Ran::of(git.args(line.split(' ')).current_dir(project.path(""))).exits(0);
    }
    let install = |options: &str| {
        let mut command = project.command(&format!(
            "{options} install app --debug --root target/root --git"
        ));
        command.arg(format!("file://{}", project.path("").display()));
        // The checkout goes there. By now the runtime is in its cache, and needs no registry.
        Ran::of(
            command
                .env("CARGO_HOME", project.path("target/home"))
                .env_remove("CARGO_TARGET_DIR"),
        )
    };
    project.run("check").exits(0);
    install("--strict --deps=all").exits(0);
    assert_eq!(installed_hops(&project), ["near", "main"]);
    install("")
        .exits(0)
        .says("already installed")
        .says("smartcatch cannot trace anything");
}
