//! The cost of `cargo smartcatch` in debug builds, with and without values.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::tools::{self, print_table};
use crate::workloads::{NOM, SQL, Workload};

/// Unoptimized code is slow under callgrind, so each parser gets a small input.
const INPUTS: [(Workload, &str); 2] = [(SQL, "200"), (NOM, "10")];
const LOGGED_ERRORS: u32 = 1_000_000;

pub fn run() -> Result<()> {
    let cli = tools::build_command()?;
    let mut rows = Vec::new();
    for (workload @ (name, parser), input) in INPUTS {
        eprintln!("measuring {name}");
        // The runtime is built once for each compiler, and is no part of these figures.
        tools::output(
            cargo(
                workload,
                Some((&cli, "--no-values")),
                &tools::empty_folder("debug")?,
            )
            .arg("check"),
        )?;
        let (mut seconds, mut instructions) = (Vec::new(), Vec::new());
        for traced in [
            None,
            Some((&*cli, "--no-values")),
            Some((&*cli, "--values")),
        ] {
            let mut build = cargo(workload, traced, &tools::empty_folder("debug")?);
            seconds.push(tools::usage(build.arg("build"))?.cpu_seconds);
            let mut program = tools::command(tools::build(&mut build, name)?);
            instructions
                .push(tools::callgrind(program.arg(input), None)?[0].instructions as f64 / 1e6);
        }
        rows.push(row(
            format!("{parser}: clean build, processor seconds"),
            &seconds,
        ));
        rows.push(row(
            format!("{parser}: run, million instructions"),
            &instructions,
        ));
    }
    print_table(
        "Debug builds",
        &["Measure", "Plain", "Traced", "Traced with values"],
        &rows,
    );
    logging(&cli)
}

fn cargo((name, dependency): Workload, traced: Option<(&Path, &str)>, target: &Path) -> Command {
    let mut cargo = tools::command(traced.map_or(Path::new("cargo"), |(cli, _)| cli));
    if let Some((_, values)) = traced {
        cargo.args(["smartcatch", values]);
        cargo.args((!dependency.is_empty()).then(|| format!("--deps={dependency}")));
    }
    cargo.current_dir(tools::bench_folder().join("workloads").join(name));
    cargo.env("CARGO_TARGET_DIR", target);
    cargo
}

/// The plain figure comes first, and each other with its ratio to that.
fn row(label: String, figures: &[f64]) -> Vec<String> {
    let others = figures[1..]
        .iter()
        .map(|figure| format!("{figure:.1} ({:.2}x)", figure / figures[0]));
    [label, format!("{:.1}", figures[0])]
        .into_iter()
        .chain(others)
        .collect()
}

fn logging(cli: &Path) -> Result<()> {
    eprintln!("measuring logged errors");
    let mut seconds = Vec::new();
    for traced in [None, Some((cli, "--no-values")), Some((cli, "--values"))] {
        let mut build = cargo(
            ("logged-errors", ""),
            traced,
            &tools::work_folder("logged")?,
        );
        let mut program = tools::command(tools::build(build.arg("build"), "logged-errors")?);
        program
            .arg(LOGGED_ERRORS.to_string())
            .env("SMARTCATCH_REPORT", "logged");
        seconds.push(tools::usage(&program)?.cpu_seconds);
    }
    let rows = [row(
        "a million logged errors, processor seconds".to_owned(),
        &seconds,
    )];
    print_table(
        "Logged errors",
        &["Measure", "Plain", "Traced", "Traced with values"],
        &rows,
    );
    Ok(())
}
