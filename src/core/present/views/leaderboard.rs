//! Every arm in the workspace that has been scored on a run's data and windows.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Chosen, Source, View};
use crate::core::analysis::{Leaderboard, Placing, Question, Scores};
use crate::core::metrics::Metric;
use crate::core::present::training::percent;
use crate::core::present::{Column, DisplayTable, Output, PairedColumn, Precision, counted, shown_if};

pub const VIEW: View = View {
    name: "leaderboard",
    summary: "every run's arms that were scored on the same data and windows",
    source: Source::Run(output),
};

const COMPARED: [PairedColumn; 3] = [PairedColumn::Difference, PairedColumn::Interval, PairedColumn::Verdict];

fn record(placing: &Placing) -> Result<Value> {
    let mut record = serde_json::to_value(placing)?;
    let comparison = placing.comparison.as_ref();
    record["difference"] = json!(comparison.and_then(|row| row.difference));
    record["ci_low"] = json!(comparison.and_then(|row| row.ci_low));
    record["ci_high"] = json!(comparison.and_then(|row| row.ci_high));
    record["verdict"] = json!(comparison.map(|row| row.verdict));
    Ok(record)
}

fn table(placings: &[Placing], title: String, metric: &Metric) -> DisplayTable {
    let line = |placing: &Placing| {
        let precision = Precision::new(metric, placing.step);
        let mut row = vec![
            placing.rank.to_string(),
            placing.arm.clone(),
            placing.run.clone(),
            placing.validation.map_or(String::new(), percent),
            precision.plain(placing.mean),
            shown_if(placing.sd.is_some(), precision.plain(placing.sd)),
        ];
        row.extend(COMPARED.map(|column| match &placing.comparison {
            Some(comparison) => column.entry(comparison),
            None => shown_if(column == PairedColumn::Verdict, "baseline"),
        }));
        row
    };
    let mut columns = vec![Column::number(""), Column::text("arm"), Column::text("run")];
    columns.extend(["validation", "test", "SD"].map(Column::number));
    columns.extend(COMPARED.map(|column| column.column(metric)));
    DisplayTable::new(title, columns, placings.iter().map(line)).without_empty_columns()
}

fn output(&Chosen { run, against, .. }: &Chosen, question: &Question) -> Result<Output> {
    let metric = &question.metric;
    let mut boards: Vec<Leaderboard> = run
        .spec
        .datasets
        .iter()
        .map(|dataset| Leaderboard::new(&run.spec, dataset, metric.clone()))
        .collect();
    for other in [run.clone()].into_iter().chain(run.others()) {
        if boards.iter().any(|board| board.place_in(&other.spec).is_some()) {
            let results = other.results();
            let scores = Scores::of_runs(&[other.with(&results)])?;
            for board in &mut boards {
                board.add(other.with(&results), &scores);
            }
        }
    }
    let mut records = Vec::new();
    let mut tables = Vec::new();
    for (board, dataset) in boards.iter().zip(&run.spec.datasets) {
        let placings = board.placings(&run.name, against, question.margin)?;
        let windows = counted(dataset.windows().count(), "window");
        let title =
            format!("Leaderboard by test {metric} · {} · {windows} · against {against}", dataset.name);
        let mut table = table(&placings, title, metric);
        if board.incomplete > 0 {
            table
                .notes
                .push(format!("left out, for lacking some window: {}", counted(board.incomplete, "arm")));
        }
        table.notes.push(
            "choose by validation, which is AccHR@20; the intervals allow for every arm here".to_owned(),
        );
        records.extend(placings.iter().map(record).collect::<Result<Vec<_>>>()?);
        tables.push(table);
    }
    Output::new(records, tables)
}
