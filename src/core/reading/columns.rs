//! Columns of text, as every reader of tables gives them.

pub(super) const MOST_COLUMNS: usize = 2000;
const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "nan", "null", "none"];

/// One column's values end to end. A missing value is empty.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    text: String,
    ends: Vec<usize>,
}

impl Texts {
    /// Rows that were skipped since the last value are missing.
    pub fn set(&mut self, row: usize, value: &str) {
        self.ends.resize(row, self.text.len());
        self.text.truncate(self.ends.last().copied().unwrap_or(0));
        let value = value.trim();
        if value.len() > 4 || !MISSING.iter().any(|missing| value.eq_ignore_ascii_case(missing)) {
            self.text.push_str(value);
        }
        self.ends.push(self.text.len());
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        let start = row.checked_sub(1).and_then(|before| self.ends.get(before)).copied().unwrap_or(0);
        Some(&self.text[start..*self.ends.get(row)?]).filter(|value| !value.is_empty())
    }
}

/// Columns that were not wanted have no values.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub headers: Vec<String>,
    pub values: Vec<Texts>,
    pub rows: usize,
}

/// What a reader needs to know of the table that it is looking for.
pub struct Wanted<'a> {
    /// How many of these cells are known column names.
    pub known: &'a dyn Fn(&[String]) -> usize,
    /// The positions of the columns to read.
    pub columns: &'a dyn Fn(&[String]) -> Vec<usize>,
    pub sheet: Option<&'a str>,
}

impl Columns {
    pub(super) fn named(headers: Vec<String>) -> Self {
        Self { values: vec![Texts::default(); headers.len()], headers, rows: 0 }
    }
}
