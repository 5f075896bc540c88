//! Our own messages: on standard error, in cargo's style.

use std::fmt::Display;
use std::io::{IsTerminal as _, Write as _};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::ColorChoice;
use anstyle::{AnsiColor, Style};

pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
const PROGRESS: Style = AnsiColor::Green.on_default().bold();

static QUIET: AtomicBool = AtomicBool::new(false);

/// Follows cargo's `--quiet` and `--color`.
pub fn configure(quiet: bool, color: Option<&str>) {
    QUIET.store(quiet, Ordering::Relaxed);
    match color {
        Some("always") => ColorChoice::Always.write_global(),
        Some("never") => ColorChoice::Never.write_global(),
        _ => {}
    }
}

pub fn progress(verb: &str, message: impl Display) {
    if !QUIET.load(Ordering::Relaxed) {
        print_step(verb, message);
    }
}

/// Like [`progress`], but someone at a terminal is told why they wait even under `--quiet`.
pub fn long_step(verb: &str, message: impl Display) {
    if !QUIET.load(Ordering::Relaxed) || std::io::stderr().is_terminal() {
        print_step(verb, message);
    }
}

pub fn warning(message: impl Display) {
    print(format_args!("{WARNING}warning{WARNING:#}: {message}"));
}

pub fn error(message: impl Display) {
    print(format_args!("{ERROR}error{ERROR:#}: {message}"));
}

fn print_step(verb: &str, message: impl Display) {
    print(format_args!("{PROGRESS}{verb:>12}{PROGRESS:#} {message}"));
}

fn print(line: impl Display) {
    // A closed standard error must not stop the build.
    let _ = writeln!(anstream::stderr(), "{line}");
}
