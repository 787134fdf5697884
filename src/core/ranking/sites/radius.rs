//! How far from a junction a crash is still the junction's.

use std::collections::BTreeMap;

use geo::{Distance, Euclidean, Point};

use crate::core::dataset::Dataset;
use crate::core::stats::{quantile, range};

/// In metres. The first is the distance that British police use.
const CHOICES: [f64; 7] = [20.0, 25.0, 30.0, 35.0, 40.0, 45.0, 50.0];
/// A junction's own half-width, to which twice the usual error of a position is added.
const HALF_WIDTH: f64 = 10.0;
/// The share of crashes that are at junctions may differ this much between years that have enough to say.
const STEADY: f64 = 0.2;
const FEWEST_IN_YEAR: usize = 200;
const CRASHES_SAMPLED: usize = 20_000;

/// The least that allows for the error of the positions, and at which a change of geocoding does not change what
/// counts as a junction's crash. `nearest` has each crash's junction, and its distance from it.
pub fn suited_to(dataset: &Dataset, nearest: &[(u32, f64)]) -> f64 {
    let sample = dataset.crashes.iter().step_by(dataset.crashes.len().div_ceil(CRASHES_SAMPLED).max(1));
    let mut errors: Vec<f64> = sample
        .map(|crash| {
            Euclidean.distance(&Point(crash.position), &dataset.network.link(crash.link as usize).geometry)
        })
        .collect();
    errors.sort_unstable_by(f64::total_cmp);
    let least = HALF_WIDTH + 2.0 * quantile(&errors, 0.5).unwrap_or_default();

    let mut years: BTreeMap<i32, Vec<f64>> = BTreeMap::new();
    for (crash, &(_, metres)) in dataset.crashes.iter().zip(nearest) {
        years.entry(crash.day.year()).or_default().push(metres);
    }
    years.retain(|_, distances| distances.len() >= FEWEST_IN_YEAR);
    let is_steady = |radius: f64| {
        let share =
            |all: &Vec<f64>| all.iter().filter(|&&metres| metres <= radius).count() as f64 / all.len() as f64;
        range(years.values().map(share)).is_none_or(|(low, high)| high - low <= STEADY)
    };
    let suits = |&radius: &f64| radius + 2.5 >= least && is_steady(radius);
    CHOICES.into_iter().find(suits).unwrap_or(CHOICES[CHOICES.len() - 1])
}
