//! What a list says of one run.

use std::collections::BTreeMap;

use super::{Remarks, Run, Status};
use crate::core::stats::mean;

/// One run in a list.
#[derive(Clone, Debug)]
pub struct Overview {
    pub run: Run,
    pub status: Status,
    /// Empty if they cannot be read.
    pub remarks: Remarks,
    /// Its best arm's AccHR@20 on validation, once that has been asked for.
    pub best: Option<f64>,
}

impl Overview {
    /// It decodes no result.
    pub fn of(run: Run) -> Self {
        Self { status: run.status(), remarks: run.remarks().unwrap_or_default(), best: None, run }
    }

    pub fn with_best(self) -> Self {
        let arms = validation_by_arm(&self.run);
        Self { best: arms.into_values().reduce(f64::max), ..self }
    }
}

/// Each arm's AccHR@20 on the first folds, whose validation ends before any test window. It is the mean over the
/// finished seeds and then over the datasets, for the arms that have it on all of them.
fn validation_by_arm(run: &Run) -> BTreeMap<usize, f64> {
    let spec = &run.spec;
    let mut seeds: BTreeMap<usize, BTreeMap<usize, Vec<f64>>> = BTreeMap::new();
    for (index, cell) in
        spec.cells.iter().enumerate().filter(|(_, cell)| cell.fold == 0 && cell.trial.is_none())
    {
        if let Some(hit_rate) = run.result(index).ok().and_then(|result| result.validation) {
            seeds.entry(cell.arm).or_default().entry(cell.dataset).or_default().push(hit_rate);
        }
    }
    seeds.retain(|_, datasets| datasets.len() == spec.datasets.len());
    let overall = |datasets: BTreeMap<usize, Vec<f64>>| {
        mean(&Vec::from_iter(datasets.values().map(|seeds| mean(seeds))))
    };
    seeds.into_iter().map(|(arm, datasets)| (arm, overall(datasets))).collect()
}
