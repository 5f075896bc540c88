//! What each command costs in a published tool whose plain build is at hand.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::tools::{self, print_table};

/// A name, a version, and a function in it.
const PACKAGES: [(&str, &str, &str); 2] = [
    ("pastel", "0.11.0", "parse_color"),
    ("just", "1.59.0", "Justfile::run"),
];
const RUN: &str = "run -- --version";
const EDITED: &str = "`run` after an edit";
/// In order: a label, cargo's words if it has such a command, and ours.
const STEPS: [(&str, &str, &str); 14] = [
    ("the first `run`", RUN, RUN),
    ("`run` again", RUN, RUN),
    (EDITED, RUN, RUN),
    ("then `build`, which has no values", "", "build"),
    ("then `run` again", "", RUN),
    ("then `profile`", "", "profile -- --version"),
    ("the first `test --lib`", "test --lib", "test --lib"),
    ("then `nextest run --lib`", NEXTEST, NEXTEST),
    ("`install --debug`", INSTALL, INSTALL),
    ("the first `--stack run`", "", "--stack run -- --version"),
    ("`sites`", "", "sites"),
    ("`expand` of one function", "", "expand FUNCTION"),
    ("`explain`", "", "explain OWN"),
    ("`explain` in a dependency", "", "explain OTHER"),
];
const NEXTEST: &str = "nextest run --lib";
const INSTALL: &str = "install --debug --locked --force --path . --root target/root";

pub fn run() -> Result<()> {
    let cli = tools::build_command()?;
    let mut rows = Vec::from(STEPS.map(|(label, ..)| vec![label.to_owned()]));
    let mut columns = vec!["Processor seconds".to_owned()];
    for (name, version, function) in PACKAGES {
        eprintln!("measuring {name}");
        columns.extend([format!("{name}, plain"), format!("{name}, traced")]);
        let folder = fetch(name, version)?;
        let run = |program: &Path, line: &str| {
            let mut command = tools::command(program);
            command.args(line.split(' ')).current_dir(&folder);
            tools::usage(command.env("CARGO_TARGET_DIR", folder.join("target")))
        };
        let first_code = |options: &str| {
            let sites = run(&cli, &format!("smartcatch {options}"))?.output;
            let code = sites.split('\t').next().context("there is no site")?;
            anyhow::Ok(code.to_owned())
        };
        let own = first_code("sites")?;
        let other = first_code("--deps=clap_builder sites -p clap_builder")?;
        prepare_runtimes(&cli)?;
        for (row, (label, plain, traced)) in rows.iter_mut().zip(STEPS) {
            if label == EDITED {
                let library = folder.join("src/lib.rs");
                fs::write(&library, fs::read_to_string(&library)? + "// An edit.\n")?;
            }
            let traced = (traced.replace("FUNCTION", function))
                .replace("OWN", &own)
                .replace("OTHER", &other);
            row.push(match plain {
                "" => String::new(),
                _ => format!("{:.1}", run(Path::new("cargo"), plain)?.cpu_seconds),
            });
            let traced = run(&cli, &format!("smartcatch {traced}"))?;
            row.push(format!("{:.1}", traced.cpu_seconds));
        }
    }
    let columns = Vec::from_iter(columns.iter().map(String::as_str));
    print_table("Commands", &columns, &rows);
    Ok(())
}

/// They are built once for each compiler, and are no part of these figures.
fn prepare_runtimes(cli: &Path) -> Result<()> {
    for line in ["smartcatch check", "smartcatch --stack check"] {
        let mut check = tools::command(cli);
        check.current_dir(tools::bench_folder().join("workloads/logged-errors"));
        check.env("CARGO_TARGET_DIR", tools::work_folder("logged")?);
        tools::output(check.args(line.split(' ')))?;
    }
    Ok(())
}

/// A fresh copy of a published package, with its dependencies downloaded.
fn fetch(name: &str, version: &str) -> Result<PathBuf> {
    let parent = tools::empty_folder(name)?;
    let cargo = |words: &[&str], folder: &Path| {
        tools::output(tools::command("cargo").args(words).current_dir(folder))
    };
    let manifest = format!(
        "[package]\nname = 'fetch'\n[lib]\npath = 'none.rs'\n[workspace]\n[dependencies]\n{name} = '={version}'\n"
    );
    fs::write(parent.join("Cargo.toml"), manifest)?;
    let metadata = cargo(&["metadata", "--format-version=1"], &parent)?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == name);
    let original = package.and_then(|package| package["manifest_path"].as_str());
    let original = Path::new(original.context("cargo did not fetch it")?).with_file_name("");

    let folder = parent.join(name);
    tools::output(tools::command("cp").arg("-R").args([&original, &folder]))?;
    let manifest = folder.join("Cargo.toml");
    fs::write(&manifest, fs::read_to_string(&manifest)? + "[workspace]\n")?;
    cargo(&["fetch"], &folder)?;
    Ok(folder)
}
