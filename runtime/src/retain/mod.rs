//! Histories that outlive their events: of held errors in their journal, and of stored and sent
//! errors in one table for the process.

mod loose;
mod saved;
mod sweep;
mod table;

pub(crate) use loose::{index, refill};
pub(crate) use saved::release;
pub(crate) use sweep::{note_escape, sweep};
pub(crate) use table::{Claim, Group, Kept, TABLE};
