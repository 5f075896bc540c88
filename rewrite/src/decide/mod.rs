//! Deciding how to trace one function, with its closures and async blocks.
//!
//! One walk finds each site, and for each a [`source::Source`]: the call or the variable that its
//! error comes from. `planner` has the state of the walk; each other file takes one kind of code.

mod assertion;
mod callee;

mod arm;
mod closure;
mod codes;
mod declare;
mod derivation;
mod exit;
mod expansion;
mod fallback;
mod guard;
mod handler;
mod ignoring;

mod local;
mod logging;
mod look_up;
mod macros;
mod methods;
mod none;
mod origin;
mod planner;
mod printed;
mod returns;
mod scope;

mod scrutinee;
mod secrets;
mod source;
mod spreading;
mod statement;
mod values;
mod walk;

pub(crate) use expansion::{Expansion, plan_expansion};
pub(crate) use planner::{Setup, plan};
pub(crate) use returns::{Returns, classify, structs_in};
