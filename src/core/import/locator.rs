//! Finding where a table's rows are, on the network's grid.

use anyhow::{Result, bail, ensure};
use geo::Coord;

use super::layouts::Field;
use super::roads::Roads;
use super::source_table::{DEGREES, GRID, SourceTable, has_place, wkt_point};
use crate::core::reading::{normalise_header, number};
use crate::core::spatial::Crs;
use crate::core::stats::quantile;

/// The rows that are tried when a reading is in doubt.
const SAMPLE: usize = 2000;
/// In metres: a point this close to a link is in the network's area.
const NEARBY: f64 = 200.0;
/// Below this many points, the distance to the network says too little.
const FEWEST_TO_JUDGE: usize = 300;
/// Crashes lie on roads. Points whose median distance is above this share of chance's do not.
const OFF_ROAD: f64 = 0.9;
const CHANCE_SHIFTS: [(f64, f64); 4] = [(67.0, 41.0), (-43.0, 71.0), (-73.0, -37.0), (47.0, -61.0)];
const MOST_CANDIDATE_COLUMNS: usize = 60;
const NAME_THEM: &str = "name them with --column longitude=HEADER --column latitude=HEADER, or x and y";

/// A pair of columns, or the table's own points; their coordinate system; and what they are multiplied by.
type Reading = (Option<[Field; 2]>, Crs, f64);

/// Turns a table's coordinates into metres on the road network.
pub struct Locator<'a> {
    source: &'a SourceTable,
    roads: &'a Roads,
    /// Best first.
    readings: Vec<Reading>,
    /// Whether the best is taken, on no one's word, to be in the roads' system.
    is_assumed: bool,
}

pub fn sample(rows: usize) -> impl Iterator<Item = usize> + Clone {
    (0..rows).step_by(rows.div_ceil(SAMPLE).max(1))
}

impl<'a> Locator<'a> {
    pub fn new(source: &'a SourceTable, roads: &'a Roads, stated: Option<&Crs>) -> Result<Self> {
        let is_in_degrees = |pair| {
            let points = sample(source.table.rows).filter_map(|row| source.point(pair, row));
            2 * points.clone().filter(|point| point.x.abs() <= 180.0 && point.y.abs() <= 90.0).count()
                > points.count()
        };
        let british = source
            .table
            .header(Field::X)
            .is_some_and(|x| normalise_header(x).ends_with("osgr"))
            .then_some("27700");
        let grid = source.layout.grid.as_deref().or(british).map(Crs::parse).transpose()?;
        let mut pairs = vec![None, Some(DEGREES), Some(GRID)];
        if source.layout.prefers_grid || stated.is_some_and(|crs| !crs.is_degrees()) {
            pairs.swap(1, 2);
        }
        pairs.retain(|&pair| sample(source.table.rows).any(|row| source.point(pair, row).is_some()));
        let mut locator = Self { source, roads, readings: Vec::new(), is_assumed: false };
        for pair in pairs {
            let unit =
                source.layout.whole_degrees_unit.filter(|_| pair == Some(DEGREES) && !is_in_degrees(pair));
            let known = stated
                .filter(|_| locator.readings.is_empty())
                .or(if pair == Some(GRID) { grid.as_ref() } else { None })
                .or(source.crs.as_ref().filter(|_| pair.is_none()));
            let is_degrees =
                unit.is_some() || is_in_degrees(pair) || pair == Some(DEGREES) && source.table.has(&GRID);
            locator.is_assumed |= locator.readings.is_empty() && known.is_none() && !is_degrees;
            let crs = known
                .cloned()
                .unwrap_or_else(|| if is_degrees { Crs::degrees() } else { roads.source_crs.clone() });
            locator.readings.push((pair, crs, unit.unwrap_or(1.0)));
        }
        Ok(locator)
    }

    pub fn position(&self, row: usize) -> Option<Coord> {
        self.read(row, |point| point)
    }

    fn read(&self, row: usize, change: impl Fn(Coord) -> Coord) -> Option<Coord> {
        self.readings.iter().find_map(|(pair, crs, unit)| {
            crs.convert(change(self.source.point(*pair, row)? * *unit), &self.roads.metres)
        })
    }

