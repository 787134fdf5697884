//! Every metric's mean, beside the forecast of no crashes at all.

use anyhow::Result;
use serde::Serialize;

use super::{Source, View};
use crate::core::analysis::{DatasetId, Question, Scores};
use crate::core::metrics::{CONFORMAL_LEVEL, Metric, Section};
use crate::core::present::{Column, DisplayTable, Output, Precision, shown_if};

pub const VIEW: View = View {
    name: "metrics",
    summary: "errors, classification and conformal intervals",
    source: Source::Scores(output),
};

#[derive(Serialize)]
struct Record<'a> {
    dataset: &'a str,
    arm: &'a str,
    metric: Metric,
    mean: f64,
}

fn title(section: Section) -> String {
    match section {
        Section::Ranking => "Ranking".to_owned(),
        Section::Errors => "Errors".to_owned(),
        Section::Classification => "Any crash, at the threshold chosen on validation".to_owned(),
        Section::Intervals => format!("{:.0}% conformal intervals", 100.0 * CONFORMAL_LEVEL),
    }
}

/// Each row's label, and its mean of each metric.
fn means<'a>(scores: &'a Scores, dataset: DatasetId, metrics: &[Metric]) -> Vec<(&'a str, Vec<Option<f64>>)> {
    let mut rows: Vec<(&str, Vec<Option<f64>>)> = Vec::new();
    for arm in scores.arms() {
        rows.push((
            scores.label(arm),
            metrics.iter().map(|metric| scores.mean(dataset, arm, metric)).collect(),
        ));
    }
    let of_zero_forecast = |metric: &Metric| {
        let metric = metric.of_zero_forecast()?;
        scores.arms().find_map(|arm| scores.mean(dataset, arm, &metric))
    };
    rows.push(("always zero", metrics.iter().map(of_zero_forecast).collect()));
    rows.retain(|(_, means)| means.iter().any(Option::is_some));
    rows
}

fn output(scores: &Scores, _: &Question) -> Result<Output> {
    let mut records = Vec::new();
    let mut tables = Vec::new();
    for dataset in scores.datasets() {
        let name = scores.dataset_name(dataset);
        let step = scores.whole_step(dataset).map(|step| step.min);
        for section in Section::ALL {
            let metrics = Metric::all_in(section);
            let mut rows = Vec::new();
            for (arm, means) in means(scores, dataset, &metrics) {
                let mut row = vec![arm.to_owned()];
                for (metric, mean) in metrics.iter().zip(means) {
                    row.push(shown_if(mean.is_some(), Precision::new(metric, step).plain(mean)));
                    if let Some(mean) = mean {
                        records.push(Record { dataset: name, arm, metric: metric.clone(), mean });
                    }
                }
                rows.push(row);
            }
            if !rows.is_empty() {
                let columns = [Column::text("arm")].into_iter().chain(metrics.iter().map(Column::number));
                tables.push(
                    DisplayTable::new(format!("{} · {name}", title(section)), columns, rows)
                        .without_empty_columns(),
                );
            }
        }
    }
    Output::new(records, tables)
}
