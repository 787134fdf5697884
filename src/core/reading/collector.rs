//! What every format is read into, a row at a time.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use geo::{BoundingRect, Geometry, Intersects, Rect};

use super::file::{decode, open_bytes};
use super::{Column, GeometryKind, Query, Table, Value};
use crate::core::spatial::Crs;

pub const MOST_COLUMNS: usize = 2000;
/// Three times Britain's road links.
const MOST_FEATURES: usize = 12_000_000;
const MOST_ROWS: usize = 50_000_000;
/// The rows by which a column is judged to be of use.
pub const FIRST_ROWS: usize = 2000;

pub struct Collector<'a> {
    pub query: &'a Query<'a>,
    pub table: Table,
    /// The query's, in the file's coordinates.
    pub area_bounds: Option<Rect>,
    positions: HashMap<String, usize>,
}

impl<'a> Collector<'a> {
    pub fn new(query: &'a Query<'a>) -> Self {
        let mut collector =
            Self { query, table: Table::default(), area_bounds: None, positions: HashMap::new() };
        collector.use_crs(query.crs.cloned());
        collector
    }

    /// The whole file, in the encoding that the query names or that its bytes show.
    pub fn read_text(&mut self, path: &Path) -> Result<String> {
        let mut bytes = Vec::with_capacity(path.metadata()?.len().min(1 << 32) as usize);
        open_bytes(path)?.read_to_end(&mut bytes)?;
        let (text, encoding) = decode(bytes, self.query.syntax.encoding.as_deref())?;
        self.table.syntax.encoding = Some(encoding.name().to_owned());
        Ok(text)
    }

    /// `written` is in any spelling that [`Crs::parse`] reads.
    pub fn set_crs(&mut self, written: Option<&str>) -> Result<()> {
        if let (None, Some(written)) = (self.query.crs, written) {
            self.use_crs(Some(Crs::parse(written)?));
        }
        Ok(())
    }

    fn use_crs(&mut self, crs: Option<Crs>) {
        self.table.crs = crs;
        self.area_bounds = self
            .query
            .area_bounds
            .and_then(|bounds| Crs::degrees().convert_bounds(bounds, &self.table.crs_or_degrees()));
    }

    /// Returns its position. Another may have the same header.
    pub fn add_column(&mut self, header: &str) -> Result<usize> {
        let position = self.table.columns.len();
        ensure!(position < MOST_COLUMNS, "it has more than the limit of {MOST_COLUMNS} columns");
        self.table.columns.push(Column::named(header));
        if self.table.rows > FIRST_ROWS {
            self.judge(position);
        }
        Ok(position)
    }

    pub fn judge(&mut self, position: usize) {
        let column = &mut self.table.columns[position];
        column.is_cut_short = !(self.query.is_known)(&column.header) && !(self.query.is_useful)(column);
    }

    pub fn wants(&self, position: usize) -> bool {
        self.table.columns.get(position).is_some_and(|column| !column.is_cut_short)
    }

    pub fn add_row(&mut self) -> Result<()> {
        ensure!(self.table.rows < MOST_ROWS, "it has more than the limit of {MOST_ROWS} rows");
        if self.table.rows == FIRST_ROWS {
            for position in 0..self.table.columns.len() {
                self.judge(position);
            }
        }
        self.table.rows += 1;
        Ok(())
    }

    /// Returns whether the feature is kept as a row, and so wants its values.
    pub fn add_feature(&mut self, shape: Option<Geometry>) -> Result<bool> {
        let fits = match (self.query.shape, &shape) {
            (GeometryKind::Lines, Some(Geometry::LineString(_) | Geometry::MultiLineString(_))) => true,
            (GeometryKind::Polygons, Some(Geometry::Polygon(_) | Geometry::MultiPolygon(_))) => true,
            (kind, _) => kind == GeometryKind::Points,
        };
        if !fits {
            self.table.skipped += 1;
            return Ok(false);
        }
        if shape.as_ref().is_some_and(|shape| self.is_outside_area(shape)) {
            return Ok(false);
        }
        ensure!(
            self.table.rows < MOST_FEATURES,
            "it has more than the limit of {MOST_FEATURES} features; cut it with --boundary"
        );
        self.table.shapes.push(shape);
        self.add_row().map(|()| true)
    }

    fn is_outside_area(&self, shape: &Geometry) -> bool {
        let Some((area, bounds)) = self.area_bounds.and_then(|area| Some((area, shape.bounding_rect()?)))
        else {
            return false;
        };
        // A file may name its coordinate system only after its features.
        let is_placed = self.table.crs.is_some() || bounds.max().x.abs().max(bounds.max().y.abs()) <= 180.0;
        is_placed && !area.intersects(&bounds)
    }

    /// For the last row.
    pub fn set(&mut self, position: usize, value: Value) {
        if self.wants(position) {
            self.table.columns[position].set(self.table.rows - 1, value);
        }
    }

    /// For formats whose features each name their own attributes. Past the limit, new names are passed over.
    pub fn column_named(&mut self, name: &str) -> Option<usize> {
        if let Some(&position) = self.positions.get(name) {
            return Some(position);
        }
        let position = self.add_column(name).ok()?;
        self.positions.insert(name.to_owned(), position);
        Some(position)
    }

    pub fn set_named(&mut self, name: &str, value: Value) {
        if let Some(position) = self.column_named(name) {
            self.set(position, value);
        }
    }
}
