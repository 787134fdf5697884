//! One of the user's files, with as much of its reading as has been decided.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use anyhow::{Result, ensure};

use super::known::{Publisher, Words, usual_names};
use super::layout::{Field, Headers, Reading, Role};
use crate::core::names::unknown;
use crate::core::reading::{Column, Decimal, Quantity, Table, Value, best_match, normalise_header};

const ROWS_SHOWN: usize = 8;

/// The error for a table that lacks a column. In an archive, it is passed over if another table will do.
#[derive(Debug)]
pub struct Lacks(pub String);

impl fmt::Display for Lacks {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Lacks {}

pub struct Source {
    pub name: String,
    pub role: Role,
    /// Of the user's paths, the one that it came from, if that is an archive or a folder.
    pub bundle: Option<usize>,
    pub table: Table,
    /// What the user said of it.
    pub given: Reading,
    /// The same, with every decision so far.
    pub reading: Reading,
    pub publisher: Option<&'static Publisher>,
    /// Of each column's header.
    pub words: Vec<Words>,
    pub notes: Vec<String>,
}

/// A file's reading beside its first rows, for the user to check.
#[derive(Clone, Debug)]
pub struct FileView {
    pub role: Role,
    pub reading: Reading,
    /// Each header, with its first values.
    pub columns: Vec<(String, Vec<String>)>,
}

impl Source {
    /// Takes the columns that the user named, and then the publisher's.
    pub fn new(name: String, role: Role, mut table: Table, given: Reading) -> Result<Self> {
        let publisher = match given.publisher.as_deref() {
            Some("") => None,
            Some(name) => {
                let named =
                    Publisher::all().iter().find(|publisher| publisher.name.eq_ignore_ascii_case(name));
                Some(named.ok_or_else(|| {
                    unknown("publisher", name, Publisher::all().iter().map(|one| &*one.name))
                })?)
            }
            None => Publisher::of(&table.plain_headers()).filter(|_| role != Role::Roads),
        };
        let words = table.columns.iter().map(|column| Words::of(&column.header)).collect();
        let mut seen = HashSet::new();
        for (column, number) in table.columns.iter_mut().zip(1..) {
            if column.header.is_empty() || !seen.insert(column.header.clone()) {
                column.header = format!("{} (column {number})", column.header).trim().to_owned();
            }
        }
        let mut reading = Reading { file: Some(name.clone()), columns: BTreeMap::new(), ..given.clone() };
        reading.set_syntax(table.syntax.clone());
        reading.publisher = publisher.map(|one| one.name.clone()).or(reading.publisher);
        let mut source =
            Self { name, role, bundle: None, table, given, reading, publisher, words, notes: Vec::new() };
        source.take_given_columns()?;
        source.take_publishers_columns();
        Ok(source)
    }

    /// An exact match is better than one that differs in case or punctuation.
    pub fn position_of(&self, header: &str) -> Option<usize> {
        let headers = || self.table.columns.iter().map(|column| column.header.as_str());
        let plain = normalise_header(header);
        headers()
            .position(|own| own == header)
            .or_else(|| headers().position(|own| normalise_header(own) == plain))
    }

    fn named_position(&self, header: &str) -> Result<usize, Lacks> {
        let lacks =
            || Lacks(format!("it has no column `{header}`; its columns are {}", self.table.header_list()));
        self.position_of(header).ok_or_else(lacks)
    }

    fn take_given_columns(&mut self) -> Result<()> {
        for (field, Headers(headers)) in self.given.columns.clone() {
            let name = field.name();
            ensure!(
                self.role.fields().contains(&field),
                "a table of {} has no field `{name}`",
                self.role.name()
            );
            ensure!(headers.len() <= 1 || field.takes_several(), "`{name}` takes one column");
            let positions =
                headers.iter().map(|header| self.named_position(header)).collect::<Result<Vec<_>, _>>()?;
            self.assign(field, &positions);
        }
        self.reading.decimal = self.by_own_headers(&self.given.decimal)?;
        self.reading.values = self.by_own_headers(&self.given.values)?;
        Ok(())
    }

    fn by_own_headers<T: Clone>(&self, given: &BTreeMap<String, T>) -> Result<BTreeMap<String, T>> {
        let own = |(header, value): (&String, &T)| {
            Ok((self.header(self.named_position(header)?).to_owned(), value.clone()))
        };
        given.iter().map(own).collect()
    }

