//! The columns that might hold a table's places.

use anyhow::{Result, ensure};

use super::super::known::Word;
use super::super::layout::Field;
use super::super::source::Source;
use super::{Columns, point_in};
use crate::core::reading::{Column, Decimal, Value};

const MOST_UNNAMED: usize = 24;
const PAIRS: [[Field; 2]; 2] = [[Field::Longitude, Field::Latitude], [Field::X, Field::Y]];

fn holds_points(column: &Column) -> bool {
    column.share(|value| point_in(value).is_some()) > 0.5
}

fn holds_coordinates(column: &Column) -> bool {
    let is_coordinate = |value: Value| {
        Decimal::Either.degrees(value).is_some_and(|number| number.fract() != 0.0 || number.abs() > 3000.0)
    };
    column.share(is_coordinate) > 0.5
}

pub fn could_hold_places(column: &Column) -> bool {
    holds_coordinates(column) || holds_points(column)
}

/// Those that the user named.
pub(super) fn stated(source: &Source) -> Result<Vec<Columns>> {
    let mut found = Vec::new();
    for [x, y] in PAIRS {
        match (source.positions(x).first(), source.positions(y).first()) {
            (Some(&x), Some(&y)) => found.push(Columns::Pair { x, y }),
            (None, None) => {}
            // One of a pair takes its partner by its header.
            (one, other) => {
                let partner =
                    |kinds: [Word; 2]| source.free_where(|words| kinds.iter().any(|&kind| words.has(kind)));
                let xs = one.map_or_else(|| partner([Word::Longitude, Word::East]), |&x| vec![x]);
                let ys = other.map_or_else(|| partner([Word::Latitude, Word::North]), |&y| vec![y]);
                ensure!(
                    xs.len() == 1 && ys.len() == 1,
                    "name the columns of both `{}` and `{}`",
                    x.name(),
                    y.name()
                );
                found.push(Columns::Pair { x: xs[0], y: ys[0] });
            }
        }
    }
    found.extend(source.positions(Field::Point).into_iter().map(Columns::Point));
    Ok(found)
}

/// The layer's own points, the publisher's columns, those whose headers pair up, and columns of points.
pub(super) fn named(source: &Source) -> Vec<Columns> {
    let mut found = Vec::new();
    if source.table.shapes.iter().any(Option::is_some) {
        found.push(Columns::Geometry);
    }
    for fields in PAIRS {
        let published = fields.map(|field| source.free_named(source.publisher?.columns.get(&field)?));
        if let [Some(x), Some(y)] = published {
            found.push(Columns::Pair { x, y });
        }
    }
    // The publisher's other columns may be near copies that are less exact.
    let is_published = found.iter().any(|columns| *columns != Columns::Geometry);
    for [east, north] in [[Word::Longitude, Word::Latitude], [Word::East, Word::North]] {
        let rest = |position: usize, kind: Word| {
            source.words[position].0.iter().filter(|term| !term.is(kind)).collect::<Vec<_>>()
        };
        let mut xs = source.free_where(|words| words.has(east) && !is_published);
        xs.sort_by_key(|&x| source.words[x].0.len());
        let mut ys = source.free_where(|words| words.has(north));
        for x in xs {
            let partner = ys.iter().position(|&y| y != x && rest(x, east) == rest(y, north));
            found.extend(partner.map(|index| Columns::Pair { x, y: ys.remove(index) }));
        }
    }
    let free = source.free().into_iter();
    found.extend(free.filter(|&position| holds_points(&source.table.columns[position])).map(Columns::Point));
    found
}

/// Every pair of columns whose numbers could be coordinates.
pub(super) fn unnamed(source: &Source) -> Vec<Columns> {
    let mut numeric = source.free();
    numeric.retain(|&position| holds_coordinates(&source.table.columns[position]));
    numeric.truncate(MOST_UNNAMED);
    let pairs = numeric.iter().flat_map(|&x| numeric.iter().map(move |&y| (x, y)));
    pairs.filter(|(x, y)| x != y).map(|(x, y)| Columns::Pair { x, y }).collect()
}
