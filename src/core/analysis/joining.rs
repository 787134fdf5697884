//! Several runs as one set of scores, where their data allows it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};

use super::Scores;
use crate::core::experiment::{CellResult, RunDataset, SeedGroup, Spec};

/// What a run has given so far.
#[derive(Clone, Copy)]
pub struct RunResults<'a> {
    pub name: &'a str,
    pub spec: &'a Spec,
    /// In the order of the spec's cells.
    pub results: &'a [Option<CellResult>],
}

impl Scores {
    /// Every finished cell's scores.
    pub fn of_cells(run: RunResults) -> Self {
        let mut scores = Self::default();
        scores.add_run(run, "", &HashSet::new());
        scores
    }

    /// Over the windows for which all of an arm's seeds have finished. With several runs, each arm is
    /// labelled `run/arm`.
    pub fn of_runs(runs: &[RunResults]) -> Result<Self> {
        let mut scores = Self::default();
        for (index, &run) in runs.iter().enumerate() {
            for &earlier in &runs[..index] {
                check_alike(earlier, run)?;
            }
            let unfinished = run.spec.cells.iter().zip(run.results).filter(|(_, result)| result.is_none());
            let prefix = if runs.len() > 1 { format!("{}/", run.name) } else { String::new() };
            scores.add_run(run, &prefix, &unfinished.map(|(cell, _)| cell.seed_group()).collect());
        }
        Ok(scores)
    }

    fn add_run(
        &mut self,
        RunResults { spec, results, .. }: RunResults,
        prefix: &str,
        left_out: &HashSet<SeedGroup>,
    ) {
        self.cadence = Some(spec.cadence);
        self.has_twins = spec.twins;
        let datasets: Vec<_> = spec.datasets.iter().map(|dataset| self.add_dataset(&dataset.name)).collect();
        for (&id, dataset) in datasets.iter().zip(&spec.datasets) {
            if let (Some(first), Some(last)) = (dataset.records_from, dataset.windows().last()) {
                self.days_of_records.insert(id, last - first);
            }
        }
        let arms: Vec<_> = spec
            .arms
            .iter()
            .map(|arm| self.add_arm(format!("{prefix}{}", arm.name), Some(arm.clone())))
            .collect();
        for (cell, result) in spec.cells.iter().zip(results) {
            let Some(result) = result else { continue };
            *self.versions.entry(result.version.clone()).or_default() += 1;
            if cell.trial.is_some() || left_out.contains(&cell.seed_group()) {
                continue;
            }
            let dataset = datasets[cell.dataset];
            let segments = spec.datasets[cell.dataset].segments;
            self.series_mut(dataset, arms[cell.arm]).add_result(cell.seed, result, segments);
            for window in result.windows.iter() {
                self.set_facts(dataset, window.window, window.facts);
            }
        }
    }
}

fn check_alike(first: RunResults, second: RunResults) -> Result<()> {
    let unlike = format!("runs `{}` and `{}` cannot be paired", first.name, second.name);
    ensure!(first.name != second.name, "run `{}` is given twice", first.name);
    ensure!(first.spec.twins == second.spec.twins, "{unlike}: one ranks twins and the other links");
    ensure!(first.spec.cadence == second.spec.cadence, "{unlike}: one is daily and the other monthly");
    for (one, other) in [(first, second), (second, first)] {
        for ours in &one.spec.datasets {
            let name = &ours.name;
            let theirs = other.spec.datasets.iter().find(|theirs| theirs.name == *name);
            let theirs =
                theirs.with_context(|| format!("{unlike}: only `{}` is on dataset `{name}`", one.name))?;
            ensure!(
                ours.hash == theirs.hash,
                "{unlike}: dataset `{name}` was imported again between them, with other data"
            );
            ensure!(
                ours.windows().eq(theirs.windows()),
                "{unlike}: their windows of `{name}` differ ({} against {}); run both with the same --preset and --windows",
                describe_windows(ours),
                describe_windows(theirs)
            );
        }
    }
    Ok(())
}

fn describe_windows(dataset: &RunDataset) -> String {
    format!("{} from {}", dataset.windows().count(), dataset.folds[0].windows[0])
}

fn settings(spec: &Spec) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::from([
        ("version".to_owned(), spec.program_version.clone()),
        ("preset".to_owned(), spec.preset.clone()),
        ("device".to_owned(), spec.device.to_string()),
        ("seeds".to_owned(), spec.seeds.len().to_string()),
    ]);
    let mut options: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for member in spec.arms.iter().flat_map(|arm| &arm.members) {
        options.entry("models".to_owned()).or_default().insert(member.model.clone());
        for (name, value) in &member.options {
            options.entry(format!("{} {name}", member.model)).or_default().insert(value.clone());
        }
    }
    settings.extend(options.into_iter().map(|(name, values)| (name, Vec::from_iter(values).join(" "))));
    settings
}

/// Each setting that every run has and that is not the same in all, with its values.
pub fn differing_settings(specs: &[&Spec]) -> Vec<(String, Vec<String>)> {
    let all: Vec<_> = specs.iter().map(|spec| settings(spec)).collect();
    let mut differing = Vec::new();
    for name in all.iter().take(1).flat_map(BTreeMap::keys) {
        let values: Option<Vec<String>> = all.iter().map(|one| one.get(name).cloned()).collect();
        if let Some(values) = values
            && values.iter().any(|value| *value != values[0])
        {
            differing.push((name.clone(), values));
        }
    }
    differing
}
