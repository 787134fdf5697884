//! Everything but the terminal. Data moves one way: files, dataset, features, model, scores, comparison.

pub mod analysis;
pub mod cuda;
pub mod dataset;
pub mod experiment;
pub mod features;
pub mod import;
pub mod jobs;
pub mod models;
pub mod names;
pub mod present;
pub mod ranking;
pub mod reading;
pub mod simulate;
pub mod slurm;
pub mod spatial;
pub mod stats;
pub mod store;
pub mod writing;
