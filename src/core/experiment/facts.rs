//! What planning knows of a dataset, and what it works out of each fold.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Fold, MOST_WINDOWS, Protocol};
use crate::core::dataset::{Cadence, Coverage, Dataset, Day, Period};
use crate::core::models::{LearnsFrom, Split};

/// What planning needs to know of a dataset.
pub struct DatasetFacts {
    pub name: String,
    pub hash: String,
    pub links: usize,
    pub coverage: Coverage,
    pub months_only: bool,
    /// Each crash's, in order.
    pub crash_days: Vec<Day>,
}

/// Where a run finds its datasets.
pub trait Catalogue {
    fn facts(&self, name: &str) -> Result<DatasetFacts>;

    /// Of the data with this hash, whatever has the name now.
    fn stored_facts(&self, name: &str, hash: &str) -> Result<DatasetFacts>;
}

/// The crashes in each part of the records before a fold's first window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoldCrashes {
    pub in_presets_periods: usize,
    pub in_all_periods: usize,
    pub before_validation: usize,
    pub in_validation: usize,
    pub validation_from: Day,
    pub validation_periods: usize,
}

impl FoldCrashes {
    pub fn learned(self, from: LearnsFrom) -> usize {
        match from {
            LearnsFrom::Nothing => 0,
            LearnsFrom::PresetsPeriods => self.in_presets_periods,
            LearnsFrom::AllPeriods => self.in_all_periods,
            LearnsFrom::AllRecords => self.before_validation,
        }
    }
}

impl DatasetFacts {
    pub fn of(dataset: &Dataset, name: &str, hash: &str) -> Self {
        Self {
            name: name.to_owned(),
            hash: hash.to_owned(),
            links: dataset.network.link_count(),
            coverage: dataset.coverage.clone(),
            months_only: dataset.recorded.months_only,
            crash_days: dataset.crashes.iter().map(|crash| crash.day).collect(),
        }
    }

    /// Without `learned` arms, folds have no instances.
    pub fn folds(&self, protocol: Protocol, windows: Option<usize>, learned: bool) -> Result<Vec<Fold>> {
        let windows = windows.unwrap_or(protocol.windows);
        ensure!((1..=MOST_WINDOWS).contains(&windows), "--windows must be from 1 to {MOST_WINDOWS}");
        ensure!(
            !self.coverage.is_empty(),
            "dataset `{}` has no crash records, so nothing can be scored on it",
            self.name
        );
        protocol
            .folds(&self.coverage, windows, learned)
            .with_context(|| format!("cannot use dataset `{}`", self.name))
    }

    pub fn crashes_before(&self, day: Day) -> usize {
        self.crash_days.partition_point(|&crash| crash < day)
    }

    pub(super) fn crashes_of(&self, fold: &Fold, cadence: Cadence) -> FoldCrashes {
        let split = Split::new(&self.coverage, cadence, &fold.instances, fold.windows[0]);
        let within = |Period { first, last }| self.crashes_before(last + 1) - self.crashes_before(first);
        let in_periods = |starts: &[Day]| starts.iter().map(|&start| within(cadence.window(start))).sum();
        FoldCrashes {
            in_presets_periods: in_periods(&split.instances),
            in_all_periods: in_periods(&split.all_periods),
            before_validation: self.crashes_before(split.held_out_from),
            in_validation: in_periods(&split.validation),
            validation_from: split.held_out_from,
            validation_periods: split.validation.len(),
        }
    }
}

#[cfg(test)]
impl Catalogue for Dataset {
    fn facts(&self, name: &str) -> Result<DatasetFacts> {
        self.stored_facts(name, "")
    }

    fn stored_facts(&self, name: &str, hash: &str) -> Result<DatasetFacts> {
        Ok(DatasetFacts::of(self, name, hash))
    }
}
