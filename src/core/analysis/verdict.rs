//! The verdict on a difference, from an interval that allows for shared dates and for seeds.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::comparison::Pair;
use crate::core::stats::{Estimate, Interval, mean, variance};

/// Windows that start within this many days of the first in a cluster share dates with it.
const CLUSTER_DAYS: i32 = 14;
/// The normal quantile for 90% power. Asking for that much leaves room for the error in the variances.
const POWER_QUANTILE: f64 = 1.282;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Equivalent,
    Undecided,
}

impl Verdict {
    /// `gain` is the interval of the difference, turned so that higher is better.
    pub(super) fn of(gain: Interval, margin: f64) -> Self {
        match gain {
            Interval { low, .. } if low > 0.0 => Self::Better,
            Interval { high, .. } if high < 0.0 => Self::Worse,
            Interval { low, high } if low > -margin && high < margin => Self::Equivalent,
            _ => Self::Undecided,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What would resolve a difference the size of the margin; `None` where there are already enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Needs {
    pub windows_needed: Option<usize>,
    pub seeds_needed: Option<usize>,
}

/// One source of error: the variance of a single draw, and how many draws there were.
#[derive(Clone, Copy)]
struct Source {
    variance: f64,
    draws: usize,
}

impl Source {
    fn of_mean(&self) -> f64 {
        self.variance / self.draws as f64
    }
}

pub(super) struct Uncertainty {
    difference: f64,
    dates: Source,
    /// One for each side that has seeds.
    seeds: Vec<Source>,
}

impl Uncertainty {
    /// One date or one seed says nothing of the variance between them; the error says which is short.
    pub fn new(pairs: &[Pair]) -> Result<Self, Needs> {
        let mut sorted: Vec<&Pair> = pairs.iter().collect();
        sorted.sort_by_key(|pair| pair.window);
        let mut clusters: Vec<Vec<&Pair>> = Vec::new();
        for pair in sorted {
            match clusters.last_mut() {
                Some(cluster) if pair.window - cluster[0].window < CLUSTER_DAYS => cluster.push(pair),
                _ => clusters.push(vec![pair]),
            }
        }
        let seeds: Vec<Source> = [0, 1].into_iter().filter_map(|side| seed_source(&clusters, side)).collect();
        let short = Needs {
            windows_needed: (clusters.len() < 2).then_some(2),
            seeds_needed: seeds.iter().any(|source| source.draws < 2).then_some(2),
        };
        if short != Needs::default() {
            return Err(short);
        }
        // The cluster-robust variance: each cluster's total deviation, in units of the mean cluster.
        let difference = mean(&pairs.iter().map(Pair::difference).collect::<Vec<_>>());
        let size = pairs.len() as f64 / clusters.len() as f64;
        let deviation = |cluster: &Vec<&Pair>| {
            cluster.iter().map(|pair| pair.difference() - difference).sum::<f64>() / size
        };
        let variance = variance(&clusters.iter().map(deviation).collect::<Vec<_>>()).unwrap_or_default();
        Ok(Self { difference, dates: Source { variance, draws: clusters.len() }, seeds })
    }

    /// With Satterthwaite's degrees of freedom.
    pub fn estimate(&self) -> Estimate {
        let sources = || self.seeds.iter().chain([&self.dates]);
        let total: f64 = sources().map(Source::of_mean).sum();
        let spread: f64 = sources().map(|source| source.of_mean().powi(2) / (source.draws - 1) as f64).sum();
        let freedom = if spread > 0.0 { total * total / spread } else { 1.0 };
        Estimate { mean: self.difference, standard_error: total.sqrt(), freedom }
    }

    pub fn needs(&self, margin: f64, alpha: f64) -> Needs {
        let (windows_now, seeds_now) =
            (self.dates.draws, self.seeds.iter().map(|source| source.draws).min().unwrap_or(1));
        let between_seeds: f64 = self.seeds.iter().map(|source| source.variance).sum();
        let (mut windows, mut seeds) = (windows_now, seeds_now);
        // The critical value falls as the sample grows, so settle the two in turn.
        for _ in 0..4 {
            let grown = |source: &Source| Source { draws: source.draws.max(seeds), ..*source };
            let larger = Self {
                dates: Source { draws: windows, ..self.dates },
                seeds: self.seeds.iter().map(grown).collect(),
                ..*self
            };
            let allowed = (margin / (larger.estimate().critical_value(alpha) + POWER_QUANTILE)).powi(2);
            // Seeds may take up to half of the allowed variance.
            seeds = seeds_now.max((2.0 * between_seeds / allowed).ceil() as usize);
            windows = windows_now
                .max((self.dates.variance / (allowed - between_seeds / seeds as f64)).ceil() as usize);
        }
        Needs {
            windows_needed: (windows > windows_now).then_some(windows),
            seeds_needed: (seeds > seeds_now).then_some(seeds),
        }
    }
}

/// The variance of the part of a seed's luck that lasts across dates. The part that does not is
/// already in the variance between dates. `None` for an arm without seeds.
fn seed_source(clusters: &[Vec<&Pair>], side: usize) -> Option<Source> {
    let mut luck: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
    for cluster in clusters {
        let mut within: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for pair in cluster {
            for (seed, value) in pair.sides[side].iter().filter_map(|(seed, value)| Some(((*seed)?, value))) {
                within.entry(seed).or_default().push(value - pair.means[side]);
            }
        }
        within.into_iter().for_each(|(seed, values)| luck.entry(seed).or_default().push(mean(&values)));
    }
    let draws = luck.len();
    let between = variance(&luck.values().map(|values| mean(values)).collect::<Vec<_>>()).unwrap_or_default();
    let passing =
        luck.values().filter_map(|values| Some(variance(values)? / values.len() as f64)).sum::<f64>()
            / (draws.max(2) - 1) as f64;
    (draws > 0).then(|| Source { variance: (between - passing).max(0.0), draws })
}
