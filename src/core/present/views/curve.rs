//! The hit rate against the share of links chosen.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Source, View};
use crate::core::analysis::{Question, Scores};
use crate::core::metrics::Metric;
use crate::core::present::chart::{Axis, COLOURS, Chart, Point, Scale};
use crate::core::present::score_charts::some_of;
use crate::core::present::{Column, DisplayTable, Output, Precision, ScoreCharts};

pub const VIEW: View =
    View { name: "curve", summary: "the hit rate at every cut-off", source: Source::Scores(output) };

const TABLE_CUTOFFS: [f64; 8] = [0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 50.0];

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let charts = ScoreCharts::new(scores, question);
    let cutoffs: Vec<f64> = [0.1, 0.2, 0.5].into_iter().chain((1..=100).map(f64::from)).collect();
    let mut records = Vec::new();
    let mut output = Output::default();
    for dataset in scores.datasets() {
        let name = scores.dataset_name(dataset);
        let precision = Precision::new(&Metric::default(), scores.whole_step(dataset).map(|step| step.min));
        let leaders = charts.leading_arms(dataset, COLOURS);
        let mut series = Vec::new();
        let mut rows = Vec::new();
        for arm in scores.arms() {
            let label = scores.label(arm);
            let at = |percent: f64| scores.mean(dataset, arm, &Metric::hit_rate(percent));
            let points: Vec<(f64, f64)> =
                cutoffs.iter().filter_map(|&percent| Some((percent, at(percent)?))).collect();
            if points.len() < 2 {
                continue;
            }
            for (percent, rate) in &points {
                records
                    .push(json!({ "dataset": name, "arm": label, "top": percent / 100.0, "hit_rate": rate }));
            }
            let mut row = vec![label.to_owned()];
            row.extend(TABLE_CUTOFFS.map(|percent| precision.plain(at(percent))));
            rows.push(row);
            if leaders.contains(&arm) {
                series.push(
                    charts.series(
                        arm,
                        points.iter().map(|&(top, rate)| Point::at(top, 100.0 * rate)).collect(),
                    ),
                );
            }
        }
        let mut columns = vec![Column::text("arm")];
        columns.extend(TABLE_CUTOFFS.map(|percent| Column::number(format!("{percent}%"))));
        let title = format!("Test hit rate by the share of links chosen · {name}");
        output.charts.push(Chart {
            title: title.clone() + &some_of(series.len(), rows.len()),
            x: Axis { ends: Some((0.1, 100.0)), ..Axis::new("links chosen, %", Scale::Log) },
            y: Axis { ends: Some((0.0, 100.0)), ..Axis::new("crashes caught, %", Scale::Linear) },
            series,
            rule: None,
            table: output.tables.len(),
        });
        output.tables.push(DisplayTable::new(title, columns, rows));
    }
    ensure!(
        !records.is_empty(),
        "a curve needs a run; a file of scores does not hold where each crash ranked"
    );
    Ok(Output { data: records.into(), ..output })
}
