//! How much an arm's score depends on its seed.

use std::collections::BTreeMap;

use super::scores::{Grid, mean_over_seeds};
use super::{Metric, Scores, Step};
use crate::core::dataset::Day;
use crate::core::stats::{Estimate, Interval, mean, range, variance};

#[derive(Clone, Debug, PartialEq)]
pub struct SeedScore {
    pub seed: Option<u64>,
    /// Over its scored windows.
    pub mean: Option<f64>,
    pub failed: bool,
}

#[derive(Clone, Debug)]
pub struct SeedSpread {
    pub dataset: String,
    pub arm: String,
    pub seeds: Vec<SeedScore>,
    pub windows: usize,
    /// Over windows, each averaged over its seeds.
    pub mean: Option<f64>,
    pub deviation: Option<f64>,
    /// The 95% t interval over seeds. It leaves out the chance in the crashes themselves.
    pub interval: Option<Interval>,
    /// The highest seed's mean less the lowest's.
    pub spread: Option<f64>,
    /// Windows, counted once for each seed, whose fit diverged or collapsed.
    pub failed: usize,
    pub step: Option<Step>,
}

impl SeedSpread {
    pub fn seed_count(&self) -> usize {
        self.seeds.iter().filter(|one| one.seed.is_some()).count()
    }
}

/// One for each dataset and arm that has results, over the windows that all of those arms have.
pub fn seed_spreads(scores: &Scores, metric: &str) -> Vec<SeedSpread> {
    let mut spreads = Vec::new();
    for dataset in &scores.datasets {
        let tried = scores.arms.iter().map(|arm| (arm, scores.windows_tried(dataset, arm, metric)));
        let tried: Vec<_> = tried.filter(|(_, windows)| !windows.is_empty()).collect();
        let is_common = |window: &Day| tried.iter().all(|(_, windows)| windows.contains(window));
        for (arm, _) in &tried {
            let mut grid = scores.grid(dataset, arm, metric).clone();
            grid.retain(|window, _| is_common(window));
            spreads.push(spread(scores, (dataset, arm, metric), &grid));
        }
    }
    spreads
}

fn spread(scores: &Scores, (dataset, arm, metric): (&str, &str, &str), grid: &Grid) -> SeedSpread {
    let mut by_seed: BTreeMap<Option<u64>, (Vec<f64>, bool)> = BTreeMap::new();
    grid.values().flatten().for_each(|(&seed, &value)| by_seed.entry(seed).or_default().0.push(value));
    scores.failures(dataset, arm).for_each(|(seed, _)| by_seed.entry(seed).or_default().1 = true);
    let average = |values: &[f64]| (!values.is_empty()).then(|| mean(values));
    let seeds: Vec<SeedScore> = by_seed
        .iter()
        .map(|(&seed, (values, failed))| SeedScore { seed, mean: average(values), failed: *failed })
        .collect();
    let means: Vec<f64> = seeds.iter().filter_map(|seed| seed.mean).collect();
    let windows: Vec<f64> = grid.values().map(mean_over_seeds).collect();
    let within_bounds = |Interval { low, high }| match Metric::named(metric).is_share {
        true => Interval { low: low.max(0.0), high: high.min(1.0) },
        false => Interval { low, high },
    };
    SeedSpread {
        dataset: dataset.to_owned(),
        arm: arm.to_owned(),
        seeds,
        windows: windows.len(),
        mean: average(&windows),
        deviation: variance(&means).map(f64::sqrt),
        interval: Estimate::of_sample(&means).map(|estimate| within_bounds(estimate.interval(0.05))),
        spread: range(means.iter().copied()).filter(|_| means.len() > 1).map(|(low, high)| high - low),
        failed: scores.failures(dataset, arm).count(),
        step: scores
            .step(grid.keys().map(|&window| (dataset, window)))
            .filter(|_| Metric::named(metric).is_hit_rate),
    }
}
