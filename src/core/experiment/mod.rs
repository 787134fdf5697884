//! An experiment: datasets × arms × seeds × windows, and running one cell of it.

mod cell;
mod chance;
mod device_choice;
mod export;
mod presets;
mod protocol;
mod request;
mod request_file;
mod result;
mod spec;

pub use cell::{cell_footprint, run_cell};
pub use device_choice::DeviceChoice;
pub use export::export;
pub use presets::{PRESETS, Preset};
pub use protocol::{Fold, Protocol};
pub use request::Request;
pub use result::{CellResult, FIRST_VERSION, Health, WindowResult};
pub use spec::{Cell, DatasetFacts, MOST_SEEDS, MOST_WINDOWS, RunDataset, SeedGroup, Spec, VERSION};
