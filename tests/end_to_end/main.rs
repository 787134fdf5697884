//! The built program, used as people use it. One test binary, since each is slow to link.

mod clocks;
mod damage;
mod figures;
mod formats;
#[cfg(feature = "cuda")]
mod gpu;
mod harness;
mod identity;
mod injuries;
mod layering;
mod layout_files;
mod layouts;
mod many_runs;
mod outputs;
mod outside_models;
mod packs;
mod places;
mod published_files;
mod python_models;
mod ranking;
mod real_data;
mod refusals;
mod resilience;
mod road_lines;
mod rows;
mod runs;
mod slurm;
mod slurm_requests;
mod stored;
mod streets;
mod studies;
mod terminal;
mod training;
