//! Each arm against the baseline.

use anyhow::{Result, ensure};

use super::{Source, View};
use crate::core::analysis::{Question, Scores, compare};
use crate::core::present::{Chart, Output, ScoreCharts, comparison_table};

pub const VIEW: View = View {
    name: "paired",
    summary: "each arm against the baseline, as `compare` gives it",
    source: Source::Scores(output),
};

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let rows = compare(scores, question)?;
    ensure!(
        !rows.is_empty(),
        "no other arm has {} scores to compare with `{}`",
        question.metric,
        scores.label(question.against)
    );
    let charts = ScoreCharts::new(scores, question);
    let mut output = Output::new(&rows, Vec::new())?;
    for (table, rows) in rows.chunk_by(|a, b| a.scope == b.scope).enumerate() {
        output.tables.push(comparison_table(rows));
        output.charts.push(Chart { table, ..charts.intervals(rows) });
    }
    Ok(output)
}
