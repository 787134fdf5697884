//! Columns of text, found by what they mean, from any kind of table.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::{Columns, Wanted, delimited, extension, parquet, read_text, spreadsheet};

pub const TABLE_EXTENSIONS: [&str; 6] = ["csv", "tsv", "txt", "parquet", "xlsx", "xlsm"];

impl Columns {
    pub fn read(path: &Path, wanted: &Wanted) -> Result<Self> {
        match extension(path).as_str() {
            "parquet" => parquet::read(path, wanted),
            "xlsx" | "xlsm" => delimited::parse(spreadsheet::as_csv(path, wanted)?, wanted),
            _ => delimited::parse(read_text(path)?, wanted),
        }
    }
}

/// Columns of text, found by what they hold.
pub struct Table<Field> {
    pub columns: Columns,
    pub rows: usize,
    fields: BTreeMap<Field, usize>,
}

impl<Field: Ord + Copy> Table<Field> {
    pub fn new(columns: Columns, fields: Vec<(Field, usize)>) -> Self {
        Self { rows: columns.rows, columns, fields: fields.into_iter().collect() }
    }

    /// `recognise` gives the position of each field that it finds in a row of headers.
    pub fn read(path: &Path, recognise: impl Fn(&[String]) -> Vec<(Field, usize)>) -> Result<Self> {
        let positions =
            |headers: &[String]| recognise(headers).into_iter().map(|(_, position)| position).collect();
        let columns = Columns::read(
            path,
            &Wanted { known: &|cells| recognise(cells).len(), columns: &positions, sheet: None },
        )?;
        let fields = recognise(&columns.headers);
        Ok(Self::new(columns, fields))
    }

    pub fn assign(&mut self, field: Field, position: usize) {
        self.fields.insert(field, position);
    }

    pub fn forget(&mut self, fields: &[Field]) {
        self.fields.retain(|field, _| !fields.contains(field));
    }

    pub fn has(&self, fields: &[Field]) -> bool {
        fields.iter().all(|field| self.fields.contains_key(field))
    }

    /// The fields, with their headers.
    pub fn headers(&self) -> impl Iterator<Item = (Field, &str)> {
        self.fields.iter().map(|(&field, &position)| (field, self.columns.headers[position].as_str()))
    }

    pub fn header(&self, field: Field) -> Option<&str> {
        self.fields.get(&field).map(|&position| self.columns.headers[position].as_str())
    }

    pub fn texts(&self, field: Field) -> Vec<Option<&str>> {
        (0..self.rows).map(|row| self.get(field, row)).collect()
    }

    /// The trimmed text; `None` where the column or the value is missing.
    pub fn get(&self, field: Field, row: usize) -> Option<&str> {
        self.columns.values[*self.fields.get(&field)?].get(row)
    }
}
