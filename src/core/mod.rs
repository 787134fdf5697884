//! Everything but the terminal. Data moves one way: files, dataset, features, model, scores, comparison.

pub mod dataset;
pub mod features;
pub mod import;
pub mod models;
pub mod names;
pub mod spatial;
pub mod stats;
