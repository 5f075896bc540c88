//! Runs the loads at full size and prints their peak memory.

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use smartcatch::smartcatch;
use smartcatch_load::{Growth, Scenario, peak_kib};
use std::process::ExitCode;

/// Checks traces and memory under load. With no command, runs every load at full size.
#[derive(Debug, Parser)]
struct Options {
    #[command(subcommand)]
    command: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Runs one load in this process, then prints its peak memory in KiB
    Run {
        scenario: Scenario,
        size: u32,
        rounds: u32,
    },
    /// Returns an error from `main`
    Fail,
    /// Unwraps an error
    Unwrap,
}

#[smartcatch]
fn main() -> Result<ExitCode> {
    match Options::parse().command {
        None => return measure_all(),
        Some(Action::Run {
            scenario,
            size,
            rounds,
        }) => {
            (0..rounds).for_each(|_| scenario.run(size));
            if let Some(peak) = peak_kib() {
                println!("{peak}");
            }
        }
        Some(Action::Fail) => println!("{}", not_a_number()?),
        Some(Action::Unwrap) => println!("{}", not_a_number().unwrap()),
    }
    Ok(ExitCode::SUCCESS)
}

#[smartcatch]
fn not_a_number() -> Result<u32> {
    Ok("eighty".parse()?)
}

fn measure_all() -> Result<ExitCode> {
    let binary = std::env::current_exe()?;
    let mut all_flat = true;
    println!("| Load | One round | Time, 1 round | Peak, 1 round | Peak, 10 rounds | Flat |");
    println!("|---|--:|--:|--:|--:|---|");
    for &scenario in Scenario::value_variants() {
        let size = scenario.full_size();
        let growth = Growth::measure(&binary, scenario, size, false)?;
        let Growth {
            once,
            tenfold,
            time,
        } = growth;
        let flat = if growth.is_flat() { "yes" } else { "no" };
        println!("| {scenario} | {size} | {time:.1?} | {once} KiB | {tenfold} KiB | {flat} |");
        all_flat &= growth.is_flat();
    }
    Ok(ExitCode::from(u8::from(!all_flat)))
}
