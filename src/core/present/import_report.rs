//! An import's report, for people.

use std::collections::BTreeMap;

use super::{Column, DisplayTable};
use crate::core::import::{Report, Tally};

pub fn report_lines(report: &Report) -> Vec<(String, String)> {
    let casualties = match (report.recorded.severity, report.recorded.road_users) {
        (true, true) => "by severity and road user",
        (true, false) => "by severity",
        (false, true) => "by road user",
        (false, false) => "not recorded",
    };
    let Report {
        links,
        km,
        junctions,
        lines_merged,
        lines_skipped,
        median_snap_m,
        p90_snap_m,
        max_snap_m,
        ..
    } = report;
    let mut lines = vec![
        ("links", format!("{links} ({km:.1} km), {junctions} junctions")),
        ("road lines", format!("{lines_merged} merged with another, {lines_skipped} skipped")),
        ("rows", report.rows.to_string()),
        ("crashes", report.crashes.to_string()),
    ];
    lines.extend(
        report.rejected.iter().map(|(reason, count)| ("rejected", format!("{count} {}", reason.describe()))),
    );
    lines.push((
        "snapped",
        format!(
            "half within {median_snap_m:.1} m, 90% within {p90_snap_m:.1} m, all within {max_snap_m:.1} m"
        ),
    ));
    lines.push((
        "covers",
        format!("{}{}", report.coverage.period, if report.recorded.months_only { ", by month" } else { "" }),
    ));
    lines.extend(report.coverage.gaps.iter().map(|gap| ("gap", gap.to_string())));
    lines.push(("casualties", casualties.to_owned()));
    lines.extend(report.notes.iter().map(|note| ("note", note.clone())));
    for file in &report.files {
        let columns: Vec<String> = file
            .columns
            .iter()
            .map(|(field, header)| if field == header { field.clone() } else { format!("{field}={header}") })
            .collect();
        let layout = file.layout.as_ref().map_or(String::new(), |layout| format!(" as {layout}"));
        lines.push(("read", format!("{}{layout}: {}", file.name, columns.join(", "))));
    }
    for covariate in &report.covariates {
        let years = covariate.years.map_or("static".to_owned(), |(first, last)| format!("{first} to {last}"));
        lines.push(("covariate", format!("{}: {years}, on {} links", covariate.name, covariate.links)));
    }
    lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
}

/// By year, and by severity where that is recorded.
pub fn tally_tables(report: &Report) -> Vec<DisplayTable> {
    let table = |name: &str, tallies: &BTreeMap<String, Tally>| {
        let rows = tallies
            .iter()
            .map(|(key, tally)| vec![key.clone(), tally.crashes.to_string(), tally.rejected.to_string()]);
        DisplayTable::new(
            "",
            [Column::text(name), Column::number("crashes"), Column::number("rejected")],
            rows,
        )
    };
    [table("year", &report.by_year)]
        .into_iter()
        .chain(report.recorded.severity.then(|| table("worst injury", &report.by_severity)))
        .collect()
}
