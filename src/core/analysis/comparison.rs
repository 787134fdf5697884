//! Paired comparisons of each arm against a baseline.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::scores::mean_over_seeds;
use super::verdict::Uncertainty;
use super::{Metric, Needs, Scores, Verdict};
use crate::core::dataset::Day;
use crate::core::experiment::MAIN_METRIC;
use crate::core::names::unknown;
use crate::core::stats::{Estimate, Interval, holm_levels, mean, wilcoxon_p};

pub const POOLED: &str = "pooled";
/// One point of a hit rate.
pub const DEFAULT_MARGIN: f64 = 0.01;
const ALPHA: f64 = 0.05;
/// Differences below this are rounding error from averaging equal scores.
const ROUNDING: f64 = 1e-14;

#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    pub against: &'a str,
    pub metric: &'a str,
    /// Differences within this count as equivalent.
    pub margin: f64,
}

impl<'a> Question<'a> {
    pub fn against(against: &'a str) -> Self {
        Self { against, metric: MAIN_METRIC, margin: DEFAULT_MARGIN }
    }

    pub fn check(self, scores: &Scores) -> Result<()> {
        let known = |names: &[String], what, name: &str| {
            ensure!(
                names.iter().any(|known| known == name),
                unknown(what, name, names.iter().map(String::as_str))
            );
            Ok(())
        };
        known(&scores.arms, "arm", self.against)?;
        ensure!(!scores.metrics.is_empty(), "there are no scores yet");
        known(&scores.metrics, "metric", self.metric)?;
        ensure!(self.margin > 0.0 && self.margin.is_finite(), "the margin must be above zero");
        Ok(())
    }
}

/// Differences are the arm's less the baseline's. A figure that the data cannot give is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub dataset: String,
    pub arm: String,
    pub against: String,
    pub metric: String,
    /// Windows that both arms scored, with seeds averaged.
    pub pairs: usize,
    pub mean: Option<f64>,
    pub against_mean: Option<f64>,
    pub difference: Option<f64>,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    pub t_p: Option<f64>,
    pub wilcoxon_p: Option<f64>,
    pub wins: usize,
    /// The least and most that one crash can move the difference.
    pub step: Option<f64>,
    pub step_max: Option<f64>,
    pub verdict: Verdict,
    pub verdict_low: Option<f64>,
    pub verdict_high: Option<f64>,
    #[serde(flatten)]
    pub needs: Needs,
    /// Windows, counted once for each seed, whose fit diverged or collapsed.
    pub failed: usize,
    pub against_failed: usize,
    /// The study's pairing by seed and window, which overstates the evidence.
    pub seed_pairs: Option<usize>,
    pub seed_t_p: Option<f64>,
    pub seed_wilcoxon_p: Option<f64>,
}

/// One window that both sides scored: the arm, then the baseline.
pub struct Pair<'a> {
    pub dataset: &'a str,
    pub window: Day,
    pub sides: [&'a BTreeMap<Option<u64>, f64>; 2],
    pub means: [f64; 2],
}

impl Pair<'_> {
    pub fn difference(&self) -> f64 {
        Some(self.means[0] - self.means[1]).filter(|difference| difference.abs() > ROUNDING).unwrap_or(0.0)
    }
}

/// A row for each other arm on each dataset, and on all of them pooled where there are several.
pub fn compare(scores: &Scores, question: Question) -> Result<Vec<Comparison>> {
    question.check(scores)?;
    let mut rows: Vec<_> = scores
        .datasets
        .iter()
        .flat_map(|name| family(scores, question, name, std::slice::from_ref(name)))
        .collect();
    if scores.datasets.len() > 1 {
        rows.extend(family(scores, question, POOLED, &scores.datasets));
    }
    Ok(rows)
}

