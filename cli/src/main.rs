//! `cargo smartcatch`: error traces for a whole crate and its dependencies, with no edit.
//!
//! One binary has three roles. As the subcommand it reads the project, builds the runtime and
//! starts cargo ([`launch`]). Cargo then calls it for each crate as `RUSTC_WRAPPER` ([`wrapper`]).
//! [`plan`] is all that passes between the two. The compiler then calls it to rewrite each item ([`relay`]).

mod args;
mod cache;
mod cargo_args;
mod cargo_config;
mod cfg;
mod config;
mod filter;
mod inspect;
mod launch;
mod layout;
mod paths;
mod plan;
mod process;
mod profile;
mod project;
mod relay;
mod runtime;
#[cfg(unix)]
mod signals;
mod source;
mod status;
mod toolchain;
mod wrapper;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use crate::args::{Action, Arguments};

/// Rewriting makes millions of small allocations, on which glibc's allocator spends a third of the time.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    dispatch(std::env::args_os().skip(1).collect()).unwrap_or_else(|error| {
        status::error(format_args!("{error:#}"));
        ExitCode::from(process::FAILURE)
    })
}

fn dispatch(mut words: Vec<OsString>) -> Result<ExitCode> {
    #[cfg(unix)]
    if signals::is_witness() {
        signals::witness()?;
        return Ok(ExitCode::SUCCESS);
    }
    if words.first().is_some_and(|word| word == "smartcatch") {
        words.remove(0);
    } else if words == [relay::ARGUMENT] {
        return source::with_deep_stack(relay::serve);
    } else if let Some(session) = plan::Session::from_env()? {
        return wrapper::run(&session, words);
    }
    let Arguments { options, action } =
        Arguments::parse(words).unwrap_or_else(|error| error.exit());
    match action {
        Action::Cargo(verb, words) => launch::run(&options, verb, words),
        Action::Profile(outputs, words) => profile::run(&options, &outputs, words),
        Action::Inspect(query) => source::with_deep_stack(|| inspect::run(&options, &query)),
    }
}
