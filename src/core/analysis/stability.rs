//! Seed stability: the spread, the failures, and whether a difference changes sign with the seed.

use std::collections::BTreeMap;

use serde::Serialize;

use super::scores::Seed;
use super::{ArmId, Question, Scope, Scores, SeedSpread, seed_spreads};
use crate::core::stats::{Estimate, mean, range, variance};

/// How far one arm's score, and its lead over the baseline, depend on the seed.
#[derive(Clone, Debug, Serialize)]
pub struct Stability {
    #[serde(skip)]
    pub scope: Scope,
    #[serde(skip)]
    pub arm_id: ArmId,
    pub dataset: String,
    pub arm: String,
    /// Pooled, a seed's score is its mean over the datasets.
    pub seeds: usize,
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    /// The 95% t interval over seeds. It leaves out the chance in the crashes themselves.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The highest seed's mean less the lowest's.
    pub spread: Option<f64>,
    /// Pooled, the study's figure: the SD over every dataset and seed, so with the gaps between datasets.
    pub sd_with_datasets: Option<f64>,
    pub step: Option<f64>,
    /// The share of its windows, counted once for each seed, whose fit failed.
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
    let mut by_arm: Vec<&SeedSpread> = spreads.iter().collect();
    by_arm.sort_by_key(|spread| spread.arm);
    for on_datasets in by_arm.chunk_by(|a, b| a.arm == b.arm).filter(|spreads| spreads.len() > 1) {
        rows.push(describe(scores, question, Scope::Pooled, on_datasets, &baselines));
    }
    rows
}

/// Each seed's mean over the datasets, for the seeds that have a score in all of them.
fn seed_means(spreads: &[&SeedSpread]) -> BTreeMap<Seed, f64> {
    let mut by_seed: BTreeMap<Seed, Vec<f64>> = BTreeMap::new();
    for one in spreads.iter().flat_map(|spread| &spread.seeds) {
        by_seed.entry(one.seed).or_default().extend(one.mean);
    }
    by_seed.retain(|_, means| means.len() == spreads.len());
    by_seed.into_iter().map(|(seed, means)| (seed, mean(&means))).collect()
}

fn overall_mean(spreads: &[&SeedSpread]) -> Option<f64> {
    let means: Option<Vec<f64>> = spreads.iter().map(|spread| spread.mean).collect();
    means.map(|means| mean(&means))
}

/// Each seed's score less the baseline's: that of the same seed if it has one, and else its mean.
fn leads(spreads: &[&SeedSpread], baselines: &[&SeedSpread]) -> Option<Vec<f64>> {
    let beside = |spread: &&SeedSpread| baselines.iter().copied().find(|one| one.dataset == spread.dataset);
    let baselines: Vec<&SeedSpread> = spreads.iter().map(beside).collect::<Option<_>>()?;
    let theirs = seed_means(&baselines);
    let usual = overall_mean(&baselines)?;
    let seeded = seed_means(spreads).into_iter().filter(|(seed, _)| seed.is_some());
    Some(seeded.map(|(seed, own)| own - theirs.get(&seed).unwrap_or(&usual)).collect())
}

/// `spreads` are one arm's.
fn describe(
    scores: &Scores,
    question: &Question,
    scope: Scope,
    spreads: &[&SeedSpread],
    baselines: &[&SeedSpread],
) -> Stability {
    let differences = leads(spreads, baselines).unwrap_or_default();
    let seeds = spreads.iter().map(|spread| spread.seed_count()).min().unwrap_or(0);
    let means: Vec<f64> = seed_means(spreads).into_values().collect();
    let varied = if means.len() > 1 { &means[..] } else { &[] };
    let interval = Estimate::of_sample(varied).map(|estimate| estimate.interval(0.05));
    let unpooled: Vec<f64> =
        spreads.iter().flat_map(|spread| &spread.seeds).filter_map(|one| one.mean).collect();
    let above = differences.iter().filter(|&&difference| difference > 0.0).count();
    let below = differences.iter().filter(|&&difference| difference < 0.0).count();
    let tried: usize = spreads.iter().map(|spread| scores.trials(spread.dataset, spread.arm).count()).sum();
    let steps: Option<Vec<f64>> =
        spreads.iter().map(|spread| Some(spread.step?.min / spreads.len() as f64)).collect();
    Stability {
        scope,
        arm_id: spreads[0].arm,
        dataset: scope.label(scores).to_owned(),
        arm: scores.label(spreads[0].arm).to_owned(),
        seeds,
        mean: overall_mean(spreads),
        sd: variance(varied).map(f64::sqrt),
        low: interval.map(|interval| question.metric.clamp(interval.low)),
        high: interval.map(|interval| question.metric.clamp(interval.high)),
        spread: range(varied.iter().copied()).map(|(low, high)| high - low),
        sd_with_datasets: variance(&unpooled).map(f64::sqrt).filter(|_| scope == Scope::Pooled && seeds > 0),
        step: steps.and_then(|steps| steps.into_iter().reduce(f64::min)),
        failure_rate: spreads.iter().map(|spread| spread.failed).sum::<usize>() as f64 / tried.max(1) as f64,
        against: scores.label(question.against).to_owned(),
        seeds_above: above,
        seeds_below: below,
        changes_sign: above > 0 && below > 0,
    }
}

#[cfg(test)]
mod tests {
    use super::super::ScoreRow;
    use super::*;
    use crate::core::dataset::Day;

    #[test]
    fn pooled_seeds_count_once_and_the_gap_between_datasets_is_not_their_spread() {
        let mut rows = Vec::new();
        for (dataset, level) in [("a", 0.02), ("b", 0.7)] {
            let mut add = |arm: &str, seed, value| {
                let metric = "acchr@20".into();
                rows.push(ScoreRow {
                    dataset: dataset.into(),
                    arm: arm.into(),
                    seed,
                    window: Day(0),
                    metric,
                    value,
                });
            };
            add("count", None, level + 0.005);
            for (seed, luck) in (0..).zip([-0.01, 0.0, 0.01]) {
                add("net", Some(seed), level + luck);
            }
        }
        let scores = Scores::of_rows(rows).unwrap();
        let rows = stability(&scores, &Question::usual(&scores).unwrap());
        let pooled = rows.last().unwrap();
        assert_eq!((pooled.seeds, pooled.seeds_above, pooled.seeds_below), (3, 1, 2));
        let figures = [pooled.mean, pooled.sd, pooled.spread].map(|figure| format!("{:.4}", figure.unwrap()));
        assert_eq!(figures, ["0.3600", "0.0100", "0.0200"]);
        assert_eq!(rows[1].low, Some(0.0), "no hit rate is below zero");
    }
}
