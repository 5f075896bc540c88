//! The cost of one call eight frames deep, beside the peers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Result, ensure};

use crate::tools::{self, print_table};

const DEPTH: f64 = 8.0;
const SHAPES: [(&str, &str); 5] = [
    ("enum", "A small enum error"),
    ("io", "An `io::Error`"),
    ("string", "A `String` error, on the heap"),
    ("kept", "The result kept in a `let` in every frame"),
    ("async", "An async chain that yields once per call"),
];

/// The folder and the flags of each. `pie` says that the chain, which is a library, ends up in an executable.
const BUILDS: [(&str, &str); 3] = [
    ("calls", "-Crelocation-model=pie"),
    (
        "calls-frame-pointers",
        "-Crelocation-model=pie -Cforce-frame-pointers=yes",
    ),
    ("calls-library", ""),
];

/// One row of each table.
#[derive(Clone, Copy)]
struct Subject {
    label: &'static str,
    library: &'static str,
    variable: Option<(&'static str, &'static str)>,
    /// An index of [`BUILDS`].
    build: usize,
    /// Enough to spread smartcatch's periodic work; fewer where each error is slow.
    calls: u64,
}

impl Subject {
    const fn new(label: &'static str, library: &'static str) -> Subject {
        Subject {
            label,
            library,
            variable: None,
            build: 0,
            calls: 20_000,
        }
    }

    const fn with(mut self, name: &'static str, value: &'static str) -> Subject {
        self.variable = Some((name, value));
        self
    }

    const fn with_frame_pointers(mut self) -> Subject {
        self.build = 1;
        self
    }

    const fn without_pie(mut self) -> Subject {
        self.build = 2;
        self
    }

    const fn slow(mut self) -> Subject {
        self.calls = 500;
        self
    }

    fn command(&self, program: &Path, task: &str, number: u64, shapes: &[&str]) -> Command {
        let mut command = tools::command(program);
        command.envs(self.variable);
        command
            .args([task, self.library, &number.to_string()])
            .args(shapes);
        command
    }
}

const TRACE: &str = "SMARTCATCH_TRACE";
const PLAIN: Subject = Subject::new("plain `Result`", "plain");
const SUBJECTS: [Subject; 15] = [
    PLAIN,
    Subject::new("smartcatch, off", "smartcatch").with(TRACE, "0"),
    Subject::new("**smartcatch**", "smartcatch"),
    Subject::new("smartcatch, without `pie`", "smartcatch").without_pie(),
    Subject::new("smartcatch, and each trace looked up", "looked_up"),
    Subject::new("smartcatch with values", "values").slow(),
    Subject::new("smartcatch, filtered", "filtered"),
    Subject::new("smartcatch, stack by frame pointers", "smartcatch")
        .with(TRACE, "1")
        .with_frame_pointers(),
    Subject::new("smartcatch, stack by unwind tables", "smartcatch")
        .with(TRACE, "1")
        .slow(),
    Subject::new("anyhow", "anyhow"),
    Subject::new("anyhow with backtraces", "anyhow")
        .with("RUST_LIB_BACKTRACE", "1")
        .slow(),
    Subject::new("error-stack", "error_stack").slow(),
    Subject::new("snafu with locations", "snafu"),
    Subject::new("traced_error", "traced_error"),
    Subject::new("`Backtrace::force_capture`", "force_capture").slow(),
];

/// Per call.
struct Count {
    instructions: f64,
    allocations: f64,
}

