//! Cargo's configuration holds, wherever it comes from.

use crate::support::{FAILING_HOPS, Project, Ran, repository};

#[test]
fn rustdoc_gets_the_users_flags_and_the_tests_get_none_of_ours() {
    let project = Project::failing("");
    let library = "//! ```\n//! assert!(cfg!(included) && cfg!(given) && app::f().is_err());\n\
        //! assert!(std::env::vars().all(|(name, _)| !name.contains(\"RUSTDOC\")));\n//! ```\n\
        pub fn f() -> Result<(), ()> { Err(()) }\n";
    project.write("src/lib.rs", library);
    project.install_script("wrapper", "echo \"$@\" >> \"$0.log\"");
    project.write(".cargo/config.toml", "include = ['more.toml']");
    let more = "[build]\nrustc-wrapper = './wrapper'\nrustdocflags = ['--cfg=included']";
    project.write(".cargo/more.toml", more);
    let mut line = "test --doc --config build.rustdocflags=['--cfg=given']".to_owned();
    if !project.plain(&line).status.success() {
        line += " --config .cargo/more.toml"; // This cargo is older than `include`.
    }
    let ran = project.run(&format!("--strict {line}")).exits(0);
    assert!(ran.stdout.contains("1 passed"), "{}", ran.stdout);
    assert!(
        project
            .read("wrapper.log")
            .contains("--extern=__smartcatch=")
    );
}

#[test]
fn a_runner_from_any_source_keeps_the_report_at_exit() {
    let project = Project::new("app");
    project.install_script("runner", "\"$@\"; exit");
    let ran = project.run("run --config target.'cfg(unix)'.runner='./runner' none");
    project.assert_hops(&ran.exits(1).stderr, &["parse", "start", "serve", "main"]);
}

#[test]
fn a_build_folder_is_followed_even_if_it_is_the_target_folder() {
    for folder in ["target", "elsewhere"] {
        let project = Project::failing("");
        let setting = format!("--config build.build-dir='{{workspace-root}}/{folder}'");
        let ran = project.run(&format!("--strict run {setting}")).exits(1);
        project.assert_hops(&ran.stderr, FAILING_HOPS);
        assert!(!project.path(folder).join("debug").exists());
        assert!(project.path("target/CACHEDIR.TAG").exists());
    }
}

#[test]
fn offline_needs_no_package_that_the_build_does_not() {
    let project = Project::failing(
        "[dependencies]\nnear = { path = 'near' }\n[dev-dependencies]\nitoa = '1'",
    );
    project.package("near", "near", "");
    project.write(
        "near/src/lib.rs",
        "pub fn f() -> Result<(), ()> {\n    Err(()) //~ near\n}\n",
    );
    project.write(
        "src/main.rs",
        "\nfn main() -> Result<(), ()> {\n    near::f()?; //~ main\n    Ok(())\n}\n",
    );
    std::fs::copy(repository().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    project.run("build").exits(0);
    // A cargo home that knows the registry's packages, and has none of them.
    let home = std::env::var_os("CARGO_HOME")
        .map_or(std::env::home_dir().unwrap().join(".cargo"), Into::into);
    std::fs::create_dir_all(project.path("target/home/registry")).unwrap();
    std::os::unix::fs::symlink(
        home.join("registry/index"),
        project.path("target/home/registry/index"),
    )
    .unwrap();
    std::os::unix::fs::symlink(
        home.join("config.toml"),
        project.path("target/home/config.toml"),
    )
    .unwrap();
    let mut run = project.command("--strict --deps=near run --offline");
    let ran = Ran::of(run.env("CARGO_HOME", project.path("target/home"))).exits(1);
    project.assert_hops(&ran.stderr, &["near", "main"]);
}

#[test]
fn a_vendored_project_gets_its_runtime_without_the_shared_temporary_folder() {
    let project = Project::failing("");
    let vendored = "source.crates-io.replace-with = 'own'\nsource.own.directory = 'vendor'";
    project.write(".cargo/config.toml", vendored);
    project.write("vendor/.keep", "");
    // Cargo would stop at this file, as it would obey one that named a program to run.
    let shared = Project::empty();
    shared.write(".cargo/config.toml", "[");
    let mut run = project.command("--strict run");
    run.env("XDG_CACHE_HOME", project.path("target/cache"))
        .env("TMPDIR", shared.path(""));
    project.assert_hops(&Ran::of(&mut run).exits(1).stderr, FAILING_HOPS);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_target_without_dynamic_libraries_is_traced() {
    let project = Project::failing("");
    let mut run = project.command("--strict run --target host-tuple");
    let ran = Ran::of(run.env("RUSTFLAGS", "-Ctarget-feature=+crt-static")).exits(1);
    project.assert_hops(&ran.stderr, FAILING_HOPS);
}
