//! Coordinate systems and nearest-line search.

mod crs;
mod nearest;
mod z_order;

pub use crs::Crs;
pub use nearest::{LineIndex, Nearest};
pub use z_order::z_order;
