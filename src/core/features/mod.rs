//! What was known about each segment on each step before a cut-off.

mod feature;
mod inputs;
mod rank_scaling;
mod rows;
mod scaling;
mod tables;

pub use feature::{Feature, FeatureSet, Group};
pub use inputs::Inputs;
pub use rows::Rows;
pub use scaling::{Scaler, Scaling, Standard};
pub use tables::segment_columns;
