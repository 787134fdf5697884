//! The pieces that screens are drawn from.

mod axis;
mod buckets;
mod cell_grid;
mod dots;
mod file_picker;
mod form;
mod line_chart;
mod list;
mod loss_chart;
mod months;
mod paired_table;
mod scroll;
mod seed_chart;
mod table_text;
mod text;

pub use cell_grid::draw_cell_grid;
pub use dots::Dots;
pub use file_picker::FilePicker;
pub use form::{Form, FormField, draw_input};
pub use line_chart::{chart_as_text, draw_chart};
pub use list::{ListView, moved};
pub use loss_chart::LossChart;
pub use months::draw_months;
pub use paired_table::draw_paired_table;
pub use scroll::Scroll;
pub use seed_chart::draw_seed_chart;
pub use table_text::table_lines;
pub use text::{clipped, draw_empty, draw_lines, draw_notice, fitted, panel, width_of, wrapped_lines};