    /// Its coordinates are only candidates, since they may not fit the roads.
    fn take_publishers_columns(&mut self) {
        let Some(publisher) = self.publisher else { return };
        for (&field, names) in &publisher.columns {
            if self.is_settled(field)
                || !self.role.fields().contains(&field)
                || Field::PLACES.contains(&field)
            {
                continue;
            }
            let mut positions: Vec<usize> =
                names.split_whitespace().filter_map(|name| self.free_named(name)).collect();
            if !field.takes_several() || matches!(field, Field::Severity | Field::CasualtySeverity) {
                positions.truncate(1);
            }
            if names.is_empty() || !positions.is_empty() {
                self.assign(field, &positions);
            }
        }
    }

    pub fn header(&self, position: usize) -> &str {
        &self.table.columns[position].header
    }

    /// With no positions, the field is settled as having no column.
    pub fn assign(&mut self, field: Field, positions: &[usize]) {
        let headers = positions.iter().map(|&position| self.header(position).to_owned()).collect();
        self.reading.columns.insert(field, Headers(headers));
    }

    /// Does nothing if the field is settled, or nothing was found.
    pub fn offer(&mut self, field: Field, found: Option<usize>) {
        if let Some(position) = found.filter(|_| !self.is_settled(field)) {
            self.assign(field, &[position]);
        }
    }

    pub fn is_settled(&self, field: Field) -> bool {
        self.reading.columns.contains_key(&field)
    }

    /// Whether the user named a column for it.
    pub fn is_named(&self, field: Field) -> bool {
        self.given.columns.get(&field).is_some_and(|headers| !headers.0.is_empty())
    }

    /// The columns that were read whole, and that no field has taken.
    pub fn free(&self) -> Vec<usize> {
        let taken: HashSet<&String> = self.reading.columns.values().flat_map(|headers| &headers.0).collect();
        let is_free = |column: &Column| !column.is_cut_short && !taken.contains(&column.header);
        (0..self.table.columns.len()).filter(|&position| is_free(&self.table.columns[position])).collect()
    }

    /// The free column with the best of the space-separated names.
    pub fn free_named(&self, names: &str) -> Option<usize> {
        let free = self.free();
        let headers: Vec<String> =
            free.iter().map(|&position| normalise_header(self.header(position))).collect();
        best_match(&headers, names).map(|index| free[index])
    }

    pub fn with_usual_name(&self, field: Field) -> Option<usize> {
        self.free_named(usual_names(self.role, field))
    }

    /// The free columns that have values, and whose headers pass the test.
    pub fn free_where(&self, test: impl Fn(&Words) -> bool) -> Vec<usize> {
        let fits =
            |&position: &usize| !self.table.columns[position].is_empty() && test(&self.words[position]);
        self.free().into_iter().filter(fits).collect()
    }

    pub fn positions(&self, field: Field) -> Vec<usize> {
        let headers = self.reading.columns.get(&field).into_iter().flat_map(|headers| &headers.0);
        headers.filter_map(|header| self.position_of(header)).collect()
    }

    pub fn column(&self, field: Field) -> Option<&Column> {
        self.positions(field).first().map(|&position| &self.table.columns[position])
    }

    pub fn has(&self, field: Field) -> bool {
        self.column(field).is_some()
    }

    pub fn decimal(&self, position: usize, quantity: Quantity) -> Decimal {
        let column = &self.table.columns[position];
        self.reading
            .decimal
            .get(&column.header)
            .copied()
            .unwrap_or_else(|| self.table.decimal(column, quantity))
    }

    /// Puts it in the reading too, if the column is text with marks in it.
    pub fn settle_decimal(&mut self, position: usize, quantity: Quantity) -> Decimal {
        let decimal = self.decimal(position, quantity);
        let column = &self.table.columns[position];
        if column.values().any(|value| matches!(value, Value::Text(text) if text.contains(['.', ',']))) {
            self.reading.decimal.insert(column.header.clone(), decimal);
        }
        decimal
    }

    pub fn note(&mut self, text: impl fmt::Display) {
        self.notes.push(format!("{}: {text}", self.name));
    }

    pub fn view(&self) -> FileView {
        let rows = 0..self.table.rows.min(ROWS_SHOWN);
        let shown = |column: &Column| {
            let values = rows.clone().map(|row| column.text(row).unwrap_or_default().into_owned());
            (column.header.clone(), values.collect())
        };
        FileView {
            role: self.role,
            reading: self.reading.clone(),
            columns: self.table.columns.iter().map(shown).collect(),
        }
    }
}
