//! Coordinate systems and the search for what is nearest.

mod crs;
mod nearest;
mod nearest_points;
mod z_order;

pub use crs::Crs;
pub use nearest::{LineIndex, Nearest};
pub use nearest_points::nearest_others;
pub use z_order::z_order;
