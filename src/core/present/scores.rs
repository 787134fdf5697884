//! Scores for each fit.

use std::collections::BTreeSet;

use super::figures::step_range;
use super::{Precision, Sheet};
use crate::core::analysis::Scores;
use crate::core::experiment::{CRASHES, HIT_RATES};

/// The hit rates of each seed and window.
pub fn score_sheet(scores: &Scores) -> Sheet {
    let mut rows = Vec::new();
    for (dataset, arm) in
        scores.datasets.iter().flat_map(|dataset| scores.arms.iter().map(move |arm| (dataset, arm)))
    {
        let failures: BTreeSet<_> = scores.failures(dataset, arm).collect();
        for (&window, seeds) in scores.grid(dataset, arm, CRASHES) {
            let step = scores.step([(dataset.as_str(), window)]);
            for (seed, crashes) in seeds {
                let mut row = vec![
                    dataset.clone(),
                    arm.clone(),
                    seed.map_or(String::new(), |seed| seed.to_string()),
                    window.to_string(),
                ];
                row.extend(HIT_RATES.map(|metric| {
                    let value =
                        scores.grid(dataset, arm, metric).get(&window).and_then(|seeds| seeds.get(seed));
                    Precision::new(metric, step.map(|step| step.min)).plain(value.copied())
                }));
                let fit = if failures.contains(&(*seed, window)) { "failed" } else { "" };
                row.extend([crashes.to_string(), step.map_or(String::new(), step_range), fit.to_owned()]);
                rows.push(row);
            }
        }
    }
    let metrics = HIT_RATES.map(|metric| format!(">{metric}"));
    let columns = [
        &["dataset", "arm", ">seed", "window"][..],
        &metrics.each_ref().map(String::as_str),
        &[">crashes", ">step", "fit"],
    ]
    .concat();
    Sheet::new("", &columns, rows).without_empty_columns()
}
