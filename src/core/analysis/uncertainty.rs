//! How far a mean difference may be from the truth, given the dates, the seeds and the crashes behind it.

use std::collections::BTreeMap;

use super::SampleNeeded;
use super::pairing::{Pair, Side};
use crate::core::experiment::{MOST_SEEDS, MOST_WINDOWS};
use crate::core::stats::{Estimate, Interval, mean, variance};

/// Windows that start within this many days of the first in a cluster share dates with it.
const CLUSTER_DAYS: i32 = 14;
/// The normal quantile for 90% power. Asking for that much leaves room for the error in the variances.
const POWER_QUANTILE: f64 = 1.282;
/// The least that is advised when the sample is too small to say how much is needed.
const USUAL_WINDOWS: usize = 6;
const USUAL_SEEDS: usize = 5;

/// One source of error: the variance of a single draw, and how many draws there were.
#[derive(Clone, Copy)]
struct Noise {
    variance: f64,
    draws: usize,
}

impl Noise {
    fn variance_of_mean(self) -> f64 {
        self.variance / self.draws as f64
    }

    /// The half-width that this source alone would give.
    fn reach(self, alpha: f64) -> f64 {
        let standard_error = self.variance_of_mean().sqrt();
        Estimate { mean: 0.0, standard_error, freedom: (self.draws - 1) as f64 }.interval(alpha).high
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
    /// How far one rare event would move the difference.
    jump: f64,
    /// One for each side that has seeds.
    seeds: Vec<SeedNoise>,
}

impl Uncertainty {
    /// `jump` is how far a rare event moves one window. One date or one seed says nothing of the variance
    /// between them; the error says which is short.
    pub fn new(pairs: &[Pair], jump: f64) -> Result<Self, SampleNeeded> {
        let clusters = clusters_of(pairs);
        let sides = [seed_noise(&clusters, |pair| pair.arm), seed_noise(&clusters, |pair| pair.baseline)];
        let seeds: Vec<SeedNoise> = sides.into_iter().flatten().collect();
        let short = SampleNeeded {
            windows_needed: (clusters.len() < 2).then_some(2),
            seeds_needed: seeds.iter().any(|source| source.between.draws < 2).then_some(2),
            is_out_of_reach: false,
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
        let dates = Noise { variance, draws: clusters.len() };
        Ok(Self { difference, dates, jump: jump / pairs.len() as f64, seeds })
    }

    /// Banerjee's interval, which holds its level whichever source dominates. Satterthwaite's
    /// narrower one does not, with as few seeds as people use.
    pub fn interval(&self, alpha: f64) -> Interval {
        let reach = self.reach(alpha);
        Interval { low: self.difference - reach, high: self.difference + reach }
    }

    fn reach(&self, alpha: f64) -> f64 {
        self.reach_of_windows(alpha).hypot(self.reach_of_seeds(alpha))
    }

    /// The variance misses an event that has not happened yet. One that is expected `ln(2/alpha)` times
    /// fails to happen with probability `alpha/2`, so that many are allowed for.
    fn reach_of_windows(&self, alpha: f64) -> f64 {
        self.dates.reach(alpha).hypot((2.0 / alpha).ln() * self.jump)
    }

    /// People add seeds and look again, so each number of seeds gets only a part of `alpha`.
    fn reach_of_seeds(&self, alpha: f64) -> f64 {
        let each = self.seeds.iter().map(|source| source.between);
        each.map(|noise| noise.reach(alpha / (noise.draws + 1) as f64)).fold(0.0, f64::hypot)
    }

    fn seed_count(&self) -> usize {
        self.seeds.iter().map(|source| source.between.draws).min().unwrap_or(1)
    }

    /// What there is too little of, if the interval holds zero and reaches as far as `widest`.
    pub fn shortage(&self, widest: f64, alpha: f64) -> Option<SampleNeeded> {
        if self.reach(alpha) < widest.max(self.difference.abs()) {
            return None;
        }
        let of_windows = self.reach_of_windows(alpha);
        let of_seeds = self.reach_of_seeds(alpha);
        let lacks_windows = of_windows >= of_seeds.min(widest) || self.dates.draws == 2;
        let lacks_seeds = of_seeds >= of_windows.min(widest) && !self.seeds.is_empty();
        Some(SampleNeeded {
            windows_needed: lacks_windows.then_some(USUAL_WINDOWS.max(2 * self.dates.draws)),
            seeds_needed: lacks_seeds.then_some(USUAL_SEEDS.max(2 * self.seed_count())),
            is_out_of_reach: false,
        })
    }

    /// What it would be with this many dates and seeds. Few seeds, or dates that had no rare event, may have
    /// been steadier than most, so their variances are taken to be on the high side.
    fn grown(&self, windows: usize, seeds: usize) -> Self {
        let share_so_far = self.dates.draws as f64 / windows as f64;
        let grown = |&SeedNoise { between, passing }: &SeedNoise| {
            // By one standard error.
            let high = between.variance * (1.0 + (2.0 / (between.draws - 1) as f64).sqrt());
            SeedNoise {
                between: Noise {
                    variance: high - passing * (1.0 - share_so_far),
                    draws: between.draws.max(seeds),
                },
                passing: passing * share_so_far,
            }
        };
        let of_one_event = self.jump.powi(2) * self.dates.draws as f64;
        Self {
            difference: self.difference,
            dates: Noise { variance: self.dates.variance + of_one_event, draws: windows },
            jump: self.jump * share_so_far,
            seeds: self.seeds.iter().map(grown).collect(),
        }
    }

    /// The smallest difference that would be found with 90% power.
    fn detectable(&self, alpha: f64) -> f64 {
        let sources = self.seeds.iter().map(|source| source.between).chain([self.dates]);
        self.reach(alpha) + POWER_QUANTILE * sources.map(Noise::variance_of_mean).sum::<f64>().sqrt()
    }

    /// Grows whichever of the two helps more, until a difference of the margin would be found.
    pub fn needs(&self, margin: f64, alpha: f64) -> SampleNeeded {
        let detectable = |windows, seeds| self.grown(windows, seeds).detectable(alpha);
        let mut windows = self.dates.draws;
        let mut seeds = self.seed_count();
        let out_of_reach = SampleNeeded { is_out_of_reach: true, ..SampleNeeded::default() };
        // It saves the search, in a grid of many noisy arms.
        if detectable(MOST_WINDOWS.max(windows), MOST_SEEDS) > margin {
            return out_of_reach;
        }
        while detectable(windows, seeds) > margin {
            let [more_windows, more_seeds] = [windows, seeds].map(|count| count + count.div_ceil(8));
            if detectable(more_windows, seeds) <= detectable(windows, more_seeds) {
                windows = more_windows;
            } else {
                seeds = more_seeds;
            }
            if windows > MOST_WINDOWS || seeds > MOST_SEEDS {
                return out_of_reach;
            }
        }
        SampleNeeded {
            windows_needed: (windows > self.dates.draws).then_some(windows),
            seeds_needed: (seeds > self.seed_count()).then_some(seeds),
            is_out_of_reach: false,
        }
    }
}

fn clusters_of<'a, 'b>(pairs: &'b [Pair<'a>]) -> Vec<Vec<&'b Pair<'a>>> {
    let mut sorted: Vec<&Pair> = pairs.iter().collect();
    sorted.sort_by_key(|pair| pair.window);
    let mut clusters: Vec<Vec<&Pair>> = Vec::new();
    for pair in sorted {
        match clusters.last_mut() {
            Some(cluster) if pair.window - cluster[0].window < CLUSTER_DAYS => cluster.push(pair),
            _ => clusters.push(vec![pair]),
        }
    }
    clusters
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
