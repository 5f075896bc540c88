//! The runtime under another name, without `std`, and in another crate's macro.

use smartcatch_tests::compile::{RUNTIME, build_runtime, output_of, rustc};

fn source(text: &str) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("source.rs");
    std::fs::write(&file, text).unwrap();
    (folder, file)
}

#[test]
fn a_renamed_dependency_works_with_and_without_the_crate_argument() {
    let (_folder, file) = source(
        "mod facade { pub use renamed as inner; }
        #[renamed::smartcatch(crate = crate::facade::inner)]
        fn low() -> Result<u8, u8> { Err(1) }
        #[renamed::smartcatch]
        fn mid() -> Result<u8, u8> { #[renamed::skip] let n = low()?; Ok(n) }
        #[renamed::smartcatch]
        fn main() {
            if let Err(e) = mid() {
                renamed::trace_of(&e).hops().iter().for_each(|hop| print!(\"{} \", hop.line()));
            }
        }",
    );
    assert_eq!(
        output_of(rustc(&file, "renamed", &RUNTIME)).unwrap(),
        "3 8 "
    );
}

#[test]
fn a_no_std_library_carries_the_attribute_with_and_without_the_feature() {
    let (folder, file) = source(
        "#![no_std]
        #[smartcatch::smartcatch(filter = 0u8)]
        pub fn double(input: Result<u8, u8>) -> Result<u8, u8> {
            #[smartcatch::skip]
            let n = input?;
            n.checked_mul(2).ok_or(n)
        }",
    );
    let without_std = build_runtime(&["--no-default-features"]);
    for (runtime, is_traced) in [(&without_std, false), (&*RUNTIME, true)] {
        let code = folder.path().join("code.mir");
        let (built, _, complaint) = crate::run(
            rustc(&file, "smartcatch", runtime)
                .args(["--crate-type=lib", "--emit=mir", "-o"])
                .arg(&code),
        );
        assert!(built.status.success(), "{complaint}");
        assert_eq!(
            std::fs::read_to_string(code)
                .unwrap()
                .contains("smartcatch"),
            is_traced
        );
    }
}

#[test]
fn crlf_a_byte_order_mark_and_other_scripts_give_the_same_places() {
    let text = "#[smartcatch::smartcatch]\nfn größe() -> Result<u8, u8> {\n    let 値 = 1; Err(値)\n}\n\
        #[smartcatch::smartcatch]\nfn main() {\n    if let Err(e) = größe() {\n        let t = smartcatch::trace_of(&e);\n        \
        let h = &t.hops()[0];\n        print!(\"{}:{} {} {}\", h.line(), h.column(), h.function(), t.is_certain());\n    }\n}\n";
    for text in [
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ] {
        let (_folder, file) = source(&text);
        let mut rustc = rustc(&file, "smartcatch", &RUNTIME);
        rustc.arg("--crate-name=app");
        assert_eq!(output_of(rustc).unwrap(), "3:16 app::größe true");
    }
}

/// As pin-project-lite does for a pinned `drop`.
#[test]
fn a_mut_that_another_crates_macro_puts_in_place_draws_no_warning() {
    let (folder, file) = source(
        "#[macro_export]
        macro_rules! define {
            ($($name:ident)+, $value:expr) => {
                #[smartcatch::smartcatch]
                fn made($($name)+: u8) -> u8 { $value }
            };
        }",
    );
    let library = folder.path().join("libdefining.rlib");
    let mut build = rustc(&file, "smartcatch", &RUNTIME);
    let (built, _, complaint) = crate::run(build.arg("--crate-type=lib").arg("-o").arg(&library));
    assert!(built.status.success(), "{complaint}");

    let program = folder.path().join("program.rs");
    let text = "defining::define!(mut this, this); fn main() { print!(\"{}\", made(1)); }";
    std::fs::write(&program, text).unwrap();
    let mut rustc = rustc(&program, "smartcatch", &RUNTIME);
    rustc.arg(format!("--extern=defining={}", library.display()));
    assert_eq!(output_of(rustc).unwrap(), "1");
}

#[test]
fn coverage_counts_the_lines_of_closures_without_braces() {
    let (folder, file) = source(
        "#[smartcatch::smartcatch]
        pub fn length(text: &str) -> Result<u8, String> {
            let parse = |text: &str|
                match text.parse::<u8>() { // counted
                    Ok(0) => Err(None), // counted
                    other => other.map_err(Some), // counted
                };
            parse(text).or_else(|_|
                parse(text.trim()) // counted
            ).map_err(|error|
                format!(\"{error:?}\") // counted
            )
        }",
    );
    let code = folder.path().join("code.mir");
    let mut rustc = rustc(&file, "smartcatch", &RUNTIME);
    rustc.args(["--crate-type=lib", "-Cinstrument-coverage", "--emit=mir"]);
    let (built, _, complaint) = crate::run(rustc.arg("-o").arg(&code));
    assert!(built.status.success(), "{complaint}");

    let code = std::fs::read_to_string(code).unwrap();
    let regions = Vec::from_iter(code.lines().filter(|line| line.contains("coverage Code")));
    let text = std::fs::read_to_string(file).unwrap();
    for (number, line) in (1..).zip(text.lines()) {
        let place = format!("source.rs:{number}:");
        let is_counted = regions.iter().any(|region| region.contains(&place));
        assert!(
            is_counted || !line.ends_with("// counted"),
            "{line}\n{regions:#?}"
        );
    }
}
