//! The pieces that screens are drawn from.

mod axis;
mod cell_grid;
mod form;
mod line_chart;
mod loss_chart;
mod paired_table;
mod seed_chart;
mod sheet;
mod text;

pub use cell_grid::draw_cell_grid;
pub use form::{Field, Form};
pub use line_chart::{chart_as_text, draw_chart};
pub use loss_chart::LossChart;
pub use paired_table::draw_paired_table;
pub use seed_chart::draw_seed_chart;
pub use sheet::draw_sheet;
pub use text::{clipped, draw_lines, draw_notice, panel};
