//! Several runs as one set of scores, where their data allows it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::Scores;
use crate::core::experiment::{CellResult, Spec};

/// A run's name, its spec, and its results in the order of the spec's cells.
pub type RunResults<'a> = (&'a str, &'a Spec, &'a [Option<CellResult>]);

impl Scores {
    /// Over complete windows. With several runs, each arm is named `run/arm`.
    pub fn of_runs(runs: &[RunResults]) -> Result<Self> {
        let mut scores = Self::default();
        for (index, &(name, spec, results)) in runs.iter().enumerate() {
            runs[..index]
                .iter()
                .try_for_each(|&(earlier, other, _)| check_alike((earlier, other), (name, spec)))?;
            scores.add_run(
                &if runs.len() > 1 { format!("{name}/") } else { String::new() },
                spec,
                results,
                true,
            );
        }
        Ok(scores)
    }
}

fn check_alike((one, first): (&str, &Spec), (other, second): (&str, &Spec)) -> Result<()> {
    let unlike = format!("runs `{one}` and `{other}` cannot be paired");
    ensure!(one != other, "run `{one}` is given twice");
    ensure!(first.twins == second.twins, "{unlike}: one ranks twins and the other links");
    ensure!(first.cadence == second.cadence, "{unlike}: one is daily and the other monthly");
    let shared: Vec<_> = first
        .areas
        .iter()
        .filter_map(|a| Some((a, second.areas.iter().find(|b| b.name == a.name)?)))
        .collect();
    ensure!(!shared.is_empty(), "{unlike}: they have no dataset in common");
    for (a, b) in shared {
        ensure!(
            a.hash == b.hash,
            "{unlike}: dataset `{}` was imported again between them, with other data",
            a.name
        );
        ensure!(
            a.windows().any(|window| b.windows().any(|other| other == window)),
            "{unlike}: they have no window of `{}` in common",
            a.name
        );
    }
    Ok(())
}

fn settings(spec: &Spec) -> BTreeMap<String, String> {
    let joined = |items: Vec<String>| items.join(" ");
    let mut settings = BTreeMap::from([
        ("version".to_owned(), spec.program_version.clone()),
        ("preset".to_owned(), spec.preset.clone()),
        ("device".to_owned(), spec.device.to_string()),
        ("seeds".to_owned(), spec.seeds.len().to_string()),
        ("windows".to_owned(), spec.areas[0].windows().count().to_string()),
        ("datasets".to_owned(), joined(spec.areas.iter().map(|area| area.name.clone()).collect())),
    ]);
    let mut options: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for member in spec.arms.iter().flat_map(|arm| &arm.members) {
        options.entry("models".to_owned()).or_default().insert(member.model.clone());
        for (name, value) in &member.options {
            options.entry(format!("{} {name}", member.model)).or_default().insert(value.clone());
        }
    }
    settings.extend(options.into_iter().map(|(name, values)| (name, joined(values.into_iter().collect()))));
    settings
}

/// Each setting that every run has and that is not the same in all, with its values.
pub fn differing_settings(specs: &[&Spec]) -> Vec<(String, Vec<String>)> {
    let all: Vec<_> = specs.iter().map(|spec| settings(spec)).collect();
    let values = |name: &String| {
        Some((name.clone(), all.iter().map(|one| one.get(name).cloned()).collect::<Option<Vec<_>>>()?))
    };
    all.iter()
        .take(1)
        .flat_map(BTreeMap::keys)
        .filter_map(values)
        .filter(|(_, values)| values.iter().any(|value| *value != values[0]))
        .collect()
}
