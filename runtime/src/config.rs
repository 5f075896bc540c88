//! The environment variables, each read once.

use crate::lock::Once;
use crate::stack::keeping_errno;
use crate::stderr;
use crate::variables::{CI, REPORT, REPORT_TO, TRACE, VALUES};
use std::ffi::OsStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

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
    Off,
    Uncaught,
    Logged,
    All,
}

/// How much of a value reports show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exposure {
    /// CI keeps its logs, and others read them.
    Public,
    Safe,
    Full,
}

pub(crate) fn mode() -> Mode {
    static MODE: Setting<Mode> = Setting::new(
        TRACE,
        &[("0", Mode::Off), ("1", Mode::Stacks)],
        "0 (record nothing), 1 (sites and native stacks), and empty or unset (sites only)",
    );
    MODE.or(|| Mode::Sites)
}

pub(crate) fn level() -> Level {
    static LEVEL: Setting<Level> = Setting::new(
        REPORT,
        &[
            ("off", Level::Off),
            ("uncaught", Level::Uncaught),
            ("logged", Level::Logged),
            ("all", Level::All),
        ],
        "off, uncaught, logged and all",
    );
    LEVEL.or(|| match reports_to_log() {
        true => Level::Logged,
        false => Level::Uncaught,
    })
}

/// Whether `SMARTCATCH_REPORT_TO` asks for a logged error's report in the same log.
pub(crate) fn reports_to_log() -> bool {
    static TO_LOG: Setting<bool> = Setting::new(
        REPORT_TO,
        &[("stderr", false), ("log", true)],
        "stderr and log",
    );
    TO_LOG.or(|| false)
}

#[inline]
pub(crate) fn exposure() -> Exposure {
    static EXPOSURE: Setting<Exposure> = Setting::new(
        VALUES,
        &[("full", Exposure::Full)],
        "full, and empty or unset",
    );
    EXPOSURE.or(|| match is_set(CI) {
        true => Exposure::Public,
        false => Exposure::Safe,
    })
}

/// Whether `SMARTCATCH_UNFOLD` asks for every hop inside a dependency.
pub(crate) fn unfolds() -> bool {
    static UNFOLDS: Setting<bool> =
        Setting::new("SMARTCATCH_UNFOLD", &[("0", false), ("1", true)], "0 and 1");
    UNFOLDS.or(|| false)
}

pub(crate) fn is_set(name: &str) -> bool {
    read(name, |_| ()).is_some()
}

/// Shows `look` a value that is not empty; on Windows only a short one. This does not use the global
/// allocator, from inside which the first error may come, unless the program has set the variable itself.
pub(crate) fn read<T>(name: &str, look: impl FnOnce(&OsStr) -> T) -> Option<T> {
    #[cfg(windows)]
    let mut buffer = Default::default();
    #[cfg(windows)]
    let value =
        OsStr::new(str::from_utf8(crate::windows::variable(name, &mut buffer)).unwrap_or("?"));
    #[cfg(unix)]
    if let Some(value) = crate::start::variable(name) {
        return (!value.is_empty()).then(|| look(value));
    }
    #[cfg(not(windows))]
    let value = &std::env::var_os(name)?;
    (!value.is_empty()).then(|| look(value))
}

/// A variable that has one of a few values. Any other gets a warning.
struct Setting<T: 'static> {
    name: &'static str,
    values: &'static [(&'static str, T)],
    meanings: &'static str,
    chosen: Once<T>,
    has_warned: AtomicBool,
}

impl<T: Copy> Setting<T> {
    const fn new(name: &'static str, values: &'static [(&str, T)], meanings: &'static str) -> Self {
        Self {
            name,
            values,
            meanings,
            chosen: Once::new(),
            has_warned: AtomicBool::new(false),
        }
    }

    #[inline]
    fn or(&self, default: fn() -> T) -> T {
        *(self.chosen).get_or_init(|| keeping_errno(|| self.choose().unwrap_or_else(default)))
    }

    fn choose(&self) -> Option<T> {
        let Self { name, meanings, .. } = self;
        let chosen = read(name, |value| {
            self.values.iter().find(|(known, _)| value == *known)
        })?;
        if chosen.is_none() && !self.has_warned.swap(true, Relaxed) {
            stderr::write(format_args!(
                "warning: {name} is ignored: its values are {meanings}\n"
            ));
        }
        chosen.map(|&(_, meaning)| meaning)
    }
}
