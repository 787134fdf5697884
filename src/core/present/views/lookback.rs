//! The lookback sweep.

use anyhow::Result;

use crate::core::analysis::{LookbackPoint, Question, Scores, lookback_sweep};
use crate::core::present::{Chart, Page, Precision, Sheet};

fn span(days: f64) -> String {
    match days {
        ..364.5 => format!("{days:.0} d"),
        _ => format!("{} y", (days / 36.5).round() / 10.0),
    }
}

pub fn page(scores: &Scores, _: Question) -> Result<Page> {
    let points = lookback_sweep(scores)?;
    let mut page = Page::new(&points, Vec::new())?;
    for area in points.chunk_by(|a, b| a.dataset == b.dataset) {
        let cutoffs: Vec<&[LookbackPoint]> = area.chunk_by(|a, b| a.metric == b.metric).collect();
        let curve = |points: &[LookbackPoint]| {
            points
                .iter()
                .filter_map(|one| Some((f64::from(one.lookback_days?), one.mean)))
                .collect::<Vec<_>>()
        };
        let (ends, title) = (curve(cutoffs[0]), format!("The count by lookback · {}", area[0].dataset));
        let Some((&(shortest, _), &(longest, _))) = ends.first().zip(ends.last()) else { continue };
        let cell = |point: &LookbackPoint| {
            let worth = match point.worth_days {
                Some(days) if days <= shortest => format!(" (up to {})", span(days)),
                Some(days) => format!(" (as {})", span(days)),
                None if point.beats_every_lookback => " (above all)".to_owned(),
                None => String::new(),
            };
            Precision::new(&point.metric, point.step).plain(Some(point.mean)) + &worth
        };
        let row = |first: &LookbackPoint| {
            [first.arm.clone()]
                .into_iter()
                .chain(area.iter().filter(|one| one.arm == first.arm).map(cell))
                .collect()
        };
        let columns: Vec<&str> =
            ["arm"].into_iter().chain(cutoffs.iter().map(|points| points[0].metric.as_str())).collect();
        page.sheets.push(Sheet::new(&title, &columns, cutoffs[0].iter().map(row)));
        let ticks = [0.0, 0.25, 0.5, 0.75, 1.0]
            .map(|along| shortest * (longest / shortest).powf(along))
            .map(|days| (days, span(days)));
        let lines = cutoffs.iter().map(|points| (points[0].metric.clone(), curve(points))).collect();
        page.charts.push(Chart { title, ticks: ticks.to_vec(), lines });
    }
    Ok(page)
}
