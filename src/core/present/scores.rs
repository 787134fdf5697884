//! Scores for each fit, and for each arm over its seeds.

use std::collections::BTreeSet;

use super::figures::step_range;
use super::{Precision, Sheet};
use crate::core::analysis::{Scores, SeedSpread, seed_spreads};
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
                row.extend(HIT_RATES.map(|(metric, _)| {
                    let value =
                        scores.grid(dataset, arm, metric).get(&window).and_then(|seeds| seeds.get(seed));
                    Precision::new(metric, step).plain(value.copied())
                }));
                let fit = if failures.contains(&(*seed, window)) { "failed" } else { "" };
                row.extend([crashes.to_string(), step.map_or(String::new(), step_range), fit.to_owned()]);
                rows.push(row);
            }
        }
    }
    let metrics = HIT_RATES.map(|(metric, _)| format!(">{metric}"));
    let columns = [
        &["dataset", "arm", ">seed", "window"][..],
        &metrics.each_ref().map(String::as_str),
        &[">crashes", ">step", "fit"],
    ]
    .concat();
    Sheet::new("", &columns, rows).without_empty_columns()
}

pub fn seed_sheet(scores: &Scores, metric: &str) -> Sheet {
    let line = |arm: SeedSpread| {
        let precision = Precision::new(metric, arm.step);
        let shown = |value: Option<f64>| value.map_or(String::new(), |_| precision.plain(value));
        vec![
            arm.dataset,
            arm.arm,
            arm.windows.to_string(),
            Some(arm.seeds.iter().filter(|seed| seed.seed.is_some()).count())
                .filter(|&seeds| seeds > 0)
                .map_or(String::new(), |n| n.to_string()),
            precision.plain(arm.mean),
            arm.interval.map_or(String::new(), |interval| {
                format!("{} to {}", shown(Some(interval.low)), shown(Some(interval.high)))
            }),
            shown(arm.deviation),
            shown(arm.spread),
            if arm.failed > 0 { arm.failed.to_string() } else { String::new() },
        ]
    };
    let columns = [
        "dataset",
        "arm",
        ">windows",
        ">seeds",
        &format!(">{metric}"),
        ">95% over seeds",
        ">SD",
        ">spread",
        ">failed",
    ];
    Sheet::new("", &columns, seed_spreads(scores, metric).into_iter().map(line)).without_empty_columns()
}
