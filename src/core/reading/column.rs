//! A column of a table. A text file gives text, and a typed file its own types.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use chrono::{DateTime, NaiveDateTime};
use rayon::prelude::*;

use super::numbers::Marks;

const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "nan", "null", "<null>"];
const SAMPLE: usize = 1000;
const ROWS_PER_TASK: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Text(&'a str),
    Integer(i64),
    Number(f64),
    /// As a local clock showed it. A date alone is its midnight.
    Time(NaiveDateTime),
    /// In UTC.
    Instant(NaiveDateTime),
}

impl<'a> Value<'a> {
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Integer(number) => number.to_string().into(),
            Self::Number(number) => number.to_string().into(),
            Self::Time(time) => time.to_string().into(),
            Self::Instant(time) => format!("{time}Z").into(),
        }
    }

    /// As an id or a code, which pandas writes as `42.0` in a column that has gaps.
    pub fn code(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.strip_suffix(".0").or(text.strip_suffix(",0")).unwrap_or(text).into(),
            other => other.text(),
        }
    }
}

/// A [`Value`] in 16 bytes. Times are seconds since 1970.
#[derive(Clone, Copy, Debug)]
enum Cell {
    Missing,
    Text { start: usize, length: u32 },
    Integer(i64),
    Number(f64),
    Time(i64),
    Instant(i64),
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    pub header: String,
    /// Whether only its first rows were read, since they showed it to be of no use.
    pub is_cut_short: bool,
    text: String,
    cells: Vec<Cell>,
    marks: OnceLock<Marks>,
}

impl Column {
    pub fn named(header: &str) -> Self {
        Self { header: header.trim().to_owned(), ..Self::default() }
    }

    /// Rows that were skipped since the last value are missing.
    pub(super) fn set(&mut self, row: usize, value: Value) {
        let cell = match value {
            Value::Text(text) => {
                let text = text.trim();
                if text.is_empty() || MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
                    return;
                }
                let start = self.text.len();
                self.text.push_str(text);
                Cell::Text { start, length: text.len() as u32 }
            }
            Value::Integer(number) => Cell::Integer(number),
            Value::Number(number) if number.is_finite() => Cell::Number(number),
            Value::Number(_) => return,
            Value::Time(time) => Cell::Time(time.and_utc().timestamp()),
            Value::Instant(time) => Cell::Instant(time.and_utc().timestamp()),
        };
        self.cells.resize(row, Cell::Missing);
        self.cells.push(cell);
    }

    /// Text is trimmed. `None` for a missing value.
    pub fn get(&self, row: usize) -> Option<Value<'_>> {
        let time = |seconds| Some(DateTime::from_timestamp(seconds, 0)?.naive_utc());
        match *self.cells.get(row)? {
            Cell::Missing => None,
            Cell::Text { start, length } => Some(Value::Text(&self.text[start..start + length as usize])),
            Cell::Integer(number) => Some(Value::Integer(number)),
            Cell::Number(number) => Some(Value::Number(number)),
            Cell::Time(seconds) => time(seconds).map(Value::Time),
            Cell::Instant(seconds) => time(seconds).map(Value::Instant),
        }
    }

    pub fn text(&self, row: usize) -> Option<Cow<'_, str>> {
        self.get(row).map(Value::text)
    }

    pub fn code(&self, row: usize) -> Option<Cow<'_, str>> {
        self.get(row).map(Value::code)
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Those that are not missing.
    pub fn values(&self) -> impl Iterator<Item = Value<'_>> {
        (0..self.cells.len()).filter_map(|row| self.get(row))
    }

    /// Up to a thousand values, from all along the column.
    pub fn sample(&self) -> Vec<Value<'_>> {
        let stride = self.cells.len().div_ceil(SAMPLE).max(1);
        let first_in_stride =
            |start: usize| (start..(start + stride).min(self.cells.len())).find_map(|row| self.get(row));
        (0..self.cells.len()).step_by(stride).filter_map(first_in_stride).collect()
    }

    /// The share of its sample that passes the test; zero for an empty column.
    pub fn share(&self, test: impl Fn(Value) -> bool) -> f64 {
        let sample = self.sample();
        sample.iter().filter(|value| test(**value)).count() as f64 / sample.len().max(1) as f64
    }

    /// The rows that hold each code. `None` if it has more than `most` codes.
    pub fn codes(&self, most: usize) -> Option<BTreeMap<Cow<'_, str>, usize>> {
        let add = |mut counts: BTreeMap<_, usize>, (code, rows)| {
            *counts.entry(code).or_default() += rows;
            (counts.len() <= most).then_some(counts)
        };
        let rows = (0..self.cells.len()).into_par_iter().with_min_len(ROWS_PER_TASK);
        let parts = rows.filter_map(|row| Some((self.code(row)?, 1))).try_fold(BTreeMap::new, add);
        parts.try_reduce(BTreeMap::new, |all, part| part.into_iter().try_fold(all, add))
    }

    /// Whether it holds the character that stands for one that an earlier program lost.
    pub fn has_lost_letters(&self) -> bool {
        self.text.contains(char::REPLACEMENT_CHARACTER)
    }

    pub(super) fn marks(&self) -> Marks {
        *self.marks.get_or_init(|| Marks::of(self))
    }

    #[cfg(test)]
    pub fn of(header: &str, texts: &[impl AsRef<str>]) -> Self {
        let mut column = Self::named(header);
        for (row, text) in texts.iter().enumerate() {
            column.set(row, Value::Text(text.as_ref()));
        }
        column
    }
}
