//! CSV and its kin, with any usual separator, empty rows, and a title above the header.

use std::cmp::Reverse;
use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use polars::prelude::{CsvParseOptions, CsvReadOptions, DataFrame, SerReader};
use rayon::prelude::*;

use super::columns::{Columns, MOST_COLUMNS, Texts, Wanted};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many lines of title may stand above the header.
const MOST_TITLE_LINES: usize = 50;
const LONGEST_HEADER: usize = 1 << 17;

pub(super) struct Header {
    pub known: usize,
    cells: Vec<String>,
    separator: u8,
    offset: usize,
}

pub(super) fn parse(text: String, wanted: &Wanted) -> Result<Columns> {
    let mut bytes = text.into_bytes();
    ensure!(
        !bytes.iter().take(4096).any(|&byte| byte == 0),
        "it is not a text file; save it as CSV, xlsx or Parquet"
    );
    drop_blank_lines(&mut bytes);
    let Header { cells, separator, offset, .. } = find_header(&bytes, wanted).context("it is empty")?;
    ensure!(cells.len() <= MOST_COLUMNS, "it has more than the limit of {MOST_COLUMNS} columns");
    let mut positions = (wanted.columns)(&cells);
    positions.sort_unstable();
    positions.dedup();
    let mut columns = Columns::named(cells);
    if !positions.is_empty() {
        bytes.drain(..offset);
        let frame = frame(bytes, separator, positions.clone())?.slice(1, usize::MAX);
        let texts = frame.columns().par_iter().map(|column| {
            let mut texts = Texts::default();
            for (row, value) in column.str()?.iter().enumerate() {
                texts.set(row, value.unwrap_or_default());
            }
            Ok(texts)
        });
        let texts = texts.collect::<Result<Vec<_>>>()?;
        for (position, texts) in positions.into_iter().zip(texts) {
            columns.values[position] = texts;
        }
        columns.rows = frame.height();
    }
    Ok(columns)
}

/// Spreadsheets save an empty row as a line of separators. Every line that stays ends in `\n`.
fn drop_blank_lines(bytes: &mut Vec<u8>) {
    bytes.push(b'\n');
    let mut start = 0;
    let mut kept = 0;
    while let Some(length) = bytes[start..].iter().position(|byte| matches!(byte, b'\n' | b'\r')) {
        let is_blank = |cell: &[u8]| matches!(cell.trim_ascii(), b"" | b"\"\"");
        if !bytes[start..start + length].split(|byte| SEPARATORS.contains(byte)).all(is_blank) {
            bytes.copy_within(start..start + length, kept);
            bytes[kept + length] = b'\n';
            kept += length + 1;
        }
        start += length + 1;
    }
    bytes.truncate(kept);
}

/// The first of the lines, and the separator, that give the most known column names, or else the most words.
pub(super) fn find_header(bytes: &[u8], wanted: &Wanted) -> Option<Header> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(MOST_TITLE_LINES);
    let offsets = lines.scan(0, |offset, line| Some(std::mem::replace(offset, *offset + line.len())));
    let header = |(offset, separator): (usize, u8)| {
        let mut syntax = csv::ReaderBuilder::new();
        let mut reader =
            syntax.delimiter(separator).from_reader(&bytes[offset..bytes.len().min(offset + LONGEST_HEADER)]);
        let cells: Vec<String> = reader
            .byte_headers()
            .ok()?
            .iter()
            .map(|cell| String::from_utf8_lossy(cell).trim().to_owned())
            .collect();
        Some(Header {
            known: if cells.len() > 1 { (wanted.known)(&cells) } else { 0 },
            cells,
            separator,
            offset,
        })
    };
    let words =
        |header: &Header| header.cells.iter().filter(|cell| cell.starts_with(char::is_alphabetic)).count();
    let candidates =
        offsets.flat_map(|offset| SEPARATORS.map(|separator| (offset, separator))).filter_map(header);
    candidates.min_by_key(|header| (Reverse(header.known), Reverse(words(header)), header.offset))
}

fn frame(bytes: Vec<u8>, separator: u8, columns: Vec<usize>) -> Result<DataFrame> {
    let syntax = CsvParseOptions::default().with_separator(separator).with_truncate_ragged_lines(true);
    let options = CsvReadOptions::default()
        .with_has_header(false)
        .with_infer_schema_length(Some(0))
        .with_projection(Some(Arc::new(columns)))
        .with_parse_options(syntax);
    // The library's advice after its first line is about its own options.
    options.into_reader_with_file_handle(Cursor::new(bytes)).finish().map_err(|error| {
        let cause: String = error.to_string().lines().next().unwrap_or_default().chars().take(160).collect();
        anyhow::anyhow!("it is not well-formed CSV; look for a stray quotation mark ({cause})")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(text: String) -> Result<Columns> {
        let known = |cells: &[String]| cells.iter().filter(|cell| *cell == "id").count();
        parse(text, &Wanted { known: &known, columns: &|headers| (0..headers.len()).collect(), sheet: None })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn cells_come_back_however_they_are_saved(
            cells in prop::collection::vec("[xé][x,;|\" é]{0,5}z", 1..6),
            separator in prop::sample::select(&SEPARATORS[..]),
            ending in prop::sample::select(&["\n", "\r\n", "\r", "\n\n"][..]),
            title in prop::sample::select(&["", "Crashes, by road; all years, all users\n,,\n"][..]),
        ) {
            let rows = cells.iter().map(|cell| format!("1{}\"{}\"{ending}", separator as char, cell.replace('"', "\"\"")));
            let table = read(format!("{title}id{}note{ending}{}", separator as char, rows.collect::<String>())).unwrap();
            prop_assert_eq!((0..table.rows).filter_map(|row| table.values[1].get(row)).collect::<Vec<_>>(), cells);
        }

        #[test]
        fn no_text_panics(text in "(id|[a1,;\"\n\r\t é]){0,30}") {
            let lines = text.matches(['\n', '\r']).count();
            prop_assert!(read(text).map_or(0, |table| table.rows) <= lines);
        }
    }
}
