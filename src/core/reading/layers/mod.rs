//! Map layers: geometries, with their attributes as text.

mod geojson;
mod geopackage;
mod graphml;
mod osm;
mod shapefile;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{BoundingRect, Geometry, Intersects, Rect};
use geozero::ToGeo;
use geozero::wkb::Wkb;
use geozero::wkt::Wkt;

pub use self::osm::PLACE_KEYS;
use super::columns::MOST_COLUMNS;
use super::{Columns, Texts, extension, normalise_header};
use crate::core::spatial::Crs;

type Reader = fn(&Path, &mut Collector) -> Result<()>;

const FORMATS: [(&str, Reader); 6] = [
    ("geojson", geojson::read),
    ("json", geojson::read),
    ("gpkg", geopackage::read),
    ("shp", shapefile::read),
    ("graphml", graphml::read),
    ("pbf", osm::read),
];
pub const LAYER_EXTENSIONS: [&str; 6] = ["geojson", "json", "gpkg", "shp", "graphml", "pbf"];
/// Three times Britain's road links.
const MOST_FEATURES: usize = 12_000_000;

/// A collection is of no use here, and may nest deep enough to overflow the stack.
pub fn wkt_shape(text: &str) -> Option<Geometry> {
    Wkt(Some(text).filter(|text| !text.trim_start().starts_with(['G', 'g']))?).to_geo().ok()
}

/// Likewise. The type follows the byte order, and its thousands give the dimensions.
pub(super) fn wkb_shape(bytes: &[u8]) -> Option<Geometry> {
    let &order = bytes.first()?;
    let kind = bytes.get(1..5)?.try_into().ok()?;
    let kind = if order == 0 { u32::from_be_bytes(kind) } else { u32::from_le_bytes(kind) };
    Wkb(Some(bytes).filter(|_| (1..=6).contains(&(kind % 1000)))?).to_geo().ok()
}

/// The geometry that a reader is after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GeometryKind {
    Lines,
    /// With features of any other shape, or none.
    Points,
    Polygons,
}

/// Which features and columns of a spatial file to read.
#[derive(Clone, Copy)]
pub struct LayerQuery<'a> {
    pub shape: GeometryKind,
    pub layer: Option<&'a str>,
    /// Overrules what the file says.
    pub crs: Option<&'a Crs>,
    /// In degrees. Features wholly outside it may be left out.
    pub area_bounds: Option<Rect>,
    /// The names of the columns to keep, with spaces between them; `None` keeps all.
    pub columns: Option<&'a str>,
}

impl LayerQuery<'_> {
    pub fn of(shape: GeometryKind) -> Self {
        Self { shape, layer: None, crs: None, area_bounds: None, columns: None }
    }
}

/// The features of a spatial file, with their attributes.
#[derive(Default)]
pub struct Layer {
    /// `None` where neither the file nor the query says.
    pub crs: Option<Crs>,
    pub geometries: Vec<Option<Geometry>>,
    pub columns: Columns,
    /// Features of another shape.
    pub skipped: usize,
}

impl Layer {
    pub fn read(path: &Path, query: LayerQuery) -> Result<Self> {
        path.metadata()?;
        let format = FORMATS.iter().find(|(known, _)| *known == extension(path));
        let (_, reader) = format
            .with_context(|| format!("its name must end in one of .{}", LAYER_EXTENSIONS.join(", .")))?;
        let mut collector = Collector {
            query,
            layer: Self::default(),
            area_bounds: query.area_bounds,
            positions: HashMap::new(),
        };
        collector.set_crs(None)?;
        reader(path, &mut collector)?;
        Ok(collector.layer)
    }

    pub fn crs_or_degrees(&self) -> Crs {
        self.crs.clone().unwrap_or_else(Crs::degrees)
    }
}

/// What every format is read into, a feature at a time.
struct Collector<'a> {
    query: LayerQuery<'a>,
    layer: Layer,
    /// The query's, in the file's coordinates.
    area_bounds: Option<Rect>,
    positions: HashMap<String, Option<usize>>,
}

impl Collector<'_> {
    /// `written` is in any spelling that [`Crs::parse`] reads.
    fn set_crs(&mut self, written: Option<&str>) -> Result<()> {
        self.layer.crs = self.query.crs.cloned().map(Ok).or_else(|| written.map(Crs::parse)).transpose()?;
        self.area_bounds = self
            .query
            .area_bounds
            .and_then(|area_bounds| Crs::degrees().convert_bounds(area_bounds, &self.layer.crs_or_degrees()));
        Ok(())
    }

    /// `None` for a column that is not wanted.
    fn column(&mut self, name: &str) -> Option<usize> {
        if let Some(&position) = self.positions.get(name) {
            return position;
        }
        let Columns { headers, values, .. } = &mut self.layer.columns;
        let bare = normalise_header(name);
        let is_wanted = self
            .query
            .columns
            .is_none_or(|names| names.split(' ').any(|wanted| normalise_header(wanted) == bare));
        let position = (is_wanted && headers.len() < MOST_COLUMNS).then(|| {
            headers.push(name.to_owned());
            values.push(Texts::default());
            headers.len() - 1
        });
        self.positions.insert(name.to_owned(), position);
        position
    }

    /// Returns whether the feature is kept, and so wants its values.
    fn add(&mut self, geometry: Option<Geometry>) -> Result<bool> {
        let fits = match (self.query.shape, &geometry) {
            (GeometryKind::Lines, Some(Geometry::LineString(_) | Geometry::MultiLineString(_))) => true,
            (GeometryKind::Polygons, Some(Geometry::Polygon(_) | Geometry::MultiPolygon(_))) => true,
            (shape, _) => shape == GeometryKind::Points,
        };
        if !fits {
            self.layer.skipped += 1;
        }
        // A file may name its coordinate system only after its features.
        let is_placed = |bounds: &Rect| {
            self.layer.crs.is_some() || bounds.max().x.abs().max(bounds.max().y.abs()) <= 180.0
        };
        let bounds = self.area_bounds.and_then(|area_bounds| {
            Some((area_bounds, geometry.as_ref()?.bounding_rect().filter(is_placed)?))
        });
        let is_kept = fits && bounds.is_none_or(|(area_bounds, bounds)| area_bounds.intersects(&bounds));
        if is_kept {
            ensure!(
                self.layer.columns.rows < MOST_FEATURES,
                "it has more than the limit of {MOST_FEATURES} features; cut it with --boundary"
            );
            self.layer.geometries.push(geometry);
            self.layer.columns.rows += 1;
        }
        Ok(is_kept)
    }

    /// For the feature that was kept last.
    fn set(&mut self, position: usize, value: &str) {
        self.layer.columns.values[position].set(self.layer.columns.rows - 1, value);
    }

    fn set_named(&mut self, name: &str, value: &str) {
        if let Some(position) = self.column(name) {
            self.set(position, value);
        }
    }
}
