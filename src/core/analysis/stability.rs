//! Seed stability: the spread, the failures, and whether a difference changes sign with the seed.

use serde::Serialize;

use super::{POOLED, Question, Scores, SeedSpread, seed_spreads};
use crate::core::experiment::CRASHES;
use crate::core::stats::{Estimate, mean, range, variance};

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

pub fn stability(scores: &Scores, question: Question) -> Vec<Stability> {
    let spreads = seed_spreads(scores, question.metric);
    let describe = |dataset: &str, arms: Vec<&SeedSpread>| {
        let (mut means, mut differences, mut tried) = (Vec::new(), Vec::new(), 0);
        for arm in &arms {
            let baseline =
                spreads.iter().find(|other| other.dataset == arm.dataset && other.arm == question.against);
            for (seed, own) in arm.seeds.iter().filter_map(|one| Some((one.seed, one.mean?))) {
                let theirs = baseline.and_then(|other| {
                    other.seeds.iter().find(|one| one.seed == seed).map_or(other.mean, |one| one.mean)
                });
                means.push(own);
                differences.extend(theirs.filter(|_| seed.is_some()).map(|theirs| own - theirs));
            }
            let cells = |metric| {
                scores.grid(&arm.dataset, &arm.arm, metric).values().map(|seeds| seeds.len()).sum::<usize>()
            };
            tried += cells(CRASHES).max(cells(question.metric)).max(arm.failed);
        }
        let seeds: usize = arms.iter().map(|arm| arm.seed_count()).sum();
        let varied = if seeds > 1 { &means[..] } else { &[] };
        let interval = Estimate::of_sample(varied).map(|estimate| estimate.interval(0.05));
        let [above, below] =
            [1.0, -1.0].map(|sign| differences.iter().filter(|&&difference| sign * difference > 0.0).count());
        Stability {
            dataset: dataset.to_owned(),
            arm: arms[0].arm.clone(),
            seeds,
            mean: (!means.is_empty()).then(|| mean(&means)),
            sd: variance(varied).map(f64::sqrt),
            low: interval.map(|interval| interval.low),
            high: interval.map(|interval| interval.high),
            spread: range(varied.iter().copied()).map(|(low, high)| high - low),
            step: arms
                .iter()
                .map(|arm| Some(arm.step?.min / arms.len() as f64))
                .reduce(|a, b| Some(a?.min(b?)))
                .flatten(),
            failure_rate: arms.iter().map(|arm| arm.failed).sum::<usize>() as f64 / tried.max(1) as f64,
            against: question.against.to_owned(),
            seeds_above: above,
            seeds_below: below,
            changes_sign: above > 0 && below > 0,
        }
    };
    let pooled =
        scores.arms.iter().map(|arm| spreads.iter().filter(|spread| spread.arm == *arm).collect::<Vec<_>>());
    let pooled = pooled.filter(|areas| areas.len() > 1).map(|areas| describe(POOLED, areas));
    spreads.iter().map(|spread| describe(&spread.dataset, vec![spread])).chain(pooled).collect()
}
