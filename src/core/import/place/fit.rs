//! How well one way of reading the places puts them on the roads.

use geo::{Coord, Distance, Euclidean};
use rayon::prelude::*;

use super::super::roads::Roads;
use super::super::source::Source;
use super::Way;
use crate::core::stats::quantile;

const SAMPLE: usize = 1000;
/// In metres: a point this close to a link is in the network's area.
const NEARBY: f64 = 200.0;
/// A point this far from a link counts half as much as one that is on it.
const HALF_FIT: f64 = 10.0;
/// Below this many points, the distance to the network says too little.
const FEWEST_TO_JUDGE: usize = 100;
const CHANCE_SHIFTS: [(f64, f64); 4] = [(67.0, 41.0), (-43.0, 71.0), (-73.0, -37.0), (47.0, -61.0)];

/// The rows that are tried when a reading is in doubt.
pub(super) fn sample(rows: usize) -> impl Iterator<Item = usize> + Clone {
    (0..rows).step_by(rows.div_ceil(SAMPLE).max(1))
}

pub(super) struct Fit {
    pub way: Way,
    /// Of each row of the sample.
    positions: Vec<Option<Coord>>,
    /// The positions in the network's area, each with its distance from a link.
    near: Vec<(Coord, f64)>,
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    quantile(&values, 0.5)
}

impl Fit {
    pub fn of(way: Way, source: &Source, roads: &Roads) -> Self {
        let positions: Vec<Option<Coord>> =
            sample(source.table.rows).map(|row| way.position(source, row, roads)).collect();
        let with_distance = |point: &Coord| Some((*point, roads.index.nearest(*point, NEARBY)?.distance));
        let near = positions.par_iter().flatten().filter_map(with_distance).collect();
        Self { way, positions, near }
    }

    pub fn score(&self) -> f64 {
        self.near.iter().map(|(_, distance)| HALF_FIT / (HALF_FIT + distance)).sum()
    }

    /// Of the rows that it places.
    pub fn share_near(&self) -> f64 {
        self.near.len() as f64 / self.positions.iter().flatten().count().max(1) as f64
    }

    /// The median distance from a link, as a share of what chance would give. `None` with too few points.
    pub fn against_chance(&self, roads: &Roads) -> Option<f64> {
        if self.near.len() < FEWEST_TO_JUDGE {
            return None;
        }
        let shifted = self.near.par_iter().enumerate().map(|(index, &(point, _))| {
            let moved = point + CHANCE_SHIFTS[index % CHANCE_SHIFTS.len()].into();
            roads.index.nearest(moved, NEARBY).map_or(NEARBY, |nearest| nearest.distance)
        });
        Some(median(self.near.iter().map(|&(_, distance)| distance).collect())? / median(shifted.collect())?)
    }

    /// The median metres between the two, over the rows that both place.
    pub fn apart_from(&self, other: &Self) -> Option<f64> {
        let pairs = self.positions.iter().zip(&other.positions);
        median(pairs.filter_map(|(one, other)| Some(Euclidean.distance((*one)?, (*other)?))).collect())
    }
}
