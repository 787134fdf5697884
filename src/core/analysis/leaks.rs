//! Telling a forecast that has seen its own test crashes from a good one.

use super::{ArmId, DatasetId, Scores};
use crate::core::metrics::Metric;
use crate::core::stats::binomial_surprise;

/// Luck takes a score this far less than one time in a thousand.
const SURPRISE: f64 = 6.9;
/// Risk drifts, so a ceiling is first raised by this share of the crashes that it misses.
const DRIFT: f64 = 0.1;
/// With no ceiling on record, an arm may score this much, or miss a third as many crashes as the best
/// built-in model.
const LOWEST_GUESSED_CEILING: f64 = 0.9;
/// For a file of scores that does not count its crashes.
const GUESSED_STEP: f64 = 0.1;

impl Scores {
    /// Whether an outside model scores far above what knowing each segment's true rate would give. A
    /// built-in one is never handed the future, which the permutation control checks.
    pub fn is_likely_leak(&self, dataset: DatasetId, arm: ArmId) -> bool {
        let Some(series) = self.series.get(&(dataset, arm)) else { return false };
        if series.is_marked_as_leak {
            return true;
        }
        if self.is_built_in(arm) {
            return false;
        }
        let is_far_above = |metric: &Metric, ceiling: f64| {
            self.beats(dataset, arm, metric, ceiling + DRIFT * (1.0 - ceiling))
        };
        if series.ceilings.is_empty() {
            return self
                .guessed_ceiling(dataset)
                .is_some_and(|guess| is_far_above(&Metric::default(), guess));
        }
        let mut ceilings = series.ceilings.iter();
        ceilings.any(|(name, &ceiling)| Metric::named(name).is_some_and(|one| is_far_above(&one, ceiling)))
    }

    /// Whether its hit rate is above `level` by more than the luck of its crashes could make it.
    pub(super) fn beats(&self, dataset: DatasetId, arm: ArmId, metric: &Metric, level: f64) -> bool {
        let Some(score) = self.mean(dataset, arm, metric) else { return false };
        let windows = self.grid(dataset, arm, metric).keys();
        let count = windows.len() as f64;
        let steps = windows.map(|&window| self.facts(dataset, window).usual_step().unwrap_or(GUESSED_STEP));
        // Windows count equally, so this many crashes of equal weight would be as noisy.
        let crashes = count * count / steps.sum::<f64>();
        score > level && binomial_surprise(score, level, crashes) > SURPRISE
    }

    fn is_built_in(&self, arm: ArmId) -> bool {
        self.definition(arm).is_some_and(|arm| !arm.is_outside())
    }

    fn guessed_ceiling(&self, dataset: DatasetId) -> Option<f64> {
        let built_in = self.arms().filter(|&arm| self.is_built_in(arm));
        let best = built_in.filter_map(|arm| self.mean(dataset, arm, &Metric::default())).reduce(f64::max)?;
        Some(LOWEST_GUESSED_CEILING.max(1.0 - (1.0 - best) / 3.0))
    }
}
