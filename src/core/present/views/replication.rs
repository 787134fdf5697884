//! The replication table.

use anyhow::Result;

use super::{Source, View};
use crate::core::analysis::{Effect, Question, Scope, Scores, compare, replication};
use crate::core::present::{Column, DisplayTable, Output, Precision, ScoreCharts};

pub const VIEW: View = View {
    name: "replication",
    summary: "each effect by area, against the seed-noise band",
    source: Source::Scores(output),
};

fn output(scores: &Scores, question: &Question) -> Result<Output> {
    let effects = replication(scores, question)?;
    let cell = |effect: &Effect| {
        let precision = Precision::new(&question.metric, effect.step);
        let band = effect.seed_band.map_or("?".to_owned(), |band| precision.plain(Some(band)));
        let fate = effect.fate.map_or(String::new(), |fate| format!(" {fate}"));
        format!("{} (±{band}){fate}", precision.signed(effect.difference))
    };
    let names: Vec<&str> = scores.datasets().map(|dataset| scores.dataset_name(dataset)).collect();
    let row = |effects: &[Effect]| {
        let mut row = vec![effects[0].arm.clone()];
        for &name in &names {
            row.push(effects.iter().find(|effect| effect.dataset == name).map_or(String::new(), cell));
        }
        row.push(effects[0].overall.to_string());
        row
    };
    let columns = [&["arm"], &names[..], &["overall"]].concat().into_iter().map(Column::text);
    let title = format!("Effects on {} against {}", question.metric, scores.label(question.against));
    let mut table = DisplayTable::new(title, columns, effects.chunk_by(|a, b| a.arm_id == b.arm_id).map(row));
    table.notes.push("in brackets, how far the seed alone moves a single-seed difference".to_owned());
    let charts = ScoreCharts::new(scores, question);
    let rows = compare(scores, question)?;
    let by_dataset = rows.chunk_by(|a, b| a.scope == b.scope).filter(|rows| rows[0].scope != Scope::Pooled);
    let charts = by_dataset.map(|rows| charts.intervals(rows)).collect();
    Ok(Output { charts, ..Output::new(&effects, vec![table])? })
}
