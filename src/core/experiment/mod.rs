//! An experiment: datasets × arms × seeds × windows, and running one cell of it.

mod cell;
mod device_choice;
mod export;
mod presets;
mod protocol;
mod request;
mod request_file;
mod scoring;
mod spec;

pub use cell::{CellResult, Health, WindowResult, cell_footprint, run_cell};
pub use device_choice::DeviceChoice;
pub use export::export;
pub use presets::{PRESETS, Preset};
pub use protocol::{Fold, Walk};
pub use request::Request;
pub use scoring::{
    CLASSIFICATION, CONFORMAL_LEVEL, CRASHES, ERRORS, FAILED, HIT_RATES, INTERVALS, MAIN_METRIC, Places,
    RANKING, STEP_MAX, STEP_MIN,
};
pub use spec::{Area, AreaFacts, Cell, Spec};
