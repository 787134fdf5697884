//! CSV and its kin, with any usual separator, empty rows, and a title above the header.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use csv::{Position, ReaderBuilder, StringRecord};

use super::super::Value;
use super::super::collector::Collector;
use super::header_row::{HeaderRow, MOST_TITLE_ROWS};

const SEPARATORS: [u8; 4] = *b"|\t;,";
const LONGEST_HEADER: usize = 1 << 17;

pub fn read(path: &Path, collector: &mut Collector) -> Result<()> {
    let text = collector.read_text(path)?;
    parse(&text, collector)
}

fn syntax(separator: u8) -> ReaderBuilder {
    let mut syntax = ReaderBuilder::new();
    syntax.delimiter(separator).has_headers(false).flexible(true);
    syntax
}

fn parse(text: &str, collector: &mut Collector) -> Result<()> {
    ensure!(
        !text.bytes().take(4096).any(|byte| byte == 0),
        "it is not a text file; save it as CSV, xlsx or Parquet"
    );
    ensure!(
        !text.trim_start().starts_with("<?xml") && !text.trim_start().starts_with("<!DOCTYPE"),
        "it is XML or a web page, not a table; OSM XML is read if its name ends in .osm"
    );
    let separators = match collector.query.syntax.separator {
        Some(stated) => {
            vec![u8::try_from(stated).ok().filter(u8::is_ascii).context("a separator must be ASCII")?]
        }
        None => SEPARATORS.to_vec(),
    };
    // Spreadsheets save an empty row as a line of separators.
    let is_blank =
        |line: &&str| line.bytes().all(|byte| SEPARATORS.contains(&byte) || b" \"".contains(&byte));
    let starts: Vec<usize> = text
        .split(['\n', '\r'])
        .filter(|line| !is_blank(line))
        .take(MOST_TITLE_ROWS.max(collector.query.syntax.header_row.unwrap_or(0)))
        .map(|line| line.as_ptr().addr() - text.as_ptr().addr())
        .collect();
    if let Some(lines) = unwrapped(text, &starts) {
        return parse(&lines, collector);
    }
    let candidates = separators.into_iter().map(|separator| {
        let rows: Vec<Vec<String>> =
            starts.iter().map(|&start| first_row(&text[start..], separator)).collect();
        (HeaderRow::among(&rows, collector.query), separator, rows)
    });
    let (header_row, separator, first_rows) = candidates
        .max_by_key(|(header_row, _, rows)| (*header_row, rows.first().map(Vec::len)))
        .filter(|_| !starts.is_empty())
        .context("it is empty")?;
    collector.table.syntax.separator = Some(separator.into());
    let headers = header_row.start(&first_rows, collector)?;
    let start = *starts.get(header_row.number().saturating_sub(1)).context("it has no such header row")?;
    read_rows(&text[start..], separator, &headers, collector)
}

/// A spreadsheet that opened each line as one cell saves it in quotation marks.
fn unwrapped(text: &str, starts: &[usize]) -> Option<String> {
    let is_wrapped = |&start: &usize| {
        let is_one_cell = SEPARATORS.iter().all(|&separator| first_row(&text[start..], separator).len() == 1);
        is_one_cell
            && text[start..].starts_with('"')
            && first_row(&text[start..], b',')[0].bytes().any(|byte| SEPARATORS.contains(&byte))
    };
    if starts.is_empty() || !starts.iter().all(is_wrapped) {
        return None;
    }
    let records = syntax(0).from_reader(text.as_bytes()).into_records().flatten();
    Some(records.map(|record| record.as_slice().to_owned() + "\n").collect())
        .filter(|lines: &String| lines.len() < text.len())
}

fn first_row(text: &str, separator: u8) -> Vec<String> {
    let start = &text[..text.floor_char_boundary(LONGEST_HEADER)];
    let record = syntax(separator).from_reader(start.as_bytes()).into_records().flatten().next();
    record.iter().flatten().map(str::to_owned).collect()
}

