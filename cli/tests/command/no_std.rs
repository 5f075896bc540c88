//! The runtime brings in `std`, which must change no result and break no build.

use crate::support::{FAILING_HOPS, Project};

const APPROXIMATE: &str = "#![no_std]
pub trait Approximate { fn sqrt(self) -> f32; }
impl Approximate for f32 { fn sqrt(self) -> f32 { 1.5 } }
";

#[test]
fn a_trait_method_is_not_replaced_by_one_of_std() {
    let project = Project::failing("[dependencies]\nuser = { path = 'user' }\n[workspace]");
    project.package(
        "user",
        "user",
        "[dependencies]\nmath = { path = '../math' }",
    );
    project.package("math", "math", "");
    project.write("math/src/lib.rs", APPROXIMATE);
    let user = "#![no_std]\nuse math::Approximate;\npub fn root(x: f32) -> f32 { x.sqrt() }\n";
    project.write("user/src/lib.rs", user);
    project.write(
        "src/main.rs",
        "fn main() { print!(\"{}\", user::root(2.0)) }",
    );
    // With no errors in them, nothing is lost.
    assert_eq!(project.run("--strict run").exits(0).stdout, "1.5");

    project.append(
        "math/src/lib.rs",
        "pub fn f() -> Result<(), ()> { Err(()) }",
    );
    let ran = project
        .run("run")
        .exits(0)
        .says("cannot trace `user` or what it links");
    assert_eq!(ran.says("`sqrt`").stdout, "1.5");
    project.run("--strict run").exits(101);

    project
        .run("install --debug --path . --root target/root")
        .exits(0)
        .says("math/src/lib.rs: it is `no_std`");
    let installed = std::process::Command::new(project.path("target/root/bin/app")).output();
    assert_eq!(installed.unwrap().stdout, b"1.5");
}

#[test]
fn the_features_of_this_build_decide_whether_a_program_has_std() {
    let project = Project::new("freestanding");
    project.append(
        "Cargo.toml",
        "[features]\ndefault = ['fast']\nfast = []\nstd = []\n",
    );
    let source = project
        .read("src/lib.rs")
        .replace("#![no_std]", "#![cfg_attr(not(feature = \"std\"), no_std)]")
        .replace(
            "#[panic_handler]",
            "#[cfg(not(feature = \"std\"))]\n#[panic_handler]",
        );
    project.write("src/lib.rs", source);
    project
        .run("build")
        .exits(0)
        .says("it is a `no_std` program");
    project
        .run("--strict build -F std")
        .exits(0)
        .says("Tracing");
    project
        .run("--strict build -p shared")
        .exits(0)
        .says("Tracing");
}

#[test]
fn a_no_std_target_matters_only_if_it_is_built_without_std() {
    let project = Project::failing("");
    project.write("tests/bare.rs", "#![no_std]\n#[test]\nfn builds() {}\n");
    project.write("examples/bare.rs", "#![no_std]\n#![no_main]\n");
    project.assert_hops(&project.run("--strict run").exits(1).stderr, FAILING_HOPS);
    project.run("--strict test --test bare").exits(0);
}
