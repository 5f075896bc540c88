//! Carrying out a plan.

mod apply;
mod build;
mod function;
mod logging;
mod spans;
mod tokens;

pub(crate) use apply::carry_out;
pub(crate) use build::take_outer_attributes;
pub(crate) use function::{Entry, begin_entry, declare_table, finish_entry};
