//! Each arm over its seeds.

use anyhow::Result;

use super::{Source, View};
use crate::core::analysis::{Question, Scope, Scores, Stability, seed_spreads, stability};
use crate::core::present::{Column, DisplayTable, Output, Precision, ScoreCharts, shown_if};

pub const VIEW: View = View {
    name: "seeds",
    summary: "spread, failure rate and sign changes between seeds",
    source: Source::Scores(output),
};

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let rows = stability(scores, question);
    let line = |row: &Stability| {
        let precision = Precision::new(&question.metric, row.step);
        let shown = |value: Option<f64>| shown_if(value.is_some(), precision.plain(value));
        let signs =
            format!("{}/{}{}", row.seeds_above, row.seeds_below, shown_if(row.changes_sign, " sign changes"));
        vec![
            row.dataset.clone(),
            row.arm.clone(),
            shown_if(row.seeds > 0, row.seeds),
            precision.plain(row.mean),
            shown(row.sd),
            shown_if(row.low.is_some(), format!("{} to {}", shown(row.low), shown(row.high))),
            shown(row.spread),
            shown_if(row.failure_rate > 0.0, format!("{:.0}%", (100.0 * row.failure_rate).ceil())),
            shown_if(row.seeds_above + row.seeds_below > 0, signs),
        ]
    };
    let columns = [
        Column::text("dataset"),
        Column::text("arm"),
        Column::number("seeds"),
        Column::number(&question.metric),
        Column::number("SD"),
        Column::number("95% over seeds"),
        Column::number("spread"),
        Column::number("failed"),
        Column::text(format!("seeds above/below {}", scores.label(question.against))),
    ];
    let mut table = DisplayTable::new("", columns, rows.iter().map(line)).without_empty_columns();
    for arm in scores.arms().filter(|&arm| scores.has_likely_leak(Scope::Pooled, arm)) {
        table.notes.push(format!(
            "{}: likely leak; it scores more than an honest forecast could",
            scores.label(arm)
        ));
    }
    let charts = ScoreCharts::new(scores, question);
    let spreads = seed_spreads(scores, &question.metric);
    let charts =
        spreads.chunk_by(|a, b| a.dataset == b.dataset).map(|spreads| charts.seeds(spreads)).collect();
    Ok(Output { charts, ..Output::new(&rows, vec![table])? })
}
