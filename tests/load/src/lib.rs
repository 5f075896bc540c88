//! Loads that check their own traces, and the peak memory of a process that runs one.

mod memory;
mod scenarios;

pub use memory::{Growth, peak_kib};
pub use scenarios::Scenario;
