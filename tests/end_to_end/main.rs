//! The built program, used as people use it. One test binary, since each is slow to link.

mod clocks;
mod formats;
#[cfg(feature = "cuda")]
mod gpu;
mod harness;
mod layering;
mod layouts;
mod published_files;
mod ranking;
mod real_data;
mod refusals;
mod resilience;
mod runs;
mod slurm;
mod slurm_requests;
mod stored;
mod studies;
mod terminal;
