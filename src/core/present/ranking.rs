//! A ranking as sentences and a table.

use super::{Column, DisplayTable, shown_if};
use crate::core::ranking::{LEVEL, Ranking, Row, Unit};

pub fn headline(ranking: &Ranking) -> [String; 2] {
    if ranking.segments.dataset.coverage.is_empty() {
        return [
            "Ranked by its streets alone, from what other datasets teach.",
            "It has no crash records to check that on.",
        ]
        .map(str::to_owned);
    }
    let figures = &ranking.headline;
    let counted = ranking.options.counted();
    let whole = if ranking.options.unit == Unit::Junctions { "junctions hold" } else { "length holds" };
    let held_out = figures.held_out.map_or(
        "That is not checked on later crashes: the records are too few, or the arm has no forecast for them."
            .to_owned(),
        |share| {
            format!(
                "Held out: ranked before {}, it held {:.0}% of those that followed.",
                figures.held_out_period.first,
                100.0 * share
            )
        },
    );
    [
        format!(
            "{}% of the {whole} {:.0}% of the {counted} from {}.",
            ranking.options.top,
            100.0 * figures.in_sample,
            figures.in_sample_period
        ),
        held_out,
    ]
}

/// Three figures for a small rate, and none after the point for a large one.
pub fn rate(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$}")
}

pub fn interval(row: &Row) -> String {
    row.interval.map_or(String::new(), |[low, high]| format!("{} to {}", low.floor(), high.ceil()))
}

pub fn site_name(row: &Row) -> &str {
    if row.site.name.is_empty() { "(unnamed)" } else { &row.site.name }
}

pub fn cross_streets(row: &Row) -> String {
    let mut streets: Vec<&str> =
        row.site.between.iter().map(String::as_str).filter(|street| !street.is_empty()).collect();
    streets.dedup();
    streets.join(" - ")
}

pub fn ranking_table(ranking: &Ranking, limit: usize) -> DisplayTable {
    let line = |(index, row): (usize, &Row)| {
        let is_tied =
            row.rank != index + 1 || ranking.rows.get(index + 1).is_some_and(|next| next.rank == row.rank);
        let mut cells = vec![
            format!("{}{}", row.rank, shown_if(is_tied, "=")),
            site_name(row).to_owned(),
            cross_streets(row),
        ];
        cells.extend([
            shown_if(row.site.length > 0.0, row.site.length.round()),
            row.crashes.to_string(),
            row.ksi.map_or(String::new(), |ksi| ksi.to_string()),
        ]);
        cells.extend([row.observed, row.predicted, row.expected, row.excess()].map(rate));
        cells.extend([interval(row), shown_if(ranking.options.is_per_km(), rate(row.score))]);
        cells
    };
    let columns = [
        Column::number("rank"),
        Column::text("name"),
        Column::text("between"),
        Column::number("metres"),
        Column::number("crashes"),
        Column::number("KSI"),
        Column::number("observed"),
        Column::number("predicted"),
        Column::number("expected"),
        Column::number("excess"),
        Column::number("next year"),
        Column::number("per km"),
    ];
    let mut table = DisplayTable::new("", columns, ranking.rows.iter().enumerate().take(limit).map(line))
        .without_empty_columns();
    table.notes = vec![
        format!(
            "observed, predicted, expected and excess are {} a year; next year is a {:.0}% interval",
            ranking.options.counted(),
            100.0 * LEVEL
        ),
        ranking.options.method(),
    ];
    table
}

/// The shares of the ranking at which a map's colour changes, and what the bands are called.
pub const RISK_BANDS: [(f64, &str); 4] =
    [(0.02, "top 2%"), (0.1, "top 10%"), (0.3, "top 30%"), (1.0, "the rest")];

/// Each link's place in [`RISK_BANDS`]. A link in no site is in the last.
pub fn risk_bands(ranking: &Ranking) -> Vec<u8> {
    let mut bands = vec![RISK_BANDS.len() as u8 - 1; ranking.segments.all.len()];
    for tied in ranking.rows.chunk_by(|a, b| a.rank == b.rank).rev() {
        let middle = (tied[0].rank - 1 + tied.len() / 2) as f64 / ranking.rows.len() as f64;
        let band = RISK_BANDS.iter().filter(|(end, _)| *end <= middle).count() as u8;
        for &link in tied.iter().flat_map(|row| &row.site.links) {
            bands[link as usize] = band;
        }
    }
    bands
}
