//! Results as tables of text for people. The command line and the workbench both show these.

mod comparisons;
mod figures;
mod html;
mod import_report;
mod page;
mod ranking;
mod scores;
mod views;
mod workspace;

pub use comparisons::{comparison_notes, comparison_sheet, window_sheet};
pub use figures::{Precision, counted, duration, memory_size, shown_if};
pub use html::report;
pub use import_report::{report_lines, tally_sheets};
pub use page::{Chart, Format, Page};
pub use ranking::{
    RISK_BANDS, cross_streets, headline, interval, ranking_sheet, rate, risk_bands, site_name,
};
pub use scores::score_sheet;
pub use views::{VIEWS, View};
pub use workspace::{dataset_sheet, plan_lines, run_sheet, settings_sheet};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub is_numeric: bool,
}

impl Sheet {
    /// A name that starts with `>` is of a numeric column, aligned to the right.
    pub fn new(
        title: impl Into<String>,
        columns: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let column = |name: &str| Column {
            name: name.trim_start_matches('>').to_owned(),
            is_numeric: name.starts_with('>'),
        };
        Self {
            title: title.into(),
            columns: columns.iter().map(|name| column(name.as_ref())).collect(),
            rows: rows.into_iter().collect(),
            notes: Vec::new(),
        }
    }

    /// Labels and values, with no header.
    pub fn of_lines(title: impl Into<String>, lines: Vec<(String, String)>) -> Self {
        Self::new(title, &["", ""], lines.into_iter().map(|(label, value)| vec![label, value]))
    }

    pub fn has_header(&self) -> bool {
        self.columns.iter().any(|column| !column.name.is_empty())
    }

    pub fn remove_column(&mut self, name: &str) {
        if let Some(index) = self.columns.iter().position(|column| column.name == name) {
            self.columns.remove(index);
            self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
        }
    }

    fn without_empty_columns(mut self) -> Self {
        let is_empty = |&(index, _): &(usize, &Column)| {
            !self.rows.is_empty() && self.rows.iter().all(|row| row[index].is_empty())
        };
        let empty: Vec<String> =
            self.columns.iter().enumerate().filter(is_empty).map(|(_, column)| column.name.clone()).collect();
        empty.iter().for_each(|name| self.remove_column(name));
        self
    }
}
