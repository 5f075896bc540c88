//! Every path means under the command what it means to plain cargo.

use std::os::unix::fs::symlink;

use crate::support::{FAILING_HOPS, FAILING_MAIN, Project};

#[test]
fn a_linked_module_folder_includes_its_own_neighbours() {
    let project = Project::failing("");
    let module = "pub fn version() -> &'static str { include_str!(\"../VERSION\") }";
    project.write("common/shared/mod.rs", module);
    project.write("common/VERSION", "common");
    project.write("src/VERSION", "app");
    project.write(
        "src/main.rs",
        "mod shared;\nfn main() { print!(\"{}\", shared::version()) }",
    );
    symlink("../common/shared", project.path("src/shared")).unwrap();
    assert_eq!(project.run("--strict run").exits(0).stdout, "common");
    assert_eq!(project.read("common/shared/mod.rs"), module);
}

#[test]
fn a_project_and_its_target_folder_may_be_reached_through_links() {
    let (project, outside) = (Project::new("app"), Project::empty());
    project.append(
        "Cargo.toml",
        "[package.metadata.smartcatch]\nexclude = 'src/port.rs'\n",
    );
    symlink(project.path(""), outside.path("link")).unwrap();
    let ran = outside
        .run("--strict run --manifest-path link/Cargo.toml --target-dir link/src/../target none");
    project.assert_hops(&ran.exits(1).stderr, &["start", "serve", "main"]);
}

#[test]
fn a_file_above_the_package_is_found_by_a_computed_path() {
    let project = Project::empty();
    let workspace = "[workspace]\nresolver = '2'\nmembers = ['app']\npackage.readme = 'README.md'";
    project.write("Cargo.toml", workspace);
    project.write("README.md", "Hello");
    project.package("app", "app", "readme.workspace = true");
    let docs = r#"#![doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]"#;
    project.write("app/src/main.rs", format!("{docs}\n{FAILING_MAIN}"));
    project.assert_hops(&project.run("--strict run").exits(1).stderr, FAILING_HOPS);

    // In a large folder, only what the sources or the variables name is linked.
    (0..300).for_each(|number| project.write(&number.to_string(), ""));
    project.append("app/src/main.rs", "// An edit.\n");
    project.assert_hops(&project.run("--strict run").exits(1).stderr, FAILING_HOPS);
}

#[test]
fn a_narrow_scope_for_remapping_does_not_reveal_the_shadow() {
    let project = Project::failing("");
    project.write(
        "src/main.rs",
        "\nfn main() {\n    let unused = 1;\n    print!(\"{}\", file!());\n}\n",
    );
    for scope in ["object", "debuginfo", "diagnostics"] {
        let flags = format!(
            "build.rustflags = ['--remap-path-prefix=src=source', '--remap-path-scope={scope}']"
        );
        project.write(".cargo/config.toml", flags);
        let plain = project.plain("run -q");
        if plain.status.success() {
            let traced = project.run("--strict run -q").exits(0);
            assert_eq!((traced.stdout, traced.stderr), (plain.stdout, plain.stderr));
        }
    }
}
