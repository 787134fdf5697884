//! A sheet of an Excel workbook.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use calamine::{Data, DataType, Reader, Sheets};

use super::super::collector::{Collector, MOST_COLUMNS};
use super::super::file::open_zip;
use super::super::{Value, extension};
use super::header_row::{HeaderRow, MOST_TITLE_ROWS};
use crate::core::names::unknown;

type Workbook = Sheets<BufReader<File>>;

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    if extension(path) != "xls" {
        open_zip(path)?;
    }
    let mut workbook = calamine::open_workbook_auto(path)?;
    let name = choose_sheet(&mut workbook, collector)?;
    let first_rows = first_rows(&mut workbook, &name)?;
    let header_row = HeaderRow::among(&first_rows, collector.query);
    header_row.start(&first_rows, collector)?;
    let mut rows_seen = 0;
    for_each_row(&mut workbook, &name, |cells| {
        rows_seen += 1;
        if rows_seen > header_row.number() {
            collector.add_row()?;
            for (position, cell) in cells.iter().enumerate() {
                if let Some(value) = value(cell) {
                    collector.set(position, value);
                }
            }
        }
        Ok(true)
    })?;
    collector.table.syntax.sheet = Some(name);
    Ok(())
}

fn value(cell: &Data) -> Option<Value<'_>> {
    match cell {
        Data::String(text) | Data::DateTimeIso(text) => Some(Value::Text(text)),
        Data::Int(number) => Some(Value::Integer(*number)),
        Data::Float(number) => Some(Value::Number(*number)),
        Data::Bool(flag) => Some(Value::Integer((*flag).into())),
        Data::DateTime(_) => cell.as_datetime().map(Value::Time),
        Data::DurationIso(_) | Data::Error(_) | Data::Empty => None,
    }
}

/// The named sheet; else the one with the most known column names; else the one with the most cells at its top.
fn choose_sheet(workbook: &mut Workbook, collector: &Collector) -> Result<String> {
    let names = workbook.sheet_names();
    if let Some(name) = &collector.query.syntax.sheet {
        ensure!(names.contains(name), unknown("sheet", name, names.iter().map(String::as_str)));
        return Ok(name.clone());
    }
    let mut sheets = Vec::new();
    for name in names {
        // A sheet that holds only a chart has no cells to read.
        let rows = first_rows(workbook, &name).unwrap_or_default();
        let cells: usize = rows.iter().map(Vec::len).sum();
        sheets.push((HeaderRow::among(&rows, collector.query).known_names, cells, name));
    }
    sheets.sort();
    let (known, _, name) = sheets.pop().context("it has no sheets")?;
    let rivals: Vec<&str> =
        sheets.iter().filter(|other| known > 0 && other.0 == known).map(|other| other.2.as_str()).collect();
    ensure!(
        rivals.is_empty(),
        "sheets {name}, {} all look like the table; choose one with --sheet",
        rivals.join(", ")
    );
    Ok(name)
}

fn first_rows(workbook: &mut Workbook, name: &str) -> Result<Vec<Vec<String>>> {
    let mut rows = Vec::new();
    for_each_row(workbook, name, |cells| {
        rows.push(cells.iter().map(ToString::to_string).collect());
        Ok(rows.len() < MOST_TITLE_ROWS)
    })?;
    Ok(rows)
}

/// Passes over empty rows. `take` returns whether to go on.
fn for_each_row(
    workbook: &mut Workbook,
    name: &str,
    mut take: impl FnMut(&[Data]) -> Result<bool>,
) -> Result<()> {
    let mut take_unless_empty =
        |row: &[Data]| if row.iter().all(Data::is_empty) { Ok(true) } else { take(row) };
    // An xlsx sheet is streamed, since one far cell would make its range vast.
    let Sheets::Xlsx(workbook) = workbook else {
        for row in workbook.worksheet_range(name)?.rows() {
            if !take_unless_empty(row)? {
                break;
            }
        }
        return Ok(());
    };
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut row = Vec::new();
    let mut current = 0;
    while let Some(cell) = cells.next_cell()? {
        let (line, column) = cell.get_position();
        if std::mem::replace(&mut current, line) != line && !take_unless_empty(&std::mem::take(&mut row))? {
            return Ok(());
        }
        let cell = Data::from(cell.get_value().clone());
        if !cell.is_empty() {
            ensure!(
                (column as usize) < MOST_COLUMNS,
                "sheet {name} has more than the limit of {MOST_COLUMNS} columns"
            );
            row.resize(column as usize, Data::Empty);
            row.push(cell);
        }
    }
    take_unless_empty(&row).map(drop)
}
