//! What was known about each segment on each step before a cut-off.

mod feature;
mod inputs;
mod rows;
mod scaling;

pub use feature::{Feature, FeatureSet};
pub use inputs::Inputs;
pub use rows::Rows;
pub use scaling::{Scaler, Scaling};
