//! Paired comparisons of each arm against a baseline.

use anyhow::Result;
use serde::Serialize;

use super::verdict::Uncertainty;
use super::{ArmId, Pair, Question, SampleNeeded, Scope, Scores, Verdict, pairs};
use crate::core::metrics::{CrashStep, Metric};
use crate::core::stats::{Estimate, Interval, holm_levels, mean, wilcoxon_p};

const ALPHA: f64 = 0.05;

/// One arm against the baseline. Differences are the arm's less the baseline's, and a figure that the
/// data cannot give is `None`.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    #[serde(skip)]
    pub scope: Scope,
    #[serde(skip)]
    pub arm_id: ArmId,
    pub dataset: String,
    pub arm: String,
    pub against: String,
    pub metric: Metric,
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
    pub needs: SampleNeeded,
    /// Windows, counted once for each seed, whose fit diverged or collapsed.
    pub failed: usize,
    pub against_failed: usize,
    /// The study's pairing by seed and window, which overstates the evidence.
    pub seed_pairs: Option<usize>,
    pub seed_t_p: Option<f64>,
    pub seed_wilcoxon_p: Option<f64>,
    /// Differences within this count as equivalent.
    pub margin: f64,
}

impl Comparison {
    pub fn crash_step(&self) -> Option<CrashStep> {
        Some(CrashStep { min: self.step?, max: self.step_max? })
    }

    /// The one that the verdict rests on.
    pub fn interval(&self) -> Option<Interval> {
        Some(Interval { low: self.verdict_low?, high: self.verdict_high? })
    }
}

/// A row for each other arm on each dataset, and on all of them pooled where there are several.
pub fn compare(scores: &Scores, question: &Question) -> Result<Vec<Comparison>> {
    question.check(scores)?;
    let mut rows = Vec::new();
    for dataset in scores.datasets() {
        rows.extend(family(scores, question, Scope::Dataset(dataset)));
    }
    if scores.datasets().len() > 1 {
        rows.extend(family(scores, question, Scope::Pooled));
    }
    Ok(rows)
}

/// The comparisons that are corrected for each other.
fn family(scores: &Scores, question: &Question, scope: Scope) -> Vec<Comparison> {
    let datasets = scope.datasets(scores);
    let mut rows = Vec::new();
    let mut uncertainties = Vec::new();
    for arm in scores.arms().filter(|&arm| arm != question.against) {
        if datasets.iter().any(|&dataset| !scores.windows_tried(dataset, arm, &question.metric).is_empty()) {
            let pairs = pairs(scores, question, scope, arm);
            rows.push(describe(scores, question, scope, arm, &pairs));
            uncertainties.push(Uncertainty::new(&pairs));
        }
    }
    let excludes_zero = |interval: Interval| interval.low > 0.0 || interval.high < 0.0;
    let levels = holm_levels(rows.len(), ALPHA, |index, level| {
        uncertainties[index].as_ref().is_ok_and(|one| excludes_zero(one.interval(level)))
    });
    for ((row, uncertainty), level) in rows.iter_mut().zip(uncertainties).zip(levels) {
        match uncertainty {
            Ok(uncertainty) => judge(row, &uncertainty, level, scores, question),
            Err(short) => row.needs = short,
        }
    }
    rows
}

fn judge(row: &mut Comparison, uncertainty: &Uncertainty, level: f64, scores: &Scores, question: &Question) {
    let interval = uncertainty.interval(level);
    row.verdict_low = Some(interval.low);
    row.verdict_high = Some(interval.high);
    let unscored = |arm| has_unscored_fits(scores, row.scope, arm, &question.metric);
    // An arm cannot win on the strength of the fits that survived.
    row.verdict = match Verdict::of(interval, question.metric.direction, row.margin) {
        Verdict::Better | Verdict::Equivalent if unscored(row.arm_id) => Verdict::Undecided,
        Verdict::Worse | Verdict::Equivalent if unscored(question.against) => Verdict::Undecided,
        verdict => verdict,
    };
    if row.verdict == Verdict::Undecided {
        row.needs = uncertainty.needs(row.margin, level);
    }
}

/// Whether a failed fit left no score on a window that some other fit could score.
fn has_unscored_fits(scores: &Scores, scope: Scope, arm: ArmId, metric: &Metric) -> bool {
    for dataset in scope.datasets(scores) {
        for (window, seed) in scores.failures(dataset, arm) {
            let is_scored =
                scores.grid(dataset, arm, metric).get(&window).is_some_and(|seeds| seeds.contains_key(&seed));
            if !is_scored
                && scores.arms().any(|other| scores.grid(dataset, other, metric).contains_key(&window))
            {
                return true;
            }
        }
    }
    false
}

/// Everything but the verdict.
fn describe(scores: &Scores, question: &Question, scope: Scope, arm: ArmId, pairs: &[Pair]) -> Comparison {
    let metric = &question.metric;
    let differences: Vec<f64> = pairs.iter().map(Pair::difference).collect();
    let average = |part: fn(&Pair) -> f64| {
        (!pairs.is_empty()).then(|| mean(&pairs.iter().map(part).collect::<Vec<_>>()))
    };
    let against_mean = average(|pair| pair.baseline.mean);
    let estimate = Estimate::of_sample(&differences);
    let interval = estimate.map(|estimate| estimate.interval(ALPHA));
    let step =
        scores.step(pairs.iter().map(|pair| (pair.dataset, pair.window))).filter(|_| metric.is_hit_rate);
    let mut by_seed = Vec::new();
    for pair in pairs {
        for (seed, value) in pair.arm.seeds {
            if let (Some(_), Some(theirs)) = (seed, pair.baseline.seeds.get(seed)) {
                by_seed.push(value - theirs);
            }
        }
    }
    let failed =
        |arm| scope.datasets(scores).into_iter().map(|dataset| scores.failures(dataset, arm).count()).sum();
    Comparison {
        scope,
        arm_id: arm,
        dataset: scope.label(scores).to_owned(),
        arm: scores.label(arm).to_owned(),
        against: scores.label(question.against).to_owned(),
        metric: metric.clone(),
        pairs: pairs.len(),
        mean: average(|pair| pair.arm.mean),
        against_mean,
        difference: average(|pair| pair.difference()),
        ci_low: interval.map(|interval| interval.low),
        ci_high: interval.map(|interval| interval.high),
        t_p: estimate.and_then(Estimate::p_value),
        wilcoxon_p: wilcoxon_p(&differences),
        wins: differences.iter().filter(|&&difference| metric.direction.gain(difference) > 0.0).count(),
        step: step.map(|step| step.min),
        step_max: step.map(|step| step.max),
        verdict: Verdict::Undecided,
        verdict_low: None,
        verdict_high: None,
        needs: SampleNeeded::default(),
        failed: failed(arm),
        against_failed: failed(question.against),
        seed_pairs: (!by_seed.is_empty()).then_some(by_seed.len()),
        seed_t_p: Estimate::of_sample(&by_seed).and_then(Estimate::p_value),
        seed_wilcoxon_p: wilcoxon_p(&by_seed),
        margin: question.margin.unwrap_or(metric.default_margin(against_mean.unwrap_or_default())),
    }
}

#[cfg(test)]
#[path = "comparison_tests.rs"]
mod tests;
