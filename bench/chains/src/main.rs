//! Runs one library's chains for the benchmark, and prints one figure per line.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail};
use chains::{CHAINS, Chain};

const RUNS: usize = 5;
const SHORTEST_RUN: Duration = Duration::from_millis(20);

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [task, library, number, shapes @ ..] = arguments.as_slice() else {
        bail!("usage: chains count|time|threads|hops LIBRARY NUMBER SHAPE...");
    };
    let number: u64 = number.parse()?;
    for shape in shapes {
        let chain = (CHAINS.iter())
            .find(|chain| chain.library == library && chain.shape == shape)
            .with_context(|| format!("no chain of shape `{shape}` for `{library}`"))?;
        match task.as_str() {
            "count" => {
                for fail in [false, true] {
                    black_box((chain.run)(number, fail));
                    counted(chain, number, fail);
                }
            }
            "time" => println!("{}\n{}", time(chain, false, 1), time(chain, true, 1)),
            "threads" => println!(
                "{}\n{}",
                time(chain, true, 1),
                time(chain, true, number as usize)
            ),
            "hops" => println!("{}", (chain.hops)()),
            _ => bail!("unknown task `{task}`"),
        }
    }
    Ok(())
}

/// Callgrind is told to write one profile for each call of this function.
#[unsafe(no_mangle)]
#[inline(never)]
fn counted(chain: &Chain, calls: u64, fail: bool) {
    black_box((chain.run)(calls, fail));
}

/// Nanoseconds per call on the slowest of `threads` threads, in the best run.
fn time(chain: &Chain, fail: bool, threads: usize) -> f64 {
    let mut calls = 256;
    while time_once(chain, calls, fail, threads) < SHORTEST_RUN {
        calls *= 4;
    }
    let runs = (0..RUNS).map(|_| time_once(chain, calls, fail, threads));
    runs.min().unwrap_or_default().as_secs_f64() * 1e9 / calls as f64
}

fn time_once(chain: &Chain, calls: u64, fail: bool, threads: usize) -> Duration {
    let warm = Barrier::new(threads);
    let work = || {
        black_box((chain.run)(calls / 8, fail));
        warm.wait();
        let start = Instant::now();
        black_box((chain.run)(calls, fail));
        start.elapsed()
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let times = workers
            .into_iter()
            .map(|worker| worker.join().expect("a chain panicked"));
        times.max().unwrap_or_default()
    })
}
