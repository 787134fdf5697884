//! What is recorded of a network's training.

use serde::{Deserialize, Serialize};

use super::Monitor;
use crate::core::models::Validated;

/// A fit that ends with this many times its lowest loss has diverged.
const DIVERGED_RATIO: f32 = 2.0;

/// Scores by epoch. Epochs count from one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The training loss of each; `None` where it was not finite.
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
    /// Stored apart, as bytes.
    #[serde(skip)]
    pub weights: Vec<f32>,
}

impl KeptNetwork {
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

    pub(super) fn replay(&self, monitor: &mut dyn Monitor) {
        let mut validation = self.validation.iter().peekable();
        for (loss, epoch) in self.losses.iter().zip(1..) {
            monitor.loss(loss.unwrap_or(f32::NAN));
            if let Some(&(_, scores)) = validation.next_if(|(validated, _)| *validated == epoch) {
                monitor.validation(scores);
            }
        }
    }
}
