//! An import's report, for people.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::workspace::covered;
use super::{Column, DisplayTable, counted};
use crate::core::import::{Report, Tally};

fn owned(lines: Vec<(&str, String)>) -> Vec<(String, String)> {
    lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
}

/// What came of the files, without how they were read.
pub fn outcome_lines(report: &Report) -> Vec<(String, String)> {
    let severity = if report.recorded.ungraded { "death or injury of no grade" } else { "severity" };
    let casualties = match (report.recorded.severity, report.recorded.road_users) {
        (true, true) => format!("by {severity} and road user"),
        (true, false) => format!("by {severity}"),
        (false, true) => "by road user".to_owned(),
        (false, false) => {
            "none found; if a column has them, name it with --column severity=HEADER".to_owned()
        }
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
    ];
    if !report.lines_left_out.is_empty() {
        let mut classes = Vec::from_iter(&report.lines_left_out);
        classes.sort_by_key(|(_, count)| Reverse(**count));
        let classes: Vec<String> = classes.iter().map(|(class, count)| format!("{count} {class}")).collect();
        lines.push(("not roads", classes.join(", ")));
    }
    if let Some(connectivity) = report.connectivity {
        // Rounded down, so that 100% means one piece.
        let percent = (1000.0 * connectivity.share_in_largest).floor() / 10.0;
        let pieces = counted(connectivity.pieces, "piece");
        lines.push(("connected", format!("{percent}% of the length in the largest of {pieces}")));
    }
    if report.coverage.is_empty() {
        lines.push(("covers", covered(&report.coverage)));
        lines.extend(report.notes.iter().map(|note| ("note", note.clone())));
        return owned(lines);
    }
    lines.push(("rows", report.rows.to_string()));
    lines.push(("crashes", report.crashes.to_string()));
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
        format!(
            "{}{}",
            covered(&report.coverage),
            if report.recorded.months_only { ", by month" } else { "" }
        ),
    ));
    lines.extend(report.coverage.gaps.iter().map(|gap| ("gap", gap.to_string())));
    let worst = report.by_severity.iter().filter(|(_, tally)| report.recorded.severity && tally.crashes > 0);
    let worst: Vec<String> = worst.map(|(worst, tally)| format!("{} {worst}", tally.crashes)).collect();
    lines.push(("casualties", casualties));
    lines.extend((!worst.is_empty()).then(|| ("worst", worst.join(", "))));
    lines.extend(report.notes.iter().map(|note| ("note", note.clone())));
    owned(lines)
}

pub fn report_lines(report: &Report) -> Vec<(String, String)> {
    let mut lines = Vec::new();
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
    if !report.command.is_empty() {
        lines.push(("command", report.command.clone()));
    }
    for input in &report.inputs {
        lines.push(("input", format!("{}: {} bytes, BLAKE3 {:.16}…", input.path, input.bytes, input.blake3)));
    }
    [outcome_lines(report), owned(lines)].concat()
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
        .filter(|table| !table.rows.is_empty())
        .collect()
}
