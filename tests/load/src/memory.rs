//! Resident memory. The runtime bypasses the global allocator, so counting there would miss it.

use crate::Scenario;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

/// This process's peak resident memory, where the system reports it as Linux does.
pub fn peak_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|l| l.strip_prefix("VmHWM:"))?;
    line.split_whitespace().next()?.parse().ok()
}

/// Peak memory of a fresh process under a load, and of another under ten rounds of it.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    /// After one round, in KiB.
    pub once: u64,
    /// After ten rounds, in KiB.
    pub tenfold: u64,
    /// How long the one round took.
    pub time: Duration,
}

impl Growth {
    /// Runs `scenario` twice through this package's `binary`, with native stacks or without.
    pub fn measure(binary: &Path, scenario: Scenario, size: u32, stacks: bool) -> Result<Self> {
        let peak = |rounds: u32| -> Result<u64> {
            let mut command = Command::new(binary);
            command.args(["run", &scenario.to_string()]);
            command.args([size.to_string(), rounds.to_string()]);
            command.env("SMARTCATCH_TRACE", if stacks { "1" } else { "" });
            // glibc otherwise keeps freed memory in an arena for each new thread, up to 8 a core.
            command.env("MALLOC_ARENA_MAX", "1");
            let output = command.output()?;
            let complaint = String::from_utf8_lossy(&output.stderr);
            ensure!(
                output.status.success(),
                "{scenario}: {}\n{complaint}",
                output.status
            );
            let peak = String::from_utf8(output.stdout)?.trim().parse();
            peak.context("this system does not report peak memory in /proc/self/status")
        };
        let start = Instant::now();
        Ok(Self {
            once: peak(1)?,
            time: start.elapsed(),
            tenfold: peak(10)?,
        })
    }

    /// Allows a quarter more plus 2 MiB, for the allocator and for how threads happen to overlap.
    pub fn is_flat(self) -> bool {
        self.tenfold <= self.once + self.once / 4 + 2048
    }
}
