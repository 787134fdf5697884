//! The verdict on a difference, from an interval that allows for shared dates and for seeds.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::pairing::{Pair, Side};
use crate::core::metrics::Direction;
use crate::core::stats::{Estimate, Interval, mean, variance};

/// Windows that start within this many days of the first in a cluster share dates with it.
const CLUSTER_DAYS: i32 = 14;
/// The normal quantile for 90% power. Asking for that much leaves room for the error in the variances.
const POWER_QUANTILE: f64 = 1.282;
const MOST_ADVISED: usize = 100_000;

/// What a comparison says of an arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Equivalent,
    Undecided,
}

impl Verdict {
    pub(super) fn of(difference: Interval, direction: Direction, margin: f64) -> Self {
        let gains = [difference.low, difference.high].map(|end| direction.gain(end));
        if gains.iter().all(|&gain| gain > 0.0) {
            Self::Better
        } else if gains.iter().all(|&gain| gain < 0.0) {
            Self::Worse
        } else if gains.iter().all(|gain| gain.abs() < margin) {
            Self::Equivalent
        } else {
            Self::Undecided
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
pub struct SampleNeeded {
    pub windows_needed: Option<usize>,
    pub seeds_needed: Option<usize>,
}

/// One source of error: the variance of a single draw, and how many draws there were.
#[derive(Clone, Copy)]
struct Noise {
    variance: f64,
    draws: usize,
}

impl Noise {
    /// The square of the half-width that this source alone would give.
    fn squared_reach(self, alpha: f64) -> f64 {
        let standard_error = (self.variance / self.draws as f64).sqrt();
        Estimate { mean: 0.0, standard_error, freedom: (self.draws - 1) as f64 }.interval(alpha).high.powi(2)
    }
}

/// The variance between seeds' means, and the part of it that more dates would average away.
#[derive(Clone, Copy)]
struct SeedNoise {
    between: Noise,
    passing: f64,
}

pub(super) struct Uncertainty {
    difference: f64,
    dates: Noise,
    /// One for each side that has seeds.
    seeds: Vec<SeedNoise>,
}

impl Uncertainty {
    /// One date or one seed says nothing of the variance between them; the error says which is short.
    pub fn new(pairs: &[Pair]) -> Result<Self, SampleNeeded> {
        let mut sorted: Vec<&Pair> = pairs.iter().collect();
        sorted.sort_by_key(|pair| pair.window);
        let mut clusters: Vec<Vec<&Pair>> = Vec::new();
        for pair in sorted {
            match clusters.last_mut() {
                Some(cluster) if pair.window - cluster[0].window < CLUSTER_DAYS => cluster.push(pair),
                _ => clusters.push(vec![pair]),
            }
        }
        let sides = [seed_noise(&clusters, |pair| pair.arm), seed_noise(&clusters, |pair| pair.baseline)];
        let seeds: Vec<SeedNoise> = sides.into_iter().flatten().collect();
        let short = SampleNeeded {
            windows_needed: (clusters.len() < 2).then_some(2),
            seeds_needed: seeds.iter().any(|source| source.between.draws < 2).then_some(2),
        };
        if short != SampleNeeded::default() {
            return Err(short);
        }
        // The cluster-robust variance: each cluster's total deviation, in units of the mean cluster.
        let difference = mean(&pairs.iter().map(Pair::difference).collect::<Vec<_>>());
        let size = pairs.len() as f64 / clusters.len() as f64;
        let deviation = |cluster: &Vec<&Pair>| {
            cluster.iter().map(|pair| pair.difference() - difference).sum::<f64>() / size
        };
        let variance = variance(&clusters.iter().map(deviation).collect::<Vec<_>>()).unwrap_or_default();
        Ok(Self { difference, dates: Noise { variance, draws: clusters.len() }, seeds })
    }

    /// Banerjee's interval, which holds its level whichever source dominates. Satterthwaite's
    /// narrower one does not, with as few seeds as people use.
    pub fn interval(&self, alpha: f64) -> Interval {
        let sources = self.seeds.iter().map(|source| source.between).chain([self.dates]);
        let reach = sources.map(|source| source.squared_reach(alpha)).sum::<f64>().sqrt();
        Interval { low: self.difference - reach, high: self.difference + reach }
    }

    /// Grows whichever of the two helps more, until the margin would be found with 90% power.
    pub fn needs(&self, margin: f64, alpha: f64) -> SampleNeeded {
        let windows_now = self.dates.draws;
        let seeds_now = self.seeds.iter().map(|source| source.between.draws).min().unwrap_or(1);
        let detectable = |windows: usize, seeds: usize| {
            let grown = |SeedNoise { between, passing }: &SeedNoise| Noise {
                variance: between.variance - passing * (1.0 - windows_now as f64 / windows as f64),
                draws: between.draws.max(seeds),
            };
            let sources = || self.seeds.iter().map(grown).chain([Noise { draws: windows, ..self.dates }]);
            let standard_error =
                sources().map(|source| source.variance / source.draws as f64).sum::<f64>().sqrt();
            sources().map(|source| source.squared_reach(alpha)).sum::<f64>().sqrt()
                + POWER_QUANTILE * standard_error
        };
        let mut windows = windows_now;
        let mut seeds = seeds_now;
        while detectable(windows, seeds) > margin && windows.max(seeds) < MOST_ADVISED {
            let [more_windows, more_seeds] = [windows, seeds].map(|count| count + count.div_ceil(8));
            if detectable(more_windows, seeds) <= detectable(windows, more_seeds) {
                windows = more_windows
            } else {
                seeds = more_seeds
            }
        }
        SampleNeeded {
            windows_needed: (windows > windows_now).then_some(windows),
            seeds_needed: (seeds > seeds_now).then_some(seeds),
        }
    }
}

/// `None` for an arm without seeds.
fn seed_noise<'a>(clusters: &[Vec<&Pair<'a>>], side: fn(&Pair<'a>) -> Side<'a>) -> Option<SeedNoise> {
    let mut luck: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
    for cluster in clusters {
        let mut within: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for pair in cluster {
            for (seed, value) in side(pair).seeds.iter().filter_map(|(seed, value)| Some(((*seed)?, value))) {
                within.entry(seed).or_default().push(value - side(pair).mean);
            }
        }
        for (seed, values) in within {
            luck.entry(seed).or_default().push(mean(&values));
        }
    }
    let draws = luck.len();
    let between = variance(&luck.values().map(|values| mean(values)).collect::<Vec<_>>()).unwrap_or_default();
    let passing =
        luck.values().filter_map(|values| Some(variance(values)? / values.len() as f64)).sum::<f64>()
            / (draws.max(2) - 1) as f64;
    (draws > 0)
        .then(|| SeedNoise { between: Noise { variance: between, draws }, passing: passing.min(between) })
}
