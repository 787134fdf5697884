//! How much an arm's score depends on its seed.

use std::collections::{BTreeMap, BTreeSet};

use super::scores::{Grid, Seed, mean_over_seeds};
use super::{ArmId, DatasetId, Scores};
use crate::core::metrics::{CrashStep, Metric};
use crate::core::stats::{Estimate, Interval, mean, range, variance};

/// One seed of one arm.
#[derive(Clone, Debug, PartialEq)]
pub struct SeedScore {
    pub seed: Seed,
    /// Over its scored windows.
    pub mean: Option<f64>,
    pub failed: bool,
}

/// One arm on one dataset, seed by seed.
#[derive(Clone, Debug)]
pub struct SeedSpread {
    pub dataset: DatasetId,
    pub arm: ArmId,
    pub seeds: Vec<SeedScore>,
    pub windows: usize,
    /// Over windows, each averaged over its seeds.
    pub mean: Option<f64>,
    pub deviation: Option<f64>,
    /// The 95% t interval over seeds. It leaves out the chance in the crashes themselves.
    pub interval: Option<Interval>,
    /// The highest seed's mean less the lowest's.
    pub spread: Option<f64>,
    /// Windows, counted once for each seed, whose fit failed.
    pub failed: usize,
    pub step: Option<CrashStep>,
}

impl SeedSpread {
    pub fn seed_count(&self) -> usize {
        self.seeds.iter().filter(|one| one.seed.is_some()).count()
    }
}

/// One for each dataset and arm that has results, over the windows that all of those arms have.
pub fn seed_spreads(scores: &Scores, metric: &Metric) -> Vec<SeedSpread> {
    let mut spreads = Vec::new();
    for dataset in scores.datasets() {
        let mut tried: Vec<_> =
            scores.arms().map(|arm| (arm, scores.windows_tried(dataset, arm, metric))).collect();
        tried.retain(|(_, windows)| !windows.is_empty());
        let Some((_, first)) = tried.first() else { continue };
        let mut common = first.clone();
        common.retain(|window| tried.iter().all(|(_, windows)| windows.contains(window)));
        for &(arm, _) in &tried {
            let mut grid = scores.grid(dataset, arm, metric).clone();
            grid.retain(|window, _| common.contains(window));
            spreads.push(spread(scores, dataset, arm, metric, &grid));
        }
    }
    spreads
}

fn spread(scores: &Scores, dataset: DatasetId, arm: ArmId, metric: &Metric, grid: &Grid) -> SeedSpread {
    let failed_seeds: BTreeSet<Seed> = scores.failures(dataset, arm).map(|(_, seed)| seed).collect();
    let mut by_seed: BTreeMap<Seed, Vec<f64>> = failed_seeds.iter().map(|&seed| (seed, Vec::new())).collect();
    for (&seed, &value) in grid.values().flatten() {
        by_seed.entry(seed).or_default().push(value);
    }
    let average = |values: &[f64]| (!values.is_empty()).then(|| mean(values));
    let seeds: Vec<SeedScore> = by_seed
        .iter()
        .map(|(&seed, values)| SeedScore {
            seed,
            mean: average(values),
            failed: failed_seeds.contains(&seed),
        })
        .collect();
    let means: Vec<f64> = seeds.iter().filter_map(|seed| seed.mean).collect();
    let windows: Vec<f64> = grid.values().map(mean_over_seeds).collect();
    let within_range = |Interval { low, high }| Interval { low: metric.clamp(low), high: metric.clamp(high) };
    SeedSpread {
        dataset,
        arm,
        seeds,
        windows: windows.len(),
        mean: average(&windows),
        deviation: variance(&means).map(f64::sqrt),
        interval: Estimate::of_sample(&means).map(|estimate| within_range(estimate.interval(0.05))),
        spread: range(means.iter().copied()).filter(|_| means.len() > 1).map(|(low, high)| high - low),
        failed: scores.failures(dataset, arm).count(),
        step: scores.step(grid.keys().map(|&window| (dataset, window))).filter(|_| metric.is_hit_rate),
    }
}