    /// Refuses a reading that would put the crashes in the wrong place.
    pub fn check(&self) -> Result<()> {
        let name = &self.source.name;
        let rows = sample(self.source.table.rows);
        let distance = |point: Coord| self.roads.index.nearest(point, NEARBY).map(|nearest| nearest.distance);
        let near: Vec<Coord> = rows
            .clone()
            .filter_map(|row| self.position(row))
            .filter(|&point| distance(point).is_some())
            .collect();
        let swapped = rows
            .filter_map(|row| self.read(row, |point| Coord { x: point.y, y: point.x }))
            .filter_map(distance);
        ensure!(
            swapped.count() <= 2 * near.len(),
            "the crashes in {name} reach the network only with their coordinates swapped; {NAME_THEM}"
        );

        let median = |shifts: &[(f64, f64)]| {
            let moved = shifts.iter().flat_map(|&shift| near.iter().map(move |&point| point + shift.into()));
            let mut distances: Vec<f64> = moved.map(|point| distance(point).unwrap_or(NEARBY)).collect();
            distances.sort_unstable_by(f64::total_cmp);
            quantile(&distances, 0.5).unwrap_or_default()
        };
        ensure!(
            !self.is_assumed
                || near.len() < FEWEST_TO_JUDGE
                || median(&[(0.0, 0.0)]) <= OFF_ROAD * median(&CHANCE_SHIFTS),
            "read in the roads' coordinate system, the crashes in {name} lie no nearer the roads than chance would put them; give their own with --crashes-crs EPSG:CODE"
        );
        Ok(())
    }
}

/// Where no header says which columns hold the place, takes the only ones whose values reach the network.
pub fn find_place_columns(source: &mut SourceTable, roads: &Roads, stated: Option<&Crs>) -> Result<()> {
    if has_place(&source.fields()) {
        return Ok(());
    }
    let columns = &source.table.columns;
    let rows = sample(source.table.rows).step_by(source.table.rows.min(SAMPLE).div_ceil(200).max(1));
    let is_mostly = |column: usize, test: fn(&str) -> bool| {
        2 * rows.clone().filter_map(|row| columns.values[column].get(row)).filter(|text| test(text)).count()
            > rows.clone().count()
    };
    if let [only] = (0..columns.headers.len())
        .filter(|&column| is_mostly(column, |text| wkt_point(text).is_some()))
        .collect::<Vec<_>>()[..]
    {
        source.table.assign(Field::Point, only);
        source.read_points();
        return Ok(());
    }
    let could_be_coordinate =
        |text: &str| number(text).is_some_and(|value| value.fract() != 0.0 || value.abs() > 3000.0);
    let numeric: Vec<usize> = (0..columns.headers.len())
        .filter(|&column| is_mostly(column, could_be_coordinate))
        .take(MOST_CANDIDATE_COLUMNS)
        .collect();
    let systems =
        stated.map_or_else(|| vec![Crs::degrees(), roads.source_crs.clone()], |crs| vec![crs.clone()]);
    let reaches = |&(x, y): &(usize, usize)| {
        let value = |column: usize, row| number(columns.values[column].get(row)?);
        let points = rows.clone().filter_map(|row| Some(Coord { x: value(x, row)?, y: value(y, row)? }));
        let is_near = |point: &Coord| {
            systems.iter().any(|crs| {
                crs.convert(*point, &roads.metres).is_some_and(|at| roads.index.nearest(at, NEARBY).is_some())
            })
        };
        x != y && 5 * points.filter(is_near).count() > rows.clone().count()
    };
    let pairs: Vec<(usize, usize)> =
        numeric.iter().flat_map(|&x| numeric.iter().map(move |&y| (x, y))).filter(reaches).collect();
    let [(x, y)] = pairs[..] else {
        let fits: Vec<String> = pairs
            .iter()
            .take(5)
            .map(|&(x, y)| format!("{} with {}", columns.headers[x], columns.headers[y]))
            .collect();
        let found = if fits.is_empty() {
            format!("Its columns are {}", columns.headers.join(", "))
        } else {
            format!("These would all fit: {}", fits.join("; "))
        };
        bail!("no columns of {} are known to hold the place; {NAME_THEM}. {found}", source.name);
    };
    source.table.assign(Field::X, x);
    source.table.assign(Field::Y, y);
    Ok(())
}
