//! Whether an effect that was found in the first area holds in the others.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{
    ArmId, Comparison, DatasetId, Question, Scope, Scores, SeedSpread, Verdict, compare, seed_spreads,
};
use crate::core::stats::{Interval, mean};

/// The normal quantile that makes the band hold 95% of single-seed differences.
const BAND_QUANTILE: f64 = 1.96;

/// What became of an effect in a later dataset. Where they disagree, the last of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Replicated,
    Undecided,
    Shrunk,
    Reversed,
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One arm's difference from the baseline in one area.
#[derive(Clone, Debug, Serialize)]
pub struct Effect {
    #[serde(skip)]
    pub arm_id: ArmId,
    pub arm: String,
    pub against: String,
    pub dataset: String,
    pub difference: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// How far the seed alone moves a single-seed difference. Unknown where no arm has two seeds.
    pub seed_band: Option<f64>,
    pub step: Option<f64>,
    /// `None` in the first area.
    pub fate: Option<Fate>,
    pub overall: Fate,
}

/// By arm, and then by area.
pub fn replication(scores: &Scores, question: &Question) -> Result<Vec<Effect>> {
    ensure!(
        scores.datasets().len() > 1,
        "replication needs a run on two datasets or more; the first is where effects are found"
    );
    let mut rows = compare(scores, question)?;
    rows.retain(|row| row.scope != Scope::Pooled);
    rows.sort_by_key(|row| row.arm_id);
    let variances = seed_variances(&seed_spreads(scores, &question.metric));
    let mut effects = Vec::new();
    for on_datasets in rows.chunk_by(|a, b| a.arm_id == b.arm_id) {
        let mut own: Vec<Effect> =
            on_datasets.iter().map(|row| effect(row, question.against, &variances)).collect();
        let Some((first, later)) = own.split_first_mut() else { continue };
        for effect in later.iter_mut() {
            effect.fate = Some(fate(first, effect).unwrap_or(Fate::Undecided));
        }
        let overall = later.iter().filter_map(|effect| effect.fate).max().unwrap_or(Fate::Undecided);
        effects.extend(own.into_iter().map(|effect| Effect { overall, ..effect }));
    }
    Ok(effects)
}

/// An arm with one seed is taken to be as noisy as those with several, if there are any.
fn seed_variances(spreads: &[SeedSpread]) -> BTreeMap<(DatasetId, ArmId), f64> {
    let mut variances = BTreeMap::new();
    for here in spreads.chunk_by(|a, b| a.dataset == b.dataset) {
        let known: Vec<f64> = here.iter().filter_map(|spread| Some(spread.deviation?.powi(2))).collect();
        let usual = (!known.is_empty()).then(|| mean(&known));
        for spread in here {
            let variance = match spread.deviation {
                Some(deviation) => Some(deviation.powi(2)),
                None if spread.seed_count() == 0 => Some(0.0),
                None => usual,
            };
            variances.extend(variance.map(|variance| ((spread.dataset, spread.arm), variance)));
        }
    }
    variances
}

fn effect(row: &Comparison, against: ArmId, variances: &BTreeMap<(DatasetId, ArmId), f64>) -> Effect {
    let variance = |arm: ArmId| match row.scope {
        Scope::Dataset(dataset) => variances.get(&(dataset, arm)),
        Scope::Pooled => None,
    };
    let is_honest = row.verdict != Verdict::LikelyLeak && !row.against_is_likely_leak;
    Effect {
        arm_id: row.arm_id,
        arm: row.arm.clone(),
        against: row.against.clone(),
        dataset: row.dataset.clone(),
        difference: row.difference,
        low: row.ci_low.filter(|_| is_honest),
        high: row.ci_high.filter(|_| is_honest),
        seed_band: variance(row.arm_id).zip(variance(against)).map(|(a, b)| BAND_QUANTILE * (a + b).sqrt()),
        step: row.step,
        fate: None,
        overall: Fate::Undecided,
    }
}

/// `None` is undecided.
fn fate(first: &Effect, later: &Effect) -> Option<Fate> {
    let found = first.difference.filter(|found| first.seed_band.is_some_and(|band| found.abs() > band))?;
    // Turned so that the first effect is positive.
    let [again, one_end, other_end] =
        [later.difference?, later.low?, later.high?].map(|value| value * found.signum());
    let Interval { low, high } = Interval { low: one_end.min(other_end), high: one_end.max(other_end) };
    let band = later.seed_band?;
    if again < -band && high < 0.0 {
        Some(Fate::Reversed)
    } else if again < found.abs() / 2.0 && high < found.abs() {
        Some(Fate::Shrunk)
    } else {
        (again > band && low > 0.0).then_some(Fate::Replicated)
    }
}

#[cfg(test)]
mod tests {
    use super::super::ScoreRow;
    use super::*;
    use crate::core::dataset::Day;

    /// The arm's effect in two areas. Its seeds lie a point apart, and its windows `noise` apart.
    fn overall(effects: [f64; 2], noise: f64, seeds: u64) -> Fate {
        let mut rows = Vec::new();
        for (dataset, effect) in ["a", "b"].into_iter().zip(effects) {
            for (window, seed) in (0..8).flat_map(|window| (0..seeds).map(move |seed| (window, seed))) {
                let luck = 0.01 * (seed as f64 - 2.0) + noise * (f64::from(window % 2) - 0.5);
                for (arm, seed, value) in [("count", None, 0.5), ("net", Some(seed), 0.5 + effect + luck)] {
                    let dataset = dataset.into();
                    let arm = arm.into();
                    let metric = "acchr@20".into();
                    rows.push(ScoreRow { dataset, arm, seed, window: Day(90 * window), metric, value });
                }
            }
        }
        let scores = Scores::of_rows(rows).unwrap();
        replication(&scores, &Question::usual(&scores).unwrap()).unwrap()[0].overall
    }

    #[test]
    fn each_fate_has_its_case() {
        assert_eq!(overall([-0.2, -0.15], 0.01, 5), Fate::Replicated);
        assert_eq!(overall([0.2, 0.02], 0.01, 5), Fate::Shrunk);
        assert_eq!(overall([0.06, -0.3], 0.01, 5), Fate::Reversed);
        assert_eq!(
            overall([0.02, 0.2], 0.01, 5),
            Fate::Undecided,
            "the first effect is within the seed band"
        );
        assert_eq!(overall([0.1, 0.06], 0.4, 5), Fate::Undecided, "the windows are too noisy");
        assert_eq!(overall([0.2, 0.2], 0.01, 1), Fate::Undecided, "one seed gives no band");
    }
}
