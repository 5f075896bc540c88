//! The environment variables, each read once.

use crate::lock::Once;
use std::io::Write;

/// What `SMARTCATCH_TRACE` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Off,
    Sites,
    Stacks,
}

/// Which errors `SMARTCATCH_REPORT` asks to print.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Uncaught,
    Logged,
    All,
}

pub(crate) fn mode() -> Mode {
    static MODE: Once<Mode> = Once::new();
    let values = [("0", Mode::Off), ("1", Mode::Stacks)];
    let meanings =
        "0 (record nothing), 1 (sites and native stacks), and empty or unset (sites only)";
    *MODE.get_or_init(|| choice("SMARTCATCH_TRACE", &values, meanings).unwrap_or(Mode::Sites))
}

pub(crate) fn level() -> Level {
    static LEVEL: Once<Level> = Once::new();
    let values = [
        ("uncaught", Level::Uncaught),
        ("logged", Level::Logged),
        ("all", Level::All),
    ];
    let meanings = "uncaught, logged and all";
    *LEVEL.get_or_init(|| choice("SMARTCATCH_REPORT", &values, meanings).unwrap_or(Level::Uncaught))
}

/// How much of a value reports show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exposure {
    /// CI keeps its logs, and others read them.
    Public,
    Safe,
    Full,
}

#[inline]
pub(crate) fn exposure() -> Exposure {
    static EXPOSURE: Once<Exposure> = Once::new();
    *EXPOSURE.get_or_init(|| {
        let chosen = choice(
            "SMARTCATCH_VALUES",
            &[("full", Exposure::Full)],
            "full, and empty or unset",
        );
        chosen.unwrap_or(if is_set("CI") {
            Exposure::Public
        } else {
            Exposure::Safe
        })
    })
}

/// Whether `SMARTCATCH_UNFOLD` asks for every hop inside a dependency.
pub(crate) fn unfolds() -> bool {
    static UNFOLDS: Once<bool> = Once::new();
    let values = [("0", false), ("1", true)];
    *UNFOLDS.get_or_init(|| choice("SMARTCATCH_UNFOLD", &values, "0 and 1").unwrap_or(false))
}

pub(crate) fn is_set(name: &str) -> bool {
    read(name, |_| ()).is_some()
}

/// Shows `look` a short value. An unset variable costs no allocation, since the first error may come
/// from inside the global allocator.
fn read<T>(name: &str, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
    #[cfg(windows)]
    let mut buffer = Default::default();
    #[cfg(windows)]
    let value = crate::windows::variable(name, &mut buffer);
    #[cfg(not(windows))]
    let value = &std::env::var_os(name)?.into_encoded_bytes();
    (!value.is_empty()).then(|| look(value))
}

/// `None` if the variable is empty or unset, or has a bad value, which gets a warning.
fn choice<T: Copy>(name: &str, values: &[(&str, T)], meanings: &str) -> Option<T> {
    let chosen = read(name, |value| {
        values.iter().find(|(known, _)| value == known.as_bytes())
    })?;
    if chosen.is_none() {
        let _ = writeln!(
            std::io::stderr(),
            "warning: {name} is ignored: its values are {meanings}"
        );
    }
    chosen.map(|&(_, meaning)| meaning)
}
