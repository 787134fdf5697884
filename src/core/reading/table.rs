//! What a file holds, whatever its format, and how to ask for it.

use std::path::Path;

use anyhow::Result;
use geo::{Geometry, Rect};

use super::collector::Collector;
use super::{Column, best_match, formats, normalise_header};
use crate::core::spatial::Crs;

/// How a file's bytes become cells. What is `None` in a query is worked out, and what is `None` in a
/// table does not apply to its format.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Syntax {
    pub encoding: Option<String>,
    pub separator: Option<char>,
    /// From 1, without empty rows. Zero is a table with no header.
    pub header_row: Option<usize>,
    pub sheet: Option<String>,
    pub layer: Option<String>,
}

/// The geometry that a reader is after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GeometryKind {
    Lines,
    /// With features of any other shape, or none.
    Points,
    Polygons,
}

/// Which rows and columns of a file to read.
#[derive(Clone)]
pub struct Query<'a> {
    pub shape: GeometryKind,
    pub syntax: Syntax,
    /// Overrules what the file says.
    pub crs: Option<&'a Crs>,
    /// In degrees. Features wholly outside it may be left out.
    pub area_bounds: Option<Rect>,
    /// Whether a cell is the name of a column. The header is the row with the most.
    pub is_known: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether to read on in a column whose name is not known, given its first rows.
    pub is_useful: &'a (dyn Fn(&Column) -> bool + Sync),
}

impl Query<'_> {
    /// For every column.
    pub fn of(shape: GeometryKind) -> Self {
        Self {
            shape,
            syntax: Syntax::default(),
            crs: None,
            area_bounds: None,
            is_known: &|_| false,
            is_useful: &|_| true,
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: usize,
    /// One for each row of a map layer; empty for a plain table.
    pub shapes: Vec<Option<Geometry>>,
    /// `None` where neither the file nor the query says.
    pub crs: Option<Crs>,
    /// Features of another shape.
    pub skipped: usize,
    pub syntax: Syntax,
}

impl Table {
    pub fn read(path: &Path, query: &Query) -> Result<Self> {
        path.metadata()?;
        let mut collector = Collector::new(query);
        formats::reader_of(path)?(path, &mut collector)?;
        Ok(collector.table)
    }

    /// For the columns that have these names.
    pub fn read_named(path: &Path, names: &[&str]) -> Result<Self> {
        let is_known = |cell: &str| names.iter().any(|name| normalise_header(name) == normalise_header(cell));
        Self::read(
            path,
            &Query { is_known: &is_known, is_useful: &|_| false, ..Query::of(GeometryKind::Points) },
        )
    }

    /// The column with the best of the space-separated names, whatever its case and punctuation.
    pub fn column(&self, names: &str) -> Option<&Column> {
        best_match(&self.plain_headers(), names).map(|position| &self.columns[position])
    }

    pub fn plain_headers(&self) -> Vec<String> {
        self.columns.iter().map(|column| normalise_header(&column.header)).collect()
    }

    /// For a message.
    pub fn header_list(&self) -> String {
        self.columns.iter().map(|column| column.header.as_str()).collect::<Vec<_>>().join(", ")
    }

    pub fn crs_or_degrees(&self) -> Crs {
        self.crs.clone().unwrap_or_else(Crs::degrees)
    }
}
