//! A table of text, for people.

use std::collections::BTreeSet;

use super::{ArmLabel, Brevity};

/// Rows of text under a title, with notes below them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DisplayTable {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
    /// The row and column of each entry that is marked as the best.
    pub best: BTreeSet<(usize, usize)>,
}

/// A column's header and alignment.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub header: String,
    /// Numbers are aligned to the right.
    pub is_numeric: bool,
}

impl Column {
    pub fn text(header: impl ToString) -> Self {
        Self { header: header.to_string(), is_numeric: false }
    }

    pub fn number(header: impl ToString) -> Self {
        Self { header: header.to_string(), is_numeric: true }
    }
}

impl DisplayTable {
    pub fn new(
        title: impl Into<String>,
        columns: impl IntoIterator<Item = Column>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            title: title.into(),
            columns: Vec::from_iter(columns),
            rows: Vec::from_iter(rows),
            ..Self::default()
        }
    }

    /// Labels and values, with no header.
    pub fn of_lines(title: impl Into<String>, lines: Vec<(String, String)>) -> Self {
        let rows = lines.into_iter().map(|(label, value)| vec![label, value]);
        Self::new(title, [Column::text(""), Column::text("")], rows)
    }

    /// The places of the columns that name arms.
    pub fn arm_columns(&self) -> Vec<usize> {
        (0..self.columns.len())
            .filter(|&at| self.columns[at].header == "arm" && !self.columns[at].is_numeric)
            .collect()
    }

    /// With its arms labelled by what differs between them.
    pub(super) fn with_arms_labelled(mut self) -> Self {
        for column in self.arm_columns() {
            let names: BTreeSet<String> = self.rows.iter().map(|row| row[column].clone()).collect();
            let names = Vec::from_iter(names.iter().map(String::as_str));
            let labels = ArmLabel::of_names(&names);
            for row in &mut self.rows {
                row[column] = labels[names.partition_point(|&name| name < row[column].as_str())]
                    .at(Brevity::Full)
                    .to_owned();
            }
        }
        self
    }

    /// For where there is no bold.
    pub fn with_best_starred(mut self) -> Self {
        for (row, column) in std::mem::take(&mut self.best) {
            self.rows[row][column].insert_str(0, "* ");
        }
        self
    }

    pub fn has_header(&self) -> bool {
        self.columns.iter().any(|column| !column.header.is_empty())
    }

    pub(super) fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if !self.rows.is_empty() && self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                for row in &mut self.rows {
                    row.remove(index);
                }
            }
        }
        self
    }
}
