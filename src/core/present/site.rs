//! One site's evidence: its figures, its crashes by year, and each crash.

use geo::{BoundingRect, Coord, LineString, Rect};

use super::ranking::{cross_streets, interval, rate};
use super::{Column, DisplayTable, shown_if};
use crate::core::dataset::{Crash, RoadUser};
use crate::core::ranking::{Ranking, Record, Row, YearRecord};

/// In metres, the street that is seen around a site.
const MARGIN: f64 = 45.0;

/// As `20 crashes: 1 fatal, 2 serious; 19 hurt a cyclist`.
pub fn record_text(record: Record) -> String {
    let listed = |parts: [(Option<u32>, &str); 2]| {
        let each = parts
            .into_iter()
            .filter_map(|(count, words)| Some(format!("{} {words}", count.filter(|&count| count > 0)?)));
        each.collect::<Vec<_>>().join(", ")
    };
    let mut parts = vec![
        listed([(record.fatal, "fatal"), (record.serious, "serious")]),
        listed([(record.pedestrian, "hurt a pedestrian"), (record.cyclist, "hurt a cyclist")]),
    ];
    parts.retain(|part| !part.is_empty());
    let noun = if record.crashes == 1 { "crash" } else { "crashes" };
    format!("{} {noun}{}", record.crashes, shown_if(!parts.is_empty(), format!(": {}", parts.join("; "))))
}

pub fn site_lines(ranking: &Ranking, row: &Row) -> Vec<(String, String)> {
    let has_records = ranking.records().days() > 0;
    let since = format!("since {}", ranking.headline.in_sample_period.first.year());
    let kind = Some(ranking.options.counted())
        .filter(|kind| kind != "crashes")
        .map_or(String::new(), |kind| format!(" {kind}"));
    let lines = [
        ("between", cross_streets(row)),
        (since.as_str(), shown_if(has_records, record_text(row.record))),
        ("observed", shown_if(has_records, format!("{}{kind} a year", rate(row.observed)))),
        ("predicted", format!("{} for its kind", rate(row.predicted))),
        ("expected", format!("{}, excess {}", rate(row.expected), rate(row.excess()))),
        ("next year", interval(row)),
        ("why", row.why("\n")),
    ];
    lines
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(label, text)| (label.to_owned(), text))
        .collect()
}

pub fn years_table(years: &[YearRecord]) -> DisplayTable {
    let line = |&YearRecord { year, is_whole, record }: &YearRecord| {
        let counts = [Some(record.crashes), record.fatal, record.serious, record.pedestrian, record.cyclist];
        let counts = counts.map(|count| count.map_or(String::new(), |count| count.to_string()));
        [format!("{year}{}", shown_if(!is_whole, "*"))].into_iter().chain(counts).collect()
    };
    let columns = [Column::text("year")]
        .into_iter()
        .chain(["all", "fatal", "serious", "foot", "cycle"].map(Column::number));
    let mut table = DisplayTable::new("", columns, years.iter().map(line)).without_empty_columns();
    if years.iter().any(|year| !year.is_whole) {
        table.notes.push("* the records cover only part of it".to_owned());
    }
    table
}

/// The latest `limit`, from the latest.
pub fn crashes_table(ranking: &Ranking, row: &Row, limit: usize) -> DisplayTable {
    let recorded = ranking.segments.dataset.recorded;
    let line = |crash: &Crash| {
        let users =
            RoadUser::ALL.into_iter().filter(|&user| crash.casualties.include(user)).map(RoadUser::name);
        vec![
            crash.day.date().format(if recorded.months_only { "%Y-%m" } else { "%Y-%m-%d" }).to_string(),
            shown_if(recorded.severity, crash.casualties.worst().map_or("unhurt", |worst| worst.name())),
            users.collect::<Vec<_>>().join(", "),
            crash.source_id.clone(),
        ]
    };
    let columns = ["date", "worst", "hurt", "id"].map(Column::text);
    let mut table = DisplayTable::new("", columns, ranking.crashes_at(row).rev().take(limit).map(line))
        .without_empty_columns();
    let earlier = ranking.crashes_at(row).count().saturating_sub(limit);
    if earlier > 0 {
        table.notes.push(format!("and {earlier} earlier; `roadrisk site --format csv` has them all"));
    }
    table
}

/// What a close view of it holds.
pub fn surroundings(ranking: &Ranking, row: &Row) -> Rect {
    let network = &ranking.segments.dataset.network;
    let shapes = ranking.links_within(row).flat_map(|link| network.link(link).geometry.coords().copied());
    let points: LineString =
        shapes.chain(row.site.nodes.iter().map(|&node| network.position(node))).collect();
    let bounds = points.bounding_rect().unwrap_or(Rect::new(row.site.centre, row.site.centre));
    let margin = Coord { x: 1.0, y: 1.0 } * (MARGIN + ranking.options.junction_radius.unwrap_or(0.0));
    Rect::new(bounds.min() - margin, bounds.max() + margin)
}
