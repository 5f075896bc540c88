//! How compile time grows with the size of a marked item.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::tools::{self, print_table};

const PRELUDE: &str = "
pub struct Step(u32);
pub fn start(n: u32) -> Result<Step, u8> { if n == 0 { Err(0) } else { Ok(Step(n)) } }
impl Step { pub fn next(self) -> Result<Step, u8> { start(self.0 - 1) } }
";

struct Case {
    unit: &'static str,
    source: fn(size: usize) -> String,
    /// Each is twice the last, so linear growth is 2x.
    sizes: [usize; 3],
}

const CASES: [Case; 3] = [
    Case {
        unit: "lines in a module",
        source: long_module,
        sizes: [12_500, 25_000, 50_000],
    },
    Case {
        unit: "chained `?`",
        source: chained,
        sizes: [50, 100, 200],
    },
    Case {
        unit: "nested handlers",
        source: nested,
        sizes: [25, 50, 100],
    },
];

fn long_module(lines: usize) -> String {
    let function = |index: usize| {
        format!(
            "pub fn f{index}(n: u32) -> Result<u32, u8> {{
                let step = start(n)?;
                if step.0 == {index} {{
                    return Err(1);
                }}
                match step.next() {{
                    Ok(step) => Ok(step.0),
                    Err(error) => Err(error + 1),
                }}
            }}\n"
        )
    };
    (0..lines / function(0).lines().count())
        .map(function)
        .collect()
}

fn chained(links: usize) -> String {
    format!(
        "pub fn f() -> Result<u32, u8> {{ Ok(start(1000)\n{}?.0) }}",
        "?.next()\n".repeat(links - 1)
    )
}

fn nested(depth: usize) -> String {
    let open =
        "match start(n) { Ok(step) => Ok(step.0), Err(error) => { let n = n + u32::from(error);\n";
    format!(
        "pub fn f(n: u32) -> Result<u32, u8> {{\n{}Err(n as u8){}}}",
        open.repeat(depth),
        "}}".repeat(depth)
    )
}

pub fn run() -> Result<()> {
    eprintln!("building smartcatch");
    let folder = tools::work_folder("expansion")?;
    let mut cargo = tools::command("cargo");
    // As in a user's build, the macro is not optimized.
    cargo.current_dir(tools::bench_folder().join(".."));
    cargo
        .args(["build", "--package=smartcatch", "--target-dir"])
        .arg(&folder);
    let runtime = tools::build(&mut cargo, "smartcatch")?;

    // Asked only for the list of dependencies, rustc stops after expansion.
    let expand = |source: &str| compile(source, "dep-info", &runtime, &folder);
    let start_up = expand("#[smartcatch::smartcatch] mod empty {}")?;
    let mut rows = Vec::new();
    for case in &CASES {
        let mut previous = None;
        for size in case.sizes {
            eprintln!("measuring {size} {}", case.unit);
            let plain = format!("pub mod marked {{{PRELUDE}{}\n}}", (case.source)(size));
            let marked = format!("#[smartcatch::smartcatch]\n{plain}");
            let expansion = expand(&marked)? - start_up;
            let growth = previous
                .replace(expansion)
                .map(|last| format!("{:.1}x", expansion / last));
            rows.push(vec![
                format!("{size} {}", case.unit),
                format!("{expansion:.0}"),
                growth.unwrap_or_default(),
                format!("{:.0}", compile(&plain, "metadata", &runtime, &folder)?),
                format!("{:.0}", compile(&marked, "metadata", &runtime, &folder)?),
            ]);
        }
    }
    let columns = [
        "Item",
        "Expansion, ms",
        "Growth",
        "Check, plain, ms",
        "Check, marked, ms",
    ];
    print_table(
        "Expansion time, less the compiler's start-up",
        &columns,
        &rows,
    );
    Ok(())
}

/// Milliseconds for rustc to emit `output`: the best of as many runs as fit in a second.
fn compile(source: &str, output: &str, runtime: &Path, folder: &Path) -> Result<f64> {
    fs::write(folder.join("item.rs"), source)?;
    let dependencies = runtime
        .parent()
        .context("the runtime has no folder")?
        .join("deps");
    let mut rustc = tools::command("rustc");
    rustc.current_dir(folder);
    rustc.args([
        "item.rs",
        "--edition=2024",
        "--crate-type=lib",
        "--emit",
        output,
    ]);
    rustc.arg(format!("--extern=smartcatch={}", runtime.display()));
    rustc.arg(format!("-Ldependency={}", dependencies.display()));
    let (first, mut best) = (Instant::now(), f64::INFINITY);
    while best.is_infinite() || first.elapsed().as_secs() < 1 {
        let start = Instant::now();
        tools::output(&mut rustc)?;
        best = best.min(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(best)
}
