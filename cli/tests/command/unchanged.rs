//! What builds and runs under cargo does the same under the command.

use crate::support::{FAILING_HOPS, Project, Ran};

#[test]
fn columns_are_true_where_an_attribute_has_no_room() {
    let project = Project::failing("");
    project.write(
        "src/main.rs",
        "fn main() -> Result<(), ()> { println!(\"{} {}\", column!(), a::b::C); let unused = a::b::f()?; Ok(()) }\nmod a;\n",
    );
    project.write(
        "src/a.rs",
        "//! Docs.\n#[allow(dead_code)] pub mod b { /** é */ pub fn f() -> Result<(), ()> { println!(\"{}\", std::panic::Location::caller()); Err(())? } pub const C: u32 = column!(); }",
    );
    let plain = project.plain("run -q").exits(1).says("unused variable");
    let traced = project.run("--strict run -q").exits(1);
    assert_eq!(traced.stdout, plain.stdout);
    let warning = &plain.stderr[..plain.stderr.find("Error: ").unwrap()];
    (traced.says(warning).says("src/a.rs:2:128 ")).says("src/main.rs:1:92 ");
}

#[test]
fn columns_are_true_on_a_very_long_line() {
    let project = Project::failing("");
    let filler = format!("/* {} */", "é".repeat(3000));
    let line = format!(
        "{filler} fn a() -> Result<(), ()> {{ b()?; Ok(()) }} {filler} fn b() -> Result<(), ()> {{ /* é */ Err(()) }}"
    );
    let main = "fn main() -> Result<(), ()> {\n    a()?;\n    Ok(())\n}";
    project.write("src/main.rs", format!("\n{line}\n{main}\n"));
    let column = |text: &str| line[..line.find(text).unwrap()].chars().count() + 1;
    (project.run("--strict run").exits(1))
        .says(&format!("src/main.rs:2:{} ", column("Err(())")))
        .says(&format!("src/main.rs:2:{} ", column("?")))
        .says("src/main.rs:4:8 ");
}

#[test]
fn an_item_is_still_traced_if_its_columns_cannot_be_kept() {
    let project = Project::failing("");
    // A macro that comes out of another may not hide one of the prelude.
    project.append(
        "src/main.rs",
        "macro_rules! assert { () => { fn f() {} } } assert!(); const _: fn() = f;\n",
    );
    let ran = project.run("--strict run").exits(1);
    project.assert_hops(&ran.stderr, FAILING_HOPS);
}

#[test]
fn the_recursion_limit_makes_room_for_our_wrappers() {
    let project = Project::failing("");
    const DEPTH: usize = 20;
    let mut library = "pub async fn f0() -> Result<(), ()> { Err(()) }\n".to_owned();
    for level in 1..=DEPTH {
        let callee = level - 1;
        library += &format!(
            "pub async fn f{level}() -> Result<(), ()> {{ Box::pin(f{callee}()).await }}\n"
        );
    }
    project.write("src/lib.rs", library);
    let user = format!("\nfn main() {{ let _: Box<dyn Send> = Box::new(app::f{DEPTH}()); }}\n");
    project.write("src/main.rs", user);
    project.plain("check").exits(0);
    project.run("--strict check").exits(0);
}

#[test]
fn stacks_make_room_for_larger_frames() {
    let project = Project::failing("");
    project.write(
        "src/main.rs",
        "
fn skip(text: &str, depth: usize) -> Result<usize, u8> {
    if depth == 0 { Err(1) } else { skip(text, depth - 1) }
}

fn main() {
    let depth = |bytes: usize| bytes / 160;
    assert_eq!(skip(\"\", depth(8 << 20)), Err(1));
    let thread = std::thread::spawn(move || skip(\"\", depth(20_000_000)));
    assert_eq!(thread.join().unwrap(), Err(1));
}
",
    );
    project.write(".cargo/config.toml", "env.RUST_MIN_STACK = '20000000'");
    project.plain("run").exits(0);
    project.run("--strict run").exits(0);
}

#[test]
fn no_temporary_folder_is_needed() {
    let project = Project::failing("");
    let mut run = project.command("--strict run");
    let ran = Ran::of(run.env("TMPDIR", project.path("absent"))).exits(1);
    project.assert_hops(&ran.stderr, FAILING_HOPS);
}

#[test]
fn a_macro_is_not_said_to_be_traced() {
    let project = Project::failing("[workspace]\n[dependencies]\nderive.path = 'derive'");
    project.package("derive", "derive", "[lib]\nproc-macro = true");
    project.write("derive/src/lib.rs", "");
    let checked = project.run("--deps=derive check").exits(0);
    (checked.says("Tracing app\n")).says("cannot trace `derive`: it runs only while");
}

#[cfg(target_os = "linux")]
#[test]
fn code_is_compiled_for_an_executable_unless_a_shared_library_links_it() {
    let project = Project::failing("");
    project.install_wrapper("case \"$*\" in *__smartcatch=*) echo \"$@\" > \"$0.log\";; esac");
    let library = "\npub fn read() -> std::io::Result<u8> { Ok(std::fs::read(\"a\")?[0]) }\n";
    project.write("src/lib.rs", library);
    project.run("--strict build --lib").exits(0);
    assert!(project.read("wrapper.log").contains("relocation-model=pie"));

    project.append(
        "Cargo.toml",
        "[[example]]\nname = 'plugin'\ncrate-type = ['cdylib']\n",
    );
    project.write(
        "examples/plugin.rs",
        "#[no_mangle]\npub extern \"C\" fn start() -> bool { app::read().is_ok() }\n",
    );
    project.run("--strict build --examples").exits(0);
    assert!(!project.read("wrapper.log").contains("relocation-model"));
}
