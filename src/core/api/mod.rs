//! The front of the core. The command line and the workbench do what they do through these functions.

mod curves;
mod datasets;
mod forecasts;
mod kept_fits;
mod rankings;
mod results;
mod runs;
mod window_map;

pub use curves::{CurvePoint, curves};
pub use datasets::{ExportOptions, Exported, export, import};
pub use forecasts::{ForecastOptions, ForecastRow, Forecasts, WindowChoice};
pub use rankings::{rank, rank_stored, rank_then_and_now, save_ranking, write_report};
pub use results::{AnalysisOptions, Evidence, save_output};
pub use runs::{Repeated, compare_bits, list_runs, pack, remove, wait};
pub use window_map::{LinkOutcome, MapQuery, WindowMap, window_map};

pub use super::demo::plan_demo;
pub use super::doctor::examine;
pub use super::import::dry_run;
pub use super::jobs::{Changes, Place, Plan, cancel, estimate, plan, plan_repeat, resume};
pub use super::simulate::simulate;
