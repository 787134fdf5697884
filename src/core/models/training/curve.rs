//! What is recorded of a network's training.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Monitor;
use crate::core::dataset::Day;
use crate::core::models::{Forecast, Validated};

/// A fit that ends with this many times its lowest loss has diverged.
const DIVERGED_RATIO: f32 = 2.0;

/// Scores by epoch. Epochs count from one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The training loss of each; `None` where it was not finite, or was not reported.
    pub losses: Vec<Option<f32>>,
    /// After some of them.
    pub validation: Vec<(usize, Validated)>,
}

/// A trained network, without what only training needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeptNetwork {
    pub curve: Curve,
    /// The one after which it had these weights.
    pub epoch: usize,
    /// A Python model's, with their versions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, String>,
    /// These two are stored apart, as bytes.
    #[serde(skip)]
    pub weights: Vec<f32>,
    /// What is kept of a Python model in place of weights, by cut-off.
    #[serde(skip)]
    pub forecasts: BTreeMap<Day, Forecast>,
}

impl KeptNetwork {
    /// With no weights or forecasts.
    pub fn without_numbers(&self) -> Self {
        Self {
            curve: self.curve.clone(),
            epoch: self.epoch,
            packages: self.packages.clone(),
            ..Self::default()
        }
    }

    pub fn validated(&self) -> Option<Validated> {
        self.curve.validation.iter().find(|(epoch, _)| *epoch == self.epoch).map(|&(_, scores)| scores)
    }
}

impl Curve {
    pub fn epochs(&self) -> usize {
        self.losses.len()
    }

    /// Goes on with another network's, as the members of an ensemble do.
    pub fn append(&mut self, next: &Self) {
        let before = self.epochs();
        self.validation.extend(next.validation.iter().map(|&(epoch, scores)| (before + epoch, scores)));
        self.losses.extend(&next.losses);
    }

    pub(super) fn is_broken(&self) -> bool {
        self.losses.last() == Some(&None)
    }

    pub(super) fn has_diverged(&self) -> bool {
        let Some(&Some(last)) = self.losses.last() else { return true };
        let lowest = self.losses.iter().flatten().copied().fold(last, f32::min);
        last - lowest > (DIVERGED_RATIO - 1.0) * lowest.abs()
    }

    pub(in crate::core::models) fn replay(&self, monitor: &mut dyn Monitor) {
        let mut validation = self.validation.iter().peekable();
        for (loss, epoch) in self.losses.iter().zip(1..) {
            monitor.loss(loss.unwrap_or(f32::NAN));
            if let Some(&(_, scores)) = validation.next_if(|(validated, _)| *validated == epoch) {
                monitor.validation(scores);
            }
        }
    }
}
