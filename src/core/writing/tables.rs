//! Tables as Parquet and CSV.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use polars::prelude::{
    Column, CsvWriter, DataFrame, KeyValueMetadata, NamedFrom, ParquetWriter, SerWriter, Series,
};
use serde::Serialize;
use serde_json::{Map, Value};

use super::{escape_formula, write_file};

pub fn column<T>(name: &str, values: impl IntoIterator<Item = T>) -> Column
where
    Series: NamedFrom<Vec<T>, [T]>,
{
    Column::new(name.into(), Vec::from_iter(values))
}

pub fn parquet_bytes(columns: Vec<Column>, metadata: Vec<(String, String)>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let writer =
        ParquetWriter::new(&mut bytes).with_key_value_metadata(Some(KeyValueMetadata::from_static(metadata)));
    writer.finish(&mut DataFrame::new_infer_height(columns)?)?;
    Ok(bytes)
}

pub fn write_parquet(path: &Path, columns: Vec<Column>) -> Result<()> {
    write_file(path, parquet_bytes(columns, Vec::new())?)
}

/// For a table too large to hold: each part is a row group. The file is not whole until it returns.
pub fn write_parquet_in_parts(path: &Path, parts: impl IntoIterator<Item = Vec<Column>>) -> Result<()> {
    stream_parquet(BufWriter::new(File::create(path)?), parts.into_iter().map(Ok))
}

/// Each part is a row group.
pub fn stream_parquet(
    mut output: impl Write,
    parts: impl Iterator<Item = Result<Vec<Column>>>,
) -> Result<()> {
    let mut parts = parts.map(|columns| anyhow::Ok(DataFrame::new_infer_height(columns?)?));
    let Some(first) = parts.next().transpose()? else { return Ok(()) };
    let mut writer = ParquetWriter::new(&mut output).set_parallel(false).batched(first.schema())?;
    for part in [Ok(first)].into_iter().chain(parts) {
        writer.write_batch(&part?)?;
    }
    writer.finish()?;
    drop(writer);
    Ok(output.flush()?)
}

/// For more records than should be held at once. Each has exactly these `columns`.
pub fn stream_csv(
    output: impl Write,
    columns: &[&str],
    records: impl IntoIterator<Item = impl Serialize>,
) -> std::io::Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    let as_io = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    };
    writer.write_record(columns).map_err(as_io)?;
    for record in records {
        let mut record = serde_json::to_value(record)?;
        let cells = columns.iter().map(|&name| cell(record[name].take()).unwrap_or_default());
        writer.write_record(cells).map_err(as_io)?;
    }
    writer.flush()
}

/// One line for each record, with nested objects as dotted columns. `columns` come first, and make
/// the header when there are no records.
pub fn to_csv(columns: &[&str], records: impl IntoIterator<Item = impl Serialize>) -> Result<String> {
    let mut names: Vec<String> = columns.iter().map(|&name| name.to_owned()).collect();
    let mut cells: Vec<Vec<Option<String>>> = vec![Vec::new(); names.len()];
    let mut rows = 0;
    for record in records {
        let mut flat = Map::new();
        flatten("", serde_json::to_value(record)?, &mut flat);
        for (name, value) in flat {
            let column = names.iter().position(|known| *known == name).unwrap_or(names.len());
            if column == names.len() {
                names.push(name);
                cells.push(Vec::new());
            }
            cells[column].resize(rows, None);
            cells[column].push(cell(value));
        }
        rows += 1;
    }
    let column = |(name, mut cells): (String, Vec<Option<String>>)| {
        cells.resize(rows, None);
        Column::new(name.into(), cells)
    };
    let mut bytes = Vec::new();
    CsvWriter::new(&mut bytes)
        .finish(&mut DataFrame::new(rows, names.into_iter().zip(cells).map(column).collect())?)?;
    Ok(String::from_utf8(bytes)?)
}

fn flatten(name: &str, value: Value, into: &mut Map<String, Value>) {
    match value {
        Value::Object(fields) => {
            for (field, value) in fields {
                flatten(&if name.is_empty() { field } else { format!("{name}.{field}") }, value, into);
            }
        }
        value => {
            into.insert(name.to_owned(), value);
        }
    }
}

fn cell(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) if text.is_empty() => None,
        Value::String(text) => Some(escape_formula(&text).into_owned()),
        other => Some(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn csv_flattens_objects_and_keeps_text_as_text() {
        let records = [json!({"a": "=1+1", "b": {"c": -0.5}}), json!({"a": "x,\u{1b}y", "d": "-3.5"})];
        assert_eq!(to_csv(&[], records).unwrap(), "a,b.c,d\n'=1+1,-0.5,\n\"x,\u{fffd}y\",,-3.5\n");
        assert_eq!(to_csv(&["a", "b"], [(); 0]).unwrap(), "a,b\n");
    }
}
