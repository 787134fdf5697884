//! Results go to standard output, and everything else to standard error.

use std::io::Write;

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;
use serde_json::Value;

use crate::core::present::Sheet;
use crate::core::writing::{printable, to_csv};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
}

impl Format {
    /// `data` is one record or a list of them; `sheets` says the same for people.
    pub fn print(self, data: impl Serialize, sheets: impl FnOnce() -> Vec<Sheet>) -> Result<()> {
        self.print_columns(&[], data, sheets)
    }

    /// `columns` make the CSV header when the list is empty.
    pub fn print_columns(
        self,
        columns: &[&str],
        data: impl Serialize,
        sheets: impl FnOnce() -> Vec<Sheet>,
    ) -> Result<()> {
        let text = match self {
            Self::Table => sheets().iter().map(render).collect::<Vec<_>>().join("\n"),
            Self::Json => serde_json::to_string_pretty(&data)? + "\n",
            Self::Csv => match serde_json::to_value(data)? {
                Value::Array(records) => to_csv(columns, records)?,
                record => to_csv(columns, [record])?,
            },
        };
        Ok(std::io::stdout().write_all(text.as_bytes())?)
    }
}

fn render(sheet: &Sheet) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    if sheet.has_header() {
        table.set_header(sheet.columns.iter().map(|column| printable(&column.name)));
    }
    table.add_rows(sheet.rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
    for (column, kind) in table.column_iter_mut().zip(&sheet.columns) {
        column.set_padding((0, 2)).set_cell_alignment(if kind.is_numeric {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    let parts = [printable(&sheet.title), table.trim_fmt()]
        .into_iter()
        .chain(sheet.notes.iter().map(|note| format!("  {}", printable(note))));
    parts.filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}

pub fn say(text: impl AsRef<str>) {
    let lines: Vec<String> = text.as_ref().lines().map(printable).collect();
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}
