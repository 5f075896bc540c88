//! Recording: the only code that runs when an error moves. It knows nothing of reports.
#![allow(improper_ctypes_definitions)]

mod append;
#[cfg(feature = "__profile")]
mod counting;
pub(crate) mod entry;
mod hold;
mod journal;
#[cfg(all(test, loom))]
mod model;
mod replay;
mod reuse;
mod rotate;
mod slot;
mod stacks;
mod sweep;
mod sync;
pub(crate) mod threads;
mod unwinding;

pub(crate) use append::{
    append, append_borrowed, append_marker, append_resumption, append_seldom, append_stamp, clock,
    time,
};
#[cfg(feature = "__profile")]
pub(crate) use counting::RING_LEN;
pub(crate) use hold::{hold, locate};
pub(crate) use journal::Journal;
pub(crate) use replay::{Effort, Replay};
pub(crate) use slot::Slot;
pub(crate) use threads::Pause;
