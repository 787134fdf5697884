//! Each window's difference from the baseline.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Source, View};
use crate::core::analysis::{Question, Scope, Scores, pairs};
use crate::core::dataset::Day;
use crate::core::present::chart::COLOURS;
use crate::core::present::{Brevity, Chart, Column, DisplayTable, Output, Precision, ScoreCharts};

pub const VIEW: View = View {
    name: "windows",
    summary: "each window's difference from the baseline",
    source: Source::Scores(output),
};

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let charts = ScoreCharts::new(scores, question);
    let mut records = Vec::new();
    let mut output = Output::default();
    for dataset in scores.datasets() {
        let name = scores.dataset_name(dataset);
        let leaders = charts.leading_arms(dataset, COLOURS);
        let mut columns = vec![Column::text("window"), Column::number("crashes")];
        let mut rows: BTreeMap<Day, Vec<String>> = BTreeMap::new();
        for arm in scores.arms().filter(|&arm| arm != question.against) {
            for pair in pairs(scores, question, Scope::Dataset(dataset), arm) {
                let facts = scores.facts(dataset, pair.window);
                records.push(json!({
                    "dataset": name, "arm": scores.label(arm), "against": scores.label(question.against), "window": pair.window,
                    "crashes": facts.crashes, "mean": pair.arm.mean, "against_mean": pair.baseline.mean, "difference": pair.difference(),
                }));
                if leaders.contains(&arm) {
                    let crashes = facts.crashes.map_or(String::new(), |crashes| crashes.to_string());
                    let row =
                        rows.entry(pair.window).or_insert_with(|| vec![pair.window.to_string(), crashes]);
                    let precision = Precision::new(&question.metric, facts.step.map(|step| step.min));
                    row.resize(columns.len(), String::new());
                    row.push(precision.signed(Some(pair.difference())));
                }
            }
            if leaders.contains(&arm) {
                columns.push(Column::number(charts.label(arm).at(Brevity::NoModel)));
            }
        }
        for row in rows.values_mut() {
            row.resize(columns.len(), String::new());
        }
        if !rows.is_empty() {
            let chart = Chart { table: output.tables.len(), ..charts.windows_of_leaders(dataset) };
            let title =
                format!("{}, in {} against {}", chart.title, question.metric, scores.label(question.against));
            output.tables.push(DisplayTable::new(title, columns, rows.into_values()).without_empty_columns());
            output.charts.push(chart);
        }
    }
    ensure!(
        !records.is_empty(),
        "no other arm has scores to compare with `{}`",
        scores.label(question.against)
    );
    Ok(Output { data: records.into(), ..output })
}
