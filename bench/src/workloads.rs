//! The cost of `cargo smartcatch` on two parsers that use errors for control flow.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools::{self, Usage, print_table};

/// A package in `workloads/`, and the dependency that is instrumented with it.
pub type Workload = (&'static str, &'static str);

pub const SQL: Workload = ("sql-backtrack", "sqlparser");
pub const NOM: Workload = ("nom-backtrack", "nom");

struct Figures {
    instructions: f64,
    usage: Usage,
    stripped_kib: f64,
}

pub fn run() -> Result<()> {
    let cli = tools::build_command()?;
    let mut rows = Vec::new();
    for workload @ (_, parser) in [SQL, NOM] {
        let (plain, traced) = (measure(workload, None)?, measure(workload, Some(&cli))?);
        ensure!(
            plain.usage.output == traced.usage.output,
            "{parser}: instrumenting changed the output"
        );
        let mut row = |measure: &str, figure: fn(&Figures) -> f64, digits: usize| {
            let (plain, traced) = (figure(&plain), figure(&traced));
            rows.push(vec![
                format!("{parser}: {measure}"),
                format!("{plain:.digits$}"),
                format!("{traced:.digits$}"),
                format!("{:+.digits$}", traced - plain),
                format!("{:+.1}%", (traced / plain - 1.0) * 100.0),
            ]);
        };
        row(
            "million instructions",
            |figures| figures.instructions / 1e6,
            0,
        );
        row("peak memory, KiB", |figures| figures.usage.peak_kib, 0);
        row(
            "stripped release size, KiB",
            |figures| figures.stripped_kib,
            0,
        );
    }
    let columns = ["Measure", "Plain", "Instrumented", "Added", "Change"];
    print_table("Backtracking parsers", &columns, &rows);
    Ok(())
}

fn cargo_build((name, dependency): Workload, cli: Option<&Path>, target: &Path) -> Command {
    let mut cargo = tools::command(cli.unwrap_or(Path::new("cargo")));
    if cli.is_some() {
        cargo.args(["smartcatch", &format!("--deps={dependency}")]);
    }
    cargo.current_dir(tools::bench_folder().join("workloads").join(name));
    cargo.env("CARGO_TARGET_DIR", target).arg("build");
    cargo
}

fn measure(workload @ (name, _): Workload, cli: Option<&Path>) -> Result<Figures> {
    eprintln!(
        "measuring {name}, {}",
        if cli.is_some() {
            "instrumented"
        } else {
            "plain"
        }
    );
    let target = tools::work_folder("workloads")?;
    let path = tools::build(cargo_build(workload, cli, &target).arg("--release"), name)?;
    let program = tools::command(&path);
    let mut usage = tools::usage(&program)?;
    for _ in 0..4 {
        let again = tools::usage(&program)?;
        usage.peak_kib = usage.peak_kib.min(again.peak_kib);
    }
    let stripped: PathBuf = target.join("stripped");
    tools::output(tools::command("strip").arg("-o").arg(&stripped).arg(path))?;
    Ok(Figures {
        instructions: tools::callgrind(&program, None)?[0].instructions as f64,
        usage,
        stripped_kib: stripped.metadata()?.len() as f64 / 1024.0,
    })
}
