//! The polygon that a network is cut to.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::indexed::IntervalTreeMultiPolygon;
use geo::{BoundingRect, Contains, Coord, Geometry, MapCoords, MultiPolygon, Rect};

use crate::core::names::unknown;
use crate::core::reading::{Bundle, Column, GeometryKind, Query, Syntax, Table, Value, normalise_header};
use crate::core::spatial::Crs;

/// Polygons that may overlap, indexed for many points.
pub struct Region(Vec<IntervalTreeMultiPolygon<f64>>);

impl Region {
    pub fn contains(&self, point: Coord) -> bool {
        self.0.iter().any(|part| part.contains(&point))
    }
}

/// The polygons that roads and crashes are kept within.
pub struct Boundary {
    parts: Vec<MultiPolygon>,
    crs: Crs,
}

/// The only layer of polygons in a file or archive.
pub fn read_polygons(
    path: &Path,
    layer: Option<&str>,
    area_bounds: Option<Rect>,
) -> Result<(Table, Vec<MultiPolygon>)> {
    let syntax = Syntax { layer: layer.map(str::to_owned), ..Syntax::default() };
    let query = Query { syntax, area_bounds, ..Query::of(GeometryKind::Polygons) };
    let bundle = Bundle::open(path)?;
    let mut layers = bundle.map_layers().map(|file| Table::read(file, &query)).collect::<Result<Vec<_>>>()?;
    layers.retain(|layer| !layer.shapes.is_empty());
    ensure!(layers.len() < 2, "it holds several layers of polygons; unpack it and name one");
    let mut layer = layers.pop().context("it holds no polygons in the area")?;
    let shape = |geometry| match geometry {
        Some(Geometry::Polygon(one)) => MultiPolygon(vec![one]),
        Some(Geometry::MultiPolygon(many)) => many,
        _ => MultiPolygon::empty(),
    };
    let shapes = layer.shapes.drain(..).map(shape).collect();
    Ok((layer, shapes))
}

impl Boundary {
    /// A name matches any attribute of a polygon, whatever its case.
    pub fn read(path: &Path, names: &[String], layer: Option<&str>) -> Result<Self> {
        let (layer, shapes) = read_polygons(path, layer, None)?;
        let values = |row: usize| layer.columns.iter().filter_map(move |column| column.text(row));
        let is_name = |column: &&Column| {
            ["name", "nm"].iter().any(|end| normalise_header(&column.header).ends_with(end))
        };
        let name_column = layer.columns.iter().find(is_name).or(layer.columns.first());
        let known: BTreeSet<Cow<str>> =
            name_column.into_iter().flat_map(Column::values).map(Value::text).collect();
        let known = || known.iter().map(|name| &**name);
        ensure!(
            shapes.len() == 1 || !names.is_empty(),
            "it has {} polygons; choose with --boundary-name, such as {}",
            shapes.len(),
            known().take(5).collect::<Vec<_>>().join(", ")
        );
        let mut rows = BTreeSet::new();
        if names.is_empty() {
            rows.insert(0);
        }
        for name in names {
            let matching: Vec<usize> = (0..shapes.len())
                .filter(|&row| values(row).any(|value| normalise_header(&value) == normalise_header(name)))
                .collect();
            ensure!(!matching.is_empty(), unknown("polygon", name, known()));
            rows.extend(matching);
        }
        Ok(Self {
            parts: rows.into_iter().map(|row| shapes[row].clone()).collect(),
            crs: layer.crs_or_degrees(),
        })
    }

    fn converted(&self, target: &Crs) -> Result<Vec<MultiPolygon>> {
        let convert = |point| {
            self.crs.convert(point, target).context("the boundary's coordinates do not fit its coordinate system; give it a .prj file, or save it in degrees")
        };
        self.parts.iter().map(|part| part.try_map_coords(convert)).collect()
    }

    pub fn region(&self, target: &Crs) -> Result<Region> {
        Ok(Region(self.converted(target)?.iter().map(IntervalTreeMultiPolygon::new).collect()))
    }

    /// In degrees.
    pub fn area_bounds(&self) -> Result<Rect> {
        self.converted(&Crs::degrees())?
            .into_iter()
            .flatten()
            .collect::<MultiPolygon>()
            .bounding_rect()
            .context("the boundary is empty")
    }
}