pub fn run() -> Result<()> {
    let programs = BUILDS.iter().map(|(folder, flags)| build(folder, flags));
    let programs = programs.collect::<Result<Vec<_>>>()?;
    let baselines = programs.iter().map(|program| count(&PLAIN, program));
    let baselines = baselines.collect::<Result<Vec<_>>>()?;
    let shapes = SHAPES.map(|(shape, _)| shape);
    let cores = thread::available_parallelism()?.get() as u64;
    let mut tables = SHAPES.map(|_| Vec::new());
    let mut parallel = Vec::new();
    for subject in &SUBJECTS {
        eprintln!("measuring {}", subject.label);

        let (program, baseline) = (&programs[subject.build], &baselines[subject.build]);
        check_hops(subject, program)?;
        let counts = count(subject, program)?;
        let times = figures(subject.command(program, "time", 1, &shapes))?;
        for (index, table) in tables.iter_mut().enumerate() {
            let (success, error) = (2 * index, 2 * index + 1);
            let instructions = |at: usize| match subject.library {
                "plain" => format!("({:.0})", counts[at].instructions),
                _ => {
                    let added = counts[at].instructions - baseline[at].instructions;
                    format!("{:+}", added.round() as i64)
                }
            };
            table.push(vec![
                subject.label.to_owned(),
                instructions(success),
                instructions(error),
                format!("{:.1}", times[success]),
                format!("{:.1}", times[error]),
                counts[error].allocations.to_string(),
            ]);
        }
        let times = figures(subject.command(program, "threads", cores, &["enum"]))?;
        parallel.push(vec![
            subject.label.to_owned(),
            format!("{:.1}", times[0]),
            format!("{:.1}", times[1]),
            format!("{:.2}x", times[1] / times[0]),
        ]);
    }
    let columns = [
        "Eight frames",
        "Instructions added, success",
        "Instructions added, error",
        "ns, success",
        "ns, error",
        "Allocations per error",
    ];
    for ((_, title), rows) in SHAPES.iter().zip(&tables) {
        print_table(title, &columns, rows);
    }
    let all = format!("ns per error, {cores} threads");
    let columns = [
        "Small enum error",
        "ns per error, one thread",
        &all,
        "Ratio",
    ];
    print_table("Errors on all cores at once", &columns, &parallel);
    Ok(())
}

fn build(folder: &str, flags: &str) -> Result<PathBuf> {
    eprintln!("building {folder}");
    let mut cargo = tools::command("cargo");
    cargo
        .current_dir(tools::bench_folder())
        .env("RUSTFLAGS", flags);
    // With a target named, the flags do not reach procedural macros.
    cargo.args([
        "build",
        "--release",
        "--target=host-tuple",
        "--package=chains",
        "--target-dir",
    ]);
    tools::build(cargo.arg(tools::work_folder(folder)?), "chains")
}

/// For each shape, success and then error.
fn count(subject: &Subject, program: &Path) -> Result<Vec<Count>> {
    let command = subject.command(
        program,
        "count",
        subject.calls,
        &SHAPES.map(|(shape, _)| shape),
    );
    let profiles = tools::callgrind(&command, Some("counted"))?;
    ensure!(
        profiles.len() == 2 * SHAPES.len(),
        "callgrind wrote {} profiles",
        profiles.len()
    );
    let per_call = |profile: &tools::Profile| Count {
        instructions: profile.instructions as f64 / subject.calls as f64,
        allocations: profile.allocations as f64 / subject.calls as f64,
    };
    Ok(profiles.iter().map(per_call).collect())
}

/// A figure means nothing unless smartcatch did the work that the row claims.
fn check_hops(subject: &Subject, program: &Path) -> Result<()> {
    let records = ["smartcatch", "looked_up", "values"].contains(&subject.library)
        && subject.variable != Some((TRACE, "0"));
    for (shape, _) in SHAPES {
        let hops = figures(subject.command(program, "hops", 1, &[shape]))?[0];
        ensure!(
            records == (hops >= DEPTH),
            "{}: the {shape} chain has {hops} hops",
            subject.label
        );
    }
    Ok(())
}

fn figures(mut command: Command) -> Result<Vec<f64>> {
    tools::output(&mut command)?
        .lines()
        .map(|line| Ok(line.parse()?))
        .collect()
}
