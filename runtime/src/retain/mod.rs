//! Histories that outlive their events: of held errors in their journal, and of stored and sent
//! errors in one table for the process.

mod sweep;
mod table;

pub(crate) use sweep::{index, note_escape, refill, release, sweep};
pub(crate) use table::{Kept, TABLE};
