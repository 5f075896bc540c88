//! A member's build script is traced, and a build that it starts is not.

use crate::support::{FAILING_HOPS, FAILING_MAIN, Project};

#[test]
fn a_failing_build_script_shows_its_trace() {
    let project = Project::failing("");
    project.write("src/main.rs", "fn main() {}");
    project.write("build.rs", FAILING_MAIN);
    for line in ["--strict build -q", "--strict check -q --target host-tuple"] {
        project.assert_hops(&project.run(line).exits(101).stderr, FAILING_HOPS);
    }
    assert!(project.run("sites").exits(0).stdout.contains("build.rs:3:"));
}

#[test]
fn a_build_that_a_script_starts_is_left_alone() {
    let project = Project::failing("[workspace]\nmembers = ['guest']");
    project.package("guest", "guest", "");
    project.write(
        "guest/src/main.rs",
        "#[cfg(__smartcatch)]\ncompile_error!(\"traced\");\nfn main() {}",
    );
    let script = r#"
        fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            for folder in [out.as_str(), "target/smartcatch/guest"] {
                let mut cargo = std::process::Command::new(env!("CARGO"));
                cargo.args(["build", "-p", "guest", "--target-dir", folder]);
                let output = cargo.output().unwrap();
                assert!(output.status.success());
                assert!(!String::from_utf8_lossy(&output.stderr).contains("smartcatch cannot"));
            }
        }"#;
    project.write("build.rs", script);
    project.assert_hops(&project.run("--strict run").exits(1).stderr, FAILING_HOPS);
}
