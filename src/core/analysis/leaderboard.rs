//! Every arm that has been scored on one dataset's windows, in order.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use serde::Serialize;

use super::comparison::family;
use super::{ArmId, Comparison, DatasetId, Question, RunResults, Scope, Scores, seed_spreads};
use crate::core::experiment::{RunDataset, Spec};
use crate::core::metrics::Metric;
use crate::core::stats::mean;

/// It takes one run at a time, and keeps little of each.
pub struct Leaderboard<'a> {
    spec: &'a Spec,
    dataset: &'a RunDataset,
    metric: Metric,
    scores: Scores,
    id: DatasetId,
    /// In the order of the scores' arms.
    entries: Vec<Entry>,
    /// By the digest of their scores.
    known: HashMap<u64, ArmId>,
    /// By run and name, copies too.
    ids: HashMap<(String, String), ArmId>,
    /// The arms that lack some window or the metric.
    pub incomplete: usize,
}

struct Entry {
    run: String,
    arm: String,
    validation: Option<f64>,
}

/// One line of a leaderboard.
#[derive(Clone, Debug, Serialize)]
pub struct Placing {
    pub dataset: String,
    pub rank: usize,
    pub arm: String,
    /// The first that scored it.
    pub run: String,
    pub seeds: usize,
    /// AccHR@20 on the first fold's validation block.
    pub validation: Option<f64>,
    /// On the test windows.
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    pub step: Option<f64>,
    /// `None` for the baseline.
    #[serde(skip)]
    pub comparison: Option<Comparison>,
}

impl<'a> Leaderboard<'a> {
    pub fn new(spec: &'a Spec, dataset: &'a RunDataset, metric: Metric) -> Self {
        let mut scores = Scores::default();
        scores.cadence = Some(spec.cadence);
        let id = scores.add_dataset(&dataset.name);
        let (entries, known, ids) = Default::default();
        Self { spec, dataset, metric, scores, id, entries, known, ids, incomplete: 0 }
    }

    /// The place in a run of the same data and windows, by whatever name.
    pub fn place_in(&self, spec: &Spec) -> Option<usize> {
        let is_alike = (spec.twins, spec.cadence) == (self.spec.twins, self.spec.cadence);
        let is_same = |theirs: &RunDataset| {
            theirs.hash == self.dataset.hash && theirs.windows().eq(self.dataset.windows())
        };
        spec.datasets.iter().position(is_same).filter(|_| is_alike)
    }

    /// An arm whose scores are those of an earlier one is not listed again.
    pub fn add(&mut self, run: RunResults, scores: &Scores) {
        let Some(place) = self.place_in(run.spec) else { return };
        let Some(dataset) = scores.datasets().nth(place) else { return };
        let mut validation = vec![Vec::new(); run.spec.arms.len()];
        for (cell, result) in run.spec.cells.iter().zip(run.results) {
            if (cell.dataset, cell.fold, cell.trial) == (place, 0, None) {
                validation[cell.arm].extend(result.as_ref().and_then(|result| result.validation));
            }
        }
        // An arm on permuted records is scored on other crashes.
        for (arm, definition) in scores.arms().zip(&run.spec.arms).filter(|(_, arm)| !arm.is_shuffled()) {
            let windows: BTreeSet<_> = scores.trials(dataset, arm).map(|(window, ..)| window).collect();
            if windows.len() < self.dataset.windows().count()
                || scores.mean(dataset, arm, &self.metric).is_none()
            {
                self.incomplete += 1;
                continue;
            }
            let id = *self.known.entry(scores.digest(&[dataset], arm)).or_insert_with(|| {
                let id = self.scores.add_arm(definition.name.clone(), None);
                let series = self.scores.series_mut(self.id, id);
                *series = scores.series[&(dataset, arm)].only(&self.metric);
                series.is_marked_as_leak = scores.is_likely_leak(dataset, arm);
                for window in windows {
                    self.scores.set_facts(self.id, window, scores.facts(dataset, window));
                }
                let seeds = &validation[arm.place()];
                let validation = (!seeds.is_empty()).then(|| mean(seeds));
                self.entries.push(Entry {
                    run: run.name.to_owned(),
                    arm: definition.name.clone(),
                    validation,
                });
                id
            });
            self.ids.insert((run.name.to_owned(), definition.name.clone()), id);
        }
    }

    /// With the best first, against this arm of this run.
    pub fn placings(&self, run: &str, against: &str, margin: Option<f64>) -> Result<Vec<Placing>> {
        let id = self.ids.get(&(run.to_owned(), against.to_owned())).with_context(|| {
            format!(
                "the baseline `{against}` has yet to be scored on every window of `{}`",
                self.dataset.name
            )
        })?;
        let question = Question { against: *id, metric: self.metric.clone(), margin };
        let comparisons = family(&self.scores, &question, Scope::Dataset(self.id));
        let mut comparisons: HashMap<usize, Comparison> =
            comparisons.into_iter().map(|row| (row.arm_id.place(), row)).collect();
        let mut placings = Vec::new();
        for spread in seed_spreads(&self.scores, &self.metric) {
            let entry = &self.entries[spread.arm.place()];
            placings.push(Placing {
                dataset: self.dataset.name.clone(),
                rank: 0,
                arm: entry.arm.clone(),
                run: entry.run.clone(),
                seeds: spread.seed_count(),
                validation: entry.validation,
                mean: spread.mean,
                sd: spread.deviation,
                step: spread.step.map(|step| step.min),
                comparison: comparisons.remove(&spread.arm.place()),
            });
        }
        let merit = |placing: &Placing| {
            placing.mean.map_or(f64::NEG_INFINITY, |mean| self.metric.direction.gain(mean))
        };
        placings.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        for (placing, rank) in placings.iter_mut().zip(1..) {
            placing.rank = rank;
        }
        Ok(placings)
    }
}
