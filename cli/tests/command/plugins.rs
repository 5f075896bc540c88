//! A traced `cdylib` in a host that is not traced.

use std::process::Command;

use crate::support::{Project, Ran};

/// Its first error comes on a thread that the library has never seen, and that ends before the unloading.
const HOST: &str = r#"
use std::ffi::{c_char, c_int, c_void};

extern "C" {
    fn dlopen(file: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn() -> u32>;
    fn dlclose(library: *mut c_void) -> c_int;
}

fn main() {
    for build in std::env::args().skip(1) {
        std::fs::rename(build, "loaded.so").unwrap();
        let library = unsafe { dlopen(c"./loaded.so".as_ptr(), 2) };
        let edition = unsafe { dlsym(library, c"edition".as_ptr()) }.unwrap();
        let on_new_thread = std::thread::spawn(move || edition()).join().unwrap();
        print!("{on_new_thread}{} ", edition());
        assert_eq!(unsafe { dlclose(library) }, 0);
    }
}
"#;

const PLUGIN: &str = r#"
fn configured() -> std::io::Result<u32> {
    Ok(std::fs::read("absent")?.len() as u32)
}

#[no_mangle]
pub extern "C" fn edition() -> u32 {
    match configured() {
        Ok(edition) => edition,
        Err(_) => DEFAULT,
    }
}
"#;

fn host(project: &Project) -> Command {
    project.write("host.rs", HOST);
    let mut rustc = project.isolated("rustc");
    Ran::of(rustc.args(["--edition=2021", "host.rs"])).exits(0);
    project.isolated(project.path("host"))
}

#[test]
fn a_plugin_that_has_seen_errors_is_unloaded_and_gives_way_to_its_next_build() {
    let project = Project::empty();
    project.package(".", "plugin", "[lib]\ncrate-type = ['cdylib']");
    for edition in ["1", "2"] {
        project.write("src/lib.rs", PLUGIN.replace("DEFAULT", edition));
        project
            .run("--strict build")
            .exits(0)
            .says("Tracing plugin");
        let built = project.path("target/smartcatch/debug/libplugin.so");
        std::fs::copy(built, project.path(edition)).unwrap();
    }
    let mut host = host(&project);
    assert_eq!(Ran::of(host.args(["1", "2"])).exits(0).stdout, "11 22 ");
}

/// The loader fills a thread's block on the first call, with code that uses the upper registers.
#[cfg(target_arch = "x86_64")]
#[test]
fn a_plugin_for_avx512_keeps_its_numbers_across_the_first_look_at_its_thread() {
    if !is_x86_feature_detected!("avx512vl") {
        return;
    }
    let plugin = r#"
        thread_local!(static LARGE: std::cell::Cell<[u8; 4096]> = const { std::cell::Cell::new([0; 4096]) });
        #[no_mangle]
        pub extern "C" fn large() -> usize { LARGE.with(|large| large.as_ptr() as usize) }
        fn small(n: u8) -> Result<u8, u8> { if n > 9 { Err(n) } else { Ok(n) } }
        #[inline(never)]
        fn sum(a: f64, b: f64, c: f64, n: u8) -> Result<f64, u8> { Ok(f64::from(small(n)?) + a + b + c) }
        use std::hint::black_box as hidden;
        #[no_mangle] // smartcatch: skip
        pub extern "C" fn edition() -> u32 { sum(hidden(1.0), hidden(2.0), hidden(3.0), hidden(1)).unwrap() as u32 }
    "#;
    let project = Project::empty();
    project.package(".", "plugin", "[lib]\ncrate-type = ['cdylib']");
    project.write("src/lib.rs", plugin);
    let flags = "build.rustflags = ['-Ctarget-cpu=x86-64-v4']";
    project.write(".cargo/config.toml", flags);
    project.run("--strict build --release").exits(0);
    let mut host = host(&project);
    host.arg("target/smartcatch/release/libplugin.so")
        .env("MALLOC_PERTURB_", "165");
    assert_eq!(Ran::of(&mut host).exits(0).stdout, "77 ");
}
