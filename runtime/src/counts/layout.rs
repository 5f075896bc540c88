//! The shared file: native 64-bit words, zero at first. Records refer to each other by the index
//! of their first word, and only to records that are complete; 0 refers to none.
//!
//! | Record | Words |
//! |---|---|
//! | text | length in bytes, then the bytes |
//! | site | line, column, ordinal; then texts: file, module, name, and the marker if the name is bare |
//! | path | the path before its last site, that site, [`Fate`], flags; then texts: the type as which the error may have left, and at an origin its type and the one as which it was fetched |
//! | move | count, the path that errors left, the path that they reached, the previous move |

/// The file's size.
pub const FILE_BYTES: usize = 32 << 20;

/// How many words follow the header.
pub(super) const USED: usize = 0;
/// The latest move.
pub(super) const LAST_MOVE: usize = 1;
/// How many events found no room.
pub(crate) const LOST: usize = 2;
/// Not 0 once a program has mapped the file.
pub(super) const STARTED: usize = 3;
/// How many errors a `filter` or `skip` hid where they began.
pub(crate) const FILTERED: usize = 4;
pub(super) const HEADER_LEN: usize = 8;

/// A link on the path is a guess.
pub(super) const INFERRED: u64 = 1;
/// The path has only its first and last site.
pub(super) const SHORTENED: u64 = 2;
/// The path is one exit through a macro, which may not have been an error.
pub(super) const UNCONFIRMED: u64 = 4;

/// What became of an error that went no further than a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// A handler or a variable took it.
    Caught,
    /// It was thrown away unseen.
    Discarded,
    /// It was returned from `main`, or unwrapped.
    Uncaught,
    /// It was passed on, and no traced site took it.
    Untraced,
}
