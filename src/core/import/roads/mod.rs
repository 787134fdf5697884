//! Road files in; a network in metres out.

mod attributes;
mod geojson;
mod geopackage;
mod graphml;
mod shapefile;
mod topology;

use anyhow::{Context, Result, bail, ensure};
use geo::{BoundingRect, Geometry, LineString, MapCoords, MultiLineString, Rect};
use rayon::prelude::*;

use self::attributes::Attributes;
use super::Options;
use crate::core::dataset::Network;
use crate::core::reading::extension;
use crate::core::spatial::Crs;

type Reader = fn(&Options) -> Result<Layer>;

const FORMATS: &[(&str, Reader)] = &[
    ("geojson", geojson::read),
    ("json", geojson::read),
    ("gpkg", geopackage::read),
    ("shp", shapefile::read),
    ("graphml", graphml::read),
];

/// What every format is read into.
struct Layer {
    /// In any spelling that [`Crs::parse`] reads.
    crs: Option<String>,
    features: Vec<(Option<Geometry>, Attributes)>,
}

struct Line {
    geometry: LineString,
    attributes: Attributes,
}

pub struct Roads {
    pub network: Network,
    pub source_crs: Crs,
    pub metres: Crs,
    pub merged: usize,
    pub skipped: usize,
}

pub fn read(options: &Options) -> Result<Roads> {
    options.roads.metadata()?;
    let extension = extension(&options.roads);
    let Some((_, reader)) = FORMATS.iter().find(|(known, _)| *known == extension) else {
        bail!(
            "its name must end in one of .{}",
            FORMATS.iter().map(|format| format.0).collect::<Vec<_>>().join(", .")
        );
    };
    let layer = reader(options)?;
    let stated = options.roads_crs.as_ref().or(layer.crs.as_ref());
    let source_crs = stated.map_or(Ok(Crs::degrees()), |crs| Crs::parse(crs)).context(NAME_THE_CRS)?;

    let (mut lines, mut skipped) = (Vec::new(), 0);
    for (geometry, attributes) in layer.features {
        let parts = geometry.map(line_parts).unwrap_or_default();
        skipped += usize::from(parts.is_empty());
        // The junction ids of a feature in several pieces belong to none of them.
        let attributes = if parts.len() > 1 { attributes.without_junctions() } else { attributes };
        lines.extend(parts.into_iter().map(|geometry| Line { geometry, attributes: attributes.clone() }));
    }
    let metres = project(&mut lines, &source_crs)?;
    let line_count = lines.len();
    let network = topology::build(lines, &metres)?;
    Ok(Roads { merged: line_count - network.link_count(), network, source_crs, metres, skipped })
}

const NAME_THE_CRS: &str = "give its coordinate system with --roads-crs EPSG:CODE";

/// The lines that have length, with consecutive parts that meet joined into one.
fn line_parts(geometry: Geometry) -> Vec<LineString> {
    let parts = match geometry {
        Geometry::LineString(line) => vec![line],
        Geometry::MultiLineString(MultiLineString(parts)) => parts,
        _ => Vec::new(),
    };
    let mut joined: Vec<LineString> = Vec::new();
    for part in parts.into_iter().filter(|part| part.lines().any(|piece| piece.start != piece.end)) {
        match joined.last_mut() {
            Some(last) if last.0.last() == part.0.first() => last.0.extend(&part.0[1..]),
            _ => joined.push(part),
        }
    }
    joined
}

/// Moves the lines onto a metre grid centred on them, and returns that grid.
fn project(lines: &mut [Line], source: &Crs) -> Result<Crs> {
    let corners =
        lines.iter().filter_map(|line| line.geometry.bounding_rect()).flat_map(|b| [b.min(), b.max()]);
    let bounds: Rect = corners.collect::<LineString>().bounding_rect().context("it holds no lines")?;
    let out_of_range = |point: geo::Coord| {
        format!("{}, {} is not a place in `{}`; {NAME_THE_CRS}", point.x, point.y, source.definition())
    };
    let centre =
        source.convert(bounds.center(), &Crs::degrees()).with_context(|| out_of_range(bounds.center()))?;
    ensure!(
        !source.is_degrees() || bounds.width() < 70.0,
        "its lines span {:.0} degrees of longitude, too many for one metre grid; look for a stray line",
        bounds.width()
    );
    let metres = Crs::metres_around(centre)?;
    lines.par_iter_mut().try_for_each(|line| {
        let convert = |point| source.convert(point, &metres).with_context(|| out_of_range(point));
        line.geometry = line.geometry.try_map_coords(convert)?;
        anyhow::Ok(())
    })?;
    Ok(metres)
}
