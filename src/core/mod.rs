//! Everything but the terminal. Data moves one way: files, dataset, features, model, scores, comparison.

pub mod analysis;
pub mod api;
pub mod cuda;
pub mod dataset;
mod demo;
pub mod doctor;
pub mod experiment;
pub mod features;
pub mod import;
pub mod jobs;
pub mod meters;
pub mod metrics;
pub mod models;
pub mod names;
pub mod present;
pub mod progress;
pub mod ranking;
pub mod reading;
pub mod simulate;
pub mod slurm;
pub mod spatial;
pub mod stats;
pub mod store;
pub mod writing;
