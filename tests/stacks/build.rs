//! Builds the C callers, and tells the tests what kind of build this is.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=native");
    println!("cargo::rustc-check-cfg=cfg(supported, frame_pointers, line_tables)");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    if variable("CARGO_CFG_TARGET_OS") != "linux"
        || !["x86_64", "aarch64"].contains(&variable("CARGO_CFG_TARGET_ARCH").as_str())
    {
        return;
    }
    println!("cargo::rustc-cfg=supported");
    // As the scripts in `.ci` spell it.
    if variable("CARGO_ENCODED_RUSTFLAGS").contains("force-frame-pointers=yes") {
        println!("cargo::rustc-cfg=frame_pointers");
    }
    if variable("DEBUG") != "false" {
        println!("cargo::rustc-cfg=line_tables");
    }
    let mut callers = cc::Build::new();
    callers.file("native/callers.c").opt_level(2).debug(false);
    callers
        .inherit_rustflags(false)
        .flag("-fomit-frame-pointer");
    let mut without_tables = callers.clone();
    callers.compile("callers");
    without_tables.define("WITHOUT_TABLES", None);
    without_tables
        .flag("-fno-asynchronous-unwind-tables")
        .flag("-fno-unwind-tables");
    without_tables.compile("callers_without_tables");
}
