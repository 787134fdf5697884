//! A paper's main table: arms by datasets.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Source, View};
use crate::core::analysis::{ArmId, Question, Scope, Scores, Stability, stability};
use crate::core::present::{ArmLabel, Brevity, Column, DisplayTable, Output, Precision, shown_if};

pub const VIEW: View = View {
    name: "summary",
    summary: "arms by datasets, as mean ± SD, with the best marked",
    source: Source::Scores(output),
};

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let metric = &question.metric;
    let figures = stability(scores, question);
    let labels = ArmLabel::of_scores(scores);
    let mut scopes: Vec<Scope> = scores.datasets().map(Scope::Dataset).collect();
    if scopes.len() > 1 {
        scopes.push(Scope::Pooled);
    }
    let mut rows: BTreeMap<ArmId, usize> = figures.iter().map(|figure| (figure.arm_id, 0)).collect();
    let columns = [Column::text("arm")]
        .into_iter()
        .chain(scopes.iter().map(|scope| Column::number(scope.label(scores))));
    let mut table = DisplayTable::new(format!("Test {metric}: mean ± SD over seeds"), columns, []);
    for (arm, row) in &mut rows {
        *row = table.rows.len();
        let mut entries = vec![String::new(); table.columns.len()];
        entries[0] = labels[arm.place()].at(Brevity::Full).to_owned();
        table.rows.push(entries);
    }
    for (column, &scope) in (1..).zip(&scopes) {
        // A mean over fewer datasets than the others' would not compare with them.
        let is_whole = |figure: &&Stability| {
            scope
                .datasets(scores)
                .into_iter()
                .all(|dataset| !scores.grid(dataset, figure.arm_id, metric).is_empty())
        };
        let here: Vec<&Stability> =
            figures.iter().filter(|figure| figure.scope == scope).filter(is_whole).collect();
        let is_honest = |figure: &Stability| !scores.has_likely_leak(scope, figure.arm_id);
        let means = here.iter().filter(|figure| is_honest(figure)).filter_map(|figure| figure.mean);
        let best = means.max_by(|a, b| metric.direction.gain(*a).total_cmp(&metric.direction.gain(*b)));
        for figure in here {
            let precision = Precision::new(metric, figure.step);
            let mean = precision.plain(figure.mean);
            let row = rows[&figure.arm_id];
            if best.is_some() && mean == precision.plain(best) && is_honest(figure) {
                table.best.insert((row, column));
            }
            table.rows[row][column] = mean
                + &shown_if(figure.sd.is_some(), format!(" ± {}", precision.plain(figure.sd)))
                + &shown_if(!is_honest(figure), " (likely leak)");
        }
    }
    table
        .notes
        .push("the best mean is marked; only `compare` says whether a lead is more than chance".to_owned());
    Output::new(&figures, vec![table])
}
