//! One of the user's tables or point layers, with its fields recognised.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use geo::{Centroid, Coord};

use super::layouts::{ColumnChoice, Field, Layout};
use crate::core::reading::{
    self, Bundle, Columns, GeometryKind, LAYER_EXTENSIONS, Layer, LayerQuery, TABLE_EXTENSIONS, Wanted,
    degrees, extension, file_name, number, wkt_shape,
};
use crate::core::spatial::Crs;

pub const DEGREES: [Field; 2] = [Field::Longitude, Field::Latitude];
pub const GRID: [Field; 2] = [Field::X, Field::Y];

type Test = fn(&[Field]) -> bool;

/// A user's table, with its columns matched to fields.
pub struct SourceTable {
    pub name: String,
    pub table: reading::Table<Field>,
    pub layout: &'static Layout,
    /// A layer's own points, or those of a WKT column.
    pub points: Vec<Option<Coord>>,
    pub crs: Option<Crs>,
}

/// What the user said about how to read a table.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    pub columns: &'a [ColumnChoice],
    pub layer: Option<&'a str>,
    pub sheet: Option<&'a str>,
}

impl SourceTable {
    /// Every table in the user's paths. In an archive, a file whose fields are not `is_enough` is passed
    /// over if another's are. Unless they are `is_complete`, every column is read.
    pub fn read_all(
        paths: &[PathBuf],
        what: &str,
        hints: Hints,
        is_enough: Test,
        is_complete: Test,
    ) -> Result<Vec<Self>> {
        let read = |path: &PathBuf| {
            let bundle = Bundle::open(path, &[TABLE_EXTENSIONS, LAYER_EXTENSIONS].concat())?;
            let each = bundle.files.iter().map(|file| {
                let source = Self::read(file, hints, is_complete);
                if file == path { source } else { source.with_context(|| file_name(file)) }
            });
            let mut sources: Vec<Result<Self>> = each.collect();
            let will_do = |source: &Self| is_enough(&source.fields());
            if sources.iter().flatten().any(will_do) {
                // A read-me is no table at all, but a table that is broken must not be lost in silence.
                let mut is_text =
                    bundle.files.iter().map(|file| ["txt", "json"].contains(&extension(file).as_str()));
                sources.retain(|source| {
                    (is_text.next() != Some(true) && source.is_err()) || source.as_ref().is_ok_and(will_do)
                });
            }
            sources.into_iter().collect::<Result<Vec<_>>>()
        };
        let each = paths
            .iter()
            .map(|path| read(path).with_context(|| format!("cannot read {what} from {}", path.display())));
        Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn read(path: &Path, hints: Hints, is_complete: Test) -> Result<Self> {
        let recognise = |headers: &[String]| Layout::recognise(headers, hints.columns);
        let positions = |headers: &[String]| {
            let (fields, positions): (Vec<Field>, Vec<usize>) = recognise(headers).1.into_iter().unzip();
            if is_complete(&fields) { positions } else { (0..headers.len()).collect() }
        };
        let layer = if LAYER_EXTENSIONS.contains(&extension(path).as_str()) {
            Layer::read(path, LayerQuery { layer: hints.layer, ..LayerQuery::of(GeometryKind::Points) })?
        } else {
            let wanted =
                Wanted { known: &|cells| recognise(cells).1.len(), columns: &positions, sheet: hints.sheet };
            Layer { columns: Columns::read(path, &wanted)?, ..Layer::default() }
        };
        let (layout, fields) = recognise(&layer.columns.headers);
        let table = reading::Table::new(layer.columns, fields);
        if let Some(choice) = hints.columns.iter().find(|choice| {
            table.header(choice.field).map(reading::normalise_header)
                != Some(reading::normalise_header(&choice.header))
        }) {
            bail!(
                "it has no column `{}`; its columns are {}",
                choice.header,
                table.columns.headers.join(", ")
            );
        }
        let points = layer.geometries.iter().map(|geometry| Some(geometry.as_ref()?.centroid()?.0)).collect();
        let mut source = Self { name: file_name(path), table, layout, points, crs: layer.crs };
        if source.table.has(&[Field::Point]) && source.points.is_empty() {
            source.read_points();
        }
        Ok(source)
    }

    pub fn read_points(&mut self) {
        self.points = self.table.texts(Field::Point).into_iter().map(|text| wkt_point(text?)).collect();
    }

    pub fn fields(&self) -> Vec<Field> {
        self.table
            .headers()
            .map(|(field, _)| field)
            .chain((!self.points.is_empty()).then_some(Field::Point))
            .collect()
    }

    /// From a pair of columns, or with `None` from its own points.
    pub fn point(&self, pair: Option<[Field; 2]>, row: usize) -> Option<Coord> {
        let read =
            |field| self.table.get(field, row).and_then(if pair == Some(DEGREES) { degrees } else { number });
        let point = match pair {
            Some([x, y]) => Coord { x: read(x)?, y: read(y)? },
            None => (*self.points.get(row)?)?,
        };
        // Publishers write an unknown place as 0, 0 or -1, -1.
        Some(point).filter(|point| point.x != point.y || ![0.0, -1.0].contains(&point.x))
    }

    pub fn id(&self, row: usize) -> &str {
        self.table.get(Field::Id, row).unwrap_or_default()
    }
}

pub fn wkt_point(text: &str) -> Option<Coord> {
    geo::Point::try_from(wkt_shape(text)?).ok().map(Coord::from)
}

pub fn has_place(fields: &[Field]) -> bool {
    [&DEGREES[..], &GRID, &[Field::Point]]
        .iter()
        .any(|needed| needed.iter().all(|field| fields.contains(field)))
}
