//! Lists of datasets and runs, and what a run consists of.

use super::{Column, DisplayTable, counted};
use crate::core::analysis::{Scores, differing_settings};
use crate::core::experiment::Spec;
use crate::core::store::{DatasetEntry, Run, Status};

pub fn dataset_table(datasets: &[DatasetEntry]) -> DisplayTable {
    let line = |DatasetEntry { name, report, .. }: &DatasetEntry| {
        vec![
            name.clone(),
            report.links.to_string(),
            format!("{:.0}", report.km),
            report.crashes.to_string(),
            report.coverage.period.to_string(),
        ]
    };
    DisplayTable::new(
        "",
        [
            Column::text("dataset"),
            Column::number("links"),
            Column::number("km"),
            Column::number("crashes"),
            Column::text("covers"),
        ],
        datasets.iter().map(line),
    )
}

fn joined<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(String::as_str).collect::<Vec<_>>().join("  ")
}

pub fn run_table(runs: &[(Run, Status)]) -> DisplayTable {
    let line = |(Run { name, spec, .. }, status): &(Run, Status)| {
        vec![
            name.clone(),
            status.state.to_string(),
            format!("{}/{}", status.cells_done, status.cells),
            spec.created.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string(),
            joined(spec.datasets.iter().map(|dataset| &dataset.name)),
            counted(spec.arms.len(), "arm"),
        ]
    };
    DisplayTable::new(
        "",
        [
            Column::text("run"),
            Column::text("state"),
            Column::number("cells"),
            Column::text("started"),
            Column::text("datasets"),
            Column::text("arms"),
        ],
        runs.iter().map(line),
    )
}

/// For several runs, the settings in which they differ.
pub fn settings_table(runs: &[Run]) -> Option<DisplayTable> {
    let specs: Vec<&Spec> = runs.iter().map(|run| &*run.spec).collect();
    let rows = differing_settings(&specs).into_iter().map(|(name, values)| [vec![name], values].concat());
    let columns = [Column::text("setting")].into_iter().chain(runs.iter().map(|run| Column::text(&run.name)));
    Some(DisplayTable::new("Settings that differ", columns, rows)).filter(|table| !table.rows.is_empty())
}

/// A note, if more than one version of the program made the cells.
pub fn mixed_versions(scores: &Scores) -> Option<String> {
    let each =
        scores.versions().iter().map(|(version, &cells)| format!("{} by {version}", counted(cells, "cell")));
    let each: Vec<String> = each.collect();
    (each.len() > 1).then(|| {
        format!("made by several versions, {}; the changelog says which results differ", each.join(" and "))
    })
}

/// A spec as labelled lines.
pub fn plan_lines(spec: &Spec) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for dataset in &spec.datasets {
        let windows: Vec<_> = dataset.windows().collect();
        let first = windows[0];
        let last = spec.cadence.window(windows[windows.len() - 1]).last;
        let units = counted(dataset.segments, if spec.twins { "twin" } else { "link" });
        lines.push((
            "dataset",
            format!("{}: {units}, {}, {first} to {last}", dataset.name, counted(windows.len(), "window")),
        ));
    }
    lines.push(("arms", joined(spec.arms.iter().map(|arm| &arm.name))));
    let passes: usize = spec.cells.iter().map(|&cell| spec.passes(cell)).sum();
    let training = if passes > 0 {
        format!(", {}, {passes} training passes", counted(spec.seeds.len(), "seed"))
    } else {
        String::new()
    };
    lines.push(("work", format!("{} on {}{training}", counted(spec.cells.len(), "cell"), spec.device)));
    lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
}
