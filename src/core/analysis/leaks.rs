//! Telling a forecast that has seen its own test crashes from a good one.

use super::{ArmId, DatasetId, Scope, Scores};
use crate::core::metrics::{Afterwards, Metric};
use crate::core::stats::binomial_surprise;

/// As far as 3.1 standard errors, which luck takes a score about one time in a thousand.
const SURPRISE: f64 = 4.8;
/// Risk drifts, so a ceiling is first raised by this share of the crashes that it misses.
const DRIFT: f64 = 0.1;
/// An honest forecast may do this much better in its own window than in the months after.
const FADING: f64 = 0.05;
/// With no ceiling on record, an arm may score this much, or miss a third as many crashes as the best
/// built-in model.
const LOWEST_GUESSED_CEILING: f64 = 0.9;
/// For a file of scores that does not count its crashes.
const GUESSED_STEP: f64 = 0.1;

impl Scores {
    /// Whether the arm is a likely leak on any of the scope's datasets.
    pub fn has_likely_leak(&self, scope: Scope, arm: ArmId) -> bool {
        scope.datasets(self).into_iter().any(|dataset| self.is_likely_leak(dataset, arm))
    }

    /// Whether an outside model scores far above what knowing each segment's true rate would give, or what
    /// its own forecasts give on later crashes. A built-in model is never handed the future, which the
    /// permutation control checks.
    pub(super) fn is_likely_leak(&self, dataset: DatasetId, arm: ArmId) -> bool {
        let Some(series) = self.series.get(&(dataset, arm)) else { return false };
        if series.is_marked_as_leak {
            return true;
        }
        if self.is_built_in(arm) {
            return false;
        }
        if self.fades(dataset, arm, &series.afterwards) {
            return true;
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
        score > level && binomial_surprise(score, level, self.crashes_behind(dataset, arm, metric)) > SURPRISE
    }

    /// Whether it does far better on its own windows than on the crashes after them.
    fn fades(&self, dataset: DatasetId, arm: ArmId, afterwards: &[Afterwards]) -> bool {
        let metric = Metric::default();
        let Some(own) = self.mean(dataset, arm, &metric) else { return false };
        // Windows and seeds share their later crashes, so only the longest stretch is sure to be distinct.
        let Some(later_crashes) = afterwards.iter().map(|one| one.crashes).reduce(f64::max) else {
            return false;
        };
        let caught: f64 = afterwards.iter().map(|one| one.caught).sum();
        let later = caught / afterwards.iter().map(|one| one.crashes).sum::<f64>() + FADING;
        let own_crashes = self.crashes_behind(dataset, arm, &metric);
        let common = (own * own_crashes + later * later_crashes) / (own_crashes + later_crashes);
        own > later
            && binomial_surprise(own, common, own_crashes) + binomial_surprise(later, common, later_crashes)
                > SURPRISE
    }

    /// Windows count equally in a mean, so it is as noisy as a share of this many crashes.
    fn crashes_behind(&self, dataset: DatasetId, arm: ArmId, metric: &Metric) -> f64 {
        let windows = self.grid(dataset, arm, metric).keys();
        let count = windows.len() as f64;
        let steps = windows.map(|&window| self.facts(dataset, window).usual_step().unwrap_or(GUESSED_STEP));
        count * count / steps.sum::<f64>()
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
