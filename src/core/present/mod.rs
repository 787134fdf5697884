//! Results as tables of text for people. The command line and the workbench both show these.

mod arm_labels;
pub mod chart;
mod comparisons;
mod figures;
mod html;
mod import_report;
mod markup;
mod output;
mod ranking;
mod score_charts;
mod scores;
mod site;
mod street_labels;
mod table;
mod training;
mod training_charts;
mod views;
mod workspace;

pub use arm_labels::{ArmLabel, Brevity};
pub use chart::Chart;
pub use comparisons::{PairedColumn, comparison_notes, comparison_table, comparison_title, window_table};
pub use figures::{Precision, counted, duration, memory_size, shown_if};
pub use html::{Area, report};
pub use import_report::{outcome_lines, report_lines, tally_tables};
pub use output::{FileFormat, Output};
pub use ranking::{band_names, changes_table, headline, link_bands, ranking_table, rate, site_name};
pub use score_charts::ScoreCharts;
pub use scores::score_table;
pub use site::{crashes_table, site_lines, surroundings, years_table};
pub use street_labels::street_labels;
pub use table::{Column, DisplayTable};
pub use training::{FitCurve, curve_table, effects_table, forecast_table, search_tables, trial_outcome};
pub use training_charts::{Curves, entrant_labels, option_chart, stage_name};
pub use views::{GainTable, VIEWS, View, gain_tables, gains_output};
pub use workspace::{dataset_table, mixed_versions, plan_lines, run_table, settings_table};
