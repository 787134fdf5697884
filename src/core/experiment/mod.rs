//! An experiment: datasets × arms × seeds × windows, and running one cell of it.

mod cell;
mod protocol;
mod request;
mod scoring;
mod spec;

pub use cell::{CellResult, Health, WindowResult, run_cell};
pub use protocol::{Fold, PRESETS, Preset};
pub use request::{DeviceChoice, Request};
pub use scoring::{CRASHES, FAILED, HIT_RATES, MAIN_METRIC, STEP_MAX, STEP_MIN};
pub use spec::{Area, AreaFacts, Cell, Spec};
