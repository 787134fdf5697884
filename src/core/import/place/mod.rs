//! Where a table's rows are, on the network's grid.

mod candidates;
mod choice;
mod fit;

use anyhow::{Context, Result};
use geo::{Centroid, Coord, Geometry};

pub use self::candidates::could_hold_places;
use super::layout::{Field, Place};
use super::roads::Roads;
use super::source::Source;
use crate::core::reading::{Decimal, Quantity, Value, wkt_shape};
use crate::core::spatial::Crs;

/// A network this many degrees from the equator or Greenwich has no mirror image in its own country.
const FAR_FROM_ZERO: f64 = 15.0;

/// The columns that hold a place, by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Columns {
    Geometry,
    Pair { x: usize, y: usize },
    Point(usize),
}

/// One way to read a row's place.
#[derive(Clone)]
struct Way {
    columns: Columns,
    crs: Crs,
    unit: f64,
    decimals: [Decimal; 2],
}

impl Way {
    fn new(source: &Source, columns: Columns, crs: Crs, unit: f64) -> Self {
        let decimals = match columns {
            Columns::Pair { x, y } => [x, y].map(|position| source.decimal(position, quantity(&crs))),
            _ => [Decimal::Point; 2],
        };
        Self { columns, crs, unit, decimals }
    }

    /// In the file's own coordinates.
    fn written(&self, source: &Source, row: usize) -> Option<Coord> {
        let value = |position: usize| source.table.columns[position].get(row);
        let point = match self.columns {
            Columns::Geometry => source.table.shapes.get(row)?.as_ref()?.centroid()?.0,
            Columns::Pair { x, y } => {
                Coord { x: self.decimals[0].degrees(value(x)?)?, y: self.decimals[1].degrees(value(y)?)? }
            }
            Columns::Point(position) => point_in(value(position)?)?,
        };
        // Publishers write an unknown place as 0, 0 or -1, -1.
        (point.x != point.y || ![0.0, -1.0].contains(&point.x)).then(|| point * self.unit)
    }

    fn position(&self, source: &Source, row: usize, roads: &Roads) -> Option<Coord> {
        let written = self.written(source, row)?;
        let point = if self.crs.is_degrees() { with_signs(written, roads) } else { written };
        self.crs.convert(point, &roads.metres)
    }
}

fn quantity(crs: &Crs) -> Quantity {
    if crs.is_degrees() { Quantity::Degrees } else { Quantity::Whole }
}

/// Publishers far to the west or south may leave out the minus sign.
fn with_signs(point: Coord, roads: &Roads) -> Coord {
    let signed = |degrees: f64, network: f64| if network < -FAR_FROM_ZERO { -degrees.abs() } else { degrees };
    let centre = roads.area_bounds.center();
    Coord { x: signed(point.x, centre.x), y: signed(point.y, centre.y) }
}

/// WKT, or `(latitude, longitude)` as web portals write it.
fn point_in(value: Value) -> Option<Coord> {
    let Value::Text(text) = value else { return None };
    if let Some(Geometry::Point(point)) = wkt_shape(text) {
        return Some(point.0);
    }
    let (latitude, longitude) = text.rsplit('(').next()?.trim_end_matches(')').split_once(',')?;
    let degrees = |text: &str| Decimal::Point.parse(text.trim()).filter(|_| text.contains('.'));
    Some(Coord { x: degrees(longitude)?, y: degrees(latitude)? })
}

/// Turns a table's coordinates into metres on the road network.
pub struct Locator {
    /// A row takes the first that gives it a place.
    ways: Vec<Way>,
}

impl Locator {
    /// Decides whatever the reading leaves open.
    pub fn new(source: &mut Source, roads: &Roads) -> Result<Self> {
        let first = match source.reading.place {
            Some(place) => place,
            None => choice::choose(source, roads)?,
        };
        let stated = source.reading.crs.as_deref().map(Crs::parse).transpose()?;
        let crs = stated.or(source.table.crs.clone()).unwrap_or_else(Crs::degrees);
        let pair =
            |x, y| Some(Columns::Pair { x: *source.positions(x).first()?, y: *source.positions(y).first()? });
        let way = |place: Place| {
            let columns = match place {
                Place::Geometry => Some(Columns::Geometry).filter(|_| !source.table.shapes.is_empty()),
                Place::Degrees => pair(Field::Longitude, Field::Latitude),
                Place::Grid => pair(Field::X, Field::Y),
                Place::Point => source.positions(Field::Point).first().copied().map(Columns::Point),
                Place::Link => None,
            }?;
            let unit = source.reading.degree_unit.filter(|_| place == Place::Degrees).unwrap_or(1.0);
            let is_wgs84 = place == Place::Degrees && !crs.is_degrees();
            Some(Way::new(source, columns, if is_wgs84 { Crs::degrees() } else { crs.clone() }, unit))
        };
        let mut ways = vec![way(first).context("the layout's `place` has no columns")?];
        ways.extend(
            [Place::Degrees, Place::Grid, Place::Point]
                .into_iter()
                .filter(|place| *place != first)
                .filter_map(way),
        );
        for way in &ways {
            if let Columns::Pair { x, y } = way.columns {
                source.settle_decimal(x, quantity(&way.crs));
                source.settle_decimal(y, quantity(&way.crs));
            }
        }
        let is_unsigned =
            |row| ways[0].written(source, row).is_some_and(|point| with_signs(point, roads) != point);
        if ways[0].crs.is_degrees() && fit::sample(source.table.rows).any(is_unsigned) {
            source.note("coordinates that lack their minus sign were given the roads'");
        }
        Ok(Self { ways })
    }

    pub fn position(&self, source: &Source, row: usize, roads: &Roads) -> Option<Coord> {
        self.ways.iter().find_map(|way| way.position(source, row, roads))
    }

    /// As the file has it, for a list of rejected rows.
    pub fn as_written(&self, source: &Source, row: usize) -> [String; 2] {
        let texts = |way: &Way| match way.columns {
            Columns::Pair { x, y } => {
                let text = |position: usize| source.table.columns[position].text(row).map(String::from);
                text(x).map(|x| [x, text(y).unwrap_or_default()])
            }
            _ => way.written(source, row).map(|point| [point.x.to_string(), point.y.to_string()]),
        };
        self.ways.iter().find_map(texts).unwrap_or_default()
    }
}
