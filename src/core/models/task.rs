//! What a model is given to learn from.

use anyhow::{Result, ensure};

use super::Device;
use super::split::{Periods, Split};
use crate::core::dataset::{Cadence, Day, Past, Target};

/// All that a model may learn from.
pub struct Task<'a> {
    pub dataset: &'a str,
    pub past: Past<'a>,
    pub cadence: Cadence,
    pub split: Split,
    /// The datasets that it asked to learn from too, by name.
    pub others: Vec<(&'a str, Past<'a>)>,
    pub seed: u64,
    pub device: Device,
    /// Below one, training pauses early, as in the first rounds of a search.
    pub share_of_epochs: f64,
    /// Up to the first test window. Only validation reads it.
    pub(super) until_test: Past<'a>,
}

impl<'a> Task<'a> {
    /// `instances` are the first days of the preset's training periods.
    pub fn new(until_test: Past<'a>, cadence: Cadence, instances: &[Day]) -> Self {
        Self {
            dataset: "",
            past: until_test,
            cadence,
            split: Split::new(until_test.coverage(), cadence, instances, until_test.cutoff()),
            others: Vec::new(),
            seed: 0,
            device: Device::Cpu,
            share_of_epochs: 1.0,
            until_test,
        }
    }

    /// What was known when the validation block began.
    pub fn before_validation(&self) -> Past<'a> {
        self.until_test.before(self.split.held_out_from)
    }

    /// For the dropout of one pass.
    pub(super) fn seed_of_pass(&self, pass: usize) -> u64 {
        self.seed.rotate_left(32) ^ pass as u64
    }

    /// What followed `start`, as `[step][segment]`.
    pub(super) fn targets(&self, start: Day, target: Target) -> Vec<Vec<u32>> {
        self.cadence.targets(start).map(|step| self.past.totals(step, target)).collect()
    }

    pub(super) fn check_periods(&self, periods: Periods) -> Result<()> {
        ensure!(
            !periods.starts(&self.split).is_empty(),
            "there is too little history to train on; use graph-bayes"
        );
        Ok(())
    }
}

/// The records that a model is trained on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LearnsFrom {
    /// It is not trained.
    Nothing,
    PresetsPeriods,
    AllPeriods,
    /// Every day before the validation block.
    AllRecords,
}

impl From<Periods> for LearnsFrom {
    fn from(periods: Periods) -> Self {
        match periods {
            Periods::OfPreset => Self::PresetsPeriods,
            Periods::All { .. } => Self::AllPeriods,
        }
    }
}
