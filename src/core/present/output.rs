//! One result, for people and for programs.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

use super::{DisplayTable, markup};
use crate::core::reading::extension;
use crate::core::writing::to_csv;

/// The forms in which an [`Output`] can be saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFormat {
    Csv,
    Json,
    Markdown,
    Latex,
}

impl FileFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match extension(path).as_str() {
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            "md" => Ok(Self::Markdown),
            "tex" => Ok(Self::Latex),
            _ => bail!("the name must end in .csv, .md, .tex or .json"),
        }
    }
}

/// A result as records, and as the tables and charts that say the same for people.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// One record or a list of them, unrounded.
    pub data: Value,
    /// The CSV header when the list is empty.
    pub columns: &'static [&'static str],
    pub tables: Vec<DisplayTable>,
    pub charts: Vec<Chart>,
}

/// Lines of percentages over labelled ticks, which lie evenly along a log axis.
#[derive(Clone, Debug)]
pub struct Chart {
    pub title: String,
    pub ticks: Vec<(f64, String)>,
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
}

impl Output {
    pub fn new(data: impl Serialize, tables: Vec<DisplayTable>) -> Result<Self> {
        Ok(Self { data: serde_json::to_value(data)?, tables, ..Self::default() })
    }

    /// Without its charts.
    pub fn text(&self, format: FileFormat) -> Result<String> {
        let each =
            |write: fn(&DisplayTable) -> String| self.tables.iter().map(write).collect::<Vec<_>>().join("\n");
        match (format, &self.data) {
            (FileFormat::Markdown, _) => Ok(each(markup::markdown)),
            (FileFormat::Latex, _) => Ok(each(markup::latex)),
            (FileFormat::Json, data) => Ok(serde_json::to_string_pretty(data)? + "\n"),
            (FileFormat::Csv, Value::Array(records)) => to_csv(self.columns, records),
            (FileFormat::Csv, record) => to_csv(self.columns, [record]),
        }
    }
}