/// The comparisons that are corrected for each other.
fn family(scores: &Scores, question: Question, label: &str, datasets: &[String]) -> Vec<Comparison> {
    let has_results =
        |arm: &str, dataset: &String| !scores.windows_tried(dataset, arm, question.metric).is_empty();
    let arms = scores
        .arms
        .iter()
        .filter(|arm| *arm != question.against && datasets.iter().any(|dataset| has_results(arm, dataset)));
    let paired: Vec<_> = arms.map(|arm| (arm, pairs(scores, question, datasets, arm))).collect();
    let uncertainties: Vec<_> = paired.iter().map(|(_, pairs)| Uncertainty::new(pairs)).collect();
    let excludes_zero = |interval: Interval| interval.low > 0.0 || interval.high < 0.0;
    let levels = holm_levels(paired.len(), ALPHA, |index, level| {
        uncertainties[index].as_ref().is_ok_and(|one| excludes_zero(one.interval(level)))
    });

    let judged = paired.iter().zip(uncertainties).zip(levels).map(|(((arm, pairs), uncertainty), level)| {
        let mut row = describe(scores, question, (label, datasets), arm, pairs);
        match uncertainty {
            Err(short) => row.needs = short,
            Ok(uncertainty) => {
                let Interval { low, high } = uncertainty.interval(level);
                (row.verdict_low, row.verdict_high) = (Some(low), Some(high));
                let lower_is_better = Metric::named(question.metric).lower_is_better;
                let gain = if lower_is_better {
                    Interval { low: -high, high: -low }
                } else {
                    Interval { low, high }
                };
                let unscored = |arm| has_unscored_fits(scores, datasets, arm, question.metric);
                // An arm cannot win on the strength of the fits that survived.
                row.verdict = match Verdict::of(gain, question.margin) {
                    Verdict::Better | Verdict::Equivalent if unscored(arm) => Verdict::Undecided,
                    Verdict::Worse | Verdict::Equivalent if unscored(question.against) => Verdict::Undecided,
                    verdict => verdict,
                };
                if row.verdict == Verdict::Undecided {
                    row.needs = uncertainty.needs(question.margin, level);
                }
            }
        }
        row
    });
    judged.collect()
}

fn has_unscored_fits(scores: &Scores, datasets: &[String], arm: &str, metric: &str) -> bool {
    datasets.iter().any(|dataset| {
        let is_scored = |seed, window| {
            scores.grid(dataset, arm, metric).get(&window).is_some_and(|seeds| seeds.contains_key(&seed))
        };
        scores.failures(dataset, arm).any(|(seed, window)| {
            !is_scored(seed, window) && scores.of_window(dataset, window, metric).is_some()
        })
    })
}

pub fn pairs<'a>(scores: &'a Scores, question: Question, datasets: &'a [String], arm: &str) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    for dataset in datasets {
        let baseline = scores.grid(dataset, question.against, question.metric);
        for (&window, seeds) in scores.grid(dataset, arm, question.metric) {
            let Some(sides) = baseline.get(&window).map(|other| [seeds, other]) else { continue };
            let means = sides.map(mean_over_seeds);
            pairs.push(Pair { dataset, window, sides, means });
        }
    }
    pairs
}

/// Everything but the verdict.
fn describe(
    scores: &Scores,
    question: Question,
    (label, datasets): (&str, &[String]),
    arm: &str,
    pairs: &[Pair],
) -> Comparison {
    let metric = Metric::named(question.metric);
    let differences: Vec<f64> = pairs.iter().map(Pair::difference).collect();
    let average = |part: fn(&Pair) -> f64| {
        (!pairs.is_empty()).then(|| mean(&pairs.iter().map(part).collect::<Vec<_>>()))
    };
    let estimate = Estimate::of_sample(&differences);
    let interval = estimate.map(|estimate| estimate.interval(ALPHA));
    let step =
        scores.step(pairs.iter().map(|pair| (pair.dataset, pair.window))).filter(|_| metric.is_hit_rate);
    let by_seed = pairs.iter().flat_map(|Pair { sides: [ours, theirs], .. }| {
        ours.iter()
            .filter(|(seed, _)| seed.is_some())
            .filter_map(|(seed, value)| Some(value - theirs.get(seed)?))
    });
    let by_seed: Vec<f64> = by_seed.collect();
    let failed = |arm| datasets.iter().map(|dataset| scores.failures(dataset, arm).count()).sum();
    Comparison {
        dataset: label.to_owned(),
        arm: arm.to_owned(),
        against: question.against.to_owned(),
        metric: question.metric.to_owned(),
        pairs: pairs.len(),
        mean: average(|pair| pair.means[0]),
        against_mean: average(|pair| pair.means[1]),
        difference: average(|pair| pair.difference()),
        ci_low: interval.map(|interval| interval.low),
        ci_high: interval.map(|interval| interval.high),
        t_p: estimate.and_then(Estimate::p_value),
        wilcoxon_p: wilcoxon_p(&differences),
        wins: differences.iter().filter(|&&d| if metric.lower_is_better { d < 0.0 } else { d > 0.0 }).count(),
        step: step.map(|step| step.min),
        step_max: step.map(|step| step.max),
        verdict: Verdict::Undecided,
        verdict_low: None,
        verdict_high: None,
        needs: Needs::default(),
        failed: failed(arm),
        against_failed: failed(question.against),
        seed_pairs: (!by_seed.is_empty()).then_some(by_seed.len()),
        seed_t_p: Estimate::of_sample(&by_seed).and_then(Estimate::p_value),
        seed_wilcoxon_p: wilcoxon_p(&by_seed),
    }
}

#[cfg(test)]
#[path = "comparison_tests.rs"]
mod tests;
