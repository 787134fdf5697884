//! Results go to standard output, and everything else to standard error.

use std::io::{BufWriter, Write};

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use serde::{Serialize, Serializer};

use crate::core::present::{DisplayTable, FileFormat, Output};
use crate::core::writing::{printable, stream_csv};
use crate::tui::chart_as_text;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Markdown,
    Latex,
}

pub fn print_output(output: &Output, format: Format) -> Result<()> {
    let bytes = match format {
        Format::Table => {
            let mut parts: Vec<String> = output.tables.iter().cloned().map(aligned).collect();
            // A chart with a row for each name would only repeat its table.
            parts.extend(output.charts.iter().filter(|chart| chart.rows().is_none()).map(chart_as_text));
            parts.join("\n").into_bytes()
        }
        Format::Csv => output.bytes(FileFormat::Csv)?,
        Format::Json => output.bytes(FileFormat::Json)?,
        Format::Markdown => output.bytes(FileFormat::Markdown)?,
        Format::Latex => output.bytes(FileFormat::Latex)?,
    };
    Ok(std::io::stdout().write_all(&bytes)?)
}

/// `data` is one record or a list of them; `tables` says the same for people.
pub fn print(data: impl Serialize, tables: Vec<DisplayTable>, format: Format) -> Result<()> {
    print_list(&[], data, tables, format)
}

/// `columns` make the CSV header when the list is empty.
pub fn print_list(
    columns: &'static [&'static str],
    data: impl Serialize,
    tables: Vec<DisplayTable>,
    format: Format,
) -> Result<()> {
    print_output(&Output { columns, ..Output::new(data, tables)? }, format)
}

/// As CSV or JSON, for more records than should be held at once. Each has exactly these `columns`.
pub fn stream_list(
    columns: &[&str],
    records: impl Iterator<Item = impl Serialize>,
    format: Format,
) -> Result<()> {
    let mut output = BufWriter::new(std::io::stdout().lock());
    if format == Format::Csv {
        stream_csv(&mut output, columns, records)?;
    } else {
        serde_json::Serializer::pretty(&mut output).collect_seq(records).map_err(std::io::Error::from)?;
        writeln!(output)?;
    }
    Ok(output.flush()?)
}

pub fn say(text: impl AsRef<str>) {
    let lines: Vec<String> = text.as_ref().lines().map(printable).collect();
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}

pub fn say_left_out(problems: &[String]) {
    for problem in problems {
        say(format!("left out: {problem}"));
    }
}

fn aligned(table: DisplayTable) -> String {
    let table = table.with_best_starred();
    let mut grid = Table::new();
    grid.load_preset(presets::NOTHING);
    if table.has_header() {
        grid.set_header(table.columns.iter().map(|column| printable(&column.header)));
    }
    grid.add_rows(table.rows.iter().map(|row| row.iter().map(|entry| printable(entry))));
    for (drawn, column) in grid.column_iter_mut().zip(&table.columns) {
        let alignment = if column.is_numeric { CellAlignment::Right } else { CellAlignment::Left };
        drawn.set_padding((0, 2)).set_cell_alignment(alignment);
    }
    let mut parts = vec![printable(&table.title), grid.trim_fmt()];
    parts.extend(table.notes.iter().map(|note| format!("  {}", printable(note))));
    parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}
