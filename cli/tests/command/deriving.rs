//! Code that derives generate is traced where `--deps` names their crate.

use crate::support::Project;

/// `Load` reads each field by a local type, with `Err` from a module of its own, as serde does.
/// For an enum it tries each variant. The code of `Deep` is more than the rewriter takes.
const DERIVES: &str = r##"
#![deny(warnings, unreachable_pub, missing_docs)]
//! Derives.
use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

fn code(text: &str) -> TokenStream { text.parse().unwrap() }

fn braces(before: TokenStream, inside: TokenStream) -> TokenStream {
    before.into_iter().chain([Group::new(Delimiter::Brace, inside).into()]).collect()
}

/// Loads.
#[proc_macro_derive(Load)]
pub fn load(input: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(input);
    let [.., keyword, name, TokenTree::Group(body)] = &tokens[..] else { return code("") };
    let mut steps = code("text.is_ascii().then_some(()).ok_or(())?;");
    let members = Vec::from_iter(body.stream());
    for member in members.split(|token| token.to_string() == ",") {
        let (start, kind, end) = match member {
            [.., TokenTree::Group(kind)] => ("if let crate::export::Ok(()) = <", kind.stream(), ">::load(text) { return Ok(()) }"),
            [.., kind] => ("<", kind.clone().into(), ">::load(text)?;"),
            [] => continue,
        };
        steps.extend([code(start), kind, code(end)]);
    }
    steps.extend(code(if keyword.to_string() == "enum" { "crate::export::Err(())" } else { "Ok(())" }));
    let read = braces(code("fn read(text: &str) -> Result<(), ()>"), steps);
    let mut body = braces(code("struct Reader; impl Reader"), read);
    body.extend(code("Reader::read(text)"));
    let load = braces(code("fn load(text: &str) -> Result<(), ()>"), body);
    let item = braces(code(&format!("impl crate::Load for {name}")), load);
    braces(code("const _: () ="), item).into_iter().chain(code(";")).collect()
}

/// Nests.
#[proc_macro_derive(Deep)]
pub fn deep(_input: TokenStream) -> TokenStream {
    code(&format!("const _: &str = stringify!({}{});", "[".repeat(300), "]".repeat(300)))
}
"##;

const MAIN: &str = r#"
#![allow(dead_code)]
#![deny(warnings)]
use kit_derive::Load;

mod export { pub use Result::{Err, Ok}; }
trait Load { fn load(text: &str) -> Result<(), ()>; }
impl Load for String { fn load(_: &str) -> Result<(), ()> { Ok(()) } }
impl Load for u8 {
    fn load(text: &str) -> Result<(), ()> { text.parse::<u8>().map(drop).map_err(drop) }
}

#[derive(Load)] //~ derive
struct Job {
    name: String, //~ name
    /// How often.
    retries: u8, //~ retries
}

#[derive(Load)]
struct Plan {
    job: Job, //~ job
}

// smartcatch: skip
#[derive(Load)]
struct Skipped {
    job: Job, //~ skipped
}

// smartcatch: skip
impl Load for bool { fn load(_: &str) -> Result<(), ()> { Err(()) } }

#[derive(Load)]
struct Numbered { on: bool }

#[derive(Load)]
enum Choice {
    Flag(bool), //~ flag
    Switch(bool), //~ switch
}

fn main() -> Result<(), ()> {
    #[derive(Load)]
    struct Local {
        plan: Plan, //~ plan
    }
    match std::env::args().nth(1).as_deref() {
        Some("skipped") => Skipped::load("x"),
        Some("number") => Numbered::load("x"),
        Some("choice") => Choice::load("x"),
        Some(text) => Job::load(text),
        None => Local::load("x"),
    }
}
"#;

fn project(workspace: &str) -> Project {
    let project = Project::empty();
    let dependencies = "[dependencies]\nkit_derive = { path = 'derive' }";
    project.package(
        ".",
        "app",
        &format!("{dependencies}\n[workspace]\n{workspace}"),
    );
    project.write("src/main.rs", MAIN);
    project.package("derive", "kit_derive", "[lib]\nproc-macro = true");
    project.write("derive/src/lib.rs", DERIVES);
    project
}

#[test]
fn a_hop_in_derived_code_names_its_field() {
    let project = project("exclude = ['derive']");
    let run = |words: &str| {
        let line = format!("--strict --deps=kit_derive run -q {words}");
        project.run(&line).exits(1).never_says("warning")
    };
    let fields = |report: &str| {
        let mut hops = project.hops(report);
        hops.retain(|hop| hop != "derive");
        hops
    };
    let ran = run("").says("in app::Job::read").never_says("Reader::");
    assert_eq!(fields(&ran.stderr), ["retries", "job", "plan"]);
    run("number").never_says("--values");
    assert_eq!(fields(&run("skipped").stderr), ["retries"]);
    project.assert_hops(&run("é").stderr, &["derive"]);
    project.assert_hops(&run("choice").says("earlier:").stderr, &["flag", "switch"]);
    let built = project.run("--deps=kit_derive build").exits(0);
    assert_eq!(built.compiled(), ["app"]);
}

#[test]
fn a_members_derives_are_traced_only_on_request() {
    let project = project("");
    for (options, is_traced) in [("", false), ("--deps=all", true), ("", false)] {
        let ran = project.run(&format!("{options} run -q")).exits(1);
        let has_field = project.hops(&ran.stderr).contains(&"retries".to_owned());
        assert_eq!(has_field, is_traced, "{}", ran.stderr);
    }
}

#[test]
fn derived_code_that_cannot_be_traced_is_built_as_it_is() {
    let project = project("exclude = ['derive']");
    project.append(
        "src/main.rs",
        "\n#[derive(kit_derive::Deep)]\nstruct Deep;\n",
    );
    let ran = project.run("--deps=kit_derive run -q").exits(1);
    let line = MAIN.lines().count() + 2;
    let ran = ran.says(&format!(
        "cannot trace the code derived at src/main.rs:{line}: "
    ));
    assert!(project.hops(&ran.stderr).contains(&"retries".to_owned()));
}

#[test]
fn a_hint_names_derives_and_keeps_what_is_traced() {
    let project = project("exclude = ['derive', 'kit', 'other']");
    let dependencies = "[dependencies]\nkit = { path = 'kit', features = ['derive'] }\n\
        other = { path = 'other' }\n[workspace]\nexclude = ['derive', 'kit', 'other']";
    project.package(".", "app", dependencies);
    project.write(
        "src/main.rs",
        "fn main() -> Result<(), u8> { kit::f()?; Ok(()) }",
    );
    let dependencies =
        "[dependencies]\nkit_derive = { path = '../derive' }\n[features]\nderive = []";
    project.package("kit", "kit", dependencies);
    project.write("kit/src/lib.rs", "pub fn f() -> Result<(), u8> { Err(1) }");
    project.package("other", "other", "");
    project.write("other/src/lib.rs", "");
    // There is no lock file yet.
    project
        .run("run -q")
        .says("--deps=kit shows its hops, and --deps=kit_derive those");
    (project.run("--deps=other run -q"))
        .says("--deps=kit,other shows its hops, and --deps=kit_derive,other those");
    (project.run("--deps=kit_derive run -q")).says("--deps=kit,kit_derive shows its hops\n");
}
