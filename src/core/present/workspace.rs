//! Lists of datasets and runs, and what a run consists of.

use std::collections::BTreeSet;

use super::training::percent;
use super::{Column, DisplayTable, counted, shown_if};
use crate::core::analysis::{Scores, differing_settings};
use crate::core::dataset::{Cadence, Coverage};
use crate::core::experiment::Spec;
use crate::core::models::{LearnsFrom, WrittenArm};
use crate::core::store::{DatasetEntry, Overview, Run};

/// In a list of runs.
const MODELS_NAMED: usize = 4;
const NOTE_SHOWN: usize = 60;

pub fn dataset_table(datasets: &[DatasetEntry]) -> DisplayTable {
    let line = |DatasetEntry { name, report, .. }: &DatasetEntry| {
        vec![
            name.clone(),
            report.links.to_string(),
            format!("{:.0}", report.km),
            report.crashes.to_string(),
            covered(&report.coverage),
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

pub(super) fn covered(coverage: &Coverage) -> String {
    if coverage.is_empty() { "no crash records".to_owned() } else { coverage.period.to_string() }
}

fn joined<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.map(String::as_str).collect::<Vec<_>>().join("  ")
}

pub fn run_table(runs: &[Overview]) -> DisplayTable {
    let line = |Overview { run: Run { name, spec, .. }, status, remarks, best }: &Overview| {
        let models: BTreeSet<String> = spec.arms.iter().map(|arm| WrittenArm::of(&arm.name).models).collect();
        let mut arms =
            joined(models.iter().take(MODELS_NAMED)) + &shown_if(models.len() > MODELS_NAMED, "  …");
        if spec.arms.len() > models.len() {
            arms += &format!("  ({})", counted(spec.arms.len(), "arm"));
        }
        vec![
            name.clone(),
            status.state.to_string(),
            format!("{}/{}", status.cells_done, status.cells),
            best.map_or(String::new(), percent),
            spec.created.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string(),
            joined(spec.datasets.iter().map(|dataset| &dataset.name)),
            arms,
            remarks.written_tags(),
            remarks.note.chars().take(NOTE_SHOWN).collect(),
        ]
    };
    let mut columns = vec![
        Column::text("run"),
        Column::text("state"),
        Column::number("cells"),
        Column::number("validation"),
    ];
    columns.extend(["started", "datasets", "arms", "tags", "note"].map(Column::text));
    DisplayTable::new("", columns, runs.iter().map(line)).without_empty_columns()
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

/// How many crashes the fits on one dataset learn from and are validated on, in the first fold and the last.
fn training_lines(spec: &Spec, dataset: usize) -> Vec<(&'static str, String)> {
    let folds = &spec.datasets[dataset].crashes;
    let Some(first) = folds.first() else { return Vec::new() };
    let over_folds = |crashes: &dyn Fn(usize) -> usize| match [0, folds.len() - 1].map(crashes) {
        [first, last] if first == last => format!("{first} crashes"),
        [first, last] => format!("{} to {} crashes", first.min(last), first.max(last)),
    };
    let place = shown_if(spec.datasets.len() > 1, format!("{}: ", spec.datasets[dataset].name));
    let mut amounts: Vec<(String, Vec<&str>)> = Vec::new();
    for arm in &spec.arms {
        let Some(model) = arm.build().ok().filter(|model| model.learns_from() != LearnsFrom::Nothing) else {
            continue;
        };
        let mut amount = over_folds(&|fold| folds[fold].learned(model.learns_from()));
        for other in spec.others_of(&*model, dataset) {
            amount +=
                &format!(", and {} of {}", over_folds(&|fold| other.crashes[dataset][fold]), other.name);
        }
        match amounts.iter_mut().find(|(known, _)| *known == amount) {
            Some((_, arms)) => arms.push(&arm.name),
            None => amounts.push((amount, vec![&arm.name])),
        }
    }
    let whose = |arms: &[&str]| match arms {
        _ if amounts.len() == 1 => String::new(),
        [only] => format!(" for {only}"),
        _ => format!(" for {} and {} more", arms[0], arms.len() - 1),
    };
    let mut lines: Vec<_> = amounts
        .iter()
        .map(|(amount, arms)| ("learns", format!("{place}from {amount}{}", whose(arms))))
        .collect();
    if !lines.is_empty() || !spec.searches.is_empty() {
        let periods = counted(
            first.validation_periods,
            if spec.cadence == Cadence::Daily { "fortnight" } else { "month" },
        );
        let crashes = over_folds(&|fold| folds[fold].in_validation);
        lines.push((
            "validates",
            format!("{place}on {crashes}; first on {periods} from {}", first.validation_from),
        ));
    }
    lines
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
    for search in &spec.searches {
        lines.push((
            "search",
            format!("{} of {}, on validation", counted(search.trials.len(), "trial"), search.text),
        ));
    }
    for dataset in 0..spec.datasets.len() {
        lines.extend(training_lines(spec, dataset));
    }
    let passes: usize = spec.cells.iter().map(|&cell| spec.passes(cell)).sum();
    let training = if passes > 0 {
        format!(", {}, {passes} training passes", counted(spec.seeds.len(), "seed"))
    } else {
        String::new()
    };
    lines.push(("work", format!("{} on {}{training}", counted(spec.cells.len(), "cell"), spec.device)));
    lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
}
