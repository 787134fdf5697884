//! A sheet of an xlsx workbook.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use calamine::{Data, DataType, Reader, Xlsx};

use super::columns::{MOST_COLUMNS, Wanted};
use super::delimited::find_header;
use super::file::open_zip;
use crate::core::names::unknown;

/// The named sheet; else the one with the most known column names; else the largest.
pub(super) fn as_csv(path: &Path, wanted: &Wanted) -> Result<String> {
    open_zip(path)?;
    let mut workbook: Xlsx<_> = calamine::open_workbook(path)?;
    let names = workbook.sheet_names();
    if let Some(name) = wanted.sheet {
        ensure!(
            names.iter().any(|known| known == name),
            unknown("sheet", name, names.iter().map(String::as_str))
        );
        return sheet(&mut workbook, name);
    }
    let mut sheets = Vec::new();
    for name in &names {
        // A sheet that holds only a chart has no cells to read.
        let text = if workbook.worksheet_cells_reader(name).is_ok() {
            sheet(&mut workbook, name)?
        } else {
            String::new()
        };
        sheets.push((find_header(text.as_bytes(), wanted).map_or(0, |header| header.known), text, name));
    }
    sheets.sort_by_key(|(known, text, _)| (*known, text.len()));
    let (known, text, name) = sheets.pop().context("it has no sheets")?;
    let rivals: Vec<&str> =
        sheets.iter().filter(|other| known > 0 && other.0 == known).map(|other| other.2.as_str()).collect();
    ensure!(
        rivals.is_empty(),
        "sheets {name}, {} all look like the table; choose one with --sheet",
        rivals.join(", ")
    );
    Ok(text)
}

fn sheet(workbook: &mut Xlsx<BufReader<File>>, name: &str) -> Result<String> {
    let mut writer =
        csv::WriterBuilder::new().flexible(true).quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut row = Vec::new();
    let mut current = 0;
    while let Some(cell) = cells.next_cell()? {
        let (line, column) = cell.get_position();
        let value = Data::from(cell.get_value().clone());
        if std::mem::replace(&mut current, line) != line && !row.is_empty() {
            writer.write_record(row.drain(..))?;
        }
        if !value.is_empty() {
            ensure!(
                (column as usize) < MOST_COLUMNS,
                "sheet {name} has more than the limit of {MOST_COLUMNS} columns"
            );
            row.resize(column as usize, String::new());
            row.push(
                value
                    .as_datetime()
                    .filter(|_| value.is_datetime())
                    .map_or_else(|| value.to_string(), |time| time.to_string()),
            );
        }
    }
    writer.write_record(row)?;
    Ok(String::from_utf8(writer.into_inner()?)?)
}
