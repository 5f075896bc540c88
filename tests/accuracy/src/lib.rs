//! Measures how often a trace is right, on random programs whose true error paths are known.
//!
//! `generate` writes a [`Program`], `Toolchain` builds and runs it four ways, `judge` compares
//! each report with the truth, [`Tally`] counts the verdicts and [`shrink`] reduces a failure.

mod generate;
mod judge;
mod outcome;
mod program;
mod shrink;
mod tally;
mod toolchain;

pub use generate::generate;
pub use judge::Verdict;
pub use outcome::{Outcome, Path};
pub use program::Program;
pub use shrink::{Failure, shrink};
pub use tally::Tally;
pub use toolchain::Toolchain;
