//! How the count sort grows with its history, and how much history each other arm is worth.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::Scores;
use crate::core::models::Arm;

pub const CUTOFFS: [f64; 4] = [20.0, 5.0, 1.0, 0.2];

#[derive(Clone, Debug, Serialize)]
pub struct LookbackPoint {
    pub dataset: String,
    pub arm: String,
    pub metric: String,
    pub mean: f64,
    pub step: Option<f64>,
    /// Set for the count sorts that make the curve.
    pub lookback_days: Option<i32>,
    /// For any other arm, the lookback at which the count first scores as well, interpolated on a log scale.
    pub worth_days: Option<f64>,
    /// Whether no lookback scores as well.
    pub beats_every_lookback: bool,
}

/// By dataset and cut-off: the curve from the shortest lookback up, and then the other arms.
pub fn lookback_sweep(scores: &Scores) -> Result<Vec<LookbackPoint>> {
    let mut arms: Vec<(Option<i32>, &String)> = scores
        .arms
        .iter()
        .map(|name| (Arm::parse(name).ok().and_then(|arm| arm.count_lookback()), name))
        .collect();
    arms.sort_by_key(|(days, _)| days.unwrap_or(i32::MAX));
    ensure!(
        arms.get(1).is_some_and(|(days, _)| days.is_some()),
        "this needs count at two lookbacks or more; run --preset lookback"
    );
    let mut points = Vec::new();
    for (dataset, percent) in
        scores.datasets.iter().flat_map(|dataset| CUTOFFS.map(|percent| (dataset, percent)))
    {
        let (metric, mut curve) = (format!("acchr@{percent}"), Vec::new());
        for &(lookback_days, arm) in &arms {
            let Some(mean) = scores.mean(dataset, arm, &metric) else { continue };
            let worth_days = worth(&curve, mean).filter(|_| lookback_days.is_none());
            curve.extend(lookback_days.map(|days| (f64::from(days), mean)));
            let (dataset, arm, metric, step) = (
                dataset.clone(),
                arm.clone(),
                metric.clone(),
                scores.whole_step(dataset).map(|step| step.min),
            );
            let beats_every_lookback = lookback_days.is_none() && worth_days.is_none();
            points.push(LookbackPoint {
                dataset,
                arm,
                metric,
                mean,
                step,
                lookback_days,
                worth_days,
                beats_every_lookback,
            });
        }
    }
    Ok(points)
}

fn worth(curve: &[(f64, f64)], score: f64) -> Option<f64> {
    let reached = curve.iter().position(|(_, mean)| *mean >= score)?;
    let ((short, low), (long, high)) = (curve[reached.saturating_sub(1)], curve[reached]);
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
