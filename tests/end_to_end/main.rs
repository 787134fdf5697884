//! The built program, used as people use it. One test binary, since each is slow to link.

mod formats;
mod harness;
mod layering;
mod real_data;
mod refusals;
mod runs;
mod stored;
mod terminal;
