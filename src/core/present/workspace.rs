//! Lists of datasets and runs, and what a run consists of.

use super::{Sheet, counted};
use crate::core::analysis::differing_settings;
use crate::core::experiment::Spec;
use crate::core::store::{DatasetEntry, Run, Status};

pub fn dataset_sheet(datasets: &[DatasetEntry]) -> Sheet {
    let line = |DatasetEntry { name, report, .. }: &DatasetEntry| {
        vec![
            name.clone(),
            report.links.to_string(),
            format!("{:.0}", report.km),
            report.crashes.to_string(),
            report.coverage.period.to_string(),
        ]
    };
    Sheet::new("", &["dataset", ">links", ">km", ">crashes", "covers"], datasets.iter().map(line))
}

fn joined<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(String::as_str).collect::<Vec<_>>().join("  ")
}

pub fn run_sheet(runs: &[(Run, Status)]) -> Sheet {
    let line = |(Run { name, spec, .. }, status): &(Run, Status)| {
        vec![
            name.clone(),
            status.state.to_string(),
            format!("{}/{}", status.cells_done, status.cells),
            spec.created.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string(),
            joined(spec.areas.iter().map(|area| &area.name)),
            counted(spec.arms.len(), "arm"),
        ]
    };
    Sheet::new("", &["run", "state", ">cells", "started", "datasets", "arms"], runs.iter().map(line))
}

/// For several runs, the settings in which they differ.
pub fn settings_sheet(runs: &[Run]) -> Option<Sheet> {
    let specs: Vec<&Spec> = runs.iter().map(|run| &*run.spec).collect();
    let rows = differing_settings(&specs).into_iter().map(|(name, values)| [vec![name], values].concat());
    let columns: Vec<&str> =
        ["setting"].into_iter().chain(runs.iter().map(|run| run.name.as_str())).collect();
    Some(Sheet::new("Settings that differ", &columns, rows)).filter(|sheet| !sheet.rows.is_empty())
}

/// A spec as labelled lines.
pub fn plan_lines(spec: &Spec) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for area in &spec.areas {
        let windows: Vec<_> = area.windows().collect();
        let (first, last) = (windows[0], spec.cadence.window(windows[windows.len() - 1]).last);
        let units = counted(area.segments, if spec.twins { "twin" } else { "link" });
        lines.push((
            "dataset",
            format!("{}: {units}, {}, {first} to {last}", area.name, counted(windows.len(), "window")),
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
