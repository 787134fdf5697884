//! Seed stability: the spread, the failures, and whether a difference changes sign with the seed.

use serde::Serialize;

use super::{Question, Scope, Scores, SeedSpread, seed_spreads};
use crate::core::stats::{Estimate, mean, range, variance};

/// How far one arm's score, and its lead over the baseline, depend on the seed.
#[derive(Clone, Debug, Serialize)]
pub struct Stability {
    pub dataset: String,
    pub arm: String,
    /// Pooled, each seed counts once in each dataset.
    pub seeds: usize,
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    /// The 95% t interval over seeds. It leaves out the chance in the crashes themselves.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The highest seed's mean less the lowest's.
    pub spread: Option<f64>,
    pub step: Option<f64>,
    /// The share of its windows, counted once for each seed, whose fit diverged or collapsed.
    pub failure_rate: f64,
    pub against: String,
    /// The seeds that, taken alone, would put the arm above and below the baseline.
    pub seeds_above: usize,
    pub seeds_below: usize,
    pub changes_sign: bool,
}

/// For each dataset and arm, and then for each arm that is on several datasets, pooled.
pub fn stability(scores: &Scores, question: &Question) -> Vec<Stability> {
    let spreads = seed_spreads(scores, &question.metric);
    let baselines: Vec<&SeedSpread> =
        spreads.iter().filter(|spread| spread.arm == question.against).collect();
    let mut rows = Vec::new();
    for spread in &spreads {
        rows.push(describe(scores, question, Scope::Dataset(spread.dataset), &[spread], &baselines));
    }
    for arm in scores.arms() {
        let on_datasets: Vec<&SeedSpread> = spreads.iter().filter(|spread| spread.arm == arm).collect();
        if on_datasets.len() > 1 {
            rows.push(describe(scores, question, Scope::Pooled, &on_datasets, &baselines));
        }
    }
    rows
}

/// `spreads` are one arm's.
fn describe(
    scores: &Scores,
    question: &Question,
    scope: Scope,
    spreads: &[&SeedSpread],
    baselines: &[&SeedSpread],
) -> Stability {
    let mut means = Vec::new();
    let mut differences = Vec::new();
    for spread in spreads {
        let baseline = baselines.iter().find(|baseline| baseline.dataset == spread.dataset);
        for one in &spread.seeds {
            let Some(own) = one.mean else { continue };
            means.push(own);
            if let (Some(_), Some(baseline)) = (one.seed, baseline) {
                let same_seed = baseline.seeds.iter().find(|other| other.seed == one.seed);
                let theirs = same_seed.map_or(baseline.mean, |other| other.mean);
                differences.extend(theirs.map(|theirs| own - theirs));
            }
        }
    }
    let seeds: usize = spreads.iter().map(|spread| spread.seed_count()).sum();
    let varied = if seeds > 1 { &means[..] } else { &[] };
    let interval = Estimate::of_sample(varied).map(|estimate| estimate.interval(0.05));
    let above = differences.iter().filter(|&&difference| difference > 0.0).count();
    let below = differences.iter().filter(|&&difference| difference < 0.0).count();
    let tried: usize = spreads.iter().map(|spread| scores.trials(spread.dataset, spread.arm).count()).sum();
    let steps: Option<Vec<f64>> =
        spreads.iter().map(|spread| Some(spread.step?.min / spreads.len() as f64)).collect();
    Stability {
        dataset: scope.label(scores).to_owned(),
        arm: scores.label(spreads[0].arm).to_owned(),
        seeds,
        mean: (!means.is_empty()).then(|| mean(&means)),
        sd: variance(varied).map(f64::sqrt),
        low: interval.map(|interval| interval.low),
        high: interval.map(|interval| interval.high),
        spread: range(varied.iter().copied()).map(|(low, high)| high - low),
        step: steps.and_then(|steps| steps.into_iter().reduce(f64::min)),
        failure_rate: spreads.iter().map(|spread| spread.failed).sum::<usize>() as f64 / tried.max(1) as f64,
        against: scores.label(question.against).to_owned(),
        seeds_above: above,
        seeds_below: below,
        changes_sign: above > 0 && below > 0,
    }
}
