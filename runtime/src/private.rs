//! What generated code and `cargo smartcatch` call. It changes without notice.

pub use crate::code::SiteCode;
pub use crate::hook::chain::Chained;
pub use crate::hook::departure::Departure;
pub use crate::hook::detour::{Detour, before};
pub use crate::hook::exit::{exit, question, raise, succeed, tried};
pub use crate::hook::filter::{CODE, PATTERN, filter, like};
pub use crate::hook::filtered::{filtered_exit, filtered_keep, filtered_matched};
pub use crate::hook::frame::{Opaque, Returns, blindly, matching, viewing};
pub use crate::hook::guard::{Conversion, MacroGuard};
pub use crate::hook::handler::{
    UNNAMED, catch, handle, keep, matched, named, note, unwrap, unwrap_held, unwrap_place,
};
pub use crate::hook::locator::{Row, Table};
pub use crate::hook::never;
pub use crate::hook::source::{Callee, Hold, tag};
pub use crate::lookup::hint::{about, probe};
pub use crate::profile::hooks::{examine, glance};
pub use crate::site::{
    ADJACENT, ASYNC, AWAITED, Action::*, BARE_NAME, CALLBACK, CONVERTED, DROPS, ESCAPES, FUSED,
    Function, IGNORED, LOOKALIKE, LOOSE, MUTABLE, NESTED, NOISY, Origin::*, QUESTION, REPLACED,
    SKIPPED, Site, Unnamed, WATCHED, site,
};
pub use crate::uncaught::Entry;
pub use std::{any::type_name, module_path};

/// The file that `cargo smartcatch profile` shares with the program.
pub mod profile {
    pub use crate::profile::{Counts, Ending, FILE_BYTES, Fate, Place, VARIABLE, read};
}
