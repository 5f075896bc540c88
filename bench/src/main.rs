//! Measures what smartcatch costs, and prints Markdown tables.

mod calls;
mod commands;
mod debug;
mod expansion;
mod tools;
mod workloads;

use std::{env, fs, thread};

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let mut suites: Vec<fn() -> Result<()>> = Vec::new();
    for name in env::args().skip(1) {
        suites.push(match name.as_str() {
            "calls" => calls::run,
            "workloads" => workloads::run,
            "commands" => commands::run,
            "debug" => debug::run,
            "expansion" => expansion::run,
            _ => bail!(
                "unknown benchmark `{name}`; use calls, commands, workloads, debug or expansion"
            ),
        });
    }
    if suites.is_empty() {
        suites.push(calls::run);
    }
    print_machine()?;
    suites.iter().try_for_each(|suite| suite())
}

fn print_machine() -> Result<()> {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let processor = (processors.lines())
        .find_map(|line| line.strip_prefix("model name")?.split_once(':'))
        .map_or("unknown processor", |(_, name)| name.trim());
    println!(
        "{processor}, {} cores, {} {}, {}",
        thread::available_parallelism()?,
        env::consts::ARCH,
        env::consts::OS,
        tools::output(tools::command("rustc").arg("--version"))?.trim(),
    );
    Ok(())
}
