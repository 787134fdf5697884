//! Road files in; a network in metres out.

mod attributes;
mod boundary;
mod edge_table;
mod topology;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{BoundingRect, Coord, Geometry, LineString, MultiLineString, Rect};
use rayon::prelude::*;

use self::attributes::{Attributes, Schema};
pub use self::boundary::read_polygons;
use self::boundary::{Boundary, Region};
use super::ImportOptions;
use crate::core::dataset::{Covariate, Network};
use crate::core::reading::{
    Bundle, GeometryKind, LAYER_EXTENSIONS, Layer, LayerQuery, TABLE_EXTENSIONS, extension,
};
use crate::core::spatial::{Crs, LineIndex};

const NAME_THE_CRS: &str = "give its coordinate system with --roads-crs EPSG:CODE";

struct Line {
    geometry: LineString,
    attributes: Attributes,
}

/// An imported network, indexed for placing things on it.
pub struct Roads {
    pub network: Network,
    pub index: LineIndex,
    pub source_crs: Crs,
    pub metres: Crs,
    /// In degrees.
    pub area_bounds: Rect,
    pub merged: usize,
    pub skipped: usize,
    /// What each link has besides its own fields.
    attributes: Vec<Attributes>,
    boundary: Option<Region>,
}

impl Roads {
    pub fn is_outside(&self, point: Coord) -> bool {
        self.boundary.as_ref().is_some_and(|region| !region.contains(point))
    }

    pub fn covariates(&self) -> impl Iterator<Item = Covariate> {
        attributes::covariates(&self.attributes)
    }

    /// By its id twice over, or by its junctions' ids in either order.
    pub fn links_by_name(&self, by_id: bool) -> HashMap<[&str; 2], u32> {
        let links = self.network.links().zip(&self.attributes).zip(0..);
        let names = links.flat_map(|((link, Attributes { junctions: [from, to], .. }), index)| {
            let [one, other] = if by_id { [&link.source_id; 2] } else { [from, to] }.map(String::as_str);
            [([one, other], index), ([other, one], index)]
        });
        names.filter(|([name, _], _)| !name.is_empty()).collect()
    }
}

pub fn read(options: &ImportOptions) -> Result<Roads> {
    let read_boundary = |path: &Path| {
        let boundary = Boundary::read(path, &options.boundary_name, options.layer.as_deref())
            .and_then(|boundary| Ok((boundary.area_bounds()?, boundary)));
        boundary.with_context(|| format!("cannot read a boundary from {}", path.display()))
    };
    let (area_bounds, boundary) = options.boundary.as_deref().map(read_boundary).transpose()?.unzip();
    let crs = options.roads_crs.as_deref().map(Crs::parse).transpose().context("cannot use --roads-crs")?;
    let columns = attributes::NAMES.join(" ");
    let query = LayerQuery {
        shape: GeometryKind::Lines,
        layer: options.layer.as_deref(),
        crs: crs.as_ref(),
        area_bounds,
        columns: Some(&columns),
    };
    let mut files = Vec::new();
    let mut skipped = 0;
    for path in &options.roads {
        let mut read = || {
            for file in &Bundle::open(path, &LAYER_EXTENSIONS)?.files {
                let layer = if TABLE_EXTENSIONS.contains(&extension(file).as_str()) {
                    edge_table::read(file, options.nodes.as_deref(), query.crs)?
                } else {
                    Layer::read(file, query)?
                };
                // An archive of tiles also holds layers of nodes.
                if !layer.geometries.is_empty() {
                    files.push((layer.crs_or_degrees(), lines(layer, &options.classes, &mut skipped)));
                }
            }
            anyhow::Ok(())
        };
        read().with_context(|| format!("cannot read roads from {}", path.display()))?;
    }
    let names: Vec<String> = options.roads.iter().map(|path| path.display().to_string()).collect();
    assemble(files, boundary, skipped).with_context(|| format!("cannot read roads from {}", names.join(", ")))
}

fn lines(layer: Layer, classes: &[String], skipped: &mut usize) -> Vec<Line> {
    let schema = Schema::new(&layer.columns);
    let mut lines = Vec::with_capacity(layer.geometries.len());
    *skipped += layer.skipped;
    for (row, geometry) in layer.geometries.into_iter().enumerate() {
        let Some((parts, mut attributes)) =
            geometry.map(line_parts).filter(|parts| !parts.is_empty()).zip(schema.read(row))
        else {
            *skipped += 1;
            continue;
        };
        let class = attributes.class.as_str();
        if classes.is_empty()
            || classes.iter().any(|wanted| {
                [class, class.trim_end_matches("_link")].contains(&wanted.trim().to_lowercase().as_str())
            })
        {
            // The junction ids of a feature in several pieces belong to none of them.
            if parts.len() > 1 {
                attributes.junctions = Default::default();
            }
            lines.extend(
                std::iter::repeat_n(attributes, parts.len())
                    .zip(parts)
                    .map(|(attributes, geometry)| Line { geometry, attributes }),
            );
        }
    }
    lines
}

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

/// Cuts the lines to the boundary, and moves them onto a metre grid centred on what is left.
fn assemble(mut files: Vec<(Crs, Vec<Line>)>, boundary: Option<Boundary>, skipped: usize) -> Result<Roads> {
    let mut corners = Vec::new();
    let out_of_range = |point: Coord, crs: &Crs| {
        format!("{}, {} is not a place in `{}`; {NAME_THE_CRS}", point.x, point.y, crs.definition())
    };
    for (crs, lines) in &mut files {
        if let Some(region) = boundary.as_ref().map(|boundary| boundary.region(crs)).transpose()? {
            lines.retain(|line| line.ends().into_iter().any(|end| region.contains(end)));
        }
        let ends = lines
            .iter()
            .filter_map(|line| line.geometry.bounding_rect())
            .flat_map(|bounds| [bounds.min(), bounds.max()]);
        if let Some(bounds) = ends.collect::<LineString>().bounding_rect() {
            let bounds = crs
                .convert_bounds(bounds, &Crs::degrees())
                .with_context(|| out_of_range(bounds.center(), crs))?;
            corners.extend([bounds.min(), bounds.max()]);
        }
    }
    let nothing = if boundary.is_some() {
        "no line of the classes wanted has an end inside the boundary"
    } else {
        "it holds no lines of the classes wanted"
    };
    let area_bounds = LineString(corners).bounding_rect().context(nothing)?;
    ensure!(
        area_bounds.width() < 80.0,
        "its lines span {:.0} degrees of longitude, too many for one metre grid; look for a stray line",
        area_bounds.width()
    );
    let metres = Crs::metres_around(area_bounds.center())?;
    for (crs, lines) in &mut files {
        lines.par_iter_mut().flat_map_iter(|line| line.geometry.coords_mut()).try_for_each(|point| {
            crs.convert(*point, &metres)
                .map(|moved| *point = moved)
                .with_context(|| out_of_range(*point, crs))
        })?;
    }
    let source_crs = files[0].0.clone();
    let lines: Vec<Line> = files.into_iter().flat_map(|(_, lines)| lines).collect();
    let line_count = lines.len();
    let (network, attributes) = topology::build(lines, &metres)?;
    Ok(Roads {
        index: LineIndex::new(network.links().map(|link| &link.geometry)),
        merged: line_count - network.link_count(),
        boundary: boundary.map(|boundary| boundary.region(&metres)).transpose()?,
        network,
        attributes,
        source_crs,
        metres,
        area_bounds,
        skipped,
    })
}
