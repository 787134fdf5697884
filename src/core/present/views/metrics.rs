//! Every metric's mean, beside the forecast of no crashes at all.

use anyhow::Result;
use serde_json::json;

use crate::core::analysis::{Metric, Question, Scores};
use crate::core::experiment::{CLASSIFICATION, CONFORMAL_LEVEL, ERRORS, HIT_RATES, INTERVALS, RANKING};
use crate::core::present::{Page, Precision, Sheet, shown_if};

const ALWAYS_ZERO: &str = "always zero";

pub fn page(scores: &Scores, _: Question) -> Result<Page> {
    let intervals = format!("{:.0}% conformal intervals", 100.0 * CONFORMAL_LEVEL);
    let groups: [(&str, Vec<&str>); 4] = [
        ("Ranking", [&HIT_RATES[..], &RANKING].concat()),
        ("Errors", ERRORS.to_vec()),
        ("Any crash, at the threshold chosen on validation", CLASSIFICATION.to_vec()),
        (&intervals, INTERVALS.to_vec()),
    ];
    let (mut records, mut sheets) = (Vec::new(), Vec::new());
    for (dataset, (title, metrics)) in
        scores.datasets.iter().flat_map(|dataset| groups.iter().map(move |group| (dataset, group)))
    {
        let mut rows = Vec::new();
        for arm in scores.arms.iter().map(String::as_str).chain([ALWAYS_ZERO]) {
            let mut row = vec![arm.to_owned()];
            for &metric in metrics {
                let mean = match arm {
                    ALWAYS_ZERO => scores
                        .arms
                        .iter()
                        .find_map(|arm| scores.mean(dataset, arm, &format!("{metric}:zero"))),
                    _ => scores.mean(dataset, arm, metric),
                };
                let step = scores.whole_step(dataset).filter(|_| Metric::named(metric).is_hit_rate);
                records.extend(
                    mean.map(
                        |mean| json!({ "dataset": dataset, "arm": arm, "metric": metric, "mean": mean }),
                    ),
                );
                row.push(shown_if(
                    mean.is_some(),
                    Precision::new(metric, step.map(|step| step.min)).plain(mean),
                ));
            }
            rows.extend(row[1..].iter().any(|cell| !cell.is_empty()).then_some(row));
        }
        let columns: Vec<String> =
            ["arm".to_owned()].into_iter().chain(metrics.iter().map(|metric| format!(">{metric}"))).collect();
        sheets.extend(
            (!rows.is_empty())
                .then(|| Sheet::new(format!("{title} · {dataset}"), &columns, rows).without_empty_columns()),
        );
    }
    Page::new(records, sheets)
}
