//! Drives the real binary on copies of the projects in `tests/fixtures`.

mod building;
mod falling_back;
mod first_run;
mod inspecting;
mod opting_out;
mod profiling;
mod reach;
mod running;
mod support;
