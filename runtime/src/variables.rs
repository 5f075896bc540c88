//! The names of the environment variables that recording reads.

pub(crate) const TRACE: &str = "SMARTCATCH_TRACE";
pub(crate) const REPORT: &str = "SMARTCATCH_REPORT";
pub(crate) const REPORT_TO: &str = "SMARTCATCH_REPORT_TO";
pub(crate) const VALUES: &str = "SMARTCATCH_VALUES";
pub(crate) const CI: &str = "CI";
/// Set by `cargo smartcatch run`: the folder for a report that only a failing exit code calls for.
pub const EXIT_DIR: &str = "__SMARTCATCH_EXIT_DIR";
/// Set by `cargo smartcatch test`: the folder that has those of the tests' processes.
pub const TESTS_DIR: &str = "__SMARTCATCH_TESTS";
/// Set by `cargo smartcatch profile`: the file of counts.
pub const PROFILE_FILE: &str = "__SMARTCATCH_PROFILE_FILE";
