//! An experiment: datasets × arms × seeds × windows, and running one cell of it.

mod cell;
mod chance;
mod device_choice;
mod export;
mod facts;
mod fitting;
mod planning;
mod presets;
mod protocol;
mod recall;
mod records;
mod request;
mod request_file;
mod result;
mod scoring;
mod search;
mod spec;

pub use cell::{FinishedCell, cell_footprint, run_cell};
pub use device_choice::DeviceChoice;
pub use export::export;
pub use facts::{Catalogue, DatasetFacts, FoldCrashes};
pub use fitting::{FittedCell, fit_until};
pub use presets::{PRESETS, Preset};
pub use protocol::{Fold, Protocol};
pub use recall::recall;
pub use records::Records;
pub use request::Request;
pub use result::{CellResult, FIRST_VERSION, Health, WindowResult};
pub use search::{Search, Standing, TrialRound};
pub use spec::{Cell, MOST_SEEDS, MOST_WINDOWS, OtherDataset, RunDataset, SeedGroup, Spec, VERSION};
