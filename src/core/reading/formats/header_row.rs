//! Which of a table's first rows is its header. A title may stand above it.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;

use super::super::Query;
use super::super::collector::Collector;

/// How many rows of title may stand above the header.
pub const MOST_TITLE_ROWS: usize = 50;

/// The better of two is the greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HeaderRow {
    pub known_names: usize,
    words: usize,
    /// From 1. Zero is a table with no header.
    number: Reverse<usize>,
}

fn is_long_number(cell: &str) -> bool {
    cell.bytes().filter(u8::is_ascii_digit).count() >= 7
        && cell.trim().replace(',', ".").parse::<f64>().is_ok()
}

impl HeaderRow {
    /// The row that the query names; or else the first with the most known names, or else the most words.
    pub fn among(first_rows: &[Vec<String>], query: &Query) -> Self {
        let score = |(cells, number): (&Vec<String>, usize)| {
            // Values such as `Injury Crash` read like names, but no header is a coordinate or an id.
            let has_long_number = cells.iter().any(|cell| is_long_number(cell));
            Self {
                known_names: cells
                    .iter()
                    .filter(|cell| cells.len() > 1 && !has_long_number && (query.is_known)(cell))
                    .collect::<HashSet<_>>()
                    .len(),
                words: cells.iter().filter(|cell| cell.trim().starts_with(char::is_alphabetic)).count(),
                number: Reverse(number),
            }
        };
        let mut scores = first_rows.iter().zip(1..).map(score);
        if let Some(number) = query.syntax.header_row {
            return Self {
                number: Reverse(number),
                ..scores.nth(number.saturating_sub(1)).unwrap_or_default()
            };
        }
        let best = scores.max().unwrap_or_default();
        let has_decimals = |cells: &Vec<String>| {
            cells.iter().any(|cell| cell.contains('.') && cell.trim().parse::<f64>().is_ok())
        };
        let is_data = best.known_names < 2
            && first_rows.first().is_some_and(has_decimals)
            && has_decimals(&first_rows[best.number() - 1]);
        if is_data { Self { number: Reverse(0), ..best } } else { best }
    }

    pub fn number(self) -> usize {
        self.number.0
    }

    /// Adds the columns, and returns their headers.
    pub fn start(self, first_rows: &[Vec<String>], collector: &mut Collector) -> Result<Vec<String>> {
        let headers = match self.number().checked_sub(1) {
            Some(index) => first_rows.get(index).cloned().unwrap_or_default(),
            None => {
                let width = first_rows.iter().map(Vec::len).max().unwrap_or(0);
                (1..=width).map(|number| format!("column {number}")).collect()
            }
        };
        for header in &headers {
            collector.add_column(header)?;
        }
        collector.table.syntax.header_row = Some(self.number());
        Ok(headers)
    }
}
