//! The pieces that screens are drawn from.

mod axis;
mod cell_marks;
mod chart;
mod completion;
mod dots;
mod file_picker;
mod form;
mod list;
mod months;
mod paired_table;
mod scroll;
mod table_text;
mod text;

pub use axis::Axis;
pub use cell_marks::cell_marks;
pub use chart::{Plot, chart_as_text, draw_chart_panel, letter};
pub use completion::complete_path;
pub use dots::Dots;
pub use file_picker::FilePicker;
pub use form::{Form, FormField, draw_input};
pub use list::{ListView, moved};
pub use months::draw_months;
pub use paired_table::FittedPairs;
pub use scroll::Scroll;
pub use table_text::{relabelled, table_lines};
pub use text::{
    as_text, clipped, cut, draw_empty, draw_footnote, draw_lines, draw_notice, fitted, grid, panel, width_of,
    wrapped, wrapped_lines,
};
