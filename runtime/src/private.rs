//! What generated code and `cargo smartcatch` call. It changes without notice.

pub use crate::event::Since;
pub use crate::hook::arguments::{Arguments, look, pass, passed};
pub use crate::hook::assertion::{
    EndAssertion, asserted, asserting, begin_assertion, fails_assertion,
};
pub use crate::hook::dropping::{dropping_in, dropping_in_place};
pub use crate::hook::entry::{Entry, exit_code, exiting};
pub use crate::hook::exit::{
    disarm, exit, exit_after, question, question_after, raise, tried_place,
};
pub use crate::hook::filter::{Matched, Test, filter, like};
pub use crate::hook::frame::{Blindly, Opaque, Returns, matching, matching_place};
pub use crate::hook::handler::{
    UNNAMED, catch, follow, given, has_events, is_err, items, keep, named, take, unwrap,
    unwrap_place,
};
pub use crate::hook::logging::{Printing, alike, telling};
pub use crate::hook::look_up::{NO_OFFER, about, hinted, probe};
pub use crate::hook::macros::MacroGuard;
pub use crate::hook::never;
pub use crate::hook::none::optional;
pub use crate::hook::source::{
    Callee, Hold, NONE, UNKNOWN, latest, mark, mark_of, mark_on, polled, tag, tag_function,
};
pub use crate::hook::traits::{Declares, Fields, Reach};

pub use crate::site::{Rows, Sites, Table, site};
pub use crate::types::Unnamed;
pub use crate::value::Label;
pub use smartcatch_protocol::{Role, SiteCode};
pub use std::option::Option::{None, Some};
pub use std::{cfg, concat, format_args, module_path, stringify};

/// The files and variables by which the command talks to the programs that it runs.
pub mod command {
    pub use crate::announce::TESTS_FILE;
    pub use crate::report::UNTRACED_PACKAGES;
    pub use crate::variables::{EXIT_DIR, PROFILE_FILE, TESTS_DIR};
}

/// The file that `cargo smartcatch profile` shares with the program.
#[cfg(not(smartcatch_command))]
pub mod profile {
    pub use crate::counts::layout::{FILE_BYTES, Fate};
    pub use crate::counts::read::{Counts, Ending, Place, read};
}
