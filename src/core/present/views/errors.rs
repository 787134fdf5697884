//! Where each arm gains and loses against the baseline.

use anyhow::{Result, bail};

use super::View;
use crate::core::analysis::{Gain, Grouping, Question, Scores};
use crate::core::present::{Column, DisplayTable, Output, Precision};

pub const VIEW: View = View {
    name: "errors",
    summary: "gains and losses by road class, length, past crashes and link",
    output: |_, _| bail!("this view needs the fits that a run keeps, and a file of scores has none"),
};

/// At each end of the list.
const LINKS_SHOWN: usize = 5;

pub fn gains_output(gains: &[Gain], scores: &Scores, question: &Question) -> Result<Output> {
    let mut tables = Vec::new();
    for rows in gains.chunk_by(|a, b| (&a.dataset, &a.arm) == (&b.dataset, &b.arm)) {
        let Gain { dataset, arm, against, .. } = &rows[0];
        let id = scores.datasets().find(|&id| scores.dataset_name(id) == dataset);
        let precision =
            Precision::new(&question.metric, id.and_then(|id| scores.whole_step(id)).map(|step| step.min));
        let (groups, links) = rows.split_at(rows.partition_point(|row| row.by != Grouping::Link));
        let best = links.iter().take(LINKS_SHOWN).filter(|link| link.gain > 0.0);
        let worst = links.iter().rev().take(LINKS_SHOWN).rev().filter(|link| link.gain < 0.0);
        let mut last_grouping = None;
        let line = |row: &Gain| {
            let (by, group) = match row.by {
                Grouping::Class => {
                    ("road class", if row.group.is_empty() { "(none)".to_owned() } else { row.group.clone() })
                }
                Grouping::Length => ("length", row.group.clone()),
                Grouping::PastCrashes => ("past crashes", row.group.clone()),
                Grouping::Link => ("link", format!("{} {}", row.group, row.name)),
            };
            vec![
                if last_grouping.replace(row.by) == Some(row.by) { String::new() } else { by.to_owned() },
                group,
                row.crashes.to_string(),
                format!("{:.0}%", 100.0 * row.caught_by_baseline),
                format!("{:.0}%", 100.0 * row.caught),
                precision.signed(Some(row.gain)),
            ]
        };
        let columns = [
            Column::text("by"),
            Column::text("group"),
            Column::number("crashes"),
            Column::number("baseline caught"),
            Column::number("arm caught"),
            Column::number("gain"),
        ];
        let whole = precision.signed(Some(links.iter().map(|link| link.gain).sum()));
        let title =
            format!("{arm} against {against} on {dataset}: {whole} in {}, on test windows", question.metric);
        tables.push(DisplayTable::new(title, columns, groups.iter().chain(best).chain(worst).map(line)));
    }
    if let Some(last) = tables.last_mut() {
        last.notes
            .push("each grouping's gains add up to the whole; a small group's may be chance".to_owned());
    }
    Output::new(gains, tables)
}
