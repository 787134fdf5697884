//! Results as tables of text for people. The command line and the workbench both show these.

mod comparisons;
mod figures;
mod html;
mod import_report;
mod markup;
mod output;
mod ranking;
mod scores;
mod table;
mod training;
mod views;
mod workspace;

pub use comparisons::{PairedColumn, comparison_notes, comparison_table, comparison_title, window_table};
pub use figures::{Precision, counted, duration, memory_size, shown_if};
pub use html::report;
pub use import_report::{outcome_lines, report_lines, tally_tables};
pub use output::{Chart, FileFormat, Output};
pub use ranking::{
    RISK_BANDS, cross_streets, headline, interval, ranking_table, rate, risk_bands, site_name,
};
pub use scores::score_table;
pub use table::{Column, DisplayTable};
pub use training::{FitCurve, curve_table, forecast_table, search_tables};
pub use views::{VIEWS, View, gains_output};
pub use workspace::{dataset_table, mixed_versions, plan_lines, run_table, settings_table};
