//! The long mode: measures the rates over many programs, and saves those that fail.

use anyhow::{Context, Result};
use clap::Parser;
use smartcatch_accuracy::{Failure, Outcome, Program, Tally, Toolchain, Verdict, generate, shrink};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

/// Compares traces with the true error paths of random programs.
#[derive(Debug, Parser)]
struct Options {
    /// The first program's seed
    #[arg(long, default_value_t = 1000)]
    seed: u64,
    /// How many programs to generate
    #[arg(long, default_value_t = 20)]
    programs: u64,
    /// Entry points in each program
    #[arg(long, default_value_t = 10)]
    entries: u32,
    /// Inputs for each entry point
    #[arg(long, default_value_t = 8)]
    inputs: u32,
    /// Compile the annotated programs with optimization
    #[arg(long)]
    optimize: bool,
    /// Save the smallest example of this verdict from each entry point
    #[arg(long, value_enum, default_value = "wrong")]
    save: Vec<Verdict>,
    /// Save only errors that stayed in annotated code and were not stored
    #[arg(long)]
    in_sight: bool,
    /// Instead of examples, save each whole program with a list of all such paths
    #[arg(long)]
    list: bool,
    /// How many candidates to compile when shrinking each example
    #[arg(long, default_value_t = 40)]
    attempts: u32,
    /// Where to save examples
    #[arg(long, default_value = "target/accuracy")]
    out: PathBuf,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let toolchain = Toolchain::new(options.optimize)?;
    let mut tally = Tally::default();
    for seed in (options.seed..).take(options.programs as usize) {
        let program = generate(seed, options.entries);
        let outcome = toolchain.examine(&program, 0..options.inputs);
        let outcome = outcome.with_context(|| format!("seed {seed} gave a faulty program"))?;
        tally.add(&outcome);
        eprintln!("seed {seed}: {} paths", outcome.paths.len());
        save_examples(&options, &toolchain, seed, &program, &outcome)?;
    }
    println!("{tally}");
    Ok(ExitCode::from(u8::from(!tally.is_sound())))
}

fn save_examples(
    options: &Options,
    toolchain: &Toolchain,
    seed: u64,
    program: &Program,
    outcome: &Outcome,
) -> Result<()> {
    let mut paths = Vec::from_iter(&outcome.paths);
    paths.retain(|path| options.save.contains(&path.verdict));
    paths.retain(|path| !options.in_sight || path.stayed_in_sight());
    paths.sort_by_key(|path| path.size());
    let failure = |description| Failure {
        program: program.clone(),
        inputs: 0..options.inputs,
        description,
    };
    if options.list {
        let list = paths
            .iter()
            .map(ToString::to_string)
            .chain(outcome.change.clone());
        return failure(list.collect()).save(&options.out.join(seed.to_string()));
    }
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert((path.entry(), path.verdict)));

    let change = outcome.change.iter().map(|change| (change.clone(), None));
    let reports = paths.into_iter().map(|path| (path.to_string(), Some(path)));
    for (number, (description, path)) in change.chain(reports).enumerate() {
        let folder = options.out.join(format!("{seed}-{number}"));
        shrink(toolchain, failure(description), path, options.attempts)?.save(&folder)?;
        eprintln!("saved {}", folder.display());
    }
    Ok(())
}
