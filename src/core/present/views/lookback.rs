//! The lookback sweep.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Source, View};
use crate::core::analysis::{ArmId, LookbackPoint, Question, Scores, lookback_sweep};
use crate::core::present::chart::{Axis, Chart, Point, Scale, Series};
use crate::core::present::score_charts::metric_title;
use crate::core::present::{ArmLabel, Column, DisplayTable, Output, Precision};

pub const VIEW: View = View {
    name: "lookback",
    summary: "the count by lookback, and which each arm is worth",
    source: Source::Scores(output),
};

fn span(days: f64) -> String {
    match days {
        ..364.5 => format!("{days:.0} d"),
        _ => format!("{} y", (days / 36.5).round() / 10.0),
    }
}

fn output(scores: &Scores, _: &Question) -> Result<Output> {
    let points = lookback_sweep(scores)?;
    let mut output = Output::new(&points, Vec::new())?;
    for on_dataset in points.chunk_by(|a, b| a.dataset == b.dataset) {
        let cutoffs: Vec<&[LookbackPoint]> = on_dataset.chunk_by(|a, b| a.metric == b.metric).collect();
        let curve = |points: &[LookbackPoint]| {
            points
                .iter()
                .filter_map(|one| Some((f64::from(one.lookback_days?), one.mean)))
                .collect::<Vec<_>>()
        };
        let ends = curve(cutoffs[0]);
        let title = format!("The count by lookback · {}", on_dataset[0].dataset);
        let Some(&(shortest, _)) = ends.first() else { continue };
        let cell = |point: &LookbackPoint| {
            let worth = match point.worth_days {
                Some(days) if days <= shortest => format!(" (up to {})", span(days)),
                Some(days) => format!(" (as {})", span(days)),
                None if point.beats_every_lookback => " (above all)".to_owned(),
                None => String::new(),
            };
            Precision::new(&point.metric, point.step).plain(Some(point.mean)) + &worth
        };
        let mut cells: BTreeMap<ArmId, Vec<String>> = BTreeMap::new();
        for point in on_dataset {
            cells.entry(point.arm_id).or_insert_with(|| vec![point.arm.clone()]).push(cell(point));
        }
        let rows = cutoffs[0].iter().filter_map(|point| cells.remove(&point.arm_id));
        let mut columns = vec![Column::text("arm")];
        columns.extend(cutoffs.iter().map(|points| Column::text(&points[0].metric)));
        let mut table = DisplayTable::new(&title, columns, rows);
        if let Some(days) =
            cutoffs[0].iter().find(|point| point.exceeds_records).and_then(|point| point.lookback_days)
        {
            let days = span(days.into());
            table
                .notes
                .push(format!("the records are shorter than {days}, so the curve cannot rise from there on"));
        }
        let line = |(place, points): (usize, &&[LookbackPoint])| Series {
            label: Some(ArmLabel::plain(metric_title(&points[0].metric))),
            place,
            points: curve(points).into_iter().map(|(days, rate)| Point::at(days, 100.0 * rate)).collect(),
            ..Series::default()
        };
        output.charts.push(Chart {
            title,
            x: Axis::new("days counted", Scale::Log),
            y: Axis::new("test hit rate, %", Scale::Linear),
            series: cutoffs.iter().enumerate().map(line).collect(),
            rule: None,
            table: output.tables.len(),
        });
        output.tables.push(table);
    }
    Ok(output)
}
