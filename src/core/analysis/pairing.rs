//! Setting an arm's windows beside the baseline's.

use std::collections::BTreeMap;

use super::scores::{Seed, mean_over_seeds};
use super::{ArmId, DatasetId, Question, Scores};
use crate::core::dataset::Day;

/// Differences below this are rounding error from averaging equal scores.
const ROUNDING: f64 = 1e-14;

/// The datasets that a figure is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Dataset(DatasetId),
    Pooled,
}

impl Scope {
    pub fn datasets(self, scores: &Scores) -> Vec<DatasetId> {
        match self {
            Self::Dataset(dataset) => vec![dataset],
            Self::Pooled => scores.datasets().collect(),
        }
    }

    pub fn label(self, scores: &Scores) -> &str {
        match self {
            Self::Dataset(dataset) => scores.dataset_name(dataset),
            Self::Pooled => "pooled",
        }
    }
}

/// One window that both an arm and the baseline scored.
pub struct Pair<'a> {
    pub dataset: DatasetId,
    pub window: Day,
    pub arm: Side<'a>,
    pub baseline: Side<'a>,
}

/// One arm's scores on one window.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub seeds: &'a BTreeMap<Seed, f64>,
    pub mean: f64,
}

impl<'a> Side<'a> {
    fn of(seeds: &'a BTreeMap<Seed, f64>) -> Self {
        Self { seeds, mean: mean_over_seeds(seeds) }
    }
}

impl Pair<'_> {
    pub fn difference(&self) -> f64 {
        let difference = self.arm.mean - self.baseline.mean;
        if difference.abs() > ROUNDING { difference } else { 0.0 }
    }
}

pub fn pairs<'a>(scores: &'a Scores, question: &Question, scope: Scope, arm: ArmId) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    for dataset in scope.datasets(scores) {
        let baseline = scores.grid(dataset, question.against, &question.metric);
        for (&window, seeds) in scores.grid(dataset, arm, &question.metric) {
            if let Some(theirs) = baseline.get(&window) {
                pairs.push(Pair { dataset, window, arm: Side::of(seeds), baseline: Side::of(theirs) });
            }
        }
    }
    pairs
}
