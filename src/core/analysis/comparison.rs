//! Paired comparisons of each arm against a baseline.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::uncertainty::Uncertainty;
use super::{ArmId, Pair, Question, SampleNeeded, Scope, Scores, Verdict, pairs};
use crate::core::metrics::{CrashStep, Metric};
use crate::core::stats::{Estimate, Interval, holm_levels, mean, variance, wilcoxon_p};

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
    /// The interval that the verdict rests on.
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    /// The plain paired t interval, which takes windows as independent and normal, and ignores the seeds.
    pub t_low: Option<f64>,
    pub t_high: Option<f64>,
    pub t_p: Option<f64>,
    pub wilcoxon_p: Option<f64>,
    pub wins: usize,
    /// The least and most that one crash can move the difference.
    pub step: Option<f64>,
    pub step_max: Option<f64>,
    pub verdict: Verdict,
    /// The number of different arms that its interval is corrected for.
    pub arms_compared: usize,
    /// Every score is the baseline's.
    pub is_copy: bool,
    pub against_is_likely_leak: bool,
    #[serde(flatten)]
    pub needs: SampleNeeded,
    /// Windows, counted once for each seed, whose fit failed.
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

    pub fn interval(&self) -> Option<Interval> {
        Some(Interval { low: self.ci_low?, high: self.ci_high? })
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

/// The comparisons that are corrected for each other. Arms with the same scores are one hypothesis, and
/// a copy of the baseline is none.
pub(super) fn family(scores: &Scores, question: &Question, scope: Scope) -> Vec<Comparison> {
    let datasets = scope.datasets(scores);
    let baseline = scores.digest(&datasets, question.against);
    let mut rows = Vec::new();
    let mut hypotheses = Vec::new();
    let mut hypothesis_of = HashMap::new();
    for arm in scores.arms().filter(|&arm| arm != question.against) {
        if datasets.iter().all(|&dataset| scores.windows_tried(dataset, arm, &question.metric).is_empty()) {
            continue;
        }
        let pairs = pairs(scores, question, scope, arm);
        let mut row = describe(scores, question, scope, arm, &pairs);
        let digest = scores.digest(&datasets, arm);
        row.is_copy = digest == baseline && !pairs.is_empty();
        if !row.is_copy {
            hypothesis_of.entry(digest).or_insert_with(|| {
                hypotheses.push(Uncertainty::new(&pairs, jump(scores, &question.metric, &pairs)));
                hypotheses.len() - 1
            });
        }
        rows.push((row, digest));
    }
    let excludes_zero = |interval: Interval| interval.low > 0.0 || interval.high < 0.0;
    let levels = holm_levels(hypotheses.len(), ALPHA, |index, level| {
        hypotheses[index].as_ref().is_ok_and(|one| excludes_zero(one.interval(level)))
    });
    let against_is_likely_leak = scores.has_likely_leak(scope, question.against);
    for (row, digest) in &mut rows {
        row.against_is_likely_leak = against_is_likely_leak;
        row.arms_compared = hypotheses.len();
        match hypothesis_of.get(digest).map(|&index| (&hypotheses[index], levels[index])) {
            None => (row.ci_low, row.ci_high, row.verdict) = (Some(0.0), Some(0.0), Verdict::Equivalent),
            Some((Ok(uncertainty), level)) => judge(row, uncertainty, level, scores, question),
            Some((Err(short), _)) => row.needs = *short,
        }
        if scores.has_likely_leak(scope, row.arm_id) {
            (row.verdict, row.needs) = (Verdict::LikelyLeak, SampleNeeded::default());
        } else if row.against_is_likely_leak {
            (row.verdict, row.needs) = (Verdict::Undecided, SampleNeeded::default());
        }
    }
    rows.into_iter().map(|(row, _)| row).collect()
}

/// How far a rare event moves one window, in the dataset where that is farthest.
fn jump(scores: &Scores, metric: &Metric, pairs: &[Pair]) -> f64 {
    let mut farthest: f64 = 0.0;
    for on_dataset in pairs.chunk_by(|a, b| a.dataset == b.dataset) {
        let steps = on_dataset.iter().filter_map(|pair| scores.facts(pair.dataset, pair.window).usual_step());
        let steps: Vec<f64> = steps.collect();
        let step = (!steps.is_empty()).then(|| mean(&steps));
        let ours: Vec<f64> = on_dataset.iter().map(|pair| pair.arm.mean).collect();
        let theirs: Vec<f64> = on_dataset.iter().map(|pair| pair.baseline.mean).collect();
        for values in [ours, theirs] {
            farthest = farthest.max(metric.jump(step, mean(&values), variance(&values).unwrap_or_default()));
        }
    }
    farthest
}

fn judge(row: &mut Comparison, uncertainty: &Uncertainty, level: f64, scores: &Scores, question: &Question) {
    let metric = &question.metric;
    let highest = row.mean.unwrap_or_default().max(row.against_mean.unwrap_or_default());
    if let Some(short) = uncertainty.shortage(metric.useless_reach(highest), level) {
        row.needs = short;
        return;
    }
    let interval = uncertainty.interval(level);
    row.ci_low = Some(metric.clamp_difference(interval.low));
    row.ci_high = Some(metric.clamp_difference(interval.high));
    let unscored = |arm| has_unscored_fits(scores, row.scope, arm, metric);
    // An arm cannot win on the strength of the fits that survived.
    row.verdict = match Verdict::of(interval, metric.direction, row.margin) {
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
        ci_low: None,
        ci_high: None,
        t_low: interval.map(|interval| interval.low),
        t_high: interval.map(|interval| interval.high),
        t_p: estimate.and_then(Estimate::p_value),
        wilcoxon_p: wilcoxon_p(&differences),
        wins: differences.iter().filter(|&&difference| metric.direction.gain(difference) > 0.0).count(),
        step: step.map(|step| step.min),
        step_max: step.map(|step| step.max),
        verdict: Verdict::Undecided,
        arms_compared: 0,
        is_copy: false,
        against_is_likely_leak: false,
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
