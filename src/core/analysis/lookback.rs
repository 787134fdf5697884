//! How the count sort grows with its history, and how much history each other arm is worth.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{ArmId, Scores};
use crate::core::metrics::Metric;
use crate::core::models::Arm;

const CUTOFFS: [f64; 4] = [20.0, 5.0, 1.0, 0.2];

/// One arm's hit rate at one cut-off, placed on the count's curve.
#[derive(Clone, Debug, Serialize)]
pub struct LookbackPoint {
    #[serde(skip)]
    pub arm_id: ArmId,
    pub dataset: String,
    pub arm: String,
    pub metric: Metric,
    pub mean: f64,
    pub step: Option<f64>,
    /// Set for the count sorts that make the curve.
    pub lookback_days: Option<i32>,
    /// The lookback is longer than the records, so it counts no more than a shorter one.
    pub exceeds_records: bool,
    /// For any other arm, the lookback at which the count first scores as well, interpolated on a log scale.
    pub worth_days: Option<f64>,
    /// Whether no lookback scores as well.
    pub beats_every_lookback: bool,
}

/// By dataset and cut-off: the curve from the shortest lookback up, and then the other arms.
pub fn lookback_sweep(scores: &Scores) -> Result<Vec<LookbackPoint>> {
    let lookback = |arm: ArmId| scores.definition(arm).and_then(Arm::count_lookback);
    let mut arms: Vec<(Option<i32>, ArmId)> = scores.arms().map(|arm| (lookback(arm), arm)).collect();
    arms.sort_by_key(|(days, _)| days.unwrap_or(i32::MAX));
    ensure!(
        arms.get(1).is_some_and(|(days, _)| days.is_some()),
        "this needs count at two lookbacks or more; run --preset lookback"
    );
    let mut points = Vec::new();
    for dataset in scores.datasets() {
        let step = scores.whole_step(dataset).map(|step| step.min);
        let records = scores.days_of_records.get(&dataset).copied();
        for metric in CUTOFFS.map(Metric::hit_rate) {
            let mut curve = Vec::new();
            for &(lookback_days, arm) in &arms {
                let Some(mean) = scores.mean(dataset, arm, &metric) else { continue };
                let mut worth_days = None;
                match lookback_days {
                    Some(days) => curve.push((f64::from(days), mean)),
                    None => worth_days = worth(&curve, mean),
                }
                points.push(LookbackPoint {
                    arm_id: arm,
                    dataset: scores.dataset_name(dataset).to_owned(),
                    arm: scores.label(arm).to_owned(),
                    metric: metric.clone(),
                    mean,
                    step,
                    lookback_days,
                    exceeds_records: lookback_days.zip(records).is_some_and(|(days, records)| days > records),
                    worth_days,
                    beats_every_lookback: lookback_days.is_none() && worth_days.is_none(),
                });
            }
        }
    }
    Ok(points)
}

fn worth(curve: &[(f64, f64)], score: f64) -> Option<f64> {
    let reached = curve.iter().position(|(_, mean)| *mean >= score)?;
    let (short, low) = curve[reached.saturating_sub(1)];
    let (long, high) = curve[reached];
    Some(if reached == 0 { long } else { short * (long / short).powf((score - low) / (high - low)) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worth_is_where_the_curve_first_reaches_a_score() {
        let curve = [(10.0, 0.25), (1000.0, 0.75), (2000.0, 0.5)];
        assert_eq!(
            [0.1, 0.5, 0.75, 0.8].map(|score| worth(&curve, score)),
            [Some(10.0), Some(100.0), Some(1000.0), None]
        );
    }
}