fn read_rows(text: &str, separator: u8, headers: &[String], collector: &mut Collector) -> Result<()> {
    let mut reader = syntax(separator).from_reader(Cursor::new(text));
    let mut record = StringRecord::new();
    let mut start = 0;
    while reader.read_record(&mut record)? {
        let mut end = reader.position().byte() as usize;
        let written = text[start..end].trim_start_matches(['\n', '\r']);
        if record.as_slice().contains(['\n', '\r']) && holds_several_rows(written, separator, headers.len()) {
            let line = written.split(['\n', '\r']).next().unwrap_or_default();
            record = line.split(char::from(separator)).map(|cell| cell.trim_matches('"')).collect();
            ensure!(
                record.len() == headers.len(),
                "a quotation mark in row {} is never closed; mend it",
                collector.table.rows + 1
            );
            end = end - written.len() + line.len();
            reader.seek(Position::new().set_byte(end as u64).clone())?;
        }
        start = end;
        // Files that were joined end to end repeat their header.
        if record.as_slice().trim().is_empty() || record == *headers {
            continue;
        }
        collector.add_row()?;
        for (position, cell) in record.iter().enumerate() {
            collector.set(position, Value::Text(cell));
        }
    }
    Ok(())
}

/// Whether a stray quotation mark has run rows together. A cell's own lines are prose.
fn holds_several_rows(written: &str, separator: u8, width: usize) -> bool {
    let is_row = |line: &&str| {
        let cells = line.split(char::from(separator));
        let is_numeric =
            |cell: &&str| cell.trim_start_matches(['"', ' ', '-']).starts_with(|c: char| c.is_ascii_digit());
        cells.clone().count() >= width && cells.filter(is_numeric).count() >= 2
    };
    written.split(['\n', '\r']).filter(is_row).nth(1).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::super::{GeometryKind, Query, Table};
    use super::*;

    fn read(text: String) -> Result<Table> {
        let query = Query { is_known: &|cell| cell == "id", ..Query::of(GeometryKind::Points) };
        let mut collector = Collector::new(&query);
        parse(&text, &mut collector).map(|()| collector.table)
    }

    fn texts(table: &Table, column: usize) -> Vec<String> {
        table.columns[column].values().map(|value| value.text().into_owned()).collect()
    }

    #[test]
    fn a_stray_quotation_mark_loses_no_row() {
        for notes in [
            ["6\" kerb", "b", "4\" pole"],
            ["\"kerb", "b", "c"],
            ["\"a", "b", "c\""],
            ["\"\"S\"\"\"B", "b", "c"],
        ] {
            let rows = notes.iter().zip(1..).map(|(note, id)| format!("{id},{note},7\n"));
            let table = read(format!("id,note,x\n{}", rows.collect::<String>())).unwrap();
            assert_eq!([texts(&table, 0), texts(&table, 2)], [["1", "2", "3"], ["7"; 3]], "{notes:?}");
        }
        let table = read("id,note,x\n1,\"hit, then fled\nat 5, north, fast\",7\n".into()).unwrap();
        assert_eq!(texts(&table, 2), ["7"]);
    }

    #[test]
    fn lines_that_were_each_saved_as_one_cell_are_split() {
        let table = read("\"id;note\"\n\"1;\"\"a;b\"\"\"\n\"2;c\"\n".into()).unwrap();
        assert_eq!([texts(&table, 0), texts(&table, 1)], [["1", "2"], ["a;b", "c"]]);
    }

    #[test]
    fn a_table_with_no_header_keeps_its_first_row() {
        let table = read("1,20.42,a\n2,20.43,b\n".into()).unwrap();
        assert_eq!((table.rows, table.columns[1].header.as_str()), (2, "column 2"));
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
            prop_assert_eq!(texts(&table, 1), cells);
        }

        #[test]
        fn no_text_panics(text in "(id|[a1,;\"\n\r\t é]){0,30}") {
            let lines = 1 + text.matches(['\n', '\r']).count();
            prop_assert!(read(text).map_or(0, |table| table.rows) <= lines);
        }
    }
}
