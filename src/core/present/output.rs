//! One result, for people and for programs.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

use super::{Chart, DisplayTable, chart, markup};
use crate::core::reading::extension;
use crate::core::writing::to_csv;

/// The forms in which an [`Output`] can be saved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFormat {
    Csv,
    Json,
    Markdown,
    Latex,
    Svg,
    Pdf,
    Png,
}

impl FileFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match extension(path).as_str() {
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            "md" => Ok(Self::Markdown),
            "tex" => Ok(Self::Latex),
            "svg" => Ok(Self::Svg),
            "pdf" => Ok(Self::Pdf),
            "png" => Ok(Self::Png),
            _ => bail!("the name must end in .pdf, .svg or .png for charts, or in .tex, .md, .csv or .json"),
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

impl Output {
    pub fn new(data: impl Serialize, tables: Vec<DisplayTable>) -> Result<Self> {
        Ok(Self { data: serde_json::to_value(data)?, tables, ..Self::default() })
    }

    /// Its charts, its tables or its records, by the format.
    pub fn bytes(&self, format: FileFormat) -> Result<Vec<u8>> {
        let each =
            |write: fn(&DisplayTable) -> String| self.tables.iter().map(write).collect::<Vec<_>>().join("\n");
        let text = match (format, &self.data) {
            (FileFormat::Pdf, _) => return chart::pdf(&chart::svg(&self.charts)?),
            (FileFormat::Png, _) => return chart::png(&chart::svg(&self.charts)?),
            (FileFormat::Svg, _) => chart::svg(&self.charts)?,
            (FileFormat::Markdown, _) => each(markup::markdown),
            (FileFormat::Latex, _) => each(|table| markup::latex(&table.clone().with_arms_labelled())),
            (FileFormat::Json, data) => serde_json::to_string_pretty(data)? + "\n",
            (FileFormat::Csv, Value::Array(records)) => to_csv(self.columns, records)?,
            (FileFormat::Csv, record) => to_csv(self.columns, [record])?,
        };
        Ok(text.into_bytes())
    }
}
