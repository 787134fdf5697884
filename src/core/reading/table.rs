//! A delimited text file as columns of text, found by what they mean.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use polars::prelude::{CsvParseOptions, CsvReadOptions, DataFrame, SerReader, StringChunked};

use super::file::read_text;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How many lines of title may stand above the header.
const MOST_TITLE_LINES: usize = 50;
const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "none"];

pub struct Table<Field> {
    columns: BTreeMap<Field, (String, StringChunked)>,
    pub headers: Vec<String>,
    pub rows: usize,
}

impl<Field: Ord + Copy> Table<Field> {
    /// `recognise` gives the position of each field that it finds in a row of headers.
    pub fn read(path: &Path, recognise: impl Fn(&[String]) -> Vec<(Field, usize)>) -> Result<Self> {
        let text = read_text(path)?;
        ensure!(!text.chars().take(4096).any(|c| c == '\0'), "it is not a text file; save it as CSV");
        let lines: Vec<&str> = text.split(['\n', '\r']).filter(|line| !is_blank(line)).collect();
        let (header_line, separator) =
            find_header(&lines, |cells| recognise(cells).len()).context("it is empty")?;

        let header = parse(lines[header_line].to_owned(), separator, None)?;
        let headers = header
            .columns()
            .iter()
            .map(|column| Ok(column.str()?.get(0).unwrap_or_default().trim().to_owned()));
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let found = recognise(&headers);

        let mut table = Self { columns: BTreeMap::new(), headers, rows: 0 };
        if found.is_empty() {
            return Ok(table);
        }
        let mut positions: Vec<usize> = found.iter().map(|(_, position)| *position).collect();
        positions.sort_unstable();
        positions.dedup();
        let frame =
            parse(lines[header_line..].join("\n"), separator, Some(positions.clone()))?.slice(1, usize::MAX);
        table.rows = frame.height();
        for (field, position) in found {
            let values = frame.columns()[positions.partition_point(|other| *other < position)].str()?;
            table.columns.insert(field, (table.headers[position].clone(), values.rechunk().into_owned()));
        }
        Ok(table)
    }

    pub fn has(&self, fields: &[Field]) -> bool {
        fields.iter().all(|field| self.columns.contains_key(field))
    }

    pub fn header(&self, field: Field) -> Option<&str> {
        self.columns.get(&field).map(|(header, _)| header.as_str())
    }

    pub fn texts(&self, field: Field) -> Vec<Option<&str>> {
        (0..self.rows).map(|row| self.get(field, row)).collect()
    }

    /// The trimmed text; `None` where the column or the value is missing.
    pub fn get(&self, field: Field, row: usize) -> Option<&str> {
        let value = self.columns.get(&field)?.1.get(row)?.trim();
        (!MISSING.iter().any(|missing| value.eq_ignore_ascii_case(missing))).then_some(value)
    }
}

/// Spreadsheets save an empty row as a line of separators.
fn is_blank(line: &str) -> bool {
    line.split(SEPARATORS).all(|cell| ["", "\"\""].contains(&cell.trim()))
}

/// The first of the lines, and the separator, that give the most known column names.
fn find_header(lines: &[&str], count_known: impl Fn(&[String]) -> usize) -> Option<(usize, char)> {
    let candidates =
        (0..lines.len().min(MOST_TITLE_LINES)).flat_map(|line| SEPARATORS.map(|mark| (line, mark)));
    candidates.min_by_key(|&(line, separator)| {
        let cells: Vec<String> = lines[line].split(separator).map(str::to_owned).collect();
        let known = if cells.len() > 1 { count_known(&cells) } else { 0 };
        (std::cmp::Reverse(known), line, std::cmp::Reverse(cells.len()))
    })
}

fn parse(text: String, separator: char, columns: Option<Vec<usize>>) -> Result<DataFrame> {
    let syntax = CsvParseOptions::default().with_separator(separator as u8).with_truncate_ragged_lines(true);
    let options = CsvReadOptions::default()
        .with_has_header(false)
        .with_infer_schema_length(Some(0))
        .with_projection(columns.map(Arc::new))
        .with_parse_options(syntax);
    // The library's advice after its first line is about its own options.
    options.into_reader_with_file_handle(Cursor::new(text)).finish().map_err(|error| {
        let cause: String = error.to_string().lines().next().unwrap_or_default().chars().take(160).collect();
        anyhow::anyhow!("it is not well-formed CSV; look for a stray quotation mark ({cause})")
    })
}
