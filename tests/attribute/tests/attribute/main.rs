//! The attribute and the runtime, as a user sees them.

mod ecosystem;
mod logging;
mod reach;
mod sources;
mod switch;
mod uncaught;

use smartcatch_tests::run;
