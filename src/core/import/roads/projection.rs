//! Moving the lines onto a metre grid that is centred on them.

use anyhow::{Context, Result, ensure};
use geo::{BoundingRect, Coord, Distance, Euclidean, Intersects, LineString, Rect};
use rayon::prelude::*;

use super::lines::{Line, LineFile};
use crate::core::spatial::Crs;
use crate::core::stats::quantile;

const NAME_THE_CRS: &str = "give its coordinate system with --roads-crs EPSG:CODE";
/// A line is stray if it is this many degrees from the middle, beyond ten times what most lines are.
const STRAY_DEGREES: f64 = 2.0;
/// More than this share are another region.
const SHARE_OF_STRAYS: f64 = 0.01;
const MOST_DEGREES_WIDE: f64 = 80.0;

pub struct Projected {
    pub lines: Vec<Line>,
    pub metres: Crs,
    /// In degrees.
    pub area_bounds: Rect,
    pub strays: usize,
}

fn not_a_place(point: Coord, crs: &Crs) -> String {
    format!("{}, {} is not a place in `{}`; {NAME_THE_CRS}", point.x, point.y, crs.name())
}

/// Lines wholly outside `boundary_bounds`, in degrees, are dropped. `None` if none is left.
pub fn project(mut files: Vec<LineFile>, boundary_bounds: Option<Rect>) -> Result<Option<Projected>> {
    let mut corners = Vec::new();
    let mut strays = 0;
    for LineFile { crs, lines, .. } in &mut files {
        if let Some(bounds) = boundary_bounds.and_then(|bounds| Crs::degrees().convert_bounds(bounds, crs)) {
            lines.retain(|line| line.geometry.bounding_rect().is_some_and(|own| own.intersects(&bounds)));
        }
        strays += drop_strays(lines, crs);
        let boxes = lines.iter().filter_map(|line| line.geometry.bounding_rect());
        if let Some(bounds) =
            boxes.flat_map(|bounds| [bounds.min(), bounds.max()]).collect::<LineString>().bounding_rect()
        {
            let bounds = crs
                .convert_bounds(bounds, &Crs::degrees())
                .with_context(|| not_a_place(bounds.center(), crs))?;
            corners.extend([bounds.min(), bounds.max()]);
        }
    }
    let Some(area_bounds) = LineString(corners).bounding_rect() else { return Ok(None) };
    ensure!(
        area_bounds.width() < MOST_DEGREES_WIDE,
        "its lines span {:.0} degrees of longitude, too many for one metre grid; cut it with --boundary",
        area_bounds.width()
    );
    let metres = Crs::metres_around(area_bounds.center())?;
    for LineFile { crs, lines, .. } in &mut files {
        lines.par_iter_mut().flat_map_iter(|line| line.geometry.coords_mut()).try_for_each(|point| {
            crs.convert(*point, &metres).map(|moved| *point = moved).with_context(|| not_a_place(*point, crs))
        })?;
    }
    Ok(Some(Projected {
        lines: files.into_iter().flat_map(|file| file.lines).collect(),
        metres,
        area_bounds,
        strays,
    }))
}

/// Drops the few lines that have a point far from all the rest, such as 0, 0. Returns how many.
fn drop_strays(lines: &mut Vec<Line>, crs: &Crs) -> usize {
    let share_point = |share: f64, value: &dyn Fn(Coord) -> f64| {
        let sample = lines.iter().step_by(lines.len().div_ceil(10_000).max(1));
        let mut values: Vec<f64> = sample.map(|line| value(line.geometry.0[0])).collect();
        values.sort_unstable_by(f64::total_cmp);
        quantile(&values, share).unwrap_or_default()
    };
    let middle = Coord { x: share_point(0.5, &|point| point.x), y: share_point(0.5, &|point| point.y) };
    let degree = if crs.is_degrees() { 1.0 } else { 111_000.0 };
    let reach = STRAY_DEGREES * degree + 10.0 * share_point(0.6, &|point| Euclidean.distance(point, middle));
    let is_stray = |line: &Line| {
        line.geometry.coords().any(|point| (point.x - middle.x).abs().max((point.y - middle.y).abs()) > reach)
    };
    let strays = lines.iter().filter(|line| is_stray(line)).count();
    if strays as f64 > (SHARE_OF_STRAYS * lines.len() as f64).max(2.0) {
        return 0;
    }
    lines.retain(|line| !is_stray(line));
    strays
}
