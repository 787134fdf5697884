//! Writing files whole or not at all, and tables as CSV and Parquet.

use std::borrow::Cow;
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use polars::prelude::{
    Column, CsvWriter, DataFrame, KeyValueMetadata, NamedFrom, ParquetWriter, SerWriter, Series,
};
use serde::Serialize;
use serde_json::{Map, Value};
use tempfile::{Builder, NamedTempFile, TempDir};

/// Temporary names start with a dot, which no dataset or run name does.
const TEMPORARY: &str = ".tmp";

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn staged(path: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    let mut file = Builder::new()
        .prefix(TEMPORARY)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder_of(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let write = || anyhow::Ok(staged(path, bytes.as_ref())?.persist(path).map(drop)?);
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Leaves an existing file as it is.
pub fn write_file_once(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let write = || anyhow::Ok(staged(path, bytes.as_ref())?.persist_noclobber(path).map(drop)?);
    write()
        .or_else(|error| if path.is_file() { Ok(()) } else { Err(error) })
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Fills a temporary folder and then gives it its name. Returns false if that name is taken.
pub fn write_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
    let write = || {
        std::fs::create_dir_all(folder_of(path))?;
        let folder: TempDir = Builder::new().prefix(TEMPORARY).tempdir_in(folder_of(path))?;
        fill(folder.path())?;
        match std::fs::rename(&folder, path) {
            Ok(()) => anyhow::Ok(File::open(folder_of(path))?.sync_all().map(|()| true)?),
            Err(_) if path.is_dir() => Ok(false),
            Err(error) => Err(error.into()),
        }
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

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
        value => drop(into.insert(name.to_owned(), value)),
    }
}

fn cell(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) if text.is_empty() => None,
        Value::String(text) => Some(inert(&text).into_owned()),
        other => Some(other.to_string()),
    }
}

/// Text that a spreadsheet will not run as a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    match (
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err(),
        text.contains(char::is_control),
    ) {
        (true, _) => format!("'{}", printable(text)).into(),
        (false, true) => printable(text).into(),
        (false, false) => text.into(),
    }
}

/// Control characters from users' files must not reach a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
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

    #[test]
    fn the_first_complete_file_wins_and_a_failed_folder_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result");
        write_file_once(&path, "first").unwrap();
        write_file_once(&path, "second").unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "first");
        assert!(write_folder(&folder.path().join("run"), |_| anyhow::bail!("full")).is_err());
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
