//! Drives the real binary on copies of the projects in `tests/fixtures`, and on small ones of its own.
#![cfg(checkout)]

mod build_scripts;
mod building;
mod claims;
#[cfg(unix)]
mod configuration;
mod deriving;
mod doctests;
mod falling_back;
mod first_run;
#[cfg(unix)]
mod injecting;
mod inspecting;
mod installing;
mod macro_bodies;
mod next_cargo;
mod no_std;
mod opting_out;
#[cfg(unix)]
mod paths;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod plugins;
mod profiling;
mod reach;
mod reporting;
mod reusing;
mod running;
mod spellings;
#[cfg(unix)]
mod stopping;
mod support;
mod unchanged;
mod values;
#[cfg(unix)]
mod watching;
