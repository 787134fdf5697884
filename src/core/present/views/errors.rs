//! Where each arm gains and loses against the baseline.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::{Source, View};
use crate::core::analysis::{Gain, Grouping, Question, Scores};
use crate::core::present::chart::{Axis, Chart, Mark, Point, Rule, Scale, Series};
use crate::core::present::score_charts::metric_title;
use crate::core::present::{ArmLabel, Brevity, Column, DisplayTable, Output, Precision, ScoreCharts};

pub const VIEW: View = View {
    name: "errors",
    summary: "gains and losses by road class, length, past crashes and link",
    source: Source::Scores(|_, _| {
        bail!("this view needs the fits that a run keeps, and a file of scores has none")
    }),
};

/// At each end of the list.
const LINKS_SHOWN: usize = 5;

/// One arm on one dataset.
pub struct GainTable {
    pub table: DisplayTable,
    /// One for each of the table's rows. There is at least one.
    pub gains: Vec<Gain>,
}

pub fn gain_tables(gains: &[Gain], scores: &Scores, question: &Question) -> Vec<GainTable> {
    let steps: HashMap<_, _> =
        scores.datasets().map(|id| (scores.dataset_name(id), scores.whole_step(id))).collect();
    let mut tables = Vec::new();
    for rows in gains.chunk_by(|a, b| (&a.dataset, &a.arm) == (&b.dataset, &b.arm)) {
        let Gain { dataset, arm, against, .. } = &rows[0];
        let precision = Precision::new(&question.metric, steps[dataset.as_str()].map(|step| step.min));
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
            Column::number("baseline"),
            Column::number("caught"),
            Column::number("gain"),
        ];
        let whole = precision.signed(Some(links.iter().map(|link| link.gain).sum()));
        let title =
            format!("{arm} against {against} on {dataset}: {whole} in {}, on test windows", question.metric);
        let gains: Vec<Gain> = groups.iter().chain(best).chain(worst).cloned().collect();
        tables.push(GainTable { table: DisplayTable::new(title, columns, gains.iter().map(line)), gains });
    }
    tables
}

/// Of one grouping's gains. Single links have none.
fn chart(gains: &[Gain], charts: &ScoreCharts, question: &Question) -> Option<Chart> {
    let Gain { arm_id, dataset, by, .. } = &gains[0];
    let grouping = match by {
        Grouping::Class => "road class",
        Grouping::Length => "length",
        Grouping::PastCrashes => "past crashes",
        Grouping::Link => return None,
    };
    let names =
        gains.iter().map(|gain| ArmLabel::plain(if gain.group.is_empty() { "(none)" } else { &gain.group }));
    let points = (0..).zip(gains).map(|(row, gain)| Point::at(100.0 * gain.gain, f64::from(row))).collect();
    let [own, baseline] = [*arm_id, question.against].map(|arm| charts.label(arm).at(Brevity::Differences));
    Some(Chart {
        title: format!("{own} against {baseline} · {dataset}, by {grouping}"),
        x: Axis::new(format!("gain in test {}", metric_title(&question.metric)), Scale::Linear),
        y: Axis::new("", Scale::Names(names.collect())),
        series: vec![Series { place: arm_id.place(), mark: Mark::Bars, points, ..Series::default() }],
        rule: Some(Rule { label: baseline.to_owned(), value: 0.0 }),
        table: 0,
    })
}

pub fn gains_output(gains: &[Gain], scores: &Scores, question: &Question) -> Result<Output> {
    let charts = ScoreCharts::new(scores, question);
    let mut output = Output::new(gains, Vec::new())?;
    for GainTable { table, gains } in gain_tables(gains, scores, question) {
        let each = gains.chunk_by(|a, b| a.by == b.by).filter_map(|gains| chart(gains, &charts, question));
        output.charts.extend(each.map(|chart| Chart { table: output.tables.len(), ..chart }));
        output.tables.push(table);
    }
    if let Some(last) = output.tables.last_mut() {
        last.notes.push("the share that each caught; each grouping's gains add up to the whole; a small group's may be chance".to_owned());
    }
    Ok(output)
}
