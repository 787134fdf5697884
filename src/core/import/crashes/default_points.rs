//! The points at which a geocoder puts the crashes that it cannot place.

use std::collections::HashMap;

use geo::{Coord, Distance, Euclidean};
use rayon::prelude::*;

use super::super::known::Words;
use super::super::layout::Field;
use super::super::rejects::Reason;
use super::super::roads::Roads;
use super::super::source::Source;
use super::Row;
use crate::core::reading::Column;
use crate::core::spatial::Crs;

/// Only the largest piles are examined, if they have this many rows.
const MOST_PILES: usize = 20;
const SMALLEST_PILE: usize = 10;
/// With no street names to go by, a pile must be this large, and this many times the third largest.
const LARGE_PILE: usize = 50;
const TIMES_THE_THIRD: usize = 10;
/// A table with fewer points than this may simply be of a few sites.
const FEWEST_POINTS: usize = 200;
/// In metres.
const SAME_POINT: f64 = 0.5;

/// Decides them if the reading leaves them open.
pub fn reject(rows: &mut [Row], source: &mut Source, roads: &Roads) {
    let in_degrees = match source.reading.default_points.clone() {
        Some(stated) => stated,
        None if source.has(Field::Count) => Vec::new(),
        None => {
            let found = find(rows, source)
                .into_iter()
                .filter_map(|point| roads.metres.convert(point, &Crs::degrees()));
            found.map(|point| [point.x, point.y].map(|degrees| (degrees * 1e6).round() / 1e6)).collect()
        }
    };
    for &[longitude, latitude] in &in_degrees {
        let Some(point) = Crs::degrees().convert(Coord { x: longitude, y: latitude }, &roads.metres) else {
            continue;
        };
        let is_there = |row: &&mut Row| {
            row.position.is_some_and(|position| Euclidean.distance(position, point) <= SAME_POINT)
        };
        let mut count = 0;
        for row in rows.iter_mut().filter(|row| row.is_kept()).filter(is_there) {
            row.rejected = Some(Reason::DefaultPoint);
            count += 1;
        }
        source.note(format!(
            "{count} crashes share the one point {latitude}, {longitude}, which looks like a geocoder's default, and were rejected; `default_points = []` in a layout keeps them"
        ));
    }
    if !in_degrees.is_empty() {
        source.reading.default_points = Some(in_degrees);
    }
}

fn find(rows: &[Row], source: &mut Source) -> Vec<Coord> {
    let on_network = rows.iter().enumerate().filter(|(_, row)| row.is_kept() && row.nearest.is_some());
    let mut points: Vec<([u64; 2], usize)> = on_network
        .filter_map(|(index, row)| Some((<[f64; 2]>::from(row.position?).map(f64::to_bits), index)))
        .collect();
    points.par_sort_unstable();
    let mut piles: Vec<&[([u64; 2], usize)]> = points.chunk_by(|a, b| a.0 == b.0).collect();
    let point_count = piles.len();
    piles.retain(|pile| pile.len() > 1);
    piles.sort_by_key(|pile| std::cmp::Reverse(pile.len()));
    let third = piles.get(2).map_or(1, |pile| pile.len());
    piles.retain(|pile| pile.len() >= SMALLEST_PILE);
    piles.truncate(MOST_PILES);
    if !piles.is_empty() {
        source.offer(Field::Street, source.free_where(Words::is_street).first().copied());
    }
    let streets = source.column(Field::Street);
    let is_default = |pile: &&[([u64; 2], usize)]| {
        let names: Vec<String> =
            pile.iter().filter_map(|&(_, row)| Some(streets?.text(row)?.to_lowercase())).collect();
        match streets {
            Some(streets) if names.len() >= SMALLEST_PILE => are_unrelated(&names, streets),
            _ => {
                pile.len() >= LARGE_PILE
                    && pile.len() >= TIMES_THE_THIRD * third
                    && point_count >= FEWEST_POINTS
            }
        }
    };
    piles.into_iter().filter(is_default).map(|pile| pile[0].0.map(f64::from_bits).into()).collect()
}

/// A real junction's rows name a few streets, or in free text share a word that is rare elsewhere.
fn are_unrelated(names: &[String], all: &Column) -> bool {
    let mut by_name: HashMap<&str, usize> = HashMap::new();
    for name in names {
        *by_name.entry(name).or_default() += 1;
    }
    let mut counts: Vec<usize> = by_name.into_values().collect();
    counts.sort_unstable();
    let has_few_names = 2 * counts.iter().rev().take(4).sum::<usize>() >= names.len();
    let everywhere: Vec<String> = all.sample().into_iter().map(|value| value.text().to_lowercase()).collect();
    let (here, everywhere) = (word_shares(names), word_shares(&everywhere));
    let is_its_own =
        |(word, share): (&&str, &f64)| *share >= 0.3 && *share >= 2.0 * everywhere.get(word).unwrap_or(&0.0);
    !has_few_names && !here.iter().any(is_its_own)
}

fn word_shares(names: &[String]) -> HashMap<&str, f64> {
    let mut shares = HashMap::new();
    for word in names
        .iter()
        .flat_map(|name| name.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
    {
        *shares.entry(word).or_default() += 1.0 / names.len() as f64;
    }
    shares
}
